// How much room the embedded database takes. Postgres uses the pages of deleted rows again, but its files do not shrink.
import { type DiskSpace, readDiskSpace } from '#runtime';
import type { Database, Sql } from '../database.js';

/** The tables whose rows pruning removes. */
const HISTORY = ['events', 'objects', 'past_findings', 'kube_requests'];
const PAGE_BYTES = 8192;
const PAGES_SAMPLED = 400;
/** Line pointers, padding and the room that `objects` leaves for updates take the rest of a full page. */
const FULL = 0.85;
/** The write-ahead log reaches `max_wal_size`, and a segment or two more during a checkpoint. */
const LOG_BYTES = 96 * 2 ** 20;

export interface Room {
  readonly disk: DiskSpace;
  /** Of the database's files, with the write-ahead log. */
  readonly sizeBytes: number;
  /** The same, once the write-ahead log has its full size. */
  readonly grownBytes: number;
}

export async function readRoom(database: Database, folder: string): Promise<Room> {
  const [row] = await database.read((sql) =>
    sql.rows<{ tables: number; log: number }>(
      `select pg_database_size(current_database())::float8 as tables, (select sum(size) from pg_ls_waldir())::float8 as log`,
    ),
  );
  const { tables = 0, log = 0 } = row ?? {};
  return { disk: await readDiskSpace(folder), sizeBytes: tables + log, grownBytes: tables + Math.max(log, LOG_BYTES) };
}

/** Evenly spaced pages, since pruning empties long stretches. The indexes are taken to be as full as their table. */
async function sample(sql: Sql, table: string): Promise<{ bytes: number; fill: number }> {
  const [row] = await sql.rows<{ bytes: number; fill: number | null }>(
    `with pages as (
       select generate_series(0, count - 1, greatest(1, count / ${PAGES_SAMPLED})) as page
       from (select pg_relation_size('${table}') / ${PAGE_BYTES} as count) size
     )
     select pg_total_relation_size('${table}')::float8 as bytes, avg(least(1, coalesce(used, 0) / ${FULL * PAGE_BYTES}::float8)) as fill
     from pages, lateral (
       select sum(pg_column_size(t.*) + 4) as used from ${table} t
       where ctid >= format('(%s,0)', page)::tid and ctid < format('(%s,0)', page + 1)::tid) rows`,
  );
  return { bytes: row?.bytes ?? 0, fill: row?.fill ?? 1 };
}

/** An estimate of what the history's tables hold, and of the room in them that new rows will take first. */
export async function readHistorySize(database: Database): Promise<{ heldBytes: number; reusableBytes: number }> {
  let [heldBytes, reusableBytes] = [0, 0];
  for (const table of HISTORY) {
    const { bytes, fill } = await database.routine.read((sql) => sample(sql, table));
    [heldBytes, reusableBytes] = [heldBytes + bytes * fill, reusableBytes + bytes * (1 - fill)];
  }
  return { heldBytes, reusableBytes };
}
