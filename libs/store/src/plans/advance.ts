// What the planner reads and notes to advance the plans of the clusters that it has claimed.
import type { OpenPlan } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { PAUSED } from '../pauses/pauses.js';
import { HELD } from './selection.js';

const firstQueued = (cluster: string): string =>
  `(select id from dirty where cluster between ${cluster} and ${cluster} order by cluster, id limit 1)`;

/** Whether the plan `p` has changed since it was last advanced, or is due and not held. */
const isReady = (now: string): string => `p.look_at <= ${now} and (p.look_at = '-infinity' or not ${HELD})`;

/**
 * Whether the plan `p` is ready, and does not wait for its own queue. `cluster` comes from outside the query, so that
 * the head of the queue, which may lie behind many dead rows, is looked for once and not for each plan.
 */
export const needsLook = (cluster: string, now: string): string =>
  `p.cluster = ${cluster} and ${isReady(now)} and (${firstQueued(cluster)} <= p.horizon) is not true`;

/** The clusters with a plan that `needsLook`. */
export const clustersToLookAt = (now: string): string => `(
  select cluster from (
    select cluster, min(coalesce(horizon, -1)) as horizon
    from (select cluster, horizon from plans p where ${isReady(now)} offset 0) ready group by cluster offset 0) c
  where (${firstQueued('c.cluster')} <= c.horizon) is not true)`;

export interface StoredOpenPlan extends OpenPlan {
  readonly policy: string;
  /** That of its lost owner. */
  readonly ownerCluster: string | null;
  readonly horizon: string | null;
  /** It has no horizon yet, because keys that were touched before it was made have not been spread. */
  readonly awaitsKeys: boolean;
  /** It has been advanced since it last changed. */
  readonly checked: boolean;
}

/**
 * A plan can be made while more of the same owner's objects are still queued, or not even queued yet. So when it is first
 * seen here, the last row of `touched` becomes its `key_horizon`. Once no row up to that is left in its cluster, or in one
 * that its cluster reads, the end of the queue becomes its horizon. Once judging has passed that, the plan is whole.
 */
const HORIZONS = `
  fresh as materialized (
    select p.id, p.state = 'Waiting' as waits, coalesce(p.key_horizon, (select max(id) from touched), 0) as keys, c.unspread
    from jsonb_to_recordset($1::text::jsonb) as g(cluster text, kinds text[]),
    lateral (select
      (select min((select id from touched where cluster between s.source and s.source order by cluster, id limit 1))
       from (select g.cluster as source union all select source from cluster_sources where cluster = g.cluster) s) as unspread,
      cardinality(g.kinds) > (
        select count(*) from streams where cluster = g.cluster and kind || '' = any(g.kinds) and (listed or blind is not null)) as starting
      where exists (select from plans where cluster = g.cluster and look_at = '-infinity' and horizon is null offset 0) offset 0) c,
    lateral (select * from plans where cluster = g.cluster and look_at = '-infinity' and horizon is null offset 0) p
    where not (p.state = 'Waiting' and c.starting and p.created_at > $3::timestamptz)
  ), placed as (
    update plans p set checked = false,
      key_horizon = case when f.waits and f.unspread <= f.keys then f.keys end,
      horizon = case when not f.waits then 0 when f.unspread <= f.keys then null else coalesce((select max(id) from dirty), 0) end
    from fresh f where p.id = f.id and p.id = any(array(select id from fresh))
    returning p.id, p.horizon, p.key_horizon
  )`;

const OPEN_PLANS = `
  with ${HORIZONS}, wanted as materialized (
    select g.cluster, p.policy, ${firstQueued('g.cluster')} as first_queued
    from jsonb_to_recordset($1::text::jsonb) as g(cluster text),
      lateral (select distinct policy from plans p where ${needsLook('g.cluster', '$2::timestamptz')} offset 0) p
  )
  select p.id, p.policy, p.cluster, state, owner_key as owner, owner ->> 'cluster' as "ownerCluster", weight,
    object_count as objects, needs, reasons, waived, due_at as "dueAt", ${PAUSED} as paused,
    checked and p.horizon is not null as checked, h.horizon, placed.key_horizon is not null as "awaitsKeys",
    h.horizon is not null and (w.first_queued <= h.horizon) is not true as whole
  from wanted w
  cross join lateral (select * from plans where cluster = w.cluster and policy = w.policy and state in ('Waiting', 'NeedsApproval') offset 0) p
  left join placed on placed.id = p.id
  cross join lateral (select coalesce(placed.horizon, p.horizon) as horizon) h
  order by p.number`;

/**
 * Gives new plans their horizons, and returns the waiting plans of every policy that has one in the same cluster which
 * may move. A plan made after `startingSince` gets no horizon while one of its cluster's `kinds` is in its first list.
 */
export async function readOpenPlans(
  sql: Sql,
  clusters: readonly { cluster: string; kinds: readonly string[] }[],
  startingSince: string,
): Promise<StoredOpenPlan[]> {
  const rows = await sql.rows<Omit<StoredOpenPlan, 'dueAt'> & { dueAt: Date }>(
    OPEN_PLANS,
    json(clusters),
    await sql.timestamp(),
    startingSince,
  );
  return rows.map((row) => ({ ...row, dueAt: row.dueAt.getTime() }));
}

/** Lets whole plans rest until they change or are due. */
export async function noteChecked(sql: Sql, ids: readonly string[]): Promise<void> {
  if (ids.length > 0) await sql.send('update plans set checked = true where id = any($1::text[])', ids);
}

/** Postpones the ends of all grace periods, after the clock has jumped ahead. Needs `lockJudging`. */
export async function postponePlans(sql: Sql, ms: number): Promise<void> {
  await sql.send(
    `with open as (
       update plans set due_at = due_at + $1::float8 * interval '1 millisecond' where state in ('Waiting', 'NeedsApproval') returning id
     )
     update plan_items set due_at = due_at + $1::float8 * interval '1 millisecond' where plan_id in (select id from open)`,
    ms,
  );
}
