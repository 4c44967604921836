// The objects with events older than `--keep-events`. The log names them as it ages, so the others are never read.
import { CRD, NAMESPACE } from '#ownership';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { DECISIONS, ORPHANING, type Releasers, Snapshot } from '../log/snapshot.js';
import { noteRemovedObjects } from '../search/indexing.js';
import { type Passed, lockPosition, readPassed } from './position.js';

const EVENTS_A_STEP = 2000;
const OBJECTS_A_STEP = 200;

const OF_THE_OBJECT = `e.uid = o.uid and e.cluster = o.cluster and e.kind = o.kind`;

export interface Step {
  readonly pruned: number;
  readonly hasMore: boolean;
}

/** Of the events about no object, the last of each type, cluster and kind still holds, and so do people's decisions. */
function pruneSeries(sql: Sql, events: readonly Passed[], time: string, last: number): Promise<number> {
  return sql.count(
    `delete from events where id = any(array(
       select e.id from (
         select distinct type, coalesce(cluster, '') as cluster, coalesce(kind, '') as kind
         from jsonb_to_recordset($1::text::jsonb) as e(type text, cluster text, kind text)) s,
       lateral (
         select id, ${DECISIONS} as decides from events
         where uid is null and type = s.type and coalesce(cluster, '') = s.cluster and coalesce(kind, '') = s.kind
           and id + 0 <= $2 and time + interval '0' < $3::timestamptz
         order by id + 0 desc offset 1) e
       where not e.decides))`,
    json(events),
    last,
    time,
  );
}

/** Goes on through the log, as far as a time: notes the objects that it names, and prunes the events about no object. */
export async function passEvents(sql: Sql, time: string): Promise<Step> {
  const events = await readPassed(sql, (await lockPosition(sql)).logAfter, time, EVENTS_A_STEP);
  const last = events.at(-1)?.id;
  if (last === undefined) return { pruned: 0, hasMore: false };
  await sql.send('update pruning set log_after = $1', last);
  // Forgetting a cluster ends its objects without an event for each.
  await sql.send(
    `with passed as (select * from jsonb_to_recordset($1::text::jsonb) as e(type text, cluster text, kind text, uid text))
     insert into overdue_objects
     select o.id from passed e, lateral (
       select id from objects where uid = e.uid and cluster || '' = e.cluster and kind = e.kind
         and (e.type <> 'object.created' or exists (select from events where uid = e.uid offset 1)) offset 0) o
     union
     select o.id from (select cluster from passed where type in ('cluster.accepted', 'cluster.retired')) e,
       lateral (select id from objects where cluster = e.cluster and forgotten offset 0) o
     on conflict do nothing`,
    json(events),
  );
  const series = events.filter(({ uid }) => uid === null);
  return { pruned: await pruneSeries(sql, series, time, last), hasMore: events.length === EVENTS_A_STEP };
}

export async function readOverdue(sql: Sql, after: string): Promise<string[]> {
  const rows = await sql.rows<{ id: string }>(
    `select object_id as id from overdue_objects where object_id > $1 order by object_id limit ${OBJECTS_A_STEP}`,
    after,
  );
  return rows.map(({ id }) => id);
}

/** Prunes these objects' events, and the rows of those that are no longer needed at all. */
export async function pruneObjects(
  sql: Sql,
  ids: readonly string[],
  time: string,
  releasers: Releasers,
): Promise<number> {
  const { logAfter } = await lockPosition(sql);
  const run = <Row>(statement: (snapshot: Snapshot, given: string) => string): Promise<Row[]> => {
    const where = new Conditions();
    const text = statement(new Snapshot(where, time, releasers), `any(${where.bind(ids)}::bigint[])`);
    return sql.rows<Row>(text, ...where.parameters);
  };
  const forgotten = await run<{ id: string }>(
    ({ forgets }, given) =>
      `with pruned as (delete from objects o where id = ${given} and ${forgets} returning id, cluster, kind, uid), logged as (
         delete from events where id = any(array(
           select e.id from pruned o, lateral (select id from events e where ${OF_THE_OBJECT} offset 0) e)))
       select id from pruned`,
  );
  const overtaken = await run(
    (snapshot, given) =>
      `delete from events where id = any(array(
         select e.id from (select * from objects o where id = ${given} and ${snapshot.compacts} offset 0) o,
         lateral (select id from events e where ${OF_THE_OBJECT} and e.time < ${snapshot.time} and ${snapshot.overtaken} offset 0) e))
       returning id`,
  );
  // It stays on the list while something may yet release its old events. A deletion that is still to pass brings it back.
  await sql.rows(
    `delete from overdue_objects d where object_id = any($1::bigint[]) and not exists (
       select from objects o where o.id = d.object_id and case
         when o.gone_at is null then o.kind <> '${NAMESPACE}' and exists (select from events e where ${OF_THE_OBJECT} and e.id + 0 <= $2 offset 1)
         when o.deletion is null then true
         else o.kind <> '${CRD}' and o.${ORPHANING} is not true
           and not exists (select from events e where ${OF_THE_OBJECT} and e.id + 0 > $2 offset 0) end offset 0)`,
    ids,
    logAfter,
  );
  await noteRemovedObjects(
    sql,
    forgotten.map(({ id }) => id),
  );
  return forgotten.length + overtaken.length;
}
