import type { PlanItem, PlanItemQuery, PlanItems } from '#contracts';
import { Conditions, foreignCursor } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { withRestores } from '../restores/of-plan.js';
import { PLANNED_OBJECT, SHOWN_ITEM, noSuchPlan } from './selection.js';
import { stuckOn } from './stuck.js';

const DEFAULT_PAGE = 100;
/** The rank and the object of the last item. */
const CURSOR = /^(\d):(\d{1,18})$/;

/** The items `i` that a plan shows. */
export const itemsOf = (plan: string): Conditions => new Conditions().add('i.plan_id = ?', plan).always(SHOWN_ITEM);
export const ITEMS = 'plan_items i join plans p on p.id = i.plan_id';

/** The page is cut before the objects are read, so that a large plan costs one pass over its items. */
export async function readItems(sql: Sql, where: Conditions, limit: number): Promise<PlanItems> {
  const now = where.bind(await sql.timestamp());
  const rows = await sql.rows<PlanItem & { id: string }>(
    `select o.id, ${PLANNED_OBJECT}, ${stuckOn(now)} as "stuckOn", i.rank, greatest(i.weight - 1, 0) as contents, i.needs
     from (select i.* from ${ITEMS} where ${String(where)} order by i.rank, i.object_id limit ${where.bind(limit + 1)}) i,
       lateral (select * from objects where id = i.object_id offset 0) o,
       lateral (select state from plans where id = i.plan_id offset 0) p
     order by i.rank, i.object_id`,
    ...where.parameters,
  );
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(({ id, ...item }) => present(item)),
    next: last && `${last.rank}:${last.id}`,
  };
}

export async function listPlanItems(
  sql: Sql,
  plan: string,
  { cursor, limit = DEFAULT_PAGE }: PlanItemQuery,
): Promise<PlanItems> {
  const where = itemsOf(plan);
  if (cursor !== undefined) {
    const [, rank, id] = CURSOR.exec(cursor) ?? [];
    if (id === undefined) throw foreignCursor();
    where.always(`(i.rank, i.object_id) > (${where.bind(rank)}::smallint, ${where.bind(id)}::bigint)`);
  }
  if ((await sql.rows('select id from plans where id = $1', plan)).length === 0) throw noSuchPlan(plan);
  const { items, next } = await readItems(sql, where, limit);
  return { items: await withRestores(sql, plan, items), next };
}
