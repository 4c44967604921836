// Keeps the search index. A search reads every row that no segment covers, so this decides only how fast it is.
import type { ObjectRef } from '#contracts';
import { OBJECTS_A_BLOCK, Signatures } from '#forensics';
import type { Database, Sql } from '../db/database.js';
import { hashed, json } from '../db/values.js';
import { SOURCES, type Source } from './sources.js';

/** In rows. Fewer than `least` are as quick to read as their index. */
const SEGMENT = { least: 1024, most: 65_536 };
const ROWS_A_READ = 32 * OBJECTS_A_BLOCK;

/** It covers the rows with ids above `after`, up to `last`. Each starts where the one before it ends. */
interface Extent {
  readonly after: number;
  readonly last: number;
  readonly size: number;
}

interface Segment extends Extent {
  /** The id at which each block starts, and then `last`. */
  readonly bounds: readonly number[];
  readonly slices: Uint8Array;
}

const readExtents = (sql: Sql, { name }: Source): Promise<Extent[]> =>
  sql.rows(
    'select after_id::float8 as after, last_id::float8 as last, size from search_segments where source = $1 order by after_id',
    name,
  );

async function countRows(sql: Sql, { rows }: Source, after: number, limit: number): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `select count(*)::integer as count from (select from (${rows}) r where id > $1 order by id limit $2) some_rows`,
    after,
    limit,
  );
  return row?.count ?? 0;
}

async function readSettledId(sql: Sql, { rows, settle }: Source): Promise<number | undefined> {
  if ((await settle?.(sql)) === false) return undefined;
  const [row] = await sql.rows<{ id: number | null }>(`select max(id)::float8 as id from (${rows}) r`);
  return row?.id ?? undefined;
}

/** Each read is a transaction of its own, so that other work goes on in between. */
async function makeSegment(database: Database, source: Source, { after, last, size }: Extent): Promise<Segment> {
  const [signatures, bounds] = [new Signatures(size), [after]];
  for (let read = 0, isEnd = false; read < size && !isEnd; read += ROWS_A_READ) {
    const limit = Math.min(ROWS_A_READ, size - read);
    const rows = await database.routine.read((sql) =>
      sql.rows<ObjectRef & { id: number }>(
        `select r.id::float8 as id, ${source.identity} from (${source.rows}) r where r.id > $1 and r.id <= $2 order by r.id limit $3`,
        bounds.at(-1),
        last,
        limit,
      ),
    );
    for (let start = 0; start < rows.length; start += OBJECTS_A_BLOCK) {
      const block = rows.slice(start, start + OBJECTS_A_BLOCK);
      signatures.addBlock(
        bounds.length - 1,
        block.filter(({ cluster, name }) => cluster && name),
      );
      bounds.push(block.at(-1)?.id ?? after);
    }
    isEnd = rows.length < limit;
  }
  return { after, last: bounds.at(-1) ?? after, size, bounds, slices: signatures.bytes };
}

const lockIndex = (sql: Sql): Promise<unknown> =>
  sql.rows('select pg_advisory_xact_lock($1::bigint)', hashed('gleaner/the search index'));

/** Replaces the segments from its start on, unless another planner has changed them since they were `known`. */
async function writeSegment(sql: Sql, source: Source, segment: Segment, known: readonly Extent[]): Promise<void> {
  await lockIndex(sql);
  if (json(await readExtents(sql, source)) !== json(known)) return;
  const { after, last, size, bounds, slices } = segment;
  await sql.rows('delete from search_segments where source = $1 and after_id >= $2', source.name, after);
  await sql.rows(
    'insert into search_segments (source, after_id, last_id, size, bounds, slices) values ($1, $2, $3, $4, $5::text::json, $6)',
    ...[source.name, after, last, size, json(bounds), Buffer.from(slices.buffer)],
  );
}

async function extend(database: Database, source: Source): Promise<boolean> {
  const known = await database.routine.read((sql) => readExtents(sql, source));
  let after = known.at(-1)?.last ?? 0;
  let size = await database.routine.read((sql) => countRows(sql, source, after, SEGMENT.most));
  if (size < SEGMENT.least) return false;
  const last = await database.transaction((sql) => readSettledId(sql, source));
  if (last === undefined) return false;
  // It takes in the segments before it that are no larger. So there are few, and a row is read only a few times.
  for (const before of known.toReversed()) {
    if (before.size > size || before.size === SEGMENT.most) break;
    [after, size] = [before.after, size + before.size];
  }
  const segment = await makeSegment(database, source, { after, last, size: Math.min(size, SEGMENT.most) });
  if (segment.last > after) await database.transaction((sql) => writeSegment(sql, source, segment, known));
  return true;
}

/** Adds up to one segment for each source. True if there may be more to add. */
export async function extendSearchIndex(database: Database): Promise<boolean> {
  let hasGrown = false;
  for (const source of SOURCES) hasGrown = (await extend(database, source)) || hasGrown;
  return hasGrown;
}

/** A row that has gone costs only room in the index. Once most have, the index is dropped, and so made again. */
export async function pruneSearchIndex(sql: Sql): Promise<void> {
  await lockIndex(sql);
  for (const source of SOURCES) {
    const extents = await readExtents(sql, source);
    const half = Math.floor(extents.reduce((sum, { size }) => sum + size, 0) / 2);
    if (half === 0) continue;
    const [left] = await sql.rows<{ count: string }>(
      source.left ?? `select count(*) from (select from (${source.rows}) r where id <= $1 limit $2) some_rows`,
      extents.at(-1)?.last,
      half,
    );
    if (Number(left?.count) < half) await sql.rows('delete from search_segments where source = $1', source.name);
  }
}
