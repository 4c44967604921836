// The items of plans that have not started. Only a holder of their cluster's lock changes them.
import { groupBy, iso } from '#contracts';
import { type FreesByObject, type JoinablePlan, type PlanTotals, type TakenAlong, planTotals } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { type NewPlan, insertPlans, sumUpPlans } from './write-state.js';

export interface StoredJoinablePlan extends JoinablePlan {
  readonly id: string;
  readonly policy: string;
  readonly cluster: string;
  readonly loss: string;
}

/** Oldest first. */
export async function readJoinable(
  sql: Sql,
  clusters: readonly string[],
  losses: readonly string[],
): Promise<StoredJoinablePlan[]> {
  if (losses.length === 0) return [];
  const rows = await sql.rows<Omit<StoredJoinablePlan, 'createdAt'> & { createdAt: Date }>(
    `select id, policy, cluster, loss, state, created_at as "createdAt" from plans
     where loss = any($2::text[]) and state in ('Reported', 'Waiting') and not sealed and cluster || '' = any($1::text[]) order by number`,
    clusters,
    losses,
  );
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.getTime() }));
}

/** An item that stays pending keeps the `dueAt` that it had. */
export interface ItemWrite extends PlanTotals {
  readonly plan: string;
  readonly id: string;
  readonly state: 'Pending' | 'Withdrawn';
  readonly rank: number;
  readonly holdsData: boolean;
  /** Both are absent if it takes nothing along. */
  readonly takes?: readonly TakenAlong[];
  readonly takesDigest?: string;
  /** Of the object and what it takes along. Absent if they free nothing. */
  readonly frees?: FreesByObject;
  /** It is new to its plan, which must then be inspected again. */
  readonly joins?: boolean;
}

const UPSERT_ITEMS = `insert into plan_items as i (plan_id, object_id, state, rank, weight, needs, holds_data, due_at, takes, takes_digest, frees)
  select * from jsonb_to_recordset($1::text::jsonb) as g(
    plan text, id bigint, state text, rank smallint, weight integer, needs text[], "holdsData" boolean, "dueAt" timestamptz,
    takes jsonb, "takesDigest" text, frees jsonb)
  on conflict (plan_id, object_id) do update set
    state = excluded.state, weight = excluded.weight, needs = excluded.needs, holds_data = excluded.holds_data,
    takes = excluded.takes, takes_digest = excluded.takes_digest, frees = excluded.frees,
    approved_takes = case when (select approved_by from plans where id = i.plan_id) is not null
      then coalesce(i.approved_takes, i.takes, '[]') end,
    due_at = case when i.state = 'Pending' then i.due_at else excluded.due_at end`;

function rowOf(plan: NewPlan, items: readonly ItemWrite[] = []): object {
  const { needs, dueAt, ...totals } = planTotals(items);
  // In the order of `sumUpPlans`, which compares them.
  return { ...plan, ...totals, needs: needs.toSorted(), dueAt: iso(dueAt) };
}

/** Writes the items with the plans that are new, sums the other plans up again, and cancels those that are left empty. */
export async function writeItems(sql: Sql, items: readonly ItemWrite[], plans: readonly NewPlan[]): Promise<void> {
  if (items.length === 0) return;
  const byPlan = groupBy(items, ({ plan }) => plan);
  const rows = json(items.map((item) => ({ ...item, dueAt: iso(item.dueAt) })));
  if (plans.length === 0) await sql.send(UPSERT_ITEMS, rows);
  else
    await sql.send(
      `with made as (${insertPlans('$2', '$3')}) ${UPSERT_ITEMS}`,
      rows,
      json(plans.map((plan) => rowOf(plan, byPlan.get(plan.id)))),
      await sql.timestamp(),
    );
  for (const { id } of plans) byPlan.delete(id);
  const joined = [...byPlan].filter(([, own]) => own.some(({ joins }) => joins)).map(([id]) => id);
  if (byPlan.size > 0) await sumUpPlans(sql, [...byPlan.keys()], joined);
}
