// What counts against a policy's budget.
import { iso } from '#contracts';
import { type Policy, type Spending, budgetPeriodStart } from '#ownership';
import type { Sql } from '../db/database.js';

/** The plans `p` of the policy $1 that count against its budget, whose period began at $2. */
export const SPENT = `p.policy = $1 and p.started_at is not null and p.approved_by is null and p.weight > 0
  and coalesce(p.finished_at, 'infinity') > $2::timestamptz`;

/** The plans `p` of the policy $1 that lost an owner, and that `budgetCheck` adds up because they could start by themselves. */
const COUNTED = `p.policy = $1 and p.state in ('Waiting', 'NeedsApproval') and p.owner_key <> ''
  and p.needs <@ p.waived and 'Budget' <> all(p.waived)`;

/** What the policy has deleted without approval in the budget's period. */
export async function readSpending(sql: Sql, policy: string, perMs: number): Promise<Spending[]> {
  return sql.rows(
    `select cluster, owner_key as owner, sum(weight)::integer as weight, sum(object_count)::integer as objects
     from plans p where ${SPENT} group by 1, 2`,
    policy,
    iso(budgetPeriodStart({ perMs }, await sql.now())),
  );
}

export interface BudgetUse {
  /** The deletions in each of the plans' clusters, and the owners that count in the whole fleet, as rows of their own. */
  readonly spent: readonly Spending[];
  /** How many objects are still queued, in any cluster, for changes in the clusters of the plans' owners. */
  readonly unjudged: number;
}

const BUDGET_USE = `
  with owners as materialized (
    select owner_key from plans p where $4 and ${SPENT} and p.owner_key <> ''
    union all select owner_key from plans p where $4 and ${COUNTED} and p.cluster <> all($3::text[])
  ), unjudged as materialized (
    select count(*) from (
      select from unnest($7::text[], $8::bigint[]) as g(source, horizon),
        lateral (select from dirty where source = g.source and id <= g.horizon offset 0) d
      limit $5::bigint + 1) some_of_them
  )
  select (select count::integer from unjudged), (
      select json_agg(s) from unnest($3::text[]) as name, lateral (
        select name as cluster, '' as owner, sum(weight) as weight, sum(object_count) as objects
        from plans p where p.cluster = name and ${SPENT} having count(*) > 0) s
    ) as deletions, array(
      select distinct owner_key from owners
      where (select count(*) from owners) + (select count from unjudged) + $6::bigint > $5::bigint limit $5::bigint + 1
    ) as owners`;

/**
 * What the open `plans` of one policy are weighed with. If one has lost an owner, it needs `lockBudgets`. It leaves the
 * fleet's owners out while they are too few to matter, and gives no more than it takes to exceed the budget.
 */
export async function readBudgetUse(
  sql: Sql,
  { name, budget }: Policy,
  plans: readonly Spending[],
  horizons: ReadonlyMap<string, number>,
): Promise<BudgetUse> {
  const [row] = await sql.rows<{ count: number; deletions: Spending[] | null; owners: string[] }>(
    BUDGET_USE,
    name,
    iso(budgetPeriodStart(budget, await sql.now())),
    [...new Set(plans.map(({ cluster }) => cluster))],
    plans.some(({ owner }) => owner !== ''),
    budget.owners,
    plans.length,
    [...horizons.keys()],
    [...horizons.values()],
  );
  const owners = (row?.owners ?? []).map((owner) => ({ cluster: '', owner, weight: 0, objects: 0 }));
  return { spent: [...(row?.deletions ?? []), ...owners], unjudged: row?.count ?? 0 };
}

/**
 * Has the policy's waiting plans in other clusters advanced again, now that too many owners are lost. Needs `lockBudgets`.
 * It waits for no row: a plan that is locked is almost always being changed, and every plan is advanced before it starts.
 */
export async function uncheckElsewhere(sql: Sql, policy: string, claimed: readonly string[]): Promise<void> {
  await sql.send(
    `update plans set checked = false where id = any(array(
       select id from plans p where ${COUNTED} and state || '' = 'Waiting' and checked and cluster <> all($2::text[])
       for no key update skip locked))`,
    policy,
    claimed,
  );
}
