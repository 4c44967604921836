import { FORECAST_LIMITS, type KnockOn } from '#contracts';
import { forecastKnockOn } from '#forensics';
import type { Sql } from '../../db/database.js';
import { useIndexes } from '../../db/indexes.js';
import { noSuchPlan } from '../../plans/selection.js';
import { readPolicies } from '../../policies/policies.js';
import { readManyFacts, wholeRecord } from './forecast-record.js';

/** What policies would delete once the plan's pending objects are gone. Give it a `longRead`. */
export async function readKnockOn(sql: Sql, plan: string): Promise<KnockOn> {
  await useIndexes(sql);
  if ((await sql.rows('select id from plans where id = $1', plan)).length === 0) throw noSuchPlan(plan);
  const [row] = await sql.unscoped.rows<{ ids: string[] }>(
    `select array(
       select object_id::text from plan_items where plan_id = p.id and state = 'Pending' and p.finished_at is null
       order by rank desc, object_id limit $2) as ids
     from plans p where id = $1`,
    plan,
    FORECAST_LIMITS.objects + 1,
  );
  const [roots, { policies }] = [await readManyFacts(sql.unscoped, row?.ids ?? []), await readPolicies(sql)];
  return forecastKnockOn(roots, await wholeRecord(sql), policies, await sql.now());
}
