// Who may see a plan follows from its objects and its records. Once it is over, that is noted, so that it can be counted.
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRef, placeOfRow } from '../db/places.js';

/** What a deletion takes along is recorded as it goes, which may be after the plan's end. */
const NOTED_AFTER_MS = 300_000;
const PLANS_A_STEP = 20;

/** True if more are waiting. */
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
       select id from plans where state in ('Done', 'Cancelled') and namespaces is null and finished_at < $1::timestamptz
       order by finished_at limit ${PLANS_A_STEP} for update skip locked))`,
    await sql.timestamp(-NOTED_AFTER_MS),
  );
  return noted === PLANS_A_STEP;
}
