import { type LogPage, type LogQuery, UsageError, UserError, rangeOf } from '#contracts';
import { Conditions, DEFAULT_PAGE, foreignCursor } from '../db/conditions.js';
import type { Database, Sql } from '../db/database.js';
import { ROWS_A_SHORT_READ } from '../db/pieces.js';
import { holdPruning, readPosition, readUnlinkedStart } from '../pruning/position.js';
import { readLogStart, unpruned } from './log-start.js';
import { EVENT_COLUMNS, type EventRow, toEvent } from './rows.js';
import { awaitEarlierEvents } from './settled.js';
import { type Releasers, Snapshot, readReleasers, standingEvents } from './snapshot.js';

/** How many events a page looks at, for each that it may hold. So a page can be short, or empty, and have a `next`. */
const LOOKED_AT = 10;

/** A cursor holds the whole range, so that every page is of the same one. `since` is 0 for none. */
interface Place {
  readonly after: number;
  readonly last: number;
  readonly since: number;
  readonly until: number;
  /** How many unlinked objects had been pruned when the reading began. */
  readonly pruned: number;
}

function placeIn(cursor: string): Place {
  if (!/^\d{1,15}(-\d{1,15}){4}$/.test(cursor)) throw foreignCursor();
  const [after = 0, last = 0, since = 0, until = 0, pruned = 0] = cursor.split('-').map(Number);
  return { after, last, since, until, pruned };
}

async function firstPlace(database: Database, query: LogQuery): Promise<Place> {
  const [end] = await database.read((sql) => sql.rows<{ id: string | null }>('select max(id) as id from events'));
  await awaitEarlierEvents(database);
  return database.read((sql) => placeUpTo(sql, Number(end?.id), query));
}

async function placeUpTo(sql: Sql, last: number, query: LogQuery): Promise<Place> {
  const [first] = await sql.rows<{ id: string | null }>('select min(id) as id from events');
  const now = await sql.now();
  const asked = rangeOf(query, now);
  const since = Math.max(asked.since ?? 0, (await readLogStart(sql))?.getTime() ?? 0);
  const after = Math.max(0, Number(first?.id) - 1);
  // A watcher's clock may be ahead of the database's.
  const [newest] = await sql.rows<{ time: Date | null }>(
    'select max(time) as time from events where id > $1',
    last - DEFAULT_PAGE,
  );
  const end = Math.max(now, newest?.time?.getTime() ?? 0);
  const until = asked.until === undefined ? end : Math.min(end, await unpruned(sql, asked.until));
  if (since > until) throw new UsageError('since: it is later than the end of the range; give an earlier time');
  return { after, last, since, until, pruned: (await readPosition(sql)).unlinkedCount };
}

/** An intent that is still open will be recorded as Gleaner's deletion, now that the object is going. */
const DELETED_BY = `case when e.type = 'object.deleted' or e.data #> '{object,metadata}' ? 'deletionTimestamp' then (
  select jsonb_strip_nulls(jsonb_build_object('plan', plan_id, 'policy', entry -> 'policy', 'approvedBy', entry -> 'approvedBy'))
  from intents i where i.uid = e.uid and i.cluster || '' = e.cluster and i.state <> 'Refused' and i.version is not null
) end`;

async function readRows(
  sql: Sql,
  { after, last, since, until }: Place,
  limit: number,
  releasers: Releasers | undefined,
): Promise<{ rows: EventRow[]; end: number }> {
  const [window] = await sql.rows<{ id: string }>(
    'select id from events where id > $1 order by id offset $2 limit 1',
    after,
    limit * LOOKED_AT,
  );
  const end = Math.min(last, Number(window?.id ?? last));
  const where = new Conditions()
    .add('e.id > ?', after)
    .add('e.id <= ?', end)
    .add('e.time <= ?::timestamptz', new Date(until).toISOString());
  if (releasers) {
    const snapshot = new Snapshot(where, new Date(since).toISOString(), releasers);
    where.always(`case
      when e.time >= ${snapshot.time} then true
      when e.uid is null then e.id in ${standingEvents(snapshot.time)}
      else not exists (
        select from objects o where o.uid = e.uid and o.cluster || '' = e.cluster and o.kind = e.kind
        and (${snapshot.forgets} or ${snapshot.overtaken} and ${snapshot.compacts}) offset 0)
      end`);
  }
  const rows = await sql.rows<EventRow>(
    `select ${EVENT_COLUMNS}, ${DELETED_BY} as "deletedBy" from events e where ${String(where)} order by e.id limit ${where.bind(limit)}`,
    ...where.parameters,
  );
  return { rows, end: rows.length === limit ? Number(rows.at(-1)?.id) : end };
}

/** A page of the log, in its own order: the events of a time range, and those of the snapshot at its start. */
export async function readLog(database: Database, query: LogQuery): Promise<LogPage> {
  const { cursor, limit = DEFAULT_PAGE } = query;
  await database.read(holdPruning);
  const place = cursor === undefined ? await firstPlace(database, query) : placeIn(cursor);
  const { last, since, until, pruned } = place;
  const rows: EventRow[] = [];
  let [after, start] = [place.after, 0];
  let releasers: Releasers | undefined;
  for (let left = limit; left === limit || (left > 0 && after < last); left -= ROWS_A_SHORT_READ)
    await database.snapshot(async (sql) => {
      start = (await readLogStart(sql))?.getTime() ?? 0;
      if (start > since || (await readPosition(sql)).unlinkedCount !== pruned)
        throw new UserError('events of this range were pruned while it was being read; start again');
      if (since > 0) releasers ??= await readReleasers(sql);
      const read = await readRows(sql, { ...place, after }, Math.min(left, ROWS_A_SHORT_READ), releasers);
      rows.push(...read.rows);
      after = read.end;
    });
  const unlinkedStart = await database.read(readUnlinkedStart);
  const from = since > 0 ? new Date(since).toISOString() : undefined;
  return {
    items: rows.map(toEvent),
    next: after < last ? [after, last, since, until, pruned].join('-') : undefined,
    since: from,
    until: new Date(until).toISOString(),
    prunedBefore: start === since ? from : undefined,
    unlinkedPrunedBefore: Date.parse(unlinkedStart ?? '') > since ? unlinkedStart : undefined,
    scope: database.scope,
  };
}

/** Every page of a range. */
export async function* logPages(database: Database, range: Pick<LogQuery, 'since' | 'until'>): AsyncGenerator<LogPage> {
  for (let cursor: string | undefined; ;) {
    const page: LogPage = await readLog(database, { ...range, cursor });
    yield page;
    if ((cursor = page.next) === undefined) return;
  }
}
