import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { SHOWN_STATE } from '../plans/selection.js';
import { Within } from '../scopes/predicates.js';
import { keptCounts } from './kept.js';

export interface PlanCount {
  readonly cluster: string;
  readonly policy: string;
  /** As it is shown. */
  readonly state: string;
  readonly count: number;
}

const OPEN = `state in ('Waiting', 'NeedsApproval', 'Running')`;

/** In the clusters that the caller sees whole. */
export async function countPlans(sql: Sql): Promise<PlanCount[]> {
  const where = new Conditions();
  return sql.rows(
    `select cluster, policy, ${SHOWN_STATE} as state, sum(count)::integer as count from (
       select cluster, name collate "default" as policy, state, sum(count) as count from ${keptCounts(sql, where, 'plans')} k group by 1, 2, 3
     ) p group by 1, 2, 3 having sum(count) <> 0`,
    ...where.parameters,
  );
}

/** By the state that is shown. In a part of a cluster, a plan is counted by itself until its namespaces are noted. */
export async function countPlansByState(sql: Sql): Promise<Record<string, number>> {
  const where = new Conditions();
  const parts = [
    `select cluster, name collate "default" as policy, state, sum(count) as count from ${keptCounts(sql, where, 'plans')} k group by 1, 2, 3`,
  ];
  if (sql.scope?.some(({ namespaces }) => namespaces)) {
    const inPart = `not ${new Within(sql.scope, where.parameters).covers('cluster')}`;
    parts.push(
      `select cluster, '', state, count from ${keptCounts(sql, where, 'pastPlans')} k where ${inPart}`,
      ...[OPEN, `state in ('Reported', 'Rejected')`, `state in ('Done', 'Cancelled') and namespaces is null`].map(
        (which) => `select cluster, policy, state, 1 from plans where ${which} and ${inPart}`,
      ),
    );
  }
  const rows = await sql.rows<{ state: string; count: number }>(
    `select ${SHOWN_STATE} as state, sum(count)::integer as count from (${parts.join(' union all ')}) p
     group by 1 having sum(count) <> 0 order by 1`,
    ...where.parameters,
  );
  return Object.fromEntries(rows.map(({ state, count }) => [state, count]));
}
