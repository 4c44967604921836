import { type LogPage, type LogQuery, UsageError, UserError, rangeOf } from '#contracts';
import { Conditions, DEFAULT_PAGE, foreignCursor } from '../db/conditions.js';
import type { Database, Sql } from '../db/database.js';
import { lockIntake } from '../db/locks.js';
import { readLogStart, unpruned } from './log-start.js';
import { EVENT_COLUMNS, type EventRow, toEvent } from './rows.js';
import { Snapshot, readReleasers, standingEvents } from './snapshot.js';

/** How many events a page looks at, for each that it may hold. So a page can be short, or empty, and have a `next`. */
const LOOKED_AT = 10;

/** A cursor holds the whole range, so that every page is of the same one. `since` is 0 for none. */
interface Place {
  readonly after: number;
  readonly last: number;
  readonly since: number;
  readonly until: number;
}

function placeIn(cursor: string): Place {
  if (!/^\d{1,15}(-\d{1,15}){3}$/.test(cursor)) throw foreignCursor();
  const [after = 0, last = 0, since = 0, until = 0] = cursor.split('-').map(Number);
  return { after, last, since, until };
}

async function firstPlace(sql: Sql, query: LogQuery): Promise<Place> {
  // Ids are given out before the commit. With intake locked, no event below the last id can still appear.
  await lockIntake(sql);
  const [ends] = await sql.rows<{ first: string | null; last: string | null }>(
    'select min(id) as first, max(id) as last from events',
  );
  const now = await sql.now();
  const asked = rangeOf(query, now);
  const since = Math.max(asked.since ?? 0, (await readLogStart(sql))?.getTime() ?? 0);
  const [after, last] = [Math.max(0, Number(ends?.first) - 1), Number(ends?.last)];
  // A watcher's clock may be ahead of the database's.
  const [newest] = await sql.rows<{ time: Date | null }>(
    'select max(time) as time from events where id > $1',
    last - DEFAULT_PAGE,
  );
  const end = Math.max(now, newest?.time?.getTime() ?? 0);
  const until = asked.until === undefined ? end : Math.min(end, await unpruned(sql, asked.until));
  if (since > until) throw new UsageError('since: it is later than the end of the range; give an earlier time');
  return { after, last, since, until };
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
  if (since > 0) {
    const snapshot = new Snapshot(where, new Date(since).toISOString(), await readReleasers(sql));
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
  const place = cursor === undefined ? await database.transaction((sql) => firstPlace(sql, query)) : placeIn(cursor);
  const { last, since, until } = place;
  return database.snapshot(async (sql) => {
    const start = (await readLogStart(sql))?.getTime() ?? 0;
    if (start > since) throw new UserError('events of this range were pruned while it was being read; start again');
    const { rows, end } = await readRows(sql, place, limit);
    const from = since > 0 ? new Date(since).toISOString() : undefined;
    return {
      items: rows.map(toEvent),
      next: end < last ? [end, last, since, until].join('-') : undefined,
      since: from,
      until: new Date(until).toISOString(),
      prunedBefore: start === since ? from : undefined,
      scope: sql.scope,
    };
  });
}
