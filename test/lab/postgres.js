import { chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { cached, cacheFolder } from './cache.js';
import { despitePortRaces, freePort, LOOPBACK } from './ports.js';
import { cleanEnv, runProcess, startProcess, startServer } from './processes.js';
import { isRoot, postgresBin } from './programs.js';
import { holdFolder } from './resources.js';
import { SHORT_LIVED_POSTGRES } from './short-lived.js';
import { until } from './waiting.js';

const NOBODY = 65534;
const USER = 'gleaner';

async function query(url, text, values) {
  const client = new pg.Client({ connectionString: url, ssl: false, connectionTimeoutMillis: 10_000 });
  await client.on('error', () => {}).connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/**
 * One Postgres server. `stop` is an immediate shutdown, so `resume` goes through crash recovery. `files` are written
 * into its data folder before it starts, and by `configure`, which has the server read them again.
 */
export const startPostgres = ({ files = {} } = {}) =>
  despitePortRaces(async () => {
    const bin = await postgresBin();
    const folder = holdFolder();
    const port = await freePort();
    const urlOf = (database) => `postgres://${USER}@${LOOPBACK}:${port}/${database}`;
    const url = urlOf('postgres');

    if (isRoot()) chownSync(folder.path, NOBODY, NOBODY);
    const options = {
      cwd: folder.path,
      log: join(folder.path, 'postgres.log'),
      env: cleanEnv({ HOME: folder.path, LC_ALL: 'C' }),
      // SIGKILL would leave the back ends and the shared memory behind.
      stopSignal: 'SIGQUIT',
      ...(isRoot() && { uid: NOBODY, gid: NOBODY }),
    };
    const create = ['--pgdata=data', `--username=${USER}`, '--auth=trust', '--encoding=UTF8', '--no-sync'];
    const version = `${process.getuid()}-${Math.round(statSync(join(bin, 'postgres')).mtimeMs)}`;
    const empty = await cached(join(cacheFolder(), `postgres-data-${version}`), async (into) => {
      await runProcess(join(bin, 'initdb'), create, options);
      await runProcess('mv', ['data', into], { cwd: folder.path });
    });
    await runProcess('cp', ['-Rp', join(empty, 'data'), folder.path]);
    const write = (texts) => {
      for (const [name, text] of Object.entries(texts)) {
        const file = join(folder.path, 'data', name);
        writeFileSync(file, text, { mode: 0o600 });
        if (isRoot()) chownSync(file, NOBODY, NOBODY);
      }
    };
    write(files);
    const serve = ['-D', 'data', '-h', LOOPBACK, '-p', String(port), '-c', 'unix_socket_directories='];
    serve.push(...SHORT_LIVED_POSTGRES);
    const server = await startServer(
      () => startProcess(join(bin, 'postgres'), serve, options),
      () => query(url, 'select 1'),
    );

    let databases = 0;
    return {
      ...server,
      url,
      port,
      /** The folder of this server's tools, such as pg_dump. */
      bin,
      /** The rows of one statement, run in the database at `database`, a URL. */
      query: (text, values, database = url) => query(database, text, values),
      async configure(texts) {
        const loadedAt = async () => (await query(url, 'select pg_conf_load_time()::text as time'))[0].time;
        const before = await loadedAt();
        write(texts);
        await query(url, 'select pg_reload_conf()');
        await until('Postgres to read its settings', async () => (await loadedAt()) !== before);
      },
      /** `template` is the URL of a database to copy, to which nothing may be connected. */
      async createDatabase(template) {
        const name = `lab_${++databases}`;
        await query(url, `create database ${name} template ${template?.split('/').at(-1) ?? 'template1'}`);
        return urlOf(name);
      },
      async close() {
        await server.stop();
        folder.remove();
      },
    };
  });
