// Streams and their objects, by cluster. Only a full `readStreamStatus` goes through all of them.
import type { ClusterTotals, Status } from '#contracts';
import { blindStreams } from '../clusters/blindness.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { keptCounts } from './kept.js';

export type StreamStatus = Status['clusters'][number]['streams'][number] & { cluster: string };

/** For each cluster that has a stream. A stream that is stopped is in no count, and nor are its objects. */
export async function readClusterTotals(sql: Sql): Promise<Map<string, ClusterTotals>> {
  const where = new Conditions();
  const rows = await sql.rows<ClusterTotals & { cluster: string; stopped: number }>(
    `select cluster, sum(streams)::integer as streams, sum(blind)::integer as blind, sum(listing)::integer as listing,
       sum(objects)::float8 as objects, sum(stopped)::integer as stopped
     from (
       select cluster, count as streams, 0 as blind, 0 as listing, 0 as objects, 0 as stopped from ${keptCounts(sql, where, 'streams')} k
       union all
       select cluster, 0, 0, 0, count, 0 from ${keptCounts(sql, where, 'objects', 'objectsOfAllKinds')} k
       union all
       select cluster, 0, (phase <> 'stopped')::integer, (not listed and phase = 'listing')::integer, 0, (phase = 'stopped')::integer
       from ${blindStreams(where.bind(await sql.timestamp()))} b
     ) parts group by 1`,
    ...where.parameters,
  );
  const unwatched = await countUnwatched(
    sql,
    rows.filter(({ stopped, objects }) => stopped > 0 && objects > 0).map(({ cluster }) => cluster),
  );
  return new Map(
    rows.map(({ cluster, streams, blind, listing, objects }) => [
      cluster,
      { streams, blind, listing, objects: objects - (unwatched.get(cluster) ?? 0) },
    ]),
  );
}

async function countUnwatched(sql: Sql, clusters: readonly string[]): Promise<Map<string, number>> {
  if (clusters.length === 0) return new Map();
  const where = new Conditions().add('cluster = any(?::text[])', clusters);
  const rows = await sql.rows<{ cluster: string; count: number }>(
    `select cluster, sum(count)::float8 as count from ${keptCounts(sql, where, 'objects')} k
     where ${String(where)} and (cluster, name collate "default") in (
       select cluster, kind from streams where phase = 'stopped' and ${String(where)})
     group by 1`,
    ...where.parameters,
  );
  return new Map(rows.map(({ cluster, count }) => [cluster, count]));
}

/** The watched streams by kind: all, or only the first blind ones of each of some clusters. */
export async function readStreamStatus(
  sql: Sql,
  blindIn?: { clusters: readonly string[]; most: number },
): Promise<StreamStatus[]> {
  if (blindIn?.clusters.length === 0) return [];
  const where = new Conditions().add('cluster = any(?::text[])', blindIn?.clusters);
  const blind = blindStreams(where.bind(await sql.timestamp()));
  const streams = blindIn
    ? `select * from (
         select *, row_number() over (partition by cluster order by kind) as place from ${blind} b
         where phase <> 'stopped' and ${String(where)}
       ) numbered where place <= ${where.bind(blindIn.most)}`
    : `select cluster, kind, phase, listed, null as reason from streams where phase <> 'stopped'
       union all select cluster, kind, phase, listed, reason from ${blind} b where phase <> 'stopped'`;
  // Grouped and not joined, since Postgres cannot tell how many rows either side has.
  const rows = await sql.rows<StreamStatus>(
    `select cluster, kind, sum(objects)::float8 as objects, max(reason) as blind, nullif(bool_or(listing), false) as listing from (
       select cluster, kind, 0 as objects, reason, not listed and phase = 'listing' as listing from (${streams}) s
       union all
       select cluster, name collate "default", count, null, null from ${keptCounts(sql, where, 'objects')} k where ${String(where)}
     ) parts group by 1, 2 having count(listing) > 0 order by 1, 2`,
    ...where.parameters,
  );
  return rows.map(present);
}
