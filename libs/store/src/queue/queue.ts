// What needs judging. `touched` holds the keys that changed, and `queueReaders` puts the objects that read them into `dirty`.
import { groupBy, iso } from '#contracts';
import { clusterOfKey } from '#ownership';
import type { Sql } from '../db/database.js';
import { hashed, json } from '../db/values.js';

/** Writes a row for each cluster that the keys are about. `clusters` are those in which the kinds that policies cover may have changed. */
export async function touchKeys(sql: Sql, keys: Iterable<string>, clusters: Iterable<string> = []): Promise<void> {
  const rows = [
    ...[...groupBy([...keys], clusterOfKey)].map(([cluster, own]) => ({
      cluster,
      keys: `{${own.map(hashed).join()}}`,
      clusters: [],
    })),
    ...[...clusters].map((cluster) => ({ cluster, keys: '{}', clusters: [cluster] })),
  ];
  if (rows.length === 0) return;
  await sql.send(
    `insert into touched (cluster, keys, clusters)
     select * from jsonb_to_recordset($1::text::jsonb) as t(cluster text, keys bigint[], clusters text[])`,
    json(rows),
  );
}

/**
 * An entry with an `xmax` has been taken by a judgement in flight, which may have read its facts before the change. One
 * without is taken later, if at all, and the facts are read after that.
 */
const IS_QUEUED = `exists (
  select from dirty d where object_id = o.id and d.xmax = 0 and (coalesce(w.source = o.cluster, true) or d.source = w.source) offset 0)`;

const SPREAD = `
  with taken as (delete from touched where cluster = any($1::text[]) returning cluster, keys, clusters),
  due as (
    update readers set recheck_at = null where ctid = any(array(
      select r.ctid from unnest($1::text[]) as name,
        lateral (select ctid from readers where cluster = name and recheck_at <= $2::timestamptz offset 0) r))
    returning cluster, object_id
  ),
  changed as (select distinct cluster as source, unnest(keys) as key from taken),
  kinds as (
    select source, cluster, kind, array_agg(-key) as keys
    from changed k, lateral (select cluster, kind from wide_reads where key = -k.key offset 0) w group by 1, 2, 3
  ),
  wanted as (
    select source, r.object_id from changed k, lateral (select object_id from reads where key = k.key offset 0) r
    union select source, o.id from kinds k, lateral (select id from objects where cluster = k.cluster and kind = k.kind offset 0) o
      where exists (select from readers r where object_id = o.id and r.keys && k.keys offset 0)
    union select null, object_id from due
  ),
  queued as (
    insert into dirty (cluster, object_id, source)
    select o.cluster, o.id, w.source
    from wanted w, lateral (select id, cluster from objects where id = w.object_id offset 0) o
    where not ${IS_QUEUED} order by o.id
    returning cluster
  )
  select array(select distinct cluster from queued) as queued, array(select distinct unnest(clusters) from taken) as rescoped`;

export interface Spread {
  /** The clusters, claimed or not, in which objects were queued. */
  readonly queued: readonly string[];
  /** Those in which the kinds that policies cover may have changed. */
  readonly rescoped: readonly string[];
}

/**
 * Needs the clusters' claims. Queues their rechecks that are due, and the readers of their touched keys in every cluster.
 * An entry that a key caused has that key's cluster as its `source`.
 */
export async function queueReaders(sql: Sql, clusters: readonly string[], now: number): Promise<Spread> {
  const [spread] = await sql.rows<Spread>(SPREAD, clusters, iso(now));
  return spread ?? { queued: [], rescoped: [] };
}

export async function queueKinds(sql: Sql, cluster: string, kinds: readonly string[]): Promise<void> {
  if (kinds.length === 0) return;
  await sql.send(
    `insert into dirty (cluster, object_id)
     select cluster, id from objects where cluster = $1 and kind = any($2::text[]) and lived_until is null`,
    cluster,
    kinds,
  );
}

export async function queueObjects(sql: Sql, cluster: string, ids: readonly string[]): Promise<void> {
  if (ids.length > 0)
    await sql.send('insert into dirty (cluster, object_id) select $1, unnest($2::bigint[])', cluster, ids);
}

export async function queueUids(sql: Sql, cluster: string, uids: readonly string[]): Promise<void> {
  if (uids.length === 0) return;
  await sql.send(
    `insert into dirty (cluster, object_id) select $1, id from objects where uid = any($2::text[]) and cluster || '' = $1`,
    cluster,
    uids,
  );
}

const MOST_COUNTED = 10_000;

/** How many entries each cluster's queue has, up to a limit. */
export async function readQueueLengths(sql: Sql, clusters: readonly string[]): Promise<Map<string, number>> {
  if (clusters.length === 0) return new Map();
  // With an `order by`, Postgres sorts the whole queue whenever its statistics say that the queue is short.
  const rows = await sql.rows<{ name: string; count: number }>(
    `select name, (select count(*)::integer from (select from dirty where cluster = name limit ${MOST_COUNTED}) d) as count
     from unnest($1::text[]) as name`,
    clusters,
  );
  return new Map(rows.map(({ name, count }) => [name, count]));
}
