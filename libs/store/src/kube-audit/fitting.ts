import { groupBy, iso } from '#contracts';
import { FAR_MS, type KubeRequest, mayExplain } from '#forensics';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { OF_OBJECT, SHOWS_DELETION, SHOWS_RELABEL, SIGHTING, type SightingRow } from './sightings.js';

const IN_NAMESPACE = `o.cluster = $1 and o.kind = q.kind and o.namespace = q.namespace`;
const ASKED = `jsonb_to_recordset($2::text::jsonb)
  as q(i integer, kind text, namespace text, name text, deletes boolean, since timestamptz, until timestamptz)`;

const OF_NAMES = `
  select q.i, o.uid, ${SIGHTING} as sighting from ${ASKED},
  lateral (
    select * from objects o where ${IN_NAMESPACE} and left(o.name, 253) = left(q.name, 253) and o.name = q.name
      and case when q.deletes then o.deletion is not null else coalesce(o.gone_at, 'infinity') >= q.since end offset 0) o,
  lateral (
    select * from events e where ${OF_OBJECT}
      and case when q.deletes then ${SHOWS_DELETION} else ${SHOWS_RELABEL} and e.time between q.since and q.until end offset 0) e`;

/** One deletion that may have begun by the end of the request is enough. */
const OF_COLLECTIONS = `
  select q.i from ${ASKED} where exists (
    select from objects o where ${IN_NAMESPACE} and o.deletion is not null and coalesce(o.gone_at, 'infinity') >= q.since
      and least(coalesce(o.lived_until, o.since), (o.snapshot #>> '{metadata,deletionTimestamp}')::timestamptz) <= q.until
    offset 0)`;

function question(requests: readonly KubeRequest[], i: number): object {
  const { kind, namespace, name, deletes } = requests[0] as KubeRequest;
  const since = iso(Math.min(...requests.map(({ receivedAt }) => receivedAt)) - FAR_MS);
  const until = iso(Math.max(...requests.map(({ answeredAt }) => answeredAt)) + FAR_MS);
  return { i, kind, namespace, name, deletes, since, until };
}

/** Those of a cluster's requests that may be behind a recorded deletion or relabel. */
export async function readFitting(
  sql: Sql,
  cluster: string,
  requests: readonly KubeRequest[],
): Promise<Set<KubeRequest>> {
  const ask = <Row>(query: string, groups: readonly KubeRequest[][]): Promise<Row[]> =>
    groups.length === 0 ? Promise.resolve([]) : sql.rows<Row>(query, cluster, json(groups.map(question)));
  // An object's events are read once, however often it was written to.
  const named = requests.filter(({ name }) => name !== '');
  const groups = [...groupBy(named, (each) => json([each.kind, each.namespace, each.name, each.deletes])).values()];
  const events = groupBy(await ask<SightingRow & { uid: string }>(OF_NAMES, groups), ({ i }) => i);
  const collections = requests.filter(({ name }) => name === '').map((each) => [each]);
  return new Set([
    ...groups.flatMap((group, i) =>
      group.filter((request) => events.get(i)?.some(({ uid, sighting }) => mayExplain(request, uid, sighting))),
    ),
    ...(await ask<{ i: number }>(OF_COLLECTIONS, collections)).flatMap(({ i }) => collections[i] ?? []),
  ]);
}
