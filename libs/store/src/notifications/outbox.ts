// A row for each notification and receiver. After it is sent, the row stays so that it is not queued again.
import type { Notification, RecentNotifications } from '#contracts';
import { isCurrent } from '../clusters/watchers.js';
import type { Sql } from '../db/database.js';
import { ChannelRow } from '../db/entities.js';
import { hashed, json } from '../db/values.js';
import { REPORT_FINISHED_MS } from './pending-plans.js';

export const KEEP_NOTIFICATIONS_MS = 86_400_000;

export interface NewNotification {
  readonly key: string;
  /** A cluster's name for an Event, a name from the receivers file, or empty for GLEANER_WEBHOOK_URL. */
  readonly receiver: string;
  readonly subject: string;
  /** `Old` happened before the channel was switched on, and `Routed` is owed to nobody else. Only a pending one has content. */
  readonly state: 'Pending' | 'Summarised' | 'Old' | 'Routed';
  readonly notification?: Notification;
}

export interface ClaimedNotification {
  readonly key: string;
  readonly notification: Notification;
  /** Including this one. */
  readonly attempts: number;
  readonly createdAt: Date;
  readonly ageMs: number;
}

/** Keeps replicas from queueing the same notification. Nothing else takes this lock, so it holds no deletion up. */
export async function lockChannel(sql: Sql, channel: string): Promise<void> {
  await sql.rows('select pg_advisory_xact_lock($1::bigint)', hashed(`gleaner/notifications/${channel}`));
}

export const isChannelOpen = (sql: Sql, channel: string): Promise<boolean> =>
  sql.manager.existsBy(ChannelRow, { channel });

export async function openChannel(sql: Sql, channel: string, since: string): Promise<void> {
  await sql.manager.insert(ChannelRow, { channel, since: new Date(since) });
}

/** A named receiver's hold is in a row of its own, beside that of its channel `$1`. */
const holdOf = (receiver: string): string => `concat_ws('/', $1::text, nullif(${receiver}, ''))`;

export async function holdReceiver(sql: Sql, channel: string, receiver: string, ms: number): Promise<void> {
  await sql.rows(
    `insert into notification_channels as c (channel, since, held_until) values (${holdOf('$2::text')}, $3, $4)
     on conflict (channel) do update set held_until = greatest(c.held_until, excluded.held_until)`,
    channel,
    receiver,
    await sql.timestamp(),
    await sql.timestamp(ms),
  );
}

export async function readRecentNotifications(
  sql: Sql,
  channel: string,
  receiver: string,
): Promise<RecentNotifications> {
  const [row] = await sql.rows<RecentNotifications>(
    `select count(*) filter (where subject <> '' and not notice ? 'expiring')::integer as singles,
       count(*) filter (where subject = '')::integer as summaries, count(*) filter (where notice ? 'expiring')::integer as warnings
     from notifications where channel = $1 and receiver = $2 and notice is not null
       and created_at > $3::timestamptz - interval '1 minute' and created_at <= $3::timestamptz + interval '1 minute'`,
    channel,
    receiver,
    await sql.timestamp(),
  );
  return row ?? { singles: 0, summaries: 0, warnings: 0 };
}

/** Those of the keys that have a row. */
export async function readQueuedKeys(sql: Sql, channel: string, keys: readonly string[]): Promise<Set<string>> {
  const rows = await sql.rows<{ key: string }>(
    'select key from notifications where channel = $1 and key = any($2::text[])',
    channel,
    keys,
  );
  return new Set(rows.map(({ key }) => key));
}

export async function addNotifications(sql: Sql, channel: string, rows: readonly NewNotification[]): Promise<void> {
  if (rows.length === 0) return;
  await sql.rows(
    `insert into notifications (key, receiver, subject, state, notice, channel, created_at, due_at)
     select *, $2, $3::timestamptz, $3::timestamptz
     from jsonb_to_recordset($1::text::jsonb) as n(key text, receiver text, subject text, state text, notification jsonb)
     on conflict do nothing`,
    json(rows),
    channel,
    await sql.timestamp(),
  );
}

/** The messages about one plan or cluster keep their order. One that keeps failing delays no other subject's. */
const SENDABLE = `n.channel = $1 and n.state = 'Pending' and n.due_at <= $2::timestamptz
  and not exists (select from notification_channels where channel = ${holdOf('n.receiver')} and held_until > $2::timestamptz)
  and not exists (select from notifications e where e.channel = $1 and e.state = 'Pending'
    and e.receiver = n.receiver and e.subject = n.subject and e.number < n.number)`;

/** Without `among`: of all receivers. */
export async function readDueReceivers(sql: Sql, channel: string, among?: readonly string[]): Promise<string[]> {
  const rows = await sql.rows<{ receiver: string }>(
    `select distinct receiver from notifications n where ${SENDABLE} and ($3::text[] is null or receiver = any($3::text[]))`,
    channel,
    await sql.timestamp(),
    among ?? null,
  );
  return rows.map(({ receiver }) => receiver);
}

/** Takes the oldest message that is due. It is due again after the lease, in case its sender crashes. */
export async function claimNotification(
  sql: Sql,
  channel: string,
  receiver: string,
  leaseMs: number,
): Promise<ClaimedNotification | undefined> {
  const [row] = await sql.rows<Omit<ClaimedNotification, 'ageMs'>>(
    `update notifications set due_at = $4, attempts = attempts + 1 where channel = $1 and key = (
       select key from notifications n where ${SENDABLE} and receiver = $3 order by number limit 1 for update skip locked)
     returning key, notice as notification, attempts, created_at as "createdAt"`,
    channel,
    await sql.timestamp(),
    receiver,
    await sql.timestamp(leaseMs),
  );
  return row && { ...row, ageMs: (await sql.now()) - row.createdAt.getTime() };
}

export async function settleNotification(
  sql: Sql,
  channel: string,
  key: string,
  state: 'Pending' | 'Sent' | 'Dropped' | 'Withheld',
  dueInMs = 0,
): Promise<void> {
  await sql.rows(
    `update notifications set state = $3, due_at = $4 where channel = $1 and key = $2 and state = 'Pending'`,
    channel,
    key,
    state,
    await sql.timestamp(dueInMs),
  );
}

/** A row stays for as long as its plan could cause the same notification again. */
export async function pruneNotifications(sql: Sql): Promise<number> {
  return sql.count(
    `delete from notifications n where created_at < $1::timestamptz and not exists (
       select from plans p where p.id = n.subject and (p.finished_at is null or p.finished_at > $2::timestamptz) offset 0)`,
    await sql.timestamp(-KEEP_NOTIFICATIONS_MS),
    await sql.timestamp(-REPORT_FINISHED_MS),
  );
}

/** The fingerprint that the cluster must show before it is written to. Undefined while it must not be. */
export async function readTrustedFingerprint(sql: Sql, cluster: string): Promise<string | undefined> {
  const [row] = await sql.rows<{ fingerprint: string | null }>(
    `select fingerprint from clusters where name = $1 and not retired and ${isCurrent('$1')}`,
    cluster,
  );
  return row?.fingerprint ?? undefined;
}
