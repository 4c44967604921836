// The planner fills the index later, and until then a search reads the rows themselves. So an upgrade waits for nothing.
export const SEARCH = `
create table search_segments (
  source text,
  after_id bigint,
  last_id bigint not null,
  size integer not null,
  bounds json not null,
  slices bytea not null,
  primary key (source, after_id)
);
-- Without compression, a slice is read without the rest.
alter table search_segments alter column slices set storage external;

alter table backups add column backup_id bigint;
create sequence backup_ids owned by backups.backup_id;
alter table backups alter column backup_id set default nextval('backup_ids');
update backups set backup_id = default where uid <> target_uid;
create index backups_of_contents_in_order on backups (backup_id) where uid <> target_uid;`;
