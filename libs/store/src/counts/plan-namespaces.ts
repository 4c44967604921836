// Who may see a plan follows from its objects and its records. Once it is over, that is noted, so that it can be counted.
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRef, placeOfRow } from '../db/places.js';

/** What a deletion takes along is recorded as it goes, which may be after the plan's end. */
const NOTED_AFTER_MS = 300_000;
/** The embedded database does nothing else meanwhile. A larger plan is a step by itself. */
const A_STEP = { plans: 100, objects: 1000 };

/** True if it noted any, so that more may be waiting. */
export async function notePlanNamespaces(sql: Sql): Promise<boolean> {
  const noted = await sql.count(
    `update plans p set namespaces = array(
       select namespace from (
         select ${namespaceAt(placeOfRow('o'))} from plan_items i, lateral (select * from objects where id = i.object_id offset 0) o
         where i.plan_id = p.id
         union select ${namespaceAt(placeOfRef('x'))} from plan_items i, jsonb_array_elements(i.takes) x where i.plan_id = p.id
         union select ${namespaceAt(placeOfRef(`a.record -> 'object'`))} from audit a
         where a.plan_id = p.id and a.record #>> '{object,cluster}' = p.cluster
       ) places(namespace) where namespace <> '' order by 1)
     where id = any(array(
       select id from (
         select id, sum(size) over (order by id) - size as before from (
           select id, greatest(weight, (select count(*) from (select from plan_items where plan_id = plans.id limit ${A_STEP.objects}) i)) as size
           from plans where state in ('Done', 'Cancelled') and namespaces is null and finished_at < $1::timestamptz
           order by finished_at limit ${A_STEP.plans} for update skip locked
         ) oldest
       ) summed where before < ${A_STEP.objects}))`,
    await sql.timestamp(-NOTED_AFTER_MS),
  );
  return noted > 0;
}
