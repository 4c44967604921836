// Removes deleted objects that no policy ever linked, whole: the row, its events, and what else they left.
import { iso } from '#contracts';
import { keysLeadingTo } from '#ownership';
import type { Database, Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { settleRequestsFor } from '../kube-audit/upkeep.js';
import { notePrunedUsers } from '../objects/last-uses.js';
import { readPolicies } from '../policies/policies.js';
import { touchKeys } from '../queue/queue.js';
import { noteRemovedObjects } from '../search/indexing.js';
import { type Position, lockPosition, readPassed, readPosition } from './position.js';
import { type Departed, type HeardUntil, sortDeparted } from './sorting.js';

/** The embedded database does nothing else during a step. */
const EVENTS_A_STEP = 200;
const OBJECTS_A_STEP = 100;
/** Readers that follow one another cannot keep the log growing for longer. */
const LONGEST_HOLD_MS = 3_600_000;
const SOONEST_RETRY_MS = 30_000;

export interface UnlinkedPruning {
  readonly signal?: AbortSignal;
  /** It stops after about so many objects. */
  readonly most?: number;
  /** It does not wait for readers of the log. */
  readonly isUrgent?: boolean;
  /** Give the same one each time. */
  readonly heard?: HeardUntil;
}

interface Taken {
  readonly ids: readonly string[];
  readonly hasMore: boolean;
}

/** The objects of the next deletions in the log. */
async function takePassed(sql: Sql, time: string, { unlinkedAfter }: Position): Promise<Taken> {
  const events = await readPassed(sql, unlinkedAfter, time, EVENTS_A_STEP);
  if (events.length === 0) return { ids: [], hasMore: false };
  await sql.send('update pruning set unlinked_after = $1', events.at(-1)?.id);
  const rows = await sql.rows<{ id: string }>(
    `select distinct o.id from jsonb_to_recordset($1::text::jsonb) as e(cluster text, kind text, uid text),
     lateral (select id from objects where uid = e.uid and cluster || '' = e.cluster and kind = e.kind offset 0) o`,
    json(events.filter(({ type }) => type === 'object.deleted')),
  );
  return { ids: rows.map(({ id }) => id), hasMore: events.length === EVENTS_A_STEP };
}

async function takeDeferred(sql: Sql, due: string): Promise<Taken> {
  const rows = await sql.rows<{ id: string }>(
    `delete from deferred_objects where object_id = any(array(
       select object_id from deferred_objects where due_at <= $1::timestamptz order by due_at limit ${OBJECTS_A_STEP}))
     returning object_id as id`,
    due,
  );
  return { ids: rows.map(({ id }) => id), hasMore: rows.length === OBJECTS_A_STEP };
}

/** The wait grows with the object's age, so a stream that stays blind for months costs a few dozen looks at each. */
async function defer(sql: Sql, objects: readonly Departed[]): Promise<void> {
  if (objects.length === 0) return;
  const now = await sql.now();
  const dueAt = ({ goneAt }: Departed): string => iso(now + Math.max(SOONEST_RETRY_MS, (now - goneAt) / 8));
  await sql.send(
    `insert into deferred_objects select * from jsonb_to_recordset($1::text::jsonb) as d(id bigint, due timestamptz)
     on conflict do nothing`,
    json(objects.map((each) => ({ id: each.fact.id, due: dueAt(each) }))),
  );
}

async function remove(sql: Sql, objects: readonly Departed[], time: string, revision: string): Promise<number> {
  if (objects.length === 0) return 0;
  // One statement, so that an object which has just come back, as after a restore of etcd, keeps its row and its events.
  const rows = await sql.rows<{ id: string }>(
    `with pruned as (
       delete from objects where id = any(array(
         select id from objects where id = any($1::bigint[]) and gone_at < $2::timestamptz for update skip locked))
       returning id, cluster, kind, uid
     ), logged as (
       delete from events where ctid = any(array(
         select e.ctid from pruned o,
         lateral (select ctid from events where uid = o.uid and cluster || '' = o.cluster and kind || '' = o.kind offset 0) e))
     )
     select id from pruned`,
    objects.map(({ fact }) => fact.id),
    time,
  );
  const ids = new Set(rows.map(({ id }) => id));
  if (ids.size === 0) return 0;
  const pruned = objects.filter(({ fact }) => ids.has(fact.id));
  await sql.send(
    'update pruning set unlinked_before = greatest(unlinked_before, $1::timestamptz), unlinked_count = unlinked_count + $2',
    time,
    ids.size,
  );
  await settleRequestsFor(sql, pruned);
  await noteRemovedObjects(sql, [...ids]);
  // A judgement during this step may have read them, and under a new policy by any key.
  const isSame = (await readPolicies(sql)).revision === revision;
  await touchKeys(sql, new Set(pruned.flatMap(({ fact, keys }) => (isSame ? keys : keysLeadingTo(fact)))));
  // Last, since intake may wait for these rows.
  await notePrunedUsers(sql, pruned);
  return ids.size;
}

/** Prunes the unlinked objects that were deleted more than `keepMs` ago, oldest first. Returns how many that was. */
export async function pruneUnlinked(
  database: Database,
  keepMs: number,
  { signal, most = Infinity, isUrgent = false, heard = new Map() }: UnlinkedPruning = {},
): Promise<number> {
  const [now, { heldSince }] = await database.read(async (sql) => [await sql.now(), await readPosition(sql)] as const);
  const time = iso(Math.max(0, now - keepMs));
  const isHeldTooLong = now - (heldSince ?? now) > LONGEST_HOLD_MS;
  let pruned = 0;
  for (const take of [
    (sql: Sql) => takeDeferred(sql, iso(now)),
    (sql: Sql, at: Position) => takePassed(sql, time, at),
  ]) {
    const step = async (sql: Sql): Promise<{ count: number; hasMore: boolean }> => {
      const position = await lockPosition(sql);
      if (position.heldSince !== null && !isUrgent && !isHeldTooLong) return { count: 0, hasMore: false };
      const { ids, hasMore } = await take(sql, position);
      if (ids.length === 0) return { count: 0, hasMore };
      const { revision } = await readPolicies(sql);
      const { unlinked, deferred } = await sortDeparted(sql, ids, time, position.upgradedAfter, heard);
      await defer(sql, deferred);
      return { count: await remove(sql, unlinked, time, revision), hasMore };
    };
    for (let more = true; more && pruned < most && !signal?.aborted;) {
      const { count, hasMore } = await database.routine.unsyncedTransaction(step);
      [pruned, more] = [pruned + count, hasMore];
    }
  }
  if (isHeldTooLong) await database.read((sql) => sql.rows('update pruning set held_until = null'));
  return pruned;
}
