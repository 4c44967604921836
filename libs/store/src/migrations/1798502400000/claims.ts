// Format 1 did not note whose keys were touched, so their readers are queued here.
const TOUCHED = `
insert into dirty (cluster, object_id)
select cluster, id from objects where id in (
  select object_id from readers, unnest(keys) as key where abs(key) in (select unnest(keys) from touched)) order by id;

alter table touched add column id bigint generated always as identity primary key, add column cluster text;
with old as (delete from touched returning clusters)
insert into touched (keys, clusters, cluster) select '{}', array[name], name from (select distinct unnest(clusters) from old) c(name);
alter table touched alter column cluster set not null;
create index touched_in_cluster on touched (cluster, id);`;

const READERS = `
alter table dirty add column source text;
create index dirty_by_source on dirty (source, id) where source is not null;

alter table readers add column cluster text;
update readers set cluster = (select cluster from objects where id = object_id) where recheck_at is not null;
delete from readers where recheck_at is not null and cluster is null;
create index readers_due_in_cluster on readers (cluster, recheck_at) where recheck_at is not null;

-- The other clusters whose keys a cluster's judgements have read.
create table cluster_sources (cluster text, source text, primary key (cluster, source));
insert into cluster_sources
select distinct o.cluster, source
from findings f join objects o on o.id = f.object_id, unnest(f.basis) as stream, regexp_replace(stream, '[|].*|/[^/]*$', '') as source
where source <> o.cluster;`;

const OPEN = `state in ('Waiting', 'NeedsApproval')`;

// `checked`: the plan was whole when it was last advanced, and has not changed since. So it can rest until `look_at`.
const PLANS = `
alter table plans add column key_horizon bigint, add column checked boolean not null default false;
alter table plans add column look_at timestamptz generated always as (case
  when ${OPEN} and (horizon is null or not checked) then '-infinity'::timestamptz when state = 'Waiting' then due_at end) stored;
create index plans_to_look_at on plans (look_at) where look_at is not null;
create index plans_to_look_at_in_cluster on plans (cluster, look_at) where look_at is not null;
create index plans_open_in_cluster on plans (cluster, policy) where ${OPEN};
create index plans_counted on plans (policy) where ${OPEN} and owner_key <> '' and needs <@ waived and 'Budget' <> all(waived);
create index plans_spending_in_cluster on plans (cluster, policy, coalesce(finished_at, 'infinity'))
  where started_at is not null and approved_by is null;`;

export const CLAIMS = TOUCHED + READERS + PLANS;
