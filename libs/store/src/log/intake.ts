// What every batch of events begins and ends with. Each is one statement, since a deletion waits for them.
import { TOPICS } from '#contracts';
import type { Stream } from '#ownership';
import { CLUSTER_COLUMNS } from '../clusters/clusters.js';
import {
  type StreamName,
  type StreamRow,
  selectStreams,
  streamsIn,
  toStreams,
  upsertStreams,
} from '../clusters/streams.js';
import type { Sql } from '../db/database.js';
import type { ClusterRow } from '../db/entities.js';
import { lockKey } from '../db/locks.js';
import { json } from '../db/values.js';
import { FACT_JSON, type FactJson, type StoredFact, fromJson } from '../objects/read.js';
import type { Offset, Partition } from './offsets.js';

/**
 * A partition's lock keeps a planner that has lost it from writing beside the one that has it now. Batches that write
 * objects or streams also share the lock that `lockIntake` waits for.
 */
export async function lockBatch(sql: Sql, partitions: readonly Partition[], isShared: boolean): Promise<void> {
  await sql.send(
    `select set_config('gleaner.intake', 'on', true),
       (select count(pg_advisory_xact_lock(key)) from unnest($2::bigint[]) key where shared >= 0)
     from (select count(pg_advisory_xact_lock_shared(key)) as shared from unnest($1::bigint[]) key) intake`,
    isShared ? [lockKey('intake')] : [],
    partitions.map(({ topic, partition }) => lockKey(`${topic}/${partition}`)).sort((a, b) => a - b),
  );
}

export interface Named {
  readonly partitions: readonly Partition[];
  readonly clusters: readonly string[];
  readonly streams: readonly (StreamName & { readonly uids: readonly string[] })[];
}

/** A stream's row. `digest` is that of its live objects, if it is known. */
export type StoredStream = Stream & { readonly digest?: string };

export interface Known {
  readonly offsets: readonly (Partition & Offset)[];
  /** The database was upgraded from format 1, and no batch of events has been compared with its offsets since. */
  readonly isUnchecked: boolean;
  readonly clusters: Map<string, ClusterRow>;
  /** By `streamKey`. */
  readonly streams: Map<string, StoredStream>;
  /** The objects that have a row, whether live, deleted or forgotten. */
  readonly objects: readonly { fact: StoredFact; forgotten: boolean }[];
}

interface KnownRow {
  now: Date;
  isUnchecked: boolean | null;
  offsets: (Partition & Offset)[] | null;
  clusters: (Omit<ClusterRow, 'acceptedAt'> & { acceptedAt: string | null })[] | null;
  streams: StreamRow[] | null;
  objects: [FactJson, boolean][] | null;
}

/** What is stored of all that a batch names. Take `lockBatch` first. */
export async function readKnown(sql: Sql, { partitions, clusters, streams }: Named): Promise<Known> {
  const [row] = await sql.rows<KnownRow>(
    `select clock_timestamp() as now,
       (select not bool_or(checked) from offsets where topic = '${TOPICS.events}') as "isUnchecked",
       (select json_agg(o) from jsonb_to_recordset($1::text::jsonb) as q(topic text, partition integer), lateral (
          select topic, partition, next_offset::text as "nextOffset", end_offset::text as "endOffset", last_time::text as "lastTime"
          from offsets where topic = q.topic and partition = q.partition offset 0) o) as offsets,
       (select json_agg(c) from (select ${CLUSTER_COLUMNS} from clusters where name = any($2::text[])) c) as clusters,
       (select json_agg(s) from (${selectStreams('$3')}) s) as streams,
       (select json_agg(json_build_array(${FACT_JSON}, o.forgotten))
        from jsonb_to_recordset($3::text::jsonb) as q(cluster text, kind text, uids text[]), unnest(q.uids) as given(uid),
        lateral (select * from objects where uid = given.uid and cluster || '' = q.cluster and kind = q.kind offset 0) o) as objects`,
    json(partitions.map(({ topic, partition }) => ({ topic, partition }))),
    clusters,
    json(streams),
  );
  sql.noteTime(row?.now);
  return {
    offsets: row?.offsets ?? [],
    isUnchecked: row?.isUnchecked ?? false,
    clusters: new Map(
      row?.clusters?.map(({ acceptedAt, ...each }) => [
        each.name,
        { ...each, acceptedAt: acceptedAt === null ? null : new Date(acceptedAt) },
      ]),
    ),
    streams: toStreams(row?.streams ?? []),
    objects: (row?.objects ?? []).map(([fact, forgotten]) => ({ fact: fromJson(fact), forgotten })),
  };
}

/** Stores how far the partitions and the streams have been read. */
export async function writePositions(
  sql: Sql,
  offsets: readonly (Partition & Offset)[],
  streams: readonly (StreamName & StoredStream)[],
): Promise<void> {
  if (offsets.length + streams.length === 0) return;
  const upsertOffsets = `insert into offsets select * from jsonb_to_recordset($1::text::jsonb)
      as o(topic text, partition integer, "nextOffset" bigint, "endOffset" bigint, "lastTime" bigint)
    on conflict (topic, partition) do update set
      next_offset = excluded.next_offset, end_offset = excluded.end_offset, last_time = excluded.last_time, checked = true`;
  if (streams.length === 0) await sql.send(upsertOffsets, json(offsets));
  else if (offsets.length === 0) await sql.send(upsertStreams('$1'), streamsIn(streams));
  else await sql.send(`with moved as (${upsertOffsets}) ${upsertStreams('$2')}`, json(offsets), streamsIn(streams));
}
