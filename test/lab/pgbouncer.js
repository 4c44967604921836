import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { despitePortRaces, freePort, LOOPBACK } from './ports.js';
import { cleanEnv, startProcess, startServer } from './processes.js';
import { isRoot, pgbouncer } from './programs.js';
import { holdFolder } from './resources.js';

const NOBODY = 65534;

/** PgBouncer in transaction mode before a Postgres of the lab. Its few connections take turns, so a client seldom gets the same one twice. */
export const startPgBouncer = (postgres) =>
  despitePortRaces(async () => {
    const [folder, port] = [holdFolder(), await freePort()];
    const through = (url) => Object.assign(new URL(url), { port }).href;
    const settings = `[databases]
* = host=${LOOPBACK} port=${postgres.port}
[pgbouncer]
listen_addr = ${LOOPBACK}
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`;
    writeFileSync(join(folder.path, 'pgbouncer.ini'), settings);
    writeFileSync(join(folder.path, 'users.txt'), `"${new URL(postgres.url).username}" ""\n`);
    // It refuses to run as root.
    if (isRoot()) chownSync(folder.path, NOBODY, NOBODY);
    const options = {
      cwd: folder.path,
      log: join(folder.path, 'pgbouncer.log'),
      env: cleanEnv({ HOME: folder.path }),
      ...(isRoot() && { uid: NOBODY, gid: NOBODY }),
    };
    const file = pgbouncer();
    const server = await startServer(
      () => startProcess(file, ['pgbouncer.ini'], options),
      () => postgres.query('select 1', [], through(postgres.url)),
    );
    /** `through` gives the URL by which a database of that Postgres is reached here. */
    return { ...server, through };
  });
