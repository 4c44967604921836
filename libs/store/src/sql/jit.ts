import type { Sql } from '../database.js';

/** For the rest of the transaction. Postgres overrates nested look-ups, and would spend 80 ms compiling one that takes 1. */
export async function withoutJit(sql: Sql): Promise<void> {
  await sql.rows(`select set_config('jit', 'off', true)`);
}
