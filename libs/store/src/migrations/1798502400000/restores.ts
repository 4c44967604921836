// Two kinds can share a UID, so the kind and the name join the keys: as a hash, since a name can outgrow an index.
const NAME_HASH = `sha256(convert_to(kind || '/' || name, 'UTF8'))`;

export const RESTORES = `
alter table backups add column name_hash bytea;
update backups set name_hash = ${NAME_HASH};
alter table backups drop constraint backups_pkey, add primary key (plan_id, target_uid, uid, name_hash),
  alter column sealed set storage external;

alter table restore_items add column name_hash bytea, add column named boolean not null default false;
update restore_items set name_hash = ${NAME_HASH};
alter table restore_items drop constraint restore_items_pkey, add primary key (restore_id, cluster, uid, name_hash);

alter table restores add column put_back boolean not null default false, add column moved_at timestamptz;
update restores set moved_at = created_at;
alter table restores alter column moved_at set not null;`;
