// Matches events of the log with the stored requests. It is done when someone asks, so either may have come first.
import { type Authorship, type HistoryEvent, type ObjectRef, groupBy, iso } from '#contracts';
import {
  FAR_MS,
  type KubeRequest,
  NEAR_MS,
  type SeenDeletion,
  type Span,
  beginningOf,
  deleterOf,
  relabelersOf,
} from '#forensics';
import type { Sql } from '../db/database.js';
import { json, millis } from '../db/values.js';
import { OF_OBJECT, SHOWS_DELETION, SHOWS_RELABEL, SIGHTING, type SightingRow, createdAt } from './sightings.js';

/** The API server ends a request after a minute, unless it was started with a longer --request-timeout. */
const LONGEST_REQUEST = `interval '1 hour'`;

const ASKED = `jsonb_to_recordset($1::text::jsonb)
  as q(i integer, cluster text, kind text, namespace text, name text, uid text, since timestamptz, until timestamptz)`;

interface Question extends Partial<Span> {
  readonly object: ObjectRef;
}

const asked = (questions: readonly Question[], slackMs = 0): string =>
  json(
    questions.map(({ object: { namespace = '', ...object }, from = 0, to }, i) => {
      const until = to === undefined ? 'infinity' : iso(to + slackMs);
      return { ...object, namespace, i, since: iso(from - slackMs), until };
    }),
  );

const REQUESTS_ON = (name: string, deletes: boolean, when: string): string => `
  select request from kube_requests
  where cluster = q.cluster and kind = q.kind and namespace = q.namespace and left(name, 253) = left(${name}, 253)
    and name = ${name} and deletes = ${deletes} and ${when}`;
const IN_TIME = `answered_at between q.since and q.until + ${LONGEST_REQUEST}`;
const DELETES = `${REQUESTS_ON('q.name', true, `(${IN_TIME} or request ->> 'uid' = q.uid)`)} union all ${REQUESTS_ON(`''`, true, IN_TIME)}`;
const CHANGES = REQUESTS_ON('q.name', false, `answered_at between q.since and q.until + interval '1 minute'`);

async function readRequests(sql: Sql, which: string, questions: readonly Question[]): Promise<KubeRequest[][]> {
  if (questions.length === 0) return [];
  const rows = await sql.rows<{ requests: KubeRequest[] | null }>(
    `select (select jsonb_agg(request) from (${which}) r) as requests from ${ASKED} order by q.i`,
    asked(questions, FAR_MS + NEAR_MS),
  );
  return rows.map(({ requests }) => requests ?? []);
}

/** Where no audit events were given, nothing more is read. */
const REPORTED = `exists (select from kube_requests where cluster = q.cluster offset 0)`;

export async function hasKubeRequests(sql: Sql, clusters: readonly string[]): Promise<boolean> {
  if (clusters.length === 0) return false;
  const query = `select from unnest($1::text[]) as q(cluster) where ${REPORTED} limit 1`;
  return (await sql.rows(query, [...new Set(clusters)])).length > 0;
}

const OBJECT = `lateral (select * from objects where uid = q.uid and cluster || '' = q.cluster and kind = q.kind and ${REPORTED} offset 0) o`;
const CREATED = `from events e where ${OF_OBJECT} and e.type = 'object.created'`;

const DELETIONS = `
  select q.i, e.id, ${SIGHTING} as sighting, jsonb_strip_nulls(jsonb_build_object(
    'labels', coalesce(e.data #> '{object,metadata,labels}', o.snapshot #> '{metadata,labels}'),
    'succeededAt', (
      select min(${createdAt('later')}) from objects later
      where later.cluster = o.cluster and later.kind = o.kind and later.namespace = o.namespace
        and left(later.name, 253) = left(o.name, 253) and later.name = o.name and later.id + 0 > o.id
        and ${createdAt('later')} >= ${createdAt('o')}),
    'byGleaner', exists (
      select from intents i where i.uid = o.uid and i.cluster || '' = o.cluster and i.state || '' = 'Deleted'
        and not i.entry ? 'takenWith' and i.time >= coalesce(born.time, '-infinity') offset 0),
    'revivedAt', case when exists (select from events e where ${OF_OBJECT} and e.id < born.id offset 0) then ${millis('born.time')} end,
    'nextRevivedAt', (select ${millis('min(e.time)')} ${CREATED} and e.time > q.until))) as more
  from ${ASKED} cross join ${OBJECT}
  left join lateral (select id, time ${CREATED} and e.time + interval '0' <= q.until order by id desc limit 1) born on true
  cross join lateral (
    select * from events e where ${OF_OBJECT} and ${SHOWS_DELETION} and e.id >= coalesce(born.id, 0)
      and e.time + interval '0' <= q.until order by id limit 1) e`;

