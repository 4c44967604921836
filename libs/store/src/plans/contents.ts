import type { PlanContent } from '#contracts';
import { DATA_KINDS } from '#ownership';
import type { Sql } from '../db/database.js';
import { withRestores } from '../restores/of-plan.js';
import { SHOWN_ITEM } from './selection.js';

/** What a plan's objects take along: data first, and what is regenerated last. `count` is that of all. */
export async function readPlanContents(
  sql: Sql,
  plan: string,
  limit?: number,
): Promise<{ count: number; items: PlanContent[] }> {
  const rows = await sql.rows<{ count: number; content: PlanContent }>(
    `select count(*) over ()::integer as count, jsonb_strip_nulls(jsonb_build_object(
         'cluster', p.cluster, 'kind', t.kind, 'namespace', t.namespace, 'name', t.name, 'uid', t.uid,
         'data', t.kind = any($2::text[]), 'regenerated', t.regenerated is true,
         'takenWith', jsonb_build_object(
           'cluster', o.cluster, 'kind', o.kind, 'namespace', nullif(o.namespace, ''), 'name', o.name, 'uid', o.uid))) as content
     from plans p join plan_items i on i.plan_id = p.id join objects o on o.id = i.object_id,
       jsonb_to_recordset(i.takes) as t(kind text, namespace text, name text, uid text, regenerated boolean)
     where p.id = $1 and i.takes is not null and ${SHOWN_ITEM}
     order by t.kind <> all($2::text[]), t.regenerated is true, t.kind collate "C", t.namespace collate "C", t.name collate "C"
     limit $3`,
    plan,
    DATA_KINDS,
    limit ?? null,
  );
  const items = rows.map(({ content }) => content);
  return { count: rows[0]?.count ?? 0, items: await withRestores(sql, plan, items) };
}
