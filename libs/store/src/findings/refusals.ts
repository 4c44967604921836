import type { Refusal } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import type { FindingName } from './write.js';

export async function writeRefusals(
  sql: Sql,
  refusals: readonly (FindingName & Omit<Refusal, 'at' | 'count'>)[],
): Promise<void> {
  if (refusals.length === 0) return;
  await sql.send(
    `insert into refusals
     select distinct on (id, policy) *, $2::timestamptz, 1
     from jsonb_to_recordset($1::text::jsonb) as r(id bigint, policy text, loss text, reason text, message text)
     on conflict (object_id, policy) do update set
       loss = excluded.loss, reason = excluded.reason, message = excluded.message, time = excluded.time,
       count = case when refusals.loss = excluded.loss then least(refusals.count + 1, 30) else 1 end`,
    json(refusals),
    await sql.timestamp(),
  );
}
