import type { Sql } from './connection.js';

/**
 * For the rest of the transaction. Without statistics a walk along links looks costly, and compiling it takes far longer
 * than running it. With them, one owner of most objects makes a scan of the table look best for every other owner too.
 */
export async function useIndexes(sql: Sql): Promise<void> {
  await sql.rows(`select set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)`);
}
