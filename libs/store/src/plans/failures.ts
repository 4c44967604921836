// Why an open plan cannot go on until a person mends something.
import type { Failure } from '#contracts';
import { readBlindness } from '../clusters/blindness.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { PAUSED } from '../pauses/pauses.js';
import { WINDOW_CLOSED } from '../windows/windows.js';

/** A plan's next objects stand for all: if none of them is blind, it is making progress or has another failure. */
const NEXT_OBJECTS = 100;

/**
 * The running plans that are not sent to the executor, because their verdicts rest on a blind stream. It has the columns
 * `id`, `cluster`, `policy` and `message`, and takes `blindnessParameter` as $1.
 */
export const BLIND_PLANS = `
  select p.id, p.cluster, p.policy, b.message from plans p, lateral (
    select (select $1::text::jsonb) ->> key as message
    from (select object_id from plan_items where plan_id = p.id and state = 'Pending' order by rank limit ${NEXT_OBJECTS}) i,
      lateral (select basis from findings where object_id = i.object_id and policy = p.policy offset 0) f, unnest(f.basis) key
    where (select $1::text::jsonb) ->> key is not null order by key limit 1
  ) b
  where $1::text <> '{}' and p.state = 'Running' and not (${PAUSED} or ${WINDOW_CLOSED})`;

export const blindnessParameter = async (sql: Sql): Promise<string> =>
  json(Object.fromEntries(await readBlindness(sql)));

/** By plan, of the given plans or of all. Blindness comes first, since it stops the attempts that would renew another cause. */
export async function readPlanFailures(sql: Sql, ids?: readonly string[]): Promise<Map<string, Failure>> {
  if (ids?.length === 0) return new Map();
  const rows = await sql.rows<{ id: string; message: string; retryAt: Date | null }>(
    `select distinct on (id) id, message, retry_at as "retryAt" from (
       select id, 0 as place, message, null::timestamptz as retry_at from (${BLIND_PLANS}) blind
       union all
       select p.id, 1, i.message, i.retry_at from plans p, lateral (
         select message, retry_at from plan_items
         where plan_id = p.id and state = 'Pending' and retry_at is not null and message is not null order by rank limit 1) i
       where p.state = 'Running'
       union all
       select p.id, 2, x.problem, null from inspections x join findings f using (object_id) join plans p on p.id = f.plan_id
       where x.problem is not null and p.state in ('Waiting', 'NeedsApproval')
     ) failing where $2::text[] is null or id = any($2::text[]) order by id, place, message`,
    await blindnessParameter(sql),
    ids ?? null,
  );
  return new Map(rows.map(({ id, message, retryAt }) => [id, { message, retryAt: retryAt?.toISOString() }]));
}