export interface Deleter {
  /** The id of the first event that shows the deletion. */
  readonly event: string;
  readonly authorship: Authorship;
}

/** For each object, who began the deletion that had been seen by the time `to`, if one had. */
export async function readDeleters(sql: Sql, questions: readonly Question[]): Promise<(Deleter | undefined)[]> {
  if (questions.length === 0) return [];
  const rows = await sql.rows<SightingRow & { id: string; more: Partial<SeenDeletion> }>(DELETIONS, asked(questions));
  const deletions = rows.map(({ i, sighting, more }) => ({
    ...sighting,
    ...more,
    object: (questions[i] as Question).object,
  }));
  const spans = deletions.map((each) => ({ object: each.object, ...beginningOf(each.object.kind, each) }));
  const requests = await readRequests(sql, DELETES, spans);
  const found = new Map(
    rows.map(({ i, id }, n) => [
      i,
      { event: id, authorship: deleterOf(deletions[n] as SeenDeletion, requests[n] ?? []) },
    ]),
  );
  return questions.map((_, i) => found.get(i));
}

export interface AuthoredEvent extends Pick<HistoryEvent, 'type' | 'time' | 'object'> {
  /** Its id in the log. */
  readonly id: string;
}

/** By event id. The relabels around those asked about are read too, since each accounts for a request. */
async function readRelabelers(sql: Sql, events: readonly AuthoredEvent[]): Promise<Map<string, Authorship>> {
  const questions = [...groupBy(events, ({ object }) => json([object.cluster, object.uid])).values()].map((own) => {
    const times = own.map(({ time }) => Date.parse(time));
    return { object: (own[0] as AuthoredEvent).object, from: Math.min(...times), to: Math.max(...times) };
  });
  if (questions.length === 0) return new Map();
  const rows = await sql.rows<{ i: number; id: string; time: Date }>(
    `select q.i, e.id, e.time from ${ASKED}, ${OBJECT}, lateral (
       select id, time from events e where ${OF_OBJECT} and ${SHOWS_RELABEL} and e.time + interval '0' between q.since and q.until offset 0) e
     order by e.id`,
    asked(questions, FAR_MS),
  );
  const requests = await readRequests(sql, CHANGES, rows.length > 0 ? questions : []);
  return new Map(
    [...groupBy(rows, ({ i }) => i)].flatMap(([i, relabels]) => {
      const times = relabels.map(({ time }) => time.getTime());
      const authors = relabelersOf((questions[i] as Question).object.uid, times, requests[i] ?? []);
      return relabels.map(({ id }, n) => [id, authors[n] ?? {}] as const);
    }),
  );
}

/** For each event of a history, who caused it: a relabel, a deletion, or the change with which a deletion began. */
export async function readAuthors({ unscoped: sql }: Sql, events: readonly AuthoredEvent[]): Promise<Authorship[]> {
  const authors = await readRelabelers(
    sql,
    events.filter(({ type }) => type === 'relabeled'),
  );
  const changed = new Map(events.filter(({ type }) => type === 'changed').map((each) => [each.object.uid, each]));
  // Of an object's changes only the last is asked about, which finds the beginning if it is that one or an earlier one.
  const ends = [...changed.values(), ...events.filter(({ type }) => type === 'deleted')];
  const deleters = await readDeleters(
    sql,
    ends.map(({ object, time }) => ({ object, to: Date.parse(time) })),
  );
  const changes = new Set(events.flatMap(({ id, type }) => (type === 'changed' ? [id] : [])));
  ends.forEach(({ id, type }, i) => {
    const { event = '', authorship = {} } = deleters[i] ?? {};
    if (type === 'deleted') authors.set(id, authorship);
    if (changes.has(event)) authors.set(event, authorship);
  });
  return events.map(({ id }) => authors.get(id) ?? {});
}
