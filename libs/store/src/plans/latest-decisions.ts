import type { LatestDecision } from '#contracts';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';

/** By plan. The index of the records without an object answers it, however much a plan has deleted. */
export async function readLatestDecisions(sql: Sql, ids: readonly string[]): Promise<Map<string, LatestDecision>> {
  const rows = await sql.rows<Omit<LatestDecision, 'time'> & { id: string; time: Date }>(
    `select p.id, a.time, a.record ->> 'action' as action, a.record ->> 'actor' as actor, a.record ->> 'reason' as reason
     from unnest($1::text[]) as p(id), lateral (
       select time, record from audit
       where plan_id = p.id and name is null and record ->> 'action' in ('Approve', 'Reject', 'Snooze', 'Revoke')
       order by plan_id desc, id desc limit 1) a`,
    ids,
  );
  return new Map(rows.map(({ id, time, ...decision }) => [id, { ...present(decision), time: time.toISOString() }]));
}
