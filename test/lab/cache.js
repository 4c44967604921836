import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { holdFolder } from './resources.js';

export const cacheFolder = () =>
  process.env.LAB_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gleaner');

/** A cache that every user can read and only this one can write. */
export function publicCacheFolder() {
  const path = `/var/tmp/gleaner-${process.getuid()}`;
  mkdirSync(path, { recursive: true });
  const found = lstatSync(path);
  if (!found.isDirectory() || found.uid !== process.getuid()) {
    throw new Error(`${path} belongs to another user, so its programs cannot be trusted: remove it`);
  }
  chmodSync(path, 0o755);
  return path;
}

const filling = new Map();

/**
 * Returns `path`, after having `fill` make its contents if it is missing. `path` is a link, made last, so an
 * interrupted fetch is never taken for a finished one, and nothing moves that has recorded where it was installed.
 */
export async function cached(path, fill) {
  if (existsSync(path)) return path;
  if (!filling.has(path))
    filling.set(
      path,
      fillAndLink(path, fill).finally(() => filling.delete(path)),
    );
  await filling.get(path);
  return path;
}

async function fillAndLink(path, fill) {
  mkdirSync(join(path, '..'), { recursive: true });
  // A link whose folder was deleted.
  if (lstatSync(path, { throwIfNoEntry: false }) && !existsSync(path)) rmSync(path, { force: true });
  const folder = holdFolder(`${path}.`);
  try {
    chmodSync(folder.path, 0o755);
    await fill(folder.path);
    folder.keep();
    symlinkSync(basename(folder.path), path);
  } catch (error) {
    folder.remove();
    // Otherwise another process finished first.
    if (!existsSync(path)) throw error;
  }
}
