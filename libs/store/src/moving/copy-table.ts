// Copies a table between two databases with the same schema. Rows travel in Postgres's own text form, which is exact
// for every type. PGlite's files cannot be copied instead, since they are those of a 32-bit build.
import type { Sql } from '../db/database.js';

/** A page ends at whichever comes first. A row is never split. */
const PAGE = { rows: 2000, bytes: 8 * 2 ** 20 };

export interface Table {
  /** Quoted where SQL needs that, like the columns. */
  readonly name: string;
  /** Those that Postgres does not compute. */
  readonly columns: readonly string[];
}

/** All of Gleaner's tables, each after those that it refers to. */
export function readTables(sql: Sql): Promise<Table[]> {
  return sql.rows<Table>(`
    with recursive depths (id, depth) as (
      select oid, 0 from pg_class
      where relkind = 'r' and relnamespace = current_schema()::regnamespace and relname <> 'gleaner_migrations'
      union all
      select conrelid, depth + 1 from depths join pg_constraint on confrelid = id and conrelid <> id
    )
    select id::regclass::text as name, array(
      select quote_ident(attname) from pg_attribute
      where attrelid = id and attnum > 0 and not attisdropped and attgenerated = '' order by attnum
    ) as columns
    from depths group by id order by max(depth), name`);
}

/** Makes a transaction write values as text in the same way, whatever the server's settings. */
export const useOneTextForm = (sql: Sql): Promise<void> =>
  sql.send(`set local timezone = 'UTC'; set local datestyle = 'ISO, MDY'; set local intervalstyle = 'postgres';
    set local bytea_output = 'hex'; set local extra_float_digits = 1`);

/** The sizes are read first, since 2,000 backups could be gigabytes. */
async function* pagesOf(source: Sql, { name }: Table): AsyncGenerator<string[]> {
  const read = async (places: readonly string[]): Promise<string[]> => {
    const query = `select (t.*)::text as line from ${name} t where ctid = any($1::tid[])`;
    return (await source.rows<{ line: string }>(query, places)).map(({ line }) => line);
  };
  await source.send(
    `declare sizes cursor for select ctid::text as place, octet_length((t.*)::text) as bytes from ${name} t`,
  );
  let [places, bytes]: [string[], number] = [[], 0];
  for (let rows; (rows = await source.rows<{ place: string; bytes: number }>(`fetch ${PAGE.rows} sizes`)).length > 0;)
    for (const row of rows) {
      if (places.push(row.place) < PAGE.rows && (bytes += row.bytes) < PAGE.bytes) continue;
      yield await read(places);
      [places, bytes] = [[], 0];
    }
  if (places.length > 0) yield await read(places);
  await source.send('close sizes');
}

/** Adds the source's rows to the target, checks that each reads the same there, and returns how many they are. */
export async function copyTable(source: Sql, target: Sql, table: Table, signal: AbortSignal): Promise<number> {
  const { name, columns } = table;
  const insert = `
    with given as materialized (select line, line::${name} as fields from unnest($1::text[]) line),
    added as (
      insert into ${name} as t (${columns.join()}) overriding system value
      select ${columns.map((column) => `(fields).${column}`).join()} from given returning (t.*)::text as line
    )
    select count(*)::int as differing from (select line from given except all select line from added) rest`;
  let count = 0;
  for await (const lines of pagesOf(source, table)) {
    signal.throwIfAborted();
    const [outcome] = await target.rows<{ differing: number }>(insert, lines);
    if (outcome?.differing !== 0) throw new Error(`Postgres did not store the rows of ${name} as they were sent`);
    count += lines.length;
  }
  return count;
}
