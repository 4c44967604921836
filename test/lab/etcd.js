import { join } from 'node:path';
import { accepts, freePort, LOOPBACK } from './ports.js';
import { flags, startServer } from './processes.js';
import { program } from './programs.js';

// etcd's JSON API takes keys in base64. In latin1, a key's characters are its bytes, and sort as they do.
const encode = (key) => Buffer.from(key, 'latin1').toString('base64');
const decode = (key) => Buffer.from(key, 'base64').toString('latin1');
/** All of Kubernetes' keys lie between these two. */
const [FIRST, END] = ['/registry/', '/registry0'];

export async function startEtcd(dir, launch) {
  const [command, port] = [await program('etcd'), await freePort()];
  const [url, peer] = [`http://${LOOPBACK}:${port}`, `http://${LOOPBACK}:${await freePort()}`];
  const args = flags({
    'data-dir': join(dir, 'etcd'),
    'unsafe-no-fsync': true,
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    // A lone member still waits out an election before it serves.
    'heartbeat-interval': 100,
    'election-timeout': 500,
  });
  const server = await startServer(
    () => launch('etcd', command, args),
    () => accepts(port),
  );

  async function call(method, body) {
    const reply = await fetch(`${url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`etcd answered ${reply.status}: ${await reply.text()}`);
    return reply.json();
  }
  const range = (from, to) => ({ key: encode(from), range_end: encode(to) });

  return {
    ...server,
    url,
    /** Notes what etcd holds now. Gives a function that writes it back, and says whether nothing had changed. */
    async snapshot() {
      const { kvs } = await call('range', range(FIRST, END));
      const noted = new Map(kvs.map(({ key, value, mod_revision }) => [decode(key), { value, mod_revision }]));
      return async () => {
        const now = (await call('range', { ...range(FIRST, END), keys_only: true })).kvs;
        const revisions = new Map(now.map(({ key, mod_revision }) => [decode(key), mod_revision]));
        // One request removes all that lies between two noted keys, which may be thousands of objects.
        const ends = [...noted.keys(), END];
        const gaps = new Map();
        for (const key of revisions.keys()) {
          const end = !noted.has(key) && ends.find((each) => each > key);
          if (end && !gaps.has(end)) gaps.set(end, key);
        }
        for (const [end, first] of gaps) await call('deleterange', range(first, end));

        const changed = [...noted].filter(([key, { mod_revision }]) => revisions.get(key) !== mod_revision);
        for (const [key, entry] of changed)
          entry.mod_revision = (await call('put', { key: encode(key), value: entry.value })).header.revision;
        return gaps.size + changed.length === 0;
      };
    },
  };
}
