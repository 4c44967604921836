// The real watcher on a scripted cluster, in front of the real intake and its SQL.
import { jest } from '@jest/globals';
import { TOPICS, message } from '#contracts';
import { Clusters, KubeError } from '#kube';
import { changePolicies, takeEvents } from '#planning';
import { BackupCipher, Key } from '#runtime';
import { doubtStreams, openInMemory, pauseRestored, takeRelists } from '#store';
import { until } from '../../../test/lab/waiting.js';
import { Random } from '../../../test/support/random.js';
import { reset } from '../../../test/support/reset-database.js';
import { policy, shortType, startWatcher, stopWatchers } from '../../../test/support/watcher.js';
import { faultyCluster, object } from '../../watching/test/faulty-cluster.js';
import { MissingStreams } from '../src/missing-streams.js';

let database, now;
beforeAll(async () => {
  database = await openInMemory();
  database.clock = () => now;
});
beforeEach(() => {
  now = Date.parse('2026-01-01T00:00:00Z');
  return database.transaction(reset);
});
afterEach(stopWatchers);
afterAll(() => database.close());

const rows = (text, ...values) => database.read((sql) => sql.rows(text, ...values));
const stream = async () => (await rows(`select * from streams where kind = 'Aa'`))[0];
const many = (count) => Array.from({ length: count }, (_, i) => object(`o${i}`));
const DOUBT = expect.stringContaining('may differ from the cluster');

/** Counts the statements of `work`, and the rows that it reads and writes in a table. */
const costOf = (table, work) =>
  database.routine.transaction(async (sql) => {
    const COUNTS = `select (seq_tup_read + idx_tup_fetch)::integer as read, (n_tup_ins + n_tup_upd + n_tup_del)::integer as written
      from pg_stat_xact_user_tables where relname = $1`;
    const [before] = await sql.rows(COUNTS, table);
    const run = jest.spyOn(sql, 'run');
    const result = await work(sql);
    const statements = run.mock.calls.length;
    const [after] = await sql.rows(COUNTS, table);
    return { result, statements, read: after.read - before.read, written: after.written - before.written };
  });
const take = (messages, position) =>
  costOf('objects', (sql) => takeEvents(sql, { messages, unreadable: [], position }));

async function start(objects, { entry = policy(['*'], 'Aa'), cipher, kinds } = {}) {
  const cluster = Object.assign(faultyCluster('main', kinds), { objects });
  const tuning = { watchGapMs: 0, steadyMs: 0, gatherMs: 0, unwatchedMs: 60_000 };
  const run = startWatcher(new Clusters([cluster]), tuning, { now: () => now, cipher });
  let taken = 0;
  const pipeline = {
    cluster,
    run,
    news: () => run.messages.slice(taken, (taken = run.messages.length)),
    take: () => take(pipeline.news()),
    async nextWatch(cause) {
      const { length } = cluster.watches;
      await cause();
      await until('the next watch', () => cluster.watches.length > length && cluster.watching());
    },
    relist: () => pipeline.nextWatch(() => cluster.send(new KubeError('main', 'too old', 410))),
    async show(type, raw) {
      const { length } = run.of('Aa');
      cluster.send([{ type, resourceVersion: '2', object: raw }]);
      await until('the event', () => run.of('Aa').length > length);
    },
    /** Passes the planner's requests on, and returns them. */
    async ask() {
      await take([message('dev.gleaner.cluster.heartbeat', now, { cluster: 'main', watcher: run.watcher.id })]);
      const requests = await database.read(takeRelists);
      run.watcher.control(requests.map((data) => message('dev.gleaner.control.relist', now, data)));
      return requests;
    },
  };
  run.follow(entry);
  await until('the watch', () => run.ready() && cluster.watching());
  return Object.assign(pipeline, { first: await pipeline.take() });
}

