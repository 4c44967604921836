import { open, readdir } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';

const SYNCS_AT_ONCE = 16;

async function sync(place: string, flags: string): Promise<void> {
  const handle = await open(place, flags);
  await handle.sync().finally(() => handle.close());
}

/** Makes the folder's list of files survive a loss of power. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await sync(folder, 'r');
}

/** Makes the folder survive a loss of power, with all that is in it. */
export async function syncTree(folder: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const limit = pLimit(SYNCS_AT_ONCE);
  await Promise.all(files.map(({ name }) => limit(sync, path.join(folder, name), 'r+')));
  for (const entry of entries) if (entry.isDirectory()) await syncTree(path.join(folder, entry.name));
  await syncFolder(folder);
}
