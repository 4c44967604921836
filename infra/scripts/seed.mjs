// Makes the empty Postgres that every embedded database starts as a copy of. In PGlite, initdb takes longer than all
// the rest of a first start. It is kept outside dist, and made again only for another version of PGlite.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';

const FOLDER = 'libs/store/seed';
const [SEED, STAMP] = [`${FOLDER}/empty.tar.gz`, `${FOLDER}/pglite-version`];

const { version } = JSON.parse(readFileSync('node_modules/@electric-sql/pglite/package.json', 'utf8'));
if (![SEED, STAMP].every(existsSync) || readFileSync(STAMP, 'utf8') !== version) {
  // initdb would record the time zone of the machine that builds.
  process.env.TZ = 'UTC';
  // Optimising code that runs once would double the work.
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  const { PGlite } = await import('@electric-sql/pglite');
  const database = await PGlite.create();
  await database.exec('checkpoint');
  const archive = await database.dumpDataDir('gzip');
  await database.close();

  mkdirSync(FOLDER, { recursive: true });
  const draft = `${SEED}.${process.pid}`;
  writeFileSync(draft, Buffer.from(await archive.arrayBuffer()));
  renameSync(draft, SEED);
  writeFileSync(STAMP, version);
}
