import type { Scope } from '#contracts';
import type { Database, Sql } from '../db/database.js';
import type { Work } from '../db/pool.js';
import { type Schema, readSchema, shadowing } from './shadow.js';

/** Runs around a piece of work, on its connection and in its transaction. So a refusal undoes what the work wrote. */
export type Guard = <Result>(sql: Sql, work: Work<Result>) => Promise<Result>;

const schemas = new WeakMap<Database, Schema>();

/** The database as a limited caller sees it. */
export function scopedDatabase(whole: Database, scope: Scope, guard: Guard = (sql, work) => work(sql)): Database {
  return whole.limitedTo({
    scope,
    async lend(sql, work) {
      // The filters make a statement look costly, and compiling it would take far longer than running it.
      await sql.send('set local jit = off');
      const schema = schemas.get(whole) ?? (await readSchema(sql));
      schemas.set(whole, schema);
      return guard(
        sql.limitedTo(scope, (runner) => shadowing(runner, scope, schema)),
        work,
      );
    },
  });
}
