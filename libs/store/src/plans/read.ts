import { type PlanDetail, type PlanSummary, SAMPLE } from '#contracts';
import type { Sql } from '../db/database.js';
import { hashed } from '../db/values.js';
import { workInMemory } from '../db/work-memory.js';
import { FindingSelection } from '../findings/selection.js';
import { readPlanRestores } from '../restores/of-plan.js';
import { readPlanContents } from './contents.js';
import { ITEMS, itemsOf, readItems } from './list-items.js';
import { noSuchPlan } from './selection.js';
import { summarizePlans } from './summarize.js';

async function count(sql: Sql, from: string, parameters: readonly unknown[]): Promise<number> {
  return (await sql.rows<{ count: number }>(`select count(*)::integer as count ${from}`, ...parameters))[0]?.count ?? 0;
}

async function readKept(sql: Sql, { id, policy, cluster }: PlanSummary): Promise<PlanDetail['kept']> {
  // Not made from `owner`, whose labels Postgres has put in another order.
  const [owner] = await sql.rows<{ key: string }>('select owner_key as key from plans where id = $1', id);
  const selection = await FindingSelection.of(sql, { policy, cluster, all: true });
  const { where } = selection;
  where
    .add('f.owner_keys @> array[?::bigint]', hashed(owner?.key ?? ''))
    .always(`${selection.verdict()} in ('Kept', 'Unknown')`)
    .add(
      `not exists (select from plan_items i where i.plan_id = ? and i.object_id = f.object_id and i.state <> 'Withdrawn')`,
      id,
    );
  const total = await count(sql, String(selection), where.parameters);
  const rows = total === 0 ? [] : await selection.read(sql, Math.min(total, SAMPLE.ofPlan));
  return { count: total, items: rows.map(({ finding }) => finding) };
}

async function readDataLoss(sql: Sql, id: string): Promise<PlanDetail['dataLoss']> {
  const where = itemsOf(id).always('i.holds_data');
  const total = await count(sql, `from ${ITEMS} where ${String(where)}`, where.parameters);
  return { count: total, items: total === 0 ? [] : (await readItems(sql, where, SAMPLE.ofPlan)).items };
}

/**
 * A backup is written before its deletion, so it alone does not show that the object went. As a join, Postgres would
 * expect few rows and look each one up.
 */
const RESTORABLE = `from (
  select uid from intents where plan_id = $1 and state in ('Deleted', 'AlreadyGone')
  intersect select uid from backups where plan_id = $1 and uid = target_uid) restorable`;

/** Call it in a snapshot. */
export async function readPlanDetail(sql: Sql, id: string): Promise<PlanDetail> {
  const [plan] = (await summarizePlans(sql, { plan: id })).items;
  if (!plan) throw noSuchPlan(id);
  await workInMemory(sql);
  return {
    ...plan,
    now: await sql.timestamp(),
    kept: await readKept(sql, plan),
    dataLoss: await readDataLoss(sql, id),
    contents: await readPlanContents(sql, id, SAMPLE.ofPlan),
    restorable: await count(sql, RESTORABLE, [id]),
    ...(await readPlanRestores(sql, plan)),
  };
}
