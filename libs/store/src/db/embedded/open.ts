import { existsSync } from 'node:fs';
import { mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { UserError, messageOf } from '#contracts';
import { DiskFull, isNoSpace, readDiskSpace, syncFolder, syncTree } from '#runtime';
import { Database, type Sql } from '../database.js';
import { Pool } from '../pool.js';
import { LEAST_ROOM_BYTES } from '../health.js';
import type { Engine } from './engine.js';
import { unpackSeed } from './seed.js';
import { startThreadedEngine } from './threaded-engine.js';

/** Postgres starts without opening its tables. This finds one whose file is lost or spoilt at its start, not every bad page. */
async function touchTables(sql: Sql): Promise<void> {
  const tables = await sql.rows<{ name: string }>('select relid::regclass::text as name from pg_stat_user_tables');
  for (const { name } of tables) await sql.rows(`select from ${name} limit 1`);
}

async function migrated(engine: Engine, folder?: string): Promise<Database> {
  // Loaded here, like PGlite itself, since most commands need neither.
  const { pgliteDriver } = await import('./pglite-pool.js');
  const database = new Database(new Pool({ driver: await pgliteDriver(engine) }, folder));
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

/** A database that is kept in memory, in this thread. */
export const openInMemory = async (): Promise<Database> => migrated(await (await import('./engine.js')).startEngine());

/**
 * Postgres syncs only what it changes, and takes the rest to be on disk. That is not so of a new folder, a copy, or
 * one of format 1. The note of the sync names a file that Postgres never rewrites, so it does not hold for a copy.
 */
async function syncOnce(place: string): Promise<void> {
  const note = path.join(place, 'gleaner_synced');
  const { ino, ctimeMs } = await stat(path.join(place, 'PG_VERSION'));
  const identity = `${ino} ${ctimeMs}\n`;
  if (existsSync(note) && (await readFile(note, 'utf8')) === identity) return;
  await syncTree(place);
  await syncFolder(path.dirname(place));
  await writeFile(note, identity, { mode: 0o600 });
}

/** Made aside and then moved, so that an interrupted first start does not look like damage. */
async function create(place: string): Promise<void> {
  const draft = `${place}.new`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  await unpackSeed(draft);
  await syncOnce(draft);
  await rename(draft, place);
  await syncFolder(path.dirname(place));
}

const NOT_THE_DATA = /permission denied|not permitted|read-only file system|open files|file descriptors|memory/i;

/** Someone who is told that a database is damaged may throw away its audit trail, so every other cause is ruled out first. */
async function explained(error: unknown, place: string): Promise<UserError> {
  if (error instanceof UserError) return error;
  const cause = messageOf((error as Error).cause ?? error).split('\n', 1)[0] ?? '';
  if (isNoSpace(error) || (await readDiskSpace(path.dirname(place))).freeBytes < LEAST_ROOM_BYTES)
    return new DiskFull(place, cause);
  if (NOT_THE_DATA.test(cause) || !existsSync(place))
    return new UserError(`cannot open the database in ${place} (${cause}); fix that, and start Gleaner again`);
  return new UserError(
    `the database in ${place} is damaged (${cause}); restore it from a copy, or move it aside to start again without its audit trail and backups`,
  );
}

/** Opens the database in a data folder that the caller has locked. */
export async function openEmbedded(place: string): Promise<Database> {
  try {
    if (!existsSync(place)) await create(place);
    // Without this file PGlite would make a new database over what is left.
    if (!(await readdir(place)).includes('PG_VERSION')) throw new Error('PG_VERSION is missing');
    await syncOnce(place);
    return await migrated(await startThreadedEngine(place), place);
  } catch (error) {
    throw await explained(error, place);
  }
}
