import { iso, streamKey } from '#contracts';
import type { Stream } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

export interface StreamName {
  readonly cluster: string;
  readonly kind: string;
}

interface StreamRow extends StreamName, Omit<Stream, 'nextNumber' | 'blind' | 'lapse' | 'listStartedAt' | 'heardAt'> {
  nextNumber: string;
  blind: string | null;
  lapse: string | null;
  listStartedAt: Date;
  heardAt: Date;
}

/** By `streamKey`. */
export async function readStreams(sql: Sql, names: readonly StreamName[]): Promise<Map<string, Stream>> {
  if (names.length === 0) return new Map();
  const distinct = new Map(names.map(({ cluster, kind }) => [streamKey(cluster, kind), { cluster, kind }]));
  const rows = await sql.rows<StreamRow>(
    `select s.cluster, s.kind, watcher, epoch, next_number as "nextNumber", past_epochs as "pastEpochs", phase, listed, blind,
       paths, list_started_at as "listStartedAt", list_count as "listCount", heard_at as "heardAt", lapse
     from jsonb_to_recordset($1::text::jsonb) as q(cluster text, kind text),
     lateral (select * from streams where cluster = q.cluster and kind = q.kind offset 0) s`,
    json([...distinct.values()]),
  );
  return new Map(
    rows.map(({ cluster, kind, ...row }) => [
      streamKey(cluster, kind),
      {
        ...row,
        nextNumber: Number(row.nextNumber),
        blind: row.blind ?? undefined,
        lapse: row.lapse ?? undefined,
        listStartedAt: row.listStartedAt.getTime(),
        heardAt: row.heardAt.getTime(),
      },
    ]),
  );
}

export async function writeStreams(sql: Sql, streams: readonly (StreamName & Stream)[]): Promise<void> {
  if (streams.length === 0) return;
  await sql.send(
    `insert into streams (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, blind, paths,
       list_started_at, list_count, heard_at, lapse)
     select * from jsonb_to_recordset($1::text::jsonb) as s(
       cluster text, kind text, watcher text, epoch text, "nextNumber" bigint, "pastEpochs" text[], phase text,
       listed boolean, blind text, paths text[], "listStartedAt" timestamptz, "listCount" integer, "heardAt" timestamptz,
       lapse text)
     on conflict (cluster, kind) do update set
       watcher = excluded.watcher, epoch = excluded.epoch, next_number = excluded.next_number,
       past_epochs = excluded.past_epochs, phase = excluded.phase, listed = excluded.listed, blind = excluded.blind,
       paths = excluded.paths, list_started_at = excluded.list_started_at, list_count = excluded.list_count,
       heard_at = excluded.heard_at, lapse = excluded.lapse,
       relist_wanted = streams.relist_wanted and streams.epoch = excluded.epoch,
       relist_asked_at = case when streams.epoch = excluded.epoch then streams.relist_asked_at end`,
    json(
      streams.map((stream) => ({ ...stream, listStartedAt: iso(stream.listStartedAt), heardAt: iso(stream.heardAt) })),
    ),
  );
}

/** The kinds of a cluster whose first list is over, one way or another. */
export async function readStartedKinds(sql: Sql, cluster: string): Promise<Set<string>> {
  const rows = await sql.rows<StreamName>(
    'select kind from streams where cluster = $1 and (listed or blind is not null)',
    cluster,
  );
  return new Set(rows.map(({ kind }) => kind));
}

/** Makes every stream blind until it has been listed again. What comes before that list is still taken in. */
export async function doubtStreams(sql: Sql, why: string): Promise<void> {
  await sql.send(`update streams set relist_wanted = true, blind = coalesce(blind, $1) where phase <> 'stopped'`, why);
}

/** The kinds of which the planner has heard anything in a cluster. */
export async function readKnownKinds(sql: Sql, cluster: string): Promise<Set<string>> {
  const rows = await sql.rows<StreamName>('select kind from streams where cluster = $1', cluster);
  return new Set(rows.map(({ kind }) => kind));
}
