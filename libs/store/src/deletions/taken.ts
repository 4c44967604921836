// What the object of an intent takes along: listed before the delete, and recorded as it goes.
import type { AuditEntry } from '#contracts';
import { type Policy, isBackedUp, takenKey } from '#ownership';
import { appendAudit } from '../audit/append.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { readPoliciesAt } from '../forensics/why/setting.js';
import { nameHash } from './backups.js';
import { type Deletion, FINAL, type Taken, UNFINISHED, placeOf } from './intents.js';

/** An object whose final record is older than this has come back with a restore of etcd. */
const SAME_LIFE_MS = 3_600_000;

/** Locks the intents that this sender was the last to open, and returns their UIDs. An earlier sender may have read older versions. */
export async function lockOwnIntents(
  sql: Sql,
  cluster: string,
  sender: string,
  uids: readonly string[],
): Promise<Set<string>> {
  const rows = await sql.rows<{ uid: string }>(
    `select uid from intents
     where uid = any($3::text[]) and cluster || '' = $1 and state || '' = 'Open' and senders[cardinality(senders)] = $2
     order by uid for update`,
    cluster,
    sender,
    uids,
  );
  return new Set(rows.map(({ uid }) => uid));
}

export async function writeTakes(
  sql: Sql,
  cluster: string,
  intents: readonly { uid: string; takes: readonly Taken[] }[],
): Promise<void> {
  await sql.send(
    `update intents i set takes = nullif(g.takes, '[]') from jsonb_to_recordset($2::text::jsonb) as g(uid text, takes jsonb)
     where i.uid = g.uid and i.uid = any($3::text[]) and i.cluster || '' = $1`,
    cluster,
    json(intents),
    intents.map(({ uid }) => uid),
  );
}

/** Drops the backups of what a deleted object no longer takes along, which a restore would otherwise bring back. */
export async function dropOtherBackups(sql: Sql, plan: string, target: string, takes: readonly Taken[]): Promise<void> {
  await sql.send(
    `delete from backups where plan_id = $1 and target_uid = $2 and uid <> target_uid and (uid, name_hash) not in (
       select uid, ${nameHash('g')} from jsonb_to_recordset($3::text::jsonb) as g(uid text, kind text, name text))`,
    plan,
    target,
    json(takes.filter(isBackedUp)),
  );
}

/** A closed intent with something left to do. */
export interface Unfinished {
  readonly entry: Deletion;
  readonly outcome: 'Deleted' | 'AlreadyGone';
  readonly time: Date;
  readonly takes: readonly Taken[] | null;
  /** Its owners have not been read since the delete. */
  readonly recheck: boolean;
}

/** At random, so that those which cannot be finished hold up no others. */
export const readUnfinished = (sql: Sql, cluster: string, limit: number): Promise<Unfinished[]> =>
  sql.rows(
    `select entry, state as outcome, time, takes, recheck from intents where cluster = $1 and ${UNFINISHED} order by random() limit $2`,
    cluster,
    limit,
  );

/** The policies in force when a plan started. An edit since then must not hide that its objects have an owner. */
export async function readPoliciesOfPlan(sql: Sql, plan: string): Promise<Policy[]> {
  const [row] = await sql.rows<{ time: Date }>(
    'select coalesce(started_at, created_at) as time from plans where id = $1',
    plan,
  );
  return (await readPoliciesAt(sql, row?.time.getTime())).map(({ policy }) => policy);
}

/** Returns the UIDs whose recheck this call ended. */
export async function endRechecks(sql: Sql, cluster: string, uids: readonly string[]): Promise<Set<string>> {
  const rows = await sql.rows<{ uid: string }>(
    `update intents set recheck = false where uid = any($2::text[]) and cluster || '' = $1 and recheck returning uid`,
    cluster,
    uids,
  );
  return new Set(rows.map(({ uid }) => uid));
}

/** What was learnt of one intent's cascade: the records of what has `gone`, and the list to go on with. */
export interface Progress {
  readonly uid: string;
  readonly gone: readonly (AuditEntry & Deletion)[];
  readonly takes: readonly Taken[];
}

/**
 * Returns the records that it wrote. Each object gets an intent row, which keeps its final record the only one. An object
 * that has an open intent of its own gets its record by that.
 */
export async function recordTaken(sql: Sql, cluster: string, progress: readonly Progress[]): Promise<AuditEntry[]> {
  await writeTakes(sql, cluster, progress);
  const gone = [
    ...new Map(progress.flatMap((each) => each.gone).map((entry) => [takenKey(entry.object), entry])).values(),
  ];
  const rows = await sql.rows<{ uid: string }>(
    `insert into intents as i (cluster, uid, place, plan_id, state, entry, time)
     select distinct on (uid) $1, uid, place, plan, outcome, jsonb_build_object('takenWith', "takenWith", 'policy', policy), $3::timestamptz
     from jsonb_to_recordset($2::text::jsonb) as g(uid text, place text, plan text, outcome text, policy text, "takenWith" jsonb) order by uid
     on conflict (uid, cluster) do update set
       plan_id = excluded.plan_id, state = excluded.state, version = null, entry = excluded.entry, time = excluded.time, takes = null
     where i.state = 'Refused' or i.state in ${FINAL} and i.time < $4::timestamptz
     returning uid`,
    cluster,
    json(
      gone.map(({ object, plan, outcome, policy, takenWith }) => ({
        uid: object.uid,
        place: placeOf(object),
        plan,
        outcome,
        policy,
        takenWith,
      })),
    ),
    await sql.timestamp(),
    await sql.timestamp(-SAME_LIFE_MS),
  );
  const first = new Set(rows.map(({ uid }) => uid));
  const records = gone.filter(({ object }) => first.has(object.uid));
  await appendAudit(sql, records);
  return records;
}