test('a relist reads and writes only the objects that differ', async () => {
  const pipeline = await start(many(300));
  now += 1000;
  await pipeline.relist();
  expect(await pipeline.take()).toMatchObject({ read: 0, written: 0, statements: 3, result: { clusters: [] } });
  const heardAt = new Date(now);
  expect(await stream()).toMatchObject({ phase: 'watching', blind: null, heard_at: heardAt });

  now += 1000;
  pipeline.cluster.objects.splice(0, 2, object('o0', { labels: { a: 'b' } }), object('new'));
  await pipeline.relist();
  const { read, written, result } = await pipeline.take();
  expect([written, read < 10, result.clusters, (await stream()).blind]).toEqual([3, true, ['main'], null]);
  expect(
    await rows(
      `select uid, type, data - 'object' - 'since' as data from events where time = $1 order by id`,
      new Date(now),
    ),
  ).toEqual([
    { uid: 'o0', type: 'object.relabeled', data: { via: 'list' } },
    { uid: 'new', type: 'object.created', data: { via: 'list' } },
    { uid: 'o1', type: 'object.deleted', data: { via: 'list', livedUntil: heardAt.toISOString() } },
  ]);
});

test('a relist after a watch that said nothing ends a blind period', async () => {
  const pipeline = await start(many(1));
  const [since, until] = [new Date(now), new Date((now += 600_000))];
  await pipeline.relist();
  await pipeline.take();
  expect(await rows('select since, until from blind_spells where since is not null')).toEqual([{ since, until }]);
  const [{ data }] = await rows(`select data from events where type = 'stream.listed' order by id desc limit 1`);
  expect(data.gap).toEqual({ since: since.toISOString(), until: until.toISOString() });
});

test.each([
  ['a row was removed', `delete from objects where uid = 'o1'`],
  [
    'a row was edited',
    `update objects set snapshot = jsonb_set(snapshot, '{metadata,labels}', '{"a": "b"}') where uid = 'o1'`,
  ],
  ['a live object was marked as deleted', `update objects set lived_until = since where uid = 'o1'`],
  ['a deleted object was marked as live', `update objects set lived_until = null, deletion = null where uid = 'o2'`],
  ['the table was emptied', 'truncate objects'],
  ['the digest is another', `update streams set digest = '1'`],
])('if %s, a relist makes the stream blind until a whole list has mended it', async (_, damage) => {
  const pipeline = await start(many(3));
  await pipeline.show('DELETED', pipeline.cluster.objects.pop());
  await pipeline.take();
  const live = () => rows('select uid, snapshot from objects where lived_until is null order by uid');
  const [right, { heard_at }] = [await live(), await stream()];
  await rows(damage);
  now += 1000;
  await pipeline.relist();
  await pipeline.take();
  expect(await stream()).toMatchObject({ blind: DOUBT, heard_at });
  await pipeline.nextWatch(pipeline.ask);
  await pipeline.relist();
  await pipeline.take();
  expect([await live(), (await stream()).blind]).toEqual([right, null]);
});

test('only a whole list ends the doubt about a restored database', async () => {
  const pipeline = await start(many(1));
  await database.transaction((sql) => doubtStreams(sql, 'restored'));
  await pipeline.relist();
  await pipeline.take();
  expect((await stream()).blind).toBe('restored');
  await pipeline.nextWatch(pipeline.ask);
  await pipeline.take();
  expect((await stream()).blind).toBeNull();
});

test.each([
  ['lags', 1],
  ['lost the answer', 2],
])('a planner that %s gets as many whole lists as it needs', async (_, lists) => {
  const pipeline = await start(many(1));
  await database.transaction((sql) => doubtStreams(sql, 'restored'));
  await pipeline.nextWatch(pipeline.ask);
  if (lists === 2) pipeline.news();
  now += 10_000;
  await pipeline.ask();
  expect(shortType(pipeline.run.of('Aa').at(-1))).toBe('progress');
  await pipeline.take();
  if (lists === 2) await pipeline.nextWatch(pipeline.ask);
  await pipeline.take();
  expect([pipeline.cluster.lists - 1, (await stream()).blind, await pipeline.ask()]).toEqual([lists, null, []]);
});

test('a stream that a restored database lacks is found, though it has no objects', async () => {
  const pipeline = await start([]);
  await database.transaction((sql) => changePolicies(sql, [policy(['*'], 'Aa')]));
  await rows('delete from streams');
  const watchers = [{ cluster: 'main', watcher: pipeline.run.watcher.id }];
  const requests = () => database.read((sql) => new MissingStreams().requests(sql, watchers));
  expect(await requests()).toEqual([]);
  await database.transaction((sql) => pauseRestored(sql, 'restored'));
  pipeline.run.watcher.control((await requests()).map((data) => message('dev.gleaner.control.relist', now, data)));
  await pipeline.take();
  await pipeline.nextWatch(pipeline.ask);
  await pipeline.take();
  expect([await stream(), await requests()]).toMatchObject([{ listed: true, blind: null }, []]);
});

