import { streamKey } from '#contracts';
import { type Answers, LONGEST_QUIET_MS, type ListedData, listingIn, periodsOf } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { type StreamName, givenStreams, namesIn } from './streams.js';

const LISTINGS = `from events e where e.type = 'stream.listed' and e.cluster = q.cluster and e.kind = q.kind`;

/**
 * How far a stream is known to be watched. A quiet one is vouched for by its watcher's heartbeats, but only briefly:
 * those are dated on arrival, which after an outage of the planner is long after they were sent.
 */
const HEARD_UNTIL = `case
  when s.listed and coalesce(s.blind, s.lapse, w.blind, c.offered_fingerprint) is null
  then greatest(s.heard_at, least(coalesce(w.heard_at, s.heard_at), s.heard_at + interval '${LONGEST_QUIET_MS} milliseconds'))
  else s.heard_at end`;

/** When each stream was watched. A use from before the log's start may have been pruned, so that time is left out. */
export async function readWatched(sql: Sql, streams: readonly StreamName[]): Promise<Answers['watched'][]> {
  const rows = await sql.rows<{ i: number; listings: ListedData[] | null; since: Date | null; until: Date }>(
    `select q.i, (select json_agg(e.data order by e.id) ${LISTINGS}) as listings,
       greatest((select time from log_start), c.accepted_at) as since, ${HEARD_UNTIL} as until
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text)
     join clusters c on c.name = q.cluster
     join streams s on s.cluster = q.cluster and s.kind = q.kind
     left join watchers w on w.cluster = s.cluster and w.id = s.watcher`,
    json(streams.map(({ cluster, kind }, i) => ({ i, cluster, kind }))),
  );
  const answers = streams.map((): Answers['watched'] => ({ periods: [] }));
  for (const { i, listings, since, until } of rows) {
    const bounds = { since: since?.getTime() ?? -Infinity, until: until.getTime() };
    answers[i] = { periods: periodsOf((listings ?? []).map(listingIn), bounds) };
  }
  return answers;
}

/** By `streamKey`. */
export async function readLastListings(sql: Sql, streams: readonly StreamName[]): Promise<Map<string, ListedData>> {
  if (streams.length === 0) return new Map();
  const rows = await sql.rows<StreamName & { data: ListedData }>(
    `select q.*, e.data from ${givenStreams('$1')}, lateral (select e.data ${LISTINGS} order by e.id desc limit 1) e`,
    namesIn(streams),
  );
  return new Map(rows.map(({ cluster, kind, data }) => [streamKey(cluster, kind), data]));
}
