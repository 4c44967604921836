import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { UserError, messageOf } from '#contracts';
import { Database, type Sql } from '../database.js';
import type { Engine } from './engine.js';
import { startThreadedEngine } from './threaded-engine.js';

/** Postgres starts without opening its tables. This finds one whose file is lost or spoilt at its start, not every bad page. */
async function touchTables(sql: Sql): Promise<void> {
  const tables = await sql.rows<{ name: string }>('select relid::regclass::text as name from pg_stat_user_tables');
  for (const { name } of tables) await sql.rows(`select from ${name} limit 1`);
}

async function migrated(engine: Engine): Promise<Database> {
  // Loaded here, like PGlite itself, since most commands need neither.
  const { pgliteDriver } = await import('./pglite-pool.js');
  const database = new Database({ driver: await pgliteDriver(engine) });
  database.clock = () => Date.now();
  try {
    await database.connect();
    await database.migrate();
    await database.read(touchTables);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** A database that lives and dies with the process, in its thread. */
export const openInMemory = async (): Promise<Database> => migrated(await (await import('./engine.js')).startEngine());

/** Opens the database in a data folder that the caller has locked. */
export async function openEmbedded(place: string): Promise<Database> {
  if (!existsSync(place)) {
    // Made aside and then moved, so that an interrupted first start does not look like damage.
    const draft = `${place}.new`;
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft, { mode: 0o700 });
    await (await migrated(await startThreadedEngine(draft))).close();
    await rename(draft, place);
  }
  const damaged = (cause: string): UserError =>
    new UserError(
      `the database in ${place} is damaged (${cause}); restore it from a copy, or move it aside to start again with the backups that the journal holds`,
    );
  // Without this file PGlite would make a new database over what is left.
  if (!existsSync(path.join(place, 'PG_VERSION'))) throw damaged('PG_VERSION is missing');
  try {
    return await migrated(await startThreadedEngine(place));
  } catch (error) {
    throw error instanceof UserError ? error : damaged(messageOf(error).split('\n', 1)[0] ?? '');
  }
}
