import type { Page, Plan, PlanFilter, PlannedObject } from '#contracts';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { readKnockOn } from '../forensics/tree/knock-on.js';
import { withRestores } from '../restores/of-plan.js';
import { readPlanContents } from './contents.js';
import { withPlanFrees } from './frees.js';
import { PLANNED_OBJECT, SHOWN_ITEM, selectPlans } from './selection.js';
import { stuckOn } from './stuck.js';

/** A page lists its plans' objects in full, so it is shorter than others. */
const DEFAULT_PAGE = 200;

async function readObjects(sql: Sql, plans: readonly string[]): Promise<Map<string, PlannedObject[]>> {
  const rows = await sql.rows<PlannedObject & { plan: string }>(
    `select i.plan_id as plan, ${PLANNED_OBJECT}, ${stuckOn('$2')} as "stuckOn"
     from plan_items i join plans p on p.id = i.plan_id join objects o on o.id = i.object_id
     where i.plan_id = any($1::text[]) and ${SHOWN_ITEM} order by i.rank, i.object_id`,
    plans,
    await sql.timestamp(),
  );
  const objects = new Map(plans.map((id): [string, PlannedObject[]] => [id, []]));
  for (const { plan, ...object } of rows) objects.get(plan)?.push(present(object));
  return objects;
}

/** A plan that is asked for by its id comes with its contents, its knock-on and its objects' restores. */
export async function listPlans(sql: Sql, filter: PlanFilter): Promise<Page<Plan>> {
  const { items, next } = await selectPlans(sql, filter, filter.limit ?? DEFAULT_PAGE, 'oldest');
  const objects = await readObjects(
    sql,
    items.map(({ id }) => id),
  );
  const id = items.find((plan) => plan.id === filter.plan)?.id;
  const more = id !== undefined && {
    objects: await withRestores(sql, id, objects.get(id) ?? []),
    contents: (await readPlanContents(sql, id)).items,
    knockOn: await readKnockOn(sql, id),
  };
  const plans = await withPlanFrees(sql, items);
  return { items: plans.map((plan) => ({ ...plan, objects: objects.get(plan.id) ?? [], ...more })), next };
}
