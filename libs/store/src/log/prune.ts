// Prunes what is older than `--keep-events`, in short transactions that each find their rows by an index.
import { iso } from '#contracts';
import { readTrailStart } from '../audit/bounds.js';
import type { Database, Sql } from '../db/database.js';
import { hashed } from '../db/values.js';
import { readPolicies } from '../policies/policies.js';
import { type Step, passEvents, pruneObjects, readOverdue } from '../pruning/overdue.js';
import { type Releasers, readReleasers } from './snapshot.js';

const ROWS_A_STEP = 2000;
const PLANS_A_STEP = 100;
const USES_A_STEP = 20_000;
const T = '$1::timestamptz';

const OLD_RESTORES = `select id from restores where created_at < ${T}`;

/** Each is a table, and which of its rows `t` go. An intent outlasts its object and its backup. */
const OLD_ROWS = [
  ['past_findings', `until < ${T}`],
  ['blind_spells', `until < ${T}`],
  ['unreadable_messages', `time < ${T}`],
  [
    'inspections',
    `not exists (select from objects where id = t.object_id and coalesce(gone_at, 'infinity') >= ${T} offset 0)`,
  ],
  ['restore_items', `restore_id = any(array(${OLD_RESTORES}))`],
  ['restores', `created_at < ${T} and not exists (select from restore_items where restore_id = t.id offset 0)`],
  ['unsticks', `created_at < ${T} and state not in ('Pending', 'Intended')`],
  [
    'notifications',
    `created_at < ${T} and state <> 'Pending' and starts_with(key, subject || '/plan.')
     and not exists (select from plans where id = t.subject offset 0)`,
  ],
  [
    'intents',
    `time < ${T} and state <> 'Open' and not exists (select from objects where uid = t.uid offset 0)
     and not exists (select from backups where plan_id = t.plan_id and target_uid = t.uid offset 0)`,
  ],
] as const;

async function pruneRows(sql: Sql, table: string, condition: string, ...parameters: unknown[]): Promise<Step> {
  const pruned = await sql.count(
    `delete from ${table} where ctid = any(array(select ctid from ${table} t where ${condition} limit ${ROWS_A_STEP}))`,
    ...parameters,
  );
  return { pruned, hasMore: pruned === ROWS_A_STEP };
}

/** A plan outlasts every budget's period and its snooze, and a rejected one its objects. */
async function prunePlans(sql: Sql, time: string): Promise<Step> {
  const periods = (await readPolicies(sql)).policies.map(({ budget }) => budget.perMs);
  const plans = await sql.rows<{ id: string }>(
    `select id from plans p where finished_at < ${T} and coalesce(snoozed_until, finished_at) < ${T}
       and (state in ('Done', 'Cancelled') or state = 'Rejected' and not exists (
         select from plan_items i where plan_id = p.id and exists (select from objects where id = i.object_id offset 0) offset 0))
     order by finished_at limit ${PLANS_A_STEP} for update skip locked`,
    iso(Math.min(Date.parse(time), (await sql.now()) - Math.max(0, ...periods))),
  );
  if (plans.length === 0) return { pruned: 0, hasMore: false };
  const ids = plans.map(({ id }) => id);
  const items = await pruneRows(sql, 'plan_items', 'plan_id = any($1::text[])', ids);
  if (items.hasMore) return items;
  const pruned = items.pruned + (await sql.count('delete from plans where id = any($1::text[])', ids));
  return { pruned, hasMore: plans.length === PLANS_A_STEP };
}

/** An index on the time would slow intake down, and an old row does no harm. So it looks at one stretch of the keys. */
const pruneLastUses = (sql: Sql, time: string, from: number): Promise<number> =>
  sql.count(
    `delete from last_uses where key = any(array(
       select key from last_uses where time < ${T} and key = any(array(
         select key from last_uses where key >= $2 order by key limit ${USES_A_STEP})) for update skip locked))`,
    time,
    from,
  );

/** The audit trail names a policy by its digest, so the text stays for as long as either needs it. */
async function prunePolicySets(sql: Sql, time: string): Promise<void> {
  const trailStart = await readTrailStart(sql);
  if (trailStart)
    await sql.rows(
      `delete from policy_sets where id < (select max(id) from policy_sets where time < least(${T}, $2::timestamptz))`,
      time,
      trailStart.toISOString(),
    );
}

/** Drops what is older than `keepMs`, but for the snapshot. No verdict changes by it. Returns how many rows that was. */
export async function pruneLog(database: Database, keepMs: number, signal?: AbortSignal): Promise<number> {
  const time = await database.read(async (sql) => iso(Math.max(0, (await sql.now()) - keepMs)));
  let total = 0;
  async function repeat(step: (sql: Sql) => Promise<Step>): Promise<void> {
    for (let more = true; more && !signal?.aborted;) {
      const { pruned, hasMore } = await database.routine.transaction(async (sql) => {
        const done = await step(sql);
        if (done.pruned > 0)
          await sql.rows(
            'insert into log_start (time) values ($1) on conflict (only_row) do update set time = greatest(log_start.time, excluded.time)',
            time,
          );
        return done;
      });
      [total, more] = [total + pruned, hasMore];
    }
  }

  await repeat((sql) => passEvents(sql, time));
  // In the order of their ids, so that a predecessor goes before the successor that decides for it.
  let [after, releasers]: [string, Releasers?] = ['0'];
  await repeat(async (sql) => {
    const ids = await readOverdue(sql, after);
    if (ids.length === 0) return { pruned: 0, hasMore: false };
    after = ids.at(-1) ?? after;
    releasers ??= await readReleasers(sql);
    return { pruned: await pruneObjects(sql, ids, time, releasers), hasMore: true };
  });
  await repeat((sql) => prunePlans(sql, time));
  for (const [table, condition] of OLD_ROWS) await repeat((sql) => pruneRows(sql, table, condition, time));
  for (const from of [0, hashed(time)])
    await repeat(async (sql) => ({ pruned: await pruneLastUses(sql, time, from), hasMore: false }));
  await database.transaction((sql) => prunePolicySets(sql, time));
  return total;
}
