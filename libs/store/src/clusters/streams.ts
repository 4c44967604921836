import { iso, streamKey } from '#contracts';
import type { Stream } from '#ownership';
import type { Sql } from '../db/database.js';
import { json, millis } from '../db/values.js';

export interface StreamName {
  readonly cluster: string;
  readonly kind: string;
}

/** The table `q` of the streams that a parameter names. */
export const givenStreams = (parameter: string): string =>
  `jsonb_to_recordset(${parameter}::text::jsonb) as q(cluster text, kind text)`;

/** That parameter. */
export const namesIn = (streams: readonly StreamName[]): string =>
  json([...new Map(streams.map(({ cluster, kind }) => [streamKey(cluster, kind), { cluster, kind }])).values()]);

export interface StreamRow extends StreamName, Omit<Stream, 'blind' | 'lapse'> {
  blind: string | null;
  lapse: string | null;
  digest: string | null;
}

export const selectStreams = (parameter: string): string =>
  `select s.cluster, s.kind, watcher, epoch, next_number::float8 as "nextNumber", past_epochs as "pastEpochs", phase, listed,
     blind, paths, ${millis('list_started_at')}::float8 as "listStartedAt", list_count as "listCount",
     ${millis('heard_at')}::float8 as "heardAt", lapse, digest
   from ${givenStreams(parameter)}, lateral (select * from streams where cluster = q.cluster and kind = q.kind offset 0) s`;

export const toStreams = (rows: readonly StreamRow[]): Map<string, Stream & { digest?: string }> =>
  new Map(
    rows.map(({ cluster, kind, blind, lapse, digest, ...row }) => [
      streamKey(cluster, kind),
      { ...row, blind: blind ?? undefined, lapse: lapse ?? undefined, digest: digest ?? undefined },
    ]),
  );

/** A digest that was forgotten since it was read stays unknown, and the stream then needs a whole list. */
export const upsertStreams = (parameter: string): string =>
  `insert into streams as s (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, blind, paths,
     list_started_at, list_count, heard_at, lapse, digest)
   select * from jsonb_to_recordset(${parameter}::text::jsonb) as g(
     cluster text, kind text, watcher text, epoch text, "nextNumber" bigint, "pastEpochs" text[], phase text,
     listed boolean, blind text, paths text[], "listStartedAt" timestamptz, "listCount" integer, "heardAt" timestamptz,
     lapse text, digest text)
   on conflict (cluster, kind) do update set
     watcher = excluded.watcher, epoch = excluded.epoch, next_number = excluded.next_number,
     past_epochs = excluded.past_epochs, phase = excluded.phase, listed = excluded.listed, blind = excluded.blind,
     paths = excluded.paths, list_started_at = excluded.list_started_at, list_count = excluded.list_count,
     heard_at = excluded.heard_at, lapse = excluded.lapse,
     digest = case when s.epoch <> excluded.epoch or s.digest is not null then excluded.digest end,
     relist_wanted = s.epoch = excluded.epoch and (s.relist_wanted or s.digest is null and excluded.phase = 'watching'),
     relist_after = case when (s.epoch, s.phase) = (excluded.epoch, excluded.phase) then s.relist_after end,
     relist_asks = case when (s.epoch, s.phase) = (excluded.epoch, excluded.phase) then s.relist_asks else 0 end`;

/** The parameter of `upsertStreams`. */
export const streamsIn = (streams: readonly (StreamName & Stream)[]): string =>
  json(streams.map((each) => ({ ...each, listStartedAt: iso(each.listStartedAt), heardAt: iso(each.heardAt) })));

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
