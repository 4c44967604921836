import { iso } from '#contracts';
import type { Fact } from '#ownership';
import type { Sql } from '../db/database.js';
import { hashed, json } from '../db/values.js';
import { type LogEvent, appendEvents, eventsIn, insertEvents } from '../log/events.js';
import type { StoredFact } from './read.js';

export interface ObjectWrite {
  readonly fact: Fact;
  /** For a deleted one: the time of the event that ended it. */
  readonly goneAt?: number;
  /** False during a stream's first list, whose objects are judged together at its end. */
  readonly judge: boolean;
}

const parentsOf = ({ object }: Fact): number[] | undefined =>
  object.metadata.ownerReferences?.map(({ uid }) => hashed(uid));

function toRow({ fact, goneAt, judge }: ObjectWrite): object {
  const { name, namespace = '', uid } = fact.object.metadata;
  return {
    cluster: fact.cluster,
    kind: fact.kind,
    uid,
    namespace,
    name,
    snapshot: fact.object,
    paths: fact.paths,
    since: iso(fact.since),
    revised: fact.revised,
    deletion: fact.deletion,
    lived_until: iso(fact.livedUntil),
    gone_at: iso(goneAt),
    parents: parentsOf(fact),
    judge,
  };
}

/** Stores each object, at most once in a call, and queues it to be judged. `parents` keeps the earlier ones too. */
export async function writeObjects(sql: Sql, writes: readonly ObjectWrite[]): Promise<void> {
  if (writes.length === 0) return;
  await sql.send(
    `with given as (
       select * from jsonb_to_recordset($1::text::jsonb) as g(
         cluster text, kind text, uid text, namespace text, name text, snapshot jsonb, paths text[], since timestamptz,
         revised boolean, deletion jsonb, lived_until timestamptz, gone_at timestamptz, parents bigint[], judge boolean)
     ), written as (
       insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, gone_at, parents)
       select cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, gone_at, parents from given
       on conflict (uid, cluster, kind) do update set
         snapshot = excluded.snapshot, paths = excluded.paths, since = excluded.since, revised = excluded.revised,
         deletion = excluded.deletion, lived_until = excluded.lived_until, gone_at = excluded.gone_at, forgotten = false,
         parents = case when objects.parents is null or objects.parents <@ excluded.parents then excluded.parents
           else array(select distinct unnest(objects.parents || excluded.parents)) end
       returning id, cluster, uid
     )
     insert into dirty (cluster, object_id)
     select cluster, id from written where uid not in (select uid from given where not judge)`,
    json(writes.map(toRow)),
  );
}

export interface CreatingEvent extends LogEvent {
  /** Set on the first event of an object that has no row, and is not being deleted. */
  readonly creates?: ObjectWrite;
}

/** Appends events, and makes the new objects' rows from theirs, so that a snapshot is sent and parsed once. */
export async function appendAndCreate(sql: Sql, events: readonly CreatingEvent[]): Promise<void> {
  if (!events.some(({ creates }) => creates)) return appendEvents(sql, events);
  const times = new Map([...new Set(events.map(({ time }) => time))].map((time) => [time, iso(time)]));
  const rows = events.map(({ time, type, cluster, kind, uid, data, creates }) => {
    const [paths, parents] = [creates?.fact.paths, creates && parentsOf(creates.fact)];
    return { time: times.get(time), type, cluster, kind, uid, data, judge: creates?.judge, paths, parents };
  });
  await sql.send(
    `with given as (
       select * from jsonb_to_recordset($1::text::jsonb) as g(
         time timestamptz, type text, cluster text, kind text, uid text, data jsonb, judge boolean, paths text[], parents bigint[])
     ), logged as (
       insert into events (time, type, cluster, kind, uid, data) select time, type, cluster, kind, uid, data from given
     ), written as (
       insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised, parents)
       select cluster, kind, uid, coalesce(data #>> '{object,metadata,namespace}', ''), data #>> '{object,metadata,name}',
         data -> 'object', paths, (data ->> 'since')::timestamptz, false, parents
       from given where judge is not null
       returning id, cluster, kind, uid
     )
     insert into dirty (cluster, object_id)
     select cluster, id from written where $2 and (cluster, kind, uid) in (select cluster, kind, uid from given where judge) is true`,
    json(rows),
    rows.some(({ judge }) => judge),
  );
}

export interface ObjectDeletion {
  readonly fact: StoredFact;
  readonly goneAt: number;
}

/**
 * Marks objects as deleted whose rows are otherwise up to date, and queues them. It has no join to be planned badly. It
 * also appends `events`, which saves a statement on the way to a deletion.
 */
export async function markObjectsDeleted(
  sql: Sql,
  deletions: readonly ObjectDeletion[],
  events: readonly LogEvent[] = [],
): Promise<void> {
  if (deletions.length === 0) return appendEvents(sql, events);
  const ends = deletions.map(
    ({ fact, goneAt }) => [fact.id, [fact.deletion, iso(fact.livedUntil), iso(goneAt)]] as const,
  );
  await sql.send(
    `with logged as (${insertEvents('$3')}), deleted as (
       update objects o set (deletion, lived_until, gone_at) = (
         select e -> 0, (e ->> 1)::timestamptz, (e ->> 2)::timestamptz
         from (select (select $1::text::jsonb) -> o.id::text as e offset 0) own)
       where id = any($2::text::bigint[])
       returning cluster, id
     )
     insert into dirty (cluster, object_id) select cluster, id from deleted`,
    json(Object.fromEntries(ends)),
    `{${ends.map(([id]) => id).join()}}`,
    eventsIn(events),
  );
}
