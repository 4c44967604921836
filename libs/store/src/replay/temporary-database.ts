import { rmSync } from 'node:fs';
import { readDiskSpace } from '#runtime';
import { Database } from '../db/database.js';
import { unpackSeed } from '../db/embedded/seed.js';
import { Pool } from '../db/pool.js';
import { cannotWrite, temporaryFolder } from './scratch.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Temporary {
  readonly database: Database;
  /** Throws once half of the space that was free at the start is gone. */
  readonly checkRoom: () => Promise<void>;
  readonly close: () => Promise<void>;
}

/** An embedded database for a command. Its files go when it is closed, or when the command is interrupted. */
export async function openTemporary(): Promise<Temporary> {
  const folder = temporaryFolder();
  function remove(): void {
    for (const signal of SIGNALS) process.off(signal, interrupted);
    rmSync(folder, { recursive: true, force: true });
  }
  function interrupted(signal: NodeJS.Signals): void {
    remove();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, interrupted);
  process.once('exit', remove);
  function crash(cause: string): never {
    process.stderr.write(`${cannotWrite(cause).message}\n`);
    process.exit(1);
  }
  const leastFree = (await readDiskSpace(folder)).freeBytes / 2;
  async function checkRoom(): Promise<void> {
    if ((await readDiskSpace(folder)).freeBytes < leastFree) throw cannotWrite('half of the free space is used up');
  }
  // Unlike a data folder, it is not synced first.
  await unpackSeed(folder);
  const [{ startEngine }, { pgliteDriver }] = [
    await import('../db/embedded/engine.js'),
    await import('../db/embedded/pglite-pool.js'),
  ];
  const database = new Database(
    new Pool({ driver: await pgliteDriver(await startEngine({ path: folder, crash })) }, folder),
  );
  await database.connect();
  await database.migrate();
  return { database, checkRoom, close: () => database.close().finally(remove) };
}
