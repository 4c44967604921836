// The log, and what follows from it.
const LOG = `
create table events (
  id bigint generated always as identity primary key,
  time timestamptz not null,
  recorded_at timestamptz not null default clock_timestamp(),
  type text not null,
  cluster text,
  kind text,
  uid text,
  data jsonb not null
);
create index events_of_object on events (uid, id) where uid is not null;
create index events_of_no_object on events (id) where uid is null;
create index events_by_time on events using brin (time);

create table log_start (only_row boolean primary key default true check (only_row), time timestamptz not null);

create table offsets (
  topic text,
  partition integer,
  next_offset bigint not null,
  end_offset bigint not null,
  last_time bigint not null,
  primary key (topic, partition)
);

create table unreadable_messages (
  topic text,
  partition integer,
  "offset" bigint,
  error text not null,
  time timestamptz not null,
  primary key (topic, partition, "offset")
);`;

const FLEET = `
create table clusters (
  name text primary key,
  fingerprint text,
  offered_fingerprint text,
  retired boolean not null default false,
  accepted_at timestamptz,
  catalogue jsonb,
  catalogue_digest text,
  published_digest text,
  scope jsonb not null default '{}'
);

create table watchers (
  cluster text,
  id text,
  heard_at timestamptz not null,
  policies text,
  catalogue_digest text,
  blind text,
  incarnation text not null,
  primary key (cluster, id)
);

create table streams (
  cluster text,
  kind text,
  watcher text not null,
  epoch text not null,
  next_number bigint not null,
  past_epochs text[] not null,
  phase text not null,
  listed boolean not null,
  blind text,
  paths text[] not null,
  list_started_at timestamptz not null,
  list_count integer not null,
  heard_at timestamptz not null,
  lapse text,
  relist_asked_at timestamptz,
  primary key (cluster, kind)
);

create table blind_spells (
  cluster text not null,
  kind text not null,
  since timestamptz,
  until timestamptz not null,
  reason text not null
);
create index blind_spells_of_stream on blind_spells (cluster, kind, until);

create table list_pages (cluster text not null, kind text not null, uids text[] not null);
create index list_pages_of_stream on list_pages (cluster, kind);

create table objects (
  id bigint generated always as identity primary key,
  cluster text not null,
  kind text not null,
  uid text not null,
  namespace text not null,
  name text not null,
  snapshot jsonb not null,
  paths text[] not null,
  since timestamptz not null,
  revised boolean not null,
  deletion jsonb,
  lived_until timestamptz,
  gone_at timestamptz,
  rejected_in text,
  forgotten boolean not null default false,
  parents bigint[],
  orphaned_at timestamptz generated always as (case when deletion ->> 'orphaning' = 'true' then gone_at end) stored,
  unique (uid, cluster, kind)
) with (fillfactor = 90);
-- A relabel or a deletion changes no indexed column and finds room on its page, so it writes to no index.
create index objects_by_place on objects (cluster, kind, namespace, left(name, 253));
create index objects_by_name on objects (left(name, 253));
create index objects_orphaning on objects (orphaned_at) where orphaned_at is not null;
create index objects_by_parent on objects using gin (parents) with (fastupdate = off) where parents is not null;`;

const JUDGING = `
create table policy_sets (
  id bigint generated always as identity primary key,
  revision text not null,
  entries jsonb not null,
  time timestamptz not null
);

create table touched (keys bigint[] not null, clusters text[] not null);

create table dirty (id bigint generated always as identity primary key, cluster text not null, object_id bigint not null);
create index dirty_in_cluster on dirty (cluster, id);
create index dirty_objects on dirty (object_id);

create table readers (object_id bigint primary key, keys bigint[] not null, recheck_at timestamptz);
create index readers_due on readers (recheck_at) where recheck_at is not null;
create table reads (key bigint, object_id bigint, primary key (key, object_id));
-- A few keys have most of the readers, and by those Postgres would scan the table for every other key too.
alter table reads alter column key set (n_distinct = -0.5);
-- A key of a kind or a cluster is read by nearly every object, so it has a row for each kind that may read it.
create table wide_reads (key bigint, cluster text, kind text, primary key (key, cluster, kind));

create table findings (
  object_id bigint,
  policy text,
  verdict text not null,
  reason text not null,
  message text not null,
  owners jsonb not null,
  basis text[] not null,
  plan_id text,
  digest text not null,
  since timestamptz not null,
  written_at timestamptz not null,
  policy_digest text not null,
  link smallint,
  owner_keys bigint[] not null,
  primary key (object_id, policy)
);
create index findings_not_owned on findings (object_id, policy) where verdict <> 'Owned';
create index findings_by_owner on findings using gin (owner_keys) with (fastupdate = off);

create table past_findings (like findings, until timestamptz not null, final boolean not null);
create index past_findings_of_object on past_findings (object_id, until);
create index past_findings_by_owner on past_findings using gin (owner_keys) with (fastupdate = off);

create table refusals (
  object_id bigint,
  policy text,
  loss text not null,
  reason text,
  message text not null,
  time timestamptz not null,
  count integer not null,
  primary key (object_id, policy)
);`;

export const RECORD = LOG + FLEET + JUDGING;
