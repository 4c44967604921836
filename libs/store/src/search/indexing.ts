// Keeps the search index. A search reads every row that no segment covers, so this decides only how fast it is.
import type { ObjectRef } from '#contracts';
import { OBJECTS_A_BLOCK, Signatures } from '#forensics';
import type { Database, Sql } from '../db/database.js';
import { lockSearchIndex } from '../db/locks.js';
import { json } from '../db/values.js';
import { OBJECTS, SOURCES, type Source } from './sources.js';

/** In rows. Fewer than `least` are as quick to read as their index. */
const SEGMENT = { least: 1024, most: 65_536 };
const ROWS_A_READ = 32 * OBJECTS_A_BLOCK;

/** It covers the rows with ids above `after`, up to `last`. No row lies between two. */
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

async function countRows(
  sql: Sql,
  { rows }: Source,
  after: number,
  limit: number,
  last = Number.MAX_SAFE_INTEGER,
): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `select count(*)::integer as count from (select from (${rows}) r where id > $1 and id <= $3 order by id limit $2) some_rows`,
    after,
    limit,
    last,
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

/** Replaces the segments that start from `after` until before `end`, unless another planner has changed them since they were `known`. */
async function replaceSegments(
  sql: Sql,
  source: Source,
  known: readonly Extent[],
  segment: Segment,
  end = Number.MAX_SAFE_INTEGER,
): Promise<void> {
  await lockSearchIndex(sql);
  if (json(await readExtents(sql, source)) !== json(known)) return;
  const { after, last, size, bounds, slices } = segment;
  await sql.rows(
    'delete from search_segments where source = $1 and after_id >= $2 and after_id < $3',
    source.name,
    after,
    end,
  );
  if (bounds.length === 1) return;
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
  if (segment.last > after) await database.transaction((sql) => replaceSegments(sql, source, known, segment));
  return true;
}

/** Notes in each segment how many of its objects were pruned, so that nothing has to count those that are left. */
export async function noteRemovedObjects(sql: Sql, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  // The indexer may be replacing a segment, and the new one leaves the rows out or is only a little too large.
  await sql.send(
    `update search_segments s set removed = removed + (select count(*) from unnest($2::bigint[]) id where id > after_id and id <= last_id)
     where source = $1 and after_id = any(array(
       select after_id from search_segments
       where source = $1 and exists (select from unnest($2::bigint[]) id where id > after_id and id <= last_id) for update skip locked))`,
    OBJECTS.name,
    ids,
  );
}

/** Makes one segment of objects again once half of its rows have gone, with those before it that have no more left. */
async function shrink(database: Database): Promise<boolean> {
  const rows = await database.routine.read((sql) =>
    sql.rows<Extent & { removed: number }>(
      `select after_id::float8 as after, last_id::float8 as last, size, removed from search_segments where source = $1 order by after_id`,
      OBJECTS.name,
    ),
  );
  const place = rows.findIndex(({ size, removed }) => 2 * removed >= size);
  const sparse = rows[place];
  if (!sparse) return false;
  let [after, left] = [sparse.after, sparse.size - sparse.removed];
  for (const before of rows.slice(0, place).toReversed()) {
    const more = before.size - before.removed;
    if (more > Math.max(left, SEGMENT.least) || left + more > SEGMENT.most) break;
    [after, left] = [before.after, left + more];
  }
  const size = await database.routine.read((sql) =>
    countRows(sql, OBJECTS, after, Number.MAX_SAFE_INTEGER, sparse.last),
  );
  const segment = await makeSegment(database, OBJECTS, { after, last: sparse.last, size });
  const known = rows.map((row) => ({ after: row.after, last: row.last, size: row.size }));
  await database.transaction((sql) => replaceSegments(sql, OBJECTS, known, segment, sparse.last));
  return true;
}

/** Adds up to one segment for each source, and shrinks one. True if there may be more to do. */
export async function extendSearchIndex(database: Database): Promise<boolean> {
  let hasGrown = await shrink(database);
  for (const source of SOURCES) hasGrown = (await extend(database, source)) || hasGrown;
  return hasGrown;
}

/** The other sources lose their oldest rows. Once most have gone, a source's index is dropped, and so made again. */
export async function pruneSearchIndex(sql: Sql): Promise<void> {
  await lockSearchIndex(sql);
  for (const source of SOURCES.filter((each) => each !== OBJECTS)) {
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
