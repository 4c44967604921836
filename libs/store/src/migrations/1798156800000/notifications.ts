export const NOTIFICATIONS = `
create table notification_channels (channel text primary key, since timestamptz not null, held_until timestamptz);

create table notifications (
  channel text,
  key text,
  number bigint generated always as identity,
  receiver text not null,
  subject text not null,
  notice jsonb,
  state text not null,
  attempts integer not null default 0,
  created_at timestamptz not null,
  due_at timestamptz not null,
  primary key (channel, key)
);
create index notifications_pending on notifications (channel, receiver, number) where state = 'Pending';
create index notifications_by_time on notifications (channel, created_at) where notice is not null;

create table blind_clusters (
  name text primary key,
  since timestamptz not null,
  reason text not null,
  told boolean not null default false
);

create index plans_ended on plans (finished_at) where started_at is not null and finished_at is not null;`;
