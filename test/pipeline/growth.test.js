// Counts the rows that Postgres reads, in a new database without statistics, where a poor query plan shows.
import { message } from '#contracts';
import { ClusterWorker, Ledger } from '#execution';
import { Clusters } from '#kube';
import { Sender, changePolicies, takeEvents } from '#planning';
import { BackupCipher, Key } from '#runtime';
import { openServer } from '#store';
import { closeAll, startPostgres } from '../lab/index.js';
import { countRowsRead } from '../support/rows-read.js';
import { judgeAll } from '../support/turns.js';

const OBJECTS = 4000;
const MOST_ROWS_AN_OBJECT = 60;
const TEAM = 'Team.example.com';

const kindOf = (kind, plural, namespaced) => ({
  kind,
  version: 'v1',
  plural,
  singular: '',
  shortNames: [],
  namespaced,
  watchable: true,
  deletable: true,
});
const catalogue = { kinds: [kindOf('ConfigMap', 'configmaps', true), kindOf(TEAM, 'teams', false)], staleGroups: [] };
const spec = {
  mode: 'Enforce',
  grace: '0s',
  budget: { deletions: 1e6, owners: 1e6 },
  dependents: { kinds: ['ConfigMap'] },
  owners: [{ kind: TEAM, name: { label: 'team' } }],
};
const document = { apiVersion: 'gleaner.dev/v1alpha1', kind: 'OwnershipPolicy', metadata: { name: 'teams' }, spec };
const objectOf = (kind, name, more) => ({
  apiVersion: 'v1',
  kind,
  metadata: {
    name,
    uid: `uid-${name}`,
    creationTimestamp: '2020-01-01T00:00:00Z',
    labels: {},
    annotations: {},
    ...more,
  },
});

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.query('alter system set autovacuum = off');
  await postgres.query('select pg_reload_conf()');
});
afterAll(closeAll);

/** A database whose every use is a transaction that adds up the rows it read, by table. */
async function counting() {
  const database = await openServer(await postgres.createDatabase());
  const [transaction, read] = [database.transaction.bind(database), new Map()];
  database.read = database.transaction = (work) =>
    transaction(async (sql) => {
      const { result, byTable } = await countRowsRead(sql, () => work(sql));
      for (const [table, rows] of Object.entries(byTable)) read.set(table, (read.get(table) ?? 0) + rows);
      return result;
    });
  database.clock = () => Date.UTC(2030, 0, 1);
  return { database, read };
}

test.each([1, 1000])('no step reads a table once for each object, with %d owners', async (owners) => {
  const { database, read } = await counting();
  const teams = Array.from({ length: owners }, (_, i) => objectOf('Team', `t${i}`));
  const maps = Array.from({ length: OBJECTS }, (_, i) =>
    objectOf('ConfigMap', `c${i}`, { namespace: 'a', labels: { team: `t${i % owners}` } }),
  );
  const live = new Map(
    maps.map((object) => [object.metadata.name, { ...object, metadata: { ...object.metadata, resourceVersion: '1' } }]),
  );
  const cluster = {
    name: 'main',
    fingerprint: async () => 'f',
    discover: async () => catalogue,
    get: async (_, __, name) => live.get(name),
    delete: async (_, __, name) => live.delete(name) && 'Deleted',
  };
  const cipher = new BackupCipher(new Key(Key.generate(), 'a test'));
  const worker = new ClusterWorker(
    { clusters: new Clusters([cluster]), database, ledger: new Ledger(database), cipher, elapsedMs: () => 0 },
    'main',
  );

  const take = (messages) => database.transaction((sql) => takeEvents(sql, { messages, unreadable: [] }));
  const say = (type, data) => message(`dev.gleaner.${type}`, Date.now(), { cluster: 'main', watcher: 'w', ...data });
  const numbers = {};
  const inStream = (kind, epoch) => (type, data) =>
    say(type, { kind, epoch, number: (numbers[epoch] = (numbers[epoch] ?? -1) + 1), ...data });
  const pagesOf = (objects) =>
    Array.from({ length: Math.ceil(objects.length / 500) }, (_, i) => objects.slice(i * 500, (i + 1) * 500));
  async function list(next, objects) {
    await take([next('list.started', { fingerprint: 'f', paths: [] })]);
    for (const page of pagesOf(objects)) await take([next('list.page', { objects: page })]);
    await take([next('list.finished', { count: objects.length, paths: [] })]);
  }
  const judge = () => judgeAll(database);

  await database.transaction((sql) => changePolicies(sql, [{ document, implied: false }]));
  await take([say('cluster.catalogue', { fingerprint: 'f', catalogue }), say('cluster.heartbeat')]);
  const steps = {
    'first lists': async () => [
      await list(inStream(TEAM, 'a'), teams),
      await list(inStream('ConfigMap', 'b'), maps),
      await judge(),
    ],
    relist: () => list(inStream('ConfigMap', 'c'), maps),
    'owners lost': async () => [
      await take(teams.map((object) => inStream(TEAM, 'a')('object.deleted', { object }))),
      await judge(),
    ],
    deletions: async () => {
      await new Sender(database, {
        publish: async (_, commands) => commands.forEach((each) => worker.accept(each)),
      }).sendCommands();
      while (worker.hasWork) await worker.step();
    },
    'a list that lacks them': async () => [await list(inStream('ConfigMap', 'd'), []), await judge()],
  };
  const excess = [];
  for (const [name, step] of Object.entries(steps)) {
    read.clear();
    await step();
    for (const [table, rows] of read)
      if (rows > OBJECTS * MOST_ROWS_AN_OBJECT) excess.push(`${name}: ${rows} rows of ${table}`);
  }
  await database.close();
  expect([live.size, excess]).toEqual([0, []]);
});
