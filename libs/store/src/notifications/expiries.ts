// The warnings that are owed ahead of expiries: a row for each channel, whose `due_at` is cleared once it is in the outbox.
// Judging only adds rows, and only the channel changes them, so the two cannot deadlock.
import { iso } from '#contracts';
import { type ComingExpiry, type Judgement, type Policy, comingExpiries, warningDueAt } from '#ownership';
import type { Sql } from '../db/database.js';
import { json, millis } from '../db/values.js';

export interface ExpiryWarning extends ComingExpiry {
  /** Of its object. */
  readonly id: string;
}

const rowOf = ({ id, policy, expiresAt }: ExpiryWarning, dueAt?: number): object => ({
  id,
  policy,
  expires_at: iso(expiresAt),
  due_at: iso(dueAt),
});

const GIVEN = `jsonb_to_recordset($1::text::jsonb) as g(id bigint, policy text, expires_at timestamptz, due_at timestamptz)`;
const IS_GIVEN = 'w.object_id = g.id and w.policy = g.policy and w.expires_at = g.expires_at';

/** Notes the expiries in a cluster's judgements, whose objects have the `ids`. One that was noted before keeps its row. */
export async function addExpiryWarnings(
  sql: Sql,
  cluster: string,
  ids: readonly string[],
  judgements: readonly Judgement[],
  policies: readonly Policy[],
): Promise<void> {
  const now = await sql.now();
  const rows = judgements.flatMap((judgement, i) =>
    comingExpiries(judgement, policies, now).map((expiry) =>
      rowOf({ ...expiry, id: ids[i]! }, warningDueAt(expiry.expiresAt, now)),
    ),
  );
  if (rows.length === 0) return;
  // For every channel, since one may be switched on later.
  await sql.send(
    `insert into expiry_warnings (object_id, policy, expires_at, due_at, channel, cluster)
     select g.*, c.channel, $2 from ${GIVEN}, unnest(array['webhook', 'event']) as c(channel)
     where not exists (select from expiry_warnings w where ${IS_GIVEN} and w.channel = c.channel offset 0)
     on conflict do nothing`,
    json(rows),
    cluster,
  );
}

const DUE = 'from expiry_warnings where channel = $1 and cluster = c.name and due_at <= $2::timestamptz';

/** Without `among`: of all clusters. */
export async function readClustersToWarn(sql: Sql, channel: string, among?: readonly string[]): Promise<string[]> {
  const rows = await sql.rows<{ name: string }>(
    `select name from clusters c, lateral (select ${DUE} order by due_at limit 1) w
     where $3::text[] is null or name = any($3::text[]) order by name`,
    channel,
    await sql.timestamp(),
    among ?? null,
  );
  return rows.map(({ name }) => name);
}

/** Those that have been due for longest come first. */
export function readDueWarnings(
  sql: Sql,
  channel: string,
  clusters: readonly string[],
  now: number,
  most: number,
): Promise<ExpiryWarning[]> {
  return sql.rows(
    `select object_id as id, policy, ${millis('expires_at')}::float8 as "expiresAt"
     from unnest($3::text[]) as c(name), lateral (select * ${DUE} order by due_at limit $4) w
     order by due_at, object_id, policy limit $4`,
    channel,
    iso(now),
    clusters,
    most,
  );
}

const ROWS = `ctid = any(array(
  select w.ctid from ${GIVEN}, lateral (select ctid from expiry_warnings w where ${IS_GIVEN} and channel = $2 offset 0) w))`;

/** Needs `lockChannel`. Without a `dueAt`, the warning has been given. */
export async function rescheduleWarnings(
  sql: Sql,
  channel: string,
  warnings: readonly (ExpiryWarning & { readonly dueAt?: number })[],
): Promise<void> {
  if (warnings.length === 0) return;
  await sql.rows(
    `update expiry_warnings w set due_at = g.due_at from ${GIVEN}
     where w.object_id = any($3::bigint[]) and ${IS_GIVEN} and w.channel = $2`,
    json(warnings.map((warning) => rowOf(warning, warning.dueAt))),
    channel,
    warnings.map(({ id }) => id),
  );
}

/** Needs `lockChannel`. If the same expiry comes to stand again, judging notes it again. */
export async function dropWarnings(sql: Sql, channel: string, warnings: readonly ExpiryWarning[]): Promise<void> {
  if (warnings.length > 0)
    await sql.rows(`delete from expiry_warnings where ${ROWS}`, json(warnings.map((each) => rowOf(each))), channel);
}

/** Drops the rows whose time has passed, or whose object is gone. Returns how many. */
export async function pruneExpiryWarnings(sql: Sql): Promise<number> {
  return sql.count(
    `delete from expiry_warnings where ctid = any(array(
       select w.ctid from expiry_warnings w
       where expires_at < $1::timestamptz or not exists (select from objects where id = w.object_id and lived_until is null)
       for update skip locked))`,
    await sql.timestamp(),
  );
}
