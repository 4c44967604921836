// What Gleaner means to do, and has done.
const PLANS = `
create table plans (
  id text primary key,
  number bigint generated always as identity unique,
  policy text not null,
  policy_digest text not null,
  cluster text not null,
  loss text not null,
  owner jsonb not null,
  owner_key text not null,
  cause text not null,
  state text not null,
  needs text[] not null default '{}',
  reasons text[] not null default '{}',
  waived text[] not null default '{}',
  sealed boolean not null default false,
  weight integer not null default 0,
  horizon bigint,
  approved_by text,
  message text,
  created_at timestamptz not null,
  due_at timestamptz not null,
  started_at timestamptz,
  sent_at timestamptz,
  finished_at timestamptz
);
create index plans_open on plans (state, policy) where state in ('Waiting', 'NeedsApproval', 'Running');
create index plans_joinable on plans (loss) where state in ('Reported', 'Waiting') and not sealed;
create index plans_spending on plans (policy, coalesce(finished_at, 'infinity')) where started_at is not null and approved_by is null;

create table plan_items (
  plan_id text references plans,
  object_id bigint,
  state text not null,
  rank smallint not null,
  weight integer not null,
  needs text[] not null,
  due_at timestamptz not null,
  message text,
  holds_data boolean not null default false,
  primary key (plan_id, object_id)
);
create index plan_items_pending on plan_items (plan_id, rank) where state = 'Pending';

create table marks (
  object_id bigint primary key,
  cluster text not null,
  policies text[] not null,
  due_at timestamptz,
  failure text,
  writes integer not null default 0,
  counted_from timestamptz
);
create index marks_due on marks (due_at) where due_at is not null;

create table pauses (
  cluster text,
  policy text,
  actor text not null,
  reason text,
  time timestamptz not null,
  primary key (cluster, policy)
);`;

const DELETIONS = `
create table intents (
  cluster text,
  uid text,
  place text not null,
  plan_id text not null,
  state text not null,
  version text,
  entry jsonb not null,
  time timestamptz not null,
  primary key (uid, cluster)
);
create index intents_of_plan on intents (plan_id);
create index intents_open on intents (cluster) where state = 'Open';
create index intents_by_place on intents (place, time) where state in ('Deleted', 'AlreadyGone');

create table backups (
  plan_id text,
  target_uid text,
  uid text,
  cluster text not null,
  kind text not null,
  namespace text not null,
  name text not null,
  parents text[] not null,
  key_id text not null,
  sealed bytea not null,
  time timestamptz not null,
  primary key (plan_id, target_uid, uid)
);
create index backups_by_time on backups (time);
create index backups_of_contents on backups (left(name, 253)) where uid <> target_uid;

create table restores (
  id text primary key,
  actor text not null,
  reason text,
  dry_run boolean not null,
  created_at timestamptz not null,
  sent_at timestamptz
);

create table restore_items (
  restore_id text references restores,
  cluster text,
  uid text,
  plan_id text not null,
  target_uid text not null,
  kind text not null,
  namespace text not null,
  name text not null,
  parents text[] not null,
  state text not null default 'Pending',
  message text,
  new_uid text,
  settled_at timestamptz,
  primary key (restore_id, cluster, uid)
);
create index restore_items_pending on restore_items (restore_id) where state = 'Pending';

create table journal_position (only_row boolean primary key default true check (only_row), segment text not null, bytes bigint not null);`;

export const ACTIONS = PLANS + DELETIONS;