test.each([1, 2, 3])('the digests agree through any changes, seen or not, and repeats (seed %i)', async (seed) => {
  const [random, pipeline] = [new Random(seed), await start(many(4))];
  const { cluster, run } = pipeline;
  for (let step = 0; step < 40; step++, now += 1000) {
    const name = `o${random.int(0, 5)}`;
    const old = cluster.objects.find(({ metadata }) => metadata.uid === name);
    const note = random.pick(['plain', 'nul\0', 'half \ud800', '\\u0000', '😀']);
    const fresh = old && random.chance(0.4) ? undefined : object(name, { annotations: { note, step: `${step}` } });
    cluster.objects = [...cluster.objects.filter((each) => each !== old), ...(fresh ? [fresh] : [])];
    if (fresh && random.chance(0.7)) await pipeline.show('MODIFIED', fresh);
    else if (old && !fresh && random.chance(0.7)) await pipeline.show('DELETED', old);
    if (random.chance(0.1)) await pipeline.relist();
    if (random.chance(0.4)) await take([...run.messages.slice(0, random.int(0, 5)), ...pipeline.news()]);
  }
  await pipeline.relist();
  await pipeline.take();
  const live = await rows(
    `select uid, snapshot #>> '{metadata,annotations,step}' as step from objects where lived_until is null`,
  );
  expect(new Set(live)).toEqual(
    new Set(cluster.objects.map(({ metadata }) => ({ uid: metadata.uid, step: metadata.annotations?.step ?? null }))),
  );
  expect([(await stream()).blind, run.all('started', 'Aa').length]).toEqual([null, 1]);
});

test('a relist sends only the backups that changed, and those of deleted owners start to age', async () => {
  const entry = policy(['*'], 'Aa');
  entry.document.spec.owners[0].backup = true;
  const pipeline = await start(many(4), { entry, cipher: new BackupCipher(new Key(Key.generate(), 'a test')) });
  const { cluster } = pipeline;
  await pipeline.show('DELETED', cluster.objects[0]);
  cluster.objects = [object('o2'), object('o3', {}, { spec: 'new' })];
  await pipeline.relist();
  const news = pipeline.news();
  expect(news.flatMap(({ data }) => data.backups ?? []).map(({ uid }) => uid)).toEqual(['o3']);
  await take(news);
  const ageing = async () =>
    (await rows('select uid from owner_backups where left_at is not null order by uid')).map(({ uid }) => uid);
  expect(await ageing()).toEqual(['o0', 'o1']);
  cluster.objects.push(object('o1'));
  await pipeline.relist();
  await pipeline.take();
  expect(await ageing()).toEqual(['o0']);
});

test("an owner's deletion takes five statements, with Kafka's offset", async () => {
  const pipeline = await start(many(2));
  await pipeline.show('DELETED', object('o0'));
  const position = {
    topic: TOPICS.events,
    partition: 0,
    firstOffset: '0',
    nextOffset: '1',
    endOffset: '1',
    lastTime: 1,
  };
  expect(await take(pipeline.news(), position)).toMatchObject({ statements: 5, written: 1 });
});

test('many streams share the statements of their lists, and are asked for together, ever less often', async () => {
  const kinds = ['Aa', ...Array.from({ length: 99 }, (_, i) => `Kind${i}`)];
  const pipeline = await start([], { kinds });
  expect(pipeline.first.statements).toBeLessThan(30);
  const first = pipeline.run.of('Aa');
  const lookUp = await costOf('streams', (sql) => takeEvents(sql, { messages: first, unreadable: [] }));
  expect(lookUp.read).toBe(1);
  const idle = await costOf('streams', takeRelists);
  expect([idle.result, idle.read < 5]).toEqual([[], true]);

  await database.transaction((sql) => doubtStreams(sql, 'restored'));
  pipeline.run.watcher.stop();
  const asked = [];
  for (let second = 0; second <= 80; second += 10, now += 10_000)
    for (const { streams } of await pipeline.ask()) asked.push([second, streams.length]);
  expect(asked).toEqual([0, 10, 30, 70].map((second) => [second, 100]));
});
