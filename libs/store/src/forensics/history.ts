import { type BlindSpell, type History, type HistoryRequest, UsageError, iso } from '#contracts';
import {
  type LoggedEvent,
  type EventData,
  type Pruned,
  absenceOf,
  attributionOf,
  periodOverlaps,
  periodsAsOf,
  historyEventOf,
} from '#forensics';
import { readBlindPeriods } from '../clusters/blind-periods.js';
import { readCatalogues } from '../clusters/clusters.js';
import { readCursor } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { readAuthors } from '../kube-audit/authors.js';
import { readPruned, unprunedTime } from '../log/log-start.js';
import type { Incarnation } from '../objects/locate.js';
import { plainRef } from './why/lives.js';
import { readLives } from './why/relatives.js';
import { locateAll, readCoverage, readPoliciesAt } from './why/setting.js';

/** Each event is read with the version before it, so a page is shorter than others. */
const DEFAULT_PAGE = 500;

type Numbered = Incarnation & { readonly number: number };
type PagedEvent = LoggedEvent & { readonly id: string; readonly cursor: string; readonly last: boolean };

/** `start` comes before every id, in that order. */
const ORDERS = {
  oldest: { start: '0', beyond: '>', direction: 'asc' },
  newest: { start: String(Number.MAX_SAFE_INTEGER), beyond: '<', direction: 'desc' },
};

/** A cursor is the last event's id and its object's row. */
function fromCursor(
  lives: readonly Numbered[],
  { cursor, order = 'oldest' }: HistoryRequest,
): (Numbered & { after: string })[] {
  const all = order === 'newest' ? lives.toReversed() : lives;
  const { id: after = ORDERS[order].start, rest } = readCursor(cursor);
  const start = cursor === undefined ? 0 : all.findIndex(({ id }) => id !== undefined && id === rest);
  if (start < 0) throw new UsageError('cursor: it is not one of this history, or its events were pruned; start again');
  return all.slice(start).map((each, i) => ({ ...each, after: i === 0 ? after : ORDERS[order].start }));
}

async function readEvents(sql: Sql, all: readonly Numbered[], query: HistoryRequest, limit: number, at?: number) {
  const [lives, { beyond, direction }] = [fromCursor(all, query), ORDERS[query.order ?? 'oldest']];
  const ofObject = `uid = e.uid and cluster = e.cluster and kind = e.kind and type like 'object.%'`;
  const rows = await sql.rows<
    Pick<PagedEvent, 'type' | 'data' | 'last'> & { i: number; id: string; time: Date; before: EventData | null }
  >(
    `select i, id, time, substr(type, length('object.') + 1) as type, data,
       (select data from events where ${ofObject} and id < e.id order by id desc limit 1) as before,
       type = 'object.deleted' and not exists (
         select from events where ${ofObject} and id > e.id and time + interval '0' <= $2::timestamptz offset 0) as last
     from (
       select q.i, e.* from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, uid text, after bigint),
       lateral (
         select * from events
         where uid = q.uid and id ${beyond} q.after and cluster = q.cluster and kind = q.kind and time + interval '0' <= $2::timestamptz
           and type in ('object.created', 'object.relabeled', 'object.changed', 'object.deleted')
         order by id ${direction} limit $3
       ) e order by q.i, e.id ${direction} limit $3
     ) e order by i, id ${direction}`,
    json(lives.map(({ cluster, kind, uid, after }, i) => ({ i, cluster, kind, uid, after }))),
    iso(at) ?? 'infinity',
    limit,
  );
  return rows.map(({ i, id, time, before, ...row }): PagedEvent => {
    const life = lives[i] as Numbered;
    const place = { object: plainRef(life), incarnation: life.number, cursor: `${id}:${life.id}` };
    return { ...row, ...place, id, time: time.toISOString(), before: before ?? undefined };
  });
}

async function tell(sql: Sql, events: readonly PagedEvent[], at?: number): Promise<History['items']> {
  const catalogues = await readCatalogues(sql, events[0] ? [events[0].object.cluster] : []);
  const ends = events.filter(({ last }) => last);
  const objects = ends.map(({ object }) => object);
  const lives = await readLives(sql, objects, catalogues, at);
  const byEvent = new Map(ends.map((event, i) => [event, lives[i]]));
  // A UID that came back, after a restore of etcd, is taken as it was just before it did.
  for (const event of events.filter(({ type, last }) => type === 'deleted' && !last)) {
    const [now] = await readLives(sql, [event.object], catalogues, at);
    const [then] = await readLives(sql, [event.object], catalogues, (now?.reappearedAt ?? 1) - 1);
    if (then?.gone?.at === Date.parse(event.time)) byEvent.set(event, then);
  }
  const authors = await readAuthors(sql, events);
  return events.map((event, i) => {
    const life = byEvent.get(event);
    return { ...historyEventOf(event, life && attributionOf(life)), ...authors[i] };
  });
}

async function readSpellsOver(sql: Sql, lives: readonly Incarnation[], at?: number): Promise<BlindSpell[]> {
  if (lives.length === 0) return [];
  const blindPeriods = await readBlindPeriods(
    sql,
    lives.slice(0, 1),
    Math.min(...lives.map(({ bornAt }) => +bornAt)),
    at,
  );
  const overlapping = blindPeriods.filter((period) =>
    lives.some(({ bornAt, goneAt }) => periodOverlaps(period, +bornAt, +(goneAt ?? Infinity))),
  );
  return periodsAsOf(overlapping, at);
}

async function readAbsence(
  sql: Sql,
  query: HistoryRequest,
  lives: readonly Incarnation[],
  pruned: Pruned,
  at?: number,
): Promise<History['absence']> {
  const coverage = await readCoverage(sql, await readPoliciesAt(sql, at), at);
  const { prunedBefore } = pruned;
  const more = '`gleaner why` tells what else is recorded.';
  // A live object's one remaining event may be a `reread`, which is not shown.
  if (lives.some(({ bornAt }) => +bornAt < Date.parse(prunedBefore ?? '')))
    return { reason: 'Pruned', message: `The events before ${prunedBefore} were pruned; ${more}` };
  const unlogged = lives.find(({ id, bornAt }) => id === undefined && +bornAt <= (at ?? Infinity));
  return unlogged
    ? { reason: 'NotWatched', message: `${unlogged.kind} was not watched while this object lived; ${more}` }
    : absenceOf(query, coverage, pruned);
}

/** One page of the events of everything that has had a name. Call it in a snapshot. */
export async function readHistory(sql: Sql, query: HistoryRequest): Promise<History> {
  const at = query.at === undefined ? undefined : await unprunedTime(sql, query.at);
  const lives = (await locateAll(sql, query))
    .map((each, i) => ({ ...each, number: i + 1 }))
    .filter(({ uid }) => query.uid === undefined || uid === query.uid);
  const limit = query.limit ?? DEFAULT_PAGE;
  const found = await readEvents(sql, lives, query, limit + 1, at);
  const pruned = await readPruned(sql);
  const none = found.length === 0 && query.cursor === undefined;
  const logged = lives.filter(({ id, bornAt }) => !none && id !== undefined && +bornAt <= (at ?? Infinity));
  return {
    items: await tell(sql, found.slice(0, limit), at),
    next: found.length > limit ? found[limit - 1]?.cursor : undefined,
    blindSpells: await readSpellsOver(sql, logged, at),
    ...pruned,
    absence: none ? await readAbsence(sql, query, lives, pruned, at) : undefined,
  };
}
