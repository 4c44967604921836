// What `budget.percent` is a share of.
import { iso } from '#contracts';
import { type Policy, budgetPeriodStart, dependentKinds } from '#ownership';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { SPENT } from './spending.js';

const MOST_COUNTED = 1e9;

const hasFinding = (id: string): string =>
  `exists (select from findings where object_id = ${id} and policy = $1 offset 0)`;

// A deleted object keeps its finding until the watcher has reported the deletion, and must not count twice meanwhile.
const COUNT = `select ((
    select count(*) from (
      select from unnest($4::text[]) as k(kind), lateral (select id from objects where cluster = $3 and kind = k.kind offset 0) o
      where ${hasFinding('o.id')} limit $5) judged
  ) + (
    select count(distinct i.object_id)
    from plans p, lateral (select object_id, state from plan_items where plan_id = p.id offset 0) i
    where ${SPENT} and p.cluster = $3 and not ${hasFinding('i.object_id')}
      and (i.state in ('Deleted', 'AlreadyGone') or i.state = 'Pending' and p.state = 'Running')
  ))::integer as count`;

/** The `covered` of the policy's budget. In each cluster it may stop counting at `enough`. */
export async function readCovered(
  sql: Sql,
  policy: Policy,
  clusters: readonly string[],
  enough = Infinity,
): Promise<Map<string, number>> {
  const covered = new Map<string, number>();
  const since = iso(budgetPeriodStart(policy.budget, await sql.now()));
  for (const [cluster, catalogue] of await readCatalogues(sql, [...new Set(clusters)])) {
    const kinds = [...new Set(dependentKinds(policy, cluster, catalogue).map(({ kind }) => kind))];
    const most = Math.min(enough, MOST_COUNTED);
    const [row] = await sql.rows<{ count: number }>(COUNT, policy.name, since, cluster, kinds, most);
    covered.set(cluster, row?.count ?? 0);
  }
  return covered;
}

/** Notes the plans' sizes. True if any of them is new to `budget.percent`, or has changed in size since. */
export async function noteWeighed(sql: Sql, ids: readonly string[]): Promise<boolean> {
  const changed = await sql.rows(
    'update plans set weighed = object_count where id = any($1::text[]) and weighed is distinct from object_count returning true',
    ids,
  );
  return changed.length > 0;
}
