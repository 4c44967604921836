import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';

/** The regular files under a folder, by their paths from it. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();
