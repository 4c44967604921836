// PGlite's initdb takes several seconds, so the tests run it once and start from copies. The result has none of
// Gleaner's tables: every test still runs the migrations.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { cached, cacheFolder } from './cache.js';
import { underJest } from './short-lived.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const { dependencies } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

/** A folder that holds an empty database twice: as the folder `data`, and as `data.tar`. */
export const emptyPGlite = () =>
  cached(join(cacheFolder(), `pglite-${dependencies['@electric-sql/pglite']}`), async (folder) => {
    prepareInMemory();
    const { PGlite } = await import('@electric-sql/pglite');
    mkdirSync(join(folder, 'data'), { mode: 0o700 });
    const database = await PGlite.create(join(folder, 'data'));
    await database.exec('checkpoint');
    writeFileSync(join(folder, 'data.tar'), Buffer.from(await (await database.dumpDataDir('none')).arrayBuffer()));
    await database.close();
  });

/** Makes a data folder for Gleaner that holds only an empty database. */
export async function prepareDataFolder(path) {
  mkdirSync(path, { mode: 0o700 });
  cpSync(join(await emptyPGlite(), 'data'), join(path, 'database'), { recursive: true });
}

/** Readies this process for in-memory databases, which need no build. */
export function prepareInMemory() {
  if (underJest) setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  if (!existsSync(join(ROOT, 'libs/store/seed/empty.tar.gz')))
    execFileSync(process.execPath, ['infra/scripts/seed.mjs'], { cwd: ROOT });
}
