import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from '../db/database.js';
import { openEmbedded } from '../db/embedded/open.js';
import { temporaryFolder } from './scratch.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** An embedded database for a command. Its files go when it is closed, or when the command is interrupted. */
export async function openTemporary(): Promise<{ database: Database; close: () => Promise<void> }> {
  const folder = temporaryFolder();
  function remove(): void {
    for (const signal of SIGNALS) process.off(signal, interrupted);
    // Its thread may still be making files.
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  function interrupted(signal: NodeJS.Signals): void {
    remove();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, interrupted);
  process.once('exit', remove);
  const database = await openEmbedded(join(folder, 'database'));
  return { database, close: () => database.close().finally(remove) };
}
