import { DELETION_VIEWS } from '../1798156800000/views-of-deletions.js';

const CASCADES = `
alter table plans
  add column revision integer not null default 0,
  add column revocations integer not null default 0,
  add column inspected boolean not null default false,
  add column inspect_at timestamptz not null default '-infinity';
create index plans_to_inspect on plans (inspect_at) where state in ('Waiting', 'NeedsApproval');

alter table plan_items
  add column takes jsonb,
  add column takes_digest text,
  add column approved_takes jsonb,
  add column failures integer not null default 0,
  add column retry_at timestamptz;
create index plan_items_failing on plan_items (plan_id, rank) where state = 'Pending' and retry_at is not null;

create table inspections (object_id bigint primary key, takes jsonb not null, problem text);

alter table intents
  add column senders text[] not null default '{}',
  add column takes jsonb,
  add column recheck boolean not null default false;
create index intents_unfinished on intents (cluster) where state in ('Deleted', 'AlreadyGone') and (recheck or takes is not null);`;

// Format 1 did not list contents. An approval that was given under it covers those that are on record now.
const APPROVALS = `
update plan_items i set approved_takes = (
    select jsonb_agg(jsonb_strip_nulls(jsonb_build_object('kind', c.kind, 'namespace', nullif(c.namespace, ''), 'name', c.name, 'uid', c.uid)))
    from objects c
    where c.cluster = o.cluster and c.lived_until is null and case when o.kind = 'Namespace' then c.namespace = o.name
      else substring(c.kind from '[.].*') = substring(o.name from '[.].*') end)
  from plans p, objects o
  where p.id = i.plan_id and o.id = i.object_id and i.state = 'Pending' and p.approved_by is not null
    and p.state in ('Waiting', 'NeedsApproval', 'Running')
    and o.kind in ('Namespace', 'CustomResourceDefinition.apiextensions.k8s.io');`;

// The wildcard covers fewer kinds, snapshots count as data, and open plans get their contents.
const JUDGE_AGAIN = `
insert into touched select '{}', array_agg(name) from clusters having count(*) > 0;
insert into dirty (cluster, object_id)
  select cluster, id from objects where id in (select object_id from findings where verdict <> 'Owned') order by id;`;

const [, , AUDIT_VIEW = '', DELETIONS_VIEW = ''] = DELETION_VIEWS;
const TAKEN_WITH = ['kind', 'namespace', 'name', 'uid'];

/** Format 1's view, with more columns at its end. Replacing it keeps users' grants, and their views on top of it. */
const withTakenWith = (name: string, text: string): string =>
  text
    .replace('create view', 'create or replace view')
    .replace(
      /" from audit a(?=;| left join)/,
      `", ${TAKEN_WITH.map((part) => `a.record #>> '{takenWith,${part}}' as taken_with_${part}`).join(', ')} from audit a`,
    ) +
  TAKEN_WITH.map(
    (part) =>
      `comment on column ${name}.taken_with_${part} is 'If Kubernetes took it along: the ${part === 'uid' ? 'UID' : part} of the object that Gleaner deleted';`,
  ).join('\n');

const VIEWS =
  withTakenWith('gleaner_audit', AUDIT_VIEW) +
  withTakenWith(
    'gleaner_deletions',
    DELETIONS_VIEW.replace(
      'b.target_uid = i.uid',
      `b.target_uid = coalesce(a.record #>> '{takenWith,uid}', i.uid)`,
    ).replace(
      'that Gleaner deleted, or set out to delete and found gone.',
      'that Gleaner deleted, or set out to delete and found gone, and what Kubernetes took along.',
    ),
  );

export const PLANS = CASCADES + APPROVALS + JUDGE_AGAIN + VIEWS;
