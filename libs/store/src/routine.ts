// The pipeline runs the same few statements all day, and for a small batch planning one costs more than running it.
import type { ClientBase as Connection } from 'pg';
import type { QueryRunner } from 'typeorm';
import { codeOf } from '#contracts';

export interface Outcome {
  readonly rows: unknown[];
  readonly rowCount: number | null;
}

/** One plan must serve a table of any size, also one that was empty when it was made. So it goes by index. */
const ROUTINE = 'set plan_cache_mode = force_generic_plan; set enable_seqscan = off; set jit = off';
const USUAL = 'reset plan_cache_mode; reset enable_seqscan; reset jit';
const MOST_PREPARED = 300;
/** What a prepared statement gives once a migration has changed its columns. */
const RESULT_TYPE_CHANGED = '0A000';

const inRoutine = new WeakSet<Connection>();
const names = new Map<string, string>();
let serial = 0;

/** Sets a connection up for routine work, and then gives it, or for any other. Call it outside a transaction, whose end could undo it. */
export async function tune(runner: QueryRunner, routine: boolean): Promise<Connection | undefined> {
  const connection = (await runner.connect()) as Connection;
  if (inRoutine.has(connection) !== routine) await connection.query(routine ? ROUTINE : USUAL);
  if (routine) inRoutine.add(connection);
  else inRoutine.delete(connection);
  return routine ? connection : undefined;
}

export async function runPrepared(
  runner: QueryRunner,
  connection: Connection,
  text: string,
  values: unknown[],
): Promise<Outcome> {
  if (!names.has(text) && names.size < MOST_PREPARED) names.set(text, `gleaner_${++serial}`);
  try {
    // After a lost connection, TypeORM gives the error that says so.
    if (runner.isReleased) await runner.query(text, values);
    return await connection.query({ text, values, name: names.get(text) });
  } catch (error) {
    if (codeOf(error) === RESULT_TYPE_CHANGED) names.delete(text);
    throw error;
  }
}
