export const OWNER_BACKUPS = `
-- One row for each owner, apart from the event log, so that no export holds it. Without "sealed", it is too large.
create table owner_backups (
  cluster text,
  kind text,
  uid text,
  owner_key bigint not null,
  epoch text not null,
  key_id text not null,
  sealed bytea,
  time timestamptz not null,
  left_at timestamptz,
  primary key (cluster, kind, uid)
);
alter table owner_backups alter column sealed set storage external;
create index owner_backups_left on owner_backups (left_at) where left_at is not null;
create index owner_backups_too_large on owner_backups (cluster) where sealed is null and left_at is null;
create index owner_backups_by_key on owner_backups (key_id, cluster, kind, uid);

alter table watchers add column no_backup_key boolean;

alter table restore_items add column is_owner boolean not null default false,
  add column goes_first boolean not null default false, add column caveat text;
create index restore_items_of_plan on restore_items (plan_id, uid);
create index restore_items_first on restore_items (restore_id) where goes_first;`;
