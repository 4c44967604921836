export const KUBE_REQUESTS = `
-- Requests from the API servers' audit events. They are matched with the log when someone asks, so no verdict rests on them.
create table kube_requests (
  cluster text not null,
  answered_at timestamptz not null,
  digest bigint not null,
  kind text not null,
  namespace text not null,
  name text not null,
  deletes boolean not null,
  request jsonb not null,
  -- Set while no event fits it, but the watcher may yet report one.
  waiting_since timestamptz,
  primary key (cluster, answered_at, digest)
);
create index kube_requests_by_place on kube_requests (cluster, kind, namespace, left(name, 253), deletes, answered_at);
create index kube_requests_waiting on kube_requests (cluster, kind, answered_at) where waiting_since is not null;`;
