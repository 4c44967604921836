import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { hasPool, sharedDataFolder } from './pool.js';
import { runProcess } from './processes.js';
import { tempDir } from './resources.js';
import { underJest } from './short-lived.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Has the built code make and migrate a database in a new folder, and returns that folder. */
export async function makeDataFolder() {
  const folder = tempDir();
  const script = `import('#store').then(async (store) => (await store.openEmbedded(process.argv[1])).close())`;
  await runProcess(process.execPath, ['--eval', script, join(folder, 'database')], { cwd: ROOT });
  return folder;
}

/** Makes a data folder for Gleaner. Where there is a pool, it holds an empty database, which saves a first start. */
export async function prepareDataFolder(path) {
  mkdirSync(path, { mode: 0o700 });
  if (hasPool()) await runProcess('cp', ['-Rp', join(await sharedDataFolder(), 'database'), path]);
}

/** Readies this process for in-memory databases, which need no build. */
export function prepareInMemory() {
  if (underJest) setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  if (!existsSync(join(ROOT, 'libs/store/seed/empty.tar.gz')))
    execFileSync(process.execPath, ['infra/scripts/seed.mjs'], { cwd: ROOT });
}
