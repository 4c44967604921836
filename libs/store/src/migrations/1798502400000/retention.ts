export const RETENTION = `
-- Which planner does each job that only one needs to do.
create table leases (job text primary key, holder text not null, expires_at timestamptz not null) with (fillfactor = 50);

-- Pruning follows the log by id, and so reads each event once for each retention.
create table pruning (
  only_row boolean primary key default true check (only_row),
  log_after bigint not null default 0,
  unlinked_after bigint not null default 0,
  unlinked_before timestamptz,
  unlinked_count bigint not null default 0,
  -- The events up to this id were stored before unlinked history had a retention of its own.
  upgraded_after bigint not null default 0,
  upgraded_at timestamptz,
  held_since timestamptz,
  held_until timestamptz
);
insert into pruning (unlinked_after, upgraded_after, upgraded_at) select max(id), max(id), now() from events having max(id) > 0;

-- Objects with events older than --keep-events that could not go yet.
create table overdue_objects (object_id bigint primary key);
-- Deleted objects of which it could not be told yet whether they are linked.
create table deferred_objects (object_id bigint primary key, due_at timestamptz not null);
create index deferred_objects_due on deferred_objects (due_at);

create index events_in_series on events (type, coalesce(cluster, ''), coalesce(kind, ''), id) where uid is null;
create index past_findings_by_end on past_findings (until);
create index past_findings_by_veto on past_findings using gin (jsonb_path_query_array(evidence, '$.veto.**.uid') jsonb_path_ops)
  with (fastupdate = off) where evidence ? 'veto';
create index blind_spells_by_end on blind_spells (until);
create index plans_by_end on plans (finished_at) where finished_at is not null;
create index intents_by_time on intents (time) where state <> 'Open';
create index backups_of_contents_by_uid on backups (uid) where uid <> target_uid;

alter table search_segments add column removed integer not null default 0;`;
