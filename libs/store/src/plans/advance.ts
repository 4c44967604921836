// What the planner reads to advance plans. It holds `lockJudging` meanwhile, so two planners cannot spend one budget twice.
import { iso } from '#contracts';
import { type OpenPlan, type Spending, budgetPeriodStart } from '#ownership';
import type { Sql } from '../db/database.js';
import { PAUSED } from '../pauses/pauses.js';

export interface StoredOpenPlan extends OpenPlan {
  readonly policy: string;
}

/** The clusters with plans that have not been looked at yet. */
export async function readFreshClusters(sql: Sql): Promise<string[]> {
  const rows = await sql.rows<{ cluster: string }>(
    `select distinct cluster from plans where state = 'Waiting' and horizon is null`,
  );
  return rows.map(({ cluster }) => cluster);
}

/**
 * The waiting plans of every policy that has one which may move.
 *
 * A plan can be made by one batch while more of the same owner's objects are still queued. So when a plan is first seen
 * here, just after the readers of all changed keys were queued, the end of the queue becomes its horizon. Once judging
 * has passed the horizon, the plan is whole. New plans in the `starting` clusters get no horizon yet.
 */
export async function readOpenPlans(
  sql: Sql,
  starting: readonly string[],
  startingSince: string,
): Promise<StoredOpenPlan[]> {
  const fresh = await sql.rows<{ policy: string }>(
    `update plans p set horizon = case when state = 'Waiting' then coalesce((select max(id) from dirty), 0) else 0 end
     where state in ('Waiting', 'NeedsApproval') and horizon is null
       and not (state = 'Waiting' and cluster = any($1::text[]) and created_at > $2::timestamptz)
     returning policy`,
    starting,
    startingSince,
  );
  const rows = await sql.rows<Omit<StoredOpenPlan, 'dueAt'> & { dueAt: Date }>(
    `select id, policy, cluster, state, owner_key as owner, weight, object_count as objects, needs, reasons, waived,
       due_at as "dueAt", ${PAUSED} as paused,
       horizon is not null and not exists (select from dirty d where d.cluster = p.cluster and d.id <= p.horizon offset 0) as whole
     from plans p
     where state in ('Waiting', 'NeedsApproval')
       and (policy = any($1::text[]) or policy in (select policy from plans where state = 'Waiting'))
     order by number`,
    [...new Set(fresh.map(({ policy }) => policy))],
  );
  return rows.map((row) => ({ ...row, dueAt: row.dueAt.getTime() }));
}

/** The plans `p` of the policy $1 that count against its budget, whose period began at $2. */
export const SPENT = `p.policy = $1 and p.started_at is not null and p.approved_by is null and p.weight > 0
  and coalesce(p.finished_at, 'infinity') > $2::timestamptz`;

/**
 * What the policy has deleted without approval in the budget's period. While at most `spareOwners` plans count, their
 * owners cannot exceed the budget, so they are summed up as one owner to save rows.
 */
export async function readSpending(sql: Sql, policy: string, perMs: number, spareOwners = 0): Promise<Spending[]> {
  return sql.rows(
    `with spent as (
       select cluster, owner_key, weight, object_count from plans p where ${SPENT}
     )
     select cluster, case when (select count(*) from spent) > $3::float8 then owner_key else '' end as owner,
       sum(weight)::integer as weight, sum(object_count)::integer as objects
     from spent group by 1, 2`,
    policy,
    iso(budgetPeriodStart({ perMs }, await sql.now())),
    spareOwners,
  );
}

/** Postpones the ends of all grace periods, after the clock has jumped ahead. */
export async function postponePlans(sql: Sql, ms: number): Promise<void> {
  await sql.send(
    `with open as (
       update plans set due_at = due_at + $1::float8 * interval '1 millisecond' where state in ('Waiting', 'NeedsApproval') returning id
     )
     update plan_items set due_at = due_at + $1::float8 * interval '1 millisecond' where plan_id in (select id from open)`,
    ms,
  );
}
