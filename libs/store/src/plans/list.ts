import type { Page, Plan, PlanFilter, PlannedObject } from '#contracts';
import type { Sql } from '../db/database.js';
import { inPieces } from '../db/pieces.js';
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
  const listed = await sql.rows<{ plan: string; ids: string[] }>(
    `select plan_id as plan, array_agg(object_id::text order by rank, object_id) as ids
     from plan_items where plan_id = any($1::text[]) group by plan_id`,
    plans,
  );
  const items = listed.flatMap(({ plan, ids }) => ids.map((id) => ({ plan, id })));
  const rows = await inPieces(items, async (some) =>
    sql.rows<PlannedObject & { plan: string }>(
      `select i.plan_id as plan, ${PLANNED_OBJECT}, ${stuckOn('$3')} as "stuckOn"
       from unnest($1::text[], $2::bigint[]) with ordinality as wanted(plan_id, object_id, place),
         lateral (select * from plan_items where plan_id = wanted.plan_id and object_id = wanted.object_id offset 0) i,
         lateral (select * from plans where id = i.plan_id offset 0) p,
         lateral (select * from objects where id = i.object_id offset 0) o
       where ${SHOWN_ITEM} order by wanted.place`,
      some.map(({ plan }) => plan),
      some.map(({ id }) => id),
      await sql.timestamp(),
    ),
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
