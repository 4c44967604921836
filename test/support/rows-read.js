const READ =
  'select relname, (seq_tup_read + coalesce(idx_tup_fetch, 0))::integer as rows from pg_stat_xact_user_tables';

/** Runs `work` while the transaction `sql` is open. Gives its result, and the rows that it read in all and in each table. */
export async function countRowsRead(sql, work) {
  const before = new Map((await sql.rows(READ)).map(({ relname, rows }) => [relname, rows]));
  const result = await work();
  const read = (await sql.rows(READ)).map(({ relname, rows }) => [relname, rows - before.get(relname)]);
  return { result, byTable: Object.fromEntries(read), total: read.reduce((sum, [, rows]) => sum + rows, 0) };
}
