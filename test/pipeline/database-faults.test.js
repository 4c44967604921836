// What a Postgres server can do to its clients: other defaults, a failover, an upgrade, a pooler, a full disk.
import { ErrorsFilter } from '../../libs/api/src/errors.filter.js';
import { TOPICS } from '#contracts';
import { takeEvents } from '#planning';
import { Metrics, Readiness, createLog } from '#runtime';
import { ElectedJob, MIGRATIONS, Watermark, openServer, readPauses } from '#store';
import { closeAll, sleep, startPgBouncer, startPostgres, startProxy, until } from '../lab/index.js';

const opened = [];
let postgres, bouncer, url;
beforeAll(async () => {
  postgres = await startPostgres();
  bouncer = await startPgBouncer(postgres);
});
beforeEach(async () => void (url = await postgres.createDatabase()));
afterEach(() => Promise.all(opened.splice(0).map((database) => database.close())));
afterAll(closeAll);

async function open(...given) {
  const database = await openServer(...(given.length > 0 ? given : [url]));
  opened.push(database);
  return database;
}
const query = (text) => postgres.query(text, [], url);
const setDefault = (setting) => query(`alter database ${new URL(url).pathname.slice(1)} set ${setting}`);
const write = (database) => database.routine.transaction((sql) => sql.rows('delete from dirty'));
const reasons = async (database) => (await database.read(readPauses)).map(({ reason }) => reason);

/** Gives what `/readyz` would say after the next look. */
function readinessOf(database, metrics = new Metrics()) {
  const readiness = new Readiness();
  database.health.report(readiness, metrics);
  return () => database.health.look().then(() => readiness.waitingFor());
}

describe.each(['directly', 'through PgBouncer'])('reached %s', (way) => {
  const target = () => (way === 'directly' ? url : bouncer.through(url));
  const NAMES = ['transaction_isolation', 'synchronous_commit', 'statement_timeout', 'enable_seqscan'];
  const SETTINGS = `select ${NAMES.map((name) => `current_setting('${name}')`).join(` || ', ' || `)} as text`;
  const settings = async (sql) => (await sql.rows(SETTINGS))[0].text;

  test('one process does an elected job, and another takes over when it stops, or is lost', async () => {
    const working = new Set();
    class Job extends ElectedJob {
      renewEveryMs = 20;
      async step(signal) {
        working.add(this);
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
        working.delete(this);
      }
    }
    const jobs = [];
    for (let i = 0; i < 3; i++) jobs.push(new Job(await open(target()), createLog('error'), 'prune', 1));
    const sole = async (but) => {
      await until('one to work', () => working.size > 0 && !working.has(but));
      await sleep(100);
      expect(working.size).toBe(1);
      return [...working][0];
    };
    for (const job of jobs) job.onApplicationBootstrap();
    const first = await sole();
    await first.onModuleDestroy();
    const second = await sole(first);

    // As after a crash, it neither renews its lease nor gives it up.
    second.database.read = () => Promise.reject(new Error('the connection is lost'));
    await until('it to stop working', () => working.size === 0);
    await sleep(100);
    expect(working.size).toBe(0);
    await query(`update leases set expires_at = expires_at - interval '30 seconds'`);
    await sole(second);
    await Promise.all(jobs.map((job) => job.onModuleDestroy()));
    expect(await query('select from leases')).toEqual([]);
  });

  test("the database's defaults change nothing that matters, and Gleaner's settings reach no other client", async () => {
    await setDefault(`default_transaction_isolation = 'repeatable read'`);
    await setDefault('synchronous_commit = off');
    await setDefault(`statement_timeout = '9s'`);
    const database = await open(target());
    expect([
      await database.routine.transaction(settings),
      await database.routine.unsyncedTransaction(settings),
      await database.routine.read(settings),
      await database.read(settings),
      await database.snapshot(settings),
    ]).toEqual([
      'read committed, on, 10min, off',
      'read committed, off, 10min, off',
      'read committed, on, 10min, off',
      'read committed, on, 10min, on',
      'repeatable read, on, 10min, on',
    ]);
    for (let i = 0; i < 4; i++)
      expect(await postgres.query(SETTINGS, [], target())).toEqual([{ text: 'repeatable read, off, 9s, on' }]);
  });

  test('a stricter synchronous_commit is kept', async () => {
    await setDefault('synchronous_commit = remote_apply');
    expect(await (await open(target())).transaction(settings)).toContain('remote_apply');
  });

  test('statements of many clients each get their own answer, and are prepared only on a connection of their own', async () => {
    const databases = await Promise.all([open(target()), open(target())]);
    const numbers = Array.from({ length: 60 }, (_, i) => i);
    const ask = async (sql, i) => (await sql.rows(`select $1::integer + ${i % 3} as n`, i))[0].n - (i % 3);
    const answers = numbers.map((i) =>
      databases[i % 2].routine[i % 5 ? 'transaction' : 'read']((sql) => Promise.all([ask(sql, i), ask(sql, i + 1)])),
    );
    expect(await Promise.all(answers)).toEqual(numbers.map((i) => [i, i + 1]));
    const prepared = await databases[0].read((sql) => sql.rows('select from pg_prepared_statements'));
    expect(prepared.length > 0).toBe(way === 'directly');
  });

  test('a process that is older than the schema writes nothing, and says why', async () => {
    const database = await open(target());
    const ready = readinessOf(database);
    await write(database);
    await query(`insert into gleaner_migrations (timestamp, name) values (9999999999999, 'Later9999999999999')`);
    await expect(write(database)).rejects.toThrow(/newer Gleaner; upgrade this one/);
    expect(await ready()).toEqual([expect.stringContaining('newer Gleaner (Later9999999999999)')]);
  });
});

test('a process of format 1 can open no intent and take in no event, and a person can still write', async () => {
  await open();
  for (const table of ['intents', 'offsets', 'plans']) {
    const text = `insert into ${table} select from ${table}`;
    await expect(postgres.query(text, [], `${url}?application_name=gleaner`)).rejects.toThrow(/newer Gleaner/);
    await query(text);
  }
});

test('a migration holds its lock on its own connection, with no limit on its time', async () => {
  await setDefault(`statement_timeout = '100ms'`);
  const seen = [];
  MIGRATIONS.push(
    class Slow1900000000000 {
      async up(runner) {
        await runner.query('select pg_sleep(0.5); alter table dirty add column more text');
        const [row] = await runner.query(
          `select current_setting('statement_timeout') as limit, count(*) filter (where pid <> pg_backend_pid())::integer as others
           from pg_locks where locktype = 'advisory' and granted`,
        );
        seen.push(row);
      }
    },
  );
  await Promise.all([open(), open()]).finally(() => MIGRATIONS.pop());
  expect(seen).toEqual([{ limit: '0', others: 0 }]);
});

test('work waits for a busy pool for longer than for a connection', async () => {
  const database = await open();
  const ready = readinessOf(database);
  const busy = Array.from({ length: 10 }, () => database.read(() => sleep(5500)));
  expect(await ready()).toEqual([]);
  await Promise.all([write(database), write(database), ...busy]);
});

describe('a failover', () => {
  const makeReadOnly = (state) =>
    postgres.configure({ 'postgresql.auto.conf': `default_transaction_read_only = ${state}\n` });

  test('a connection that has become read-only is not used again', async () => {
    const database = await open();
    await database.read((sql) => sql.rows('set default_transaction_read_only = on'));
    await expect(write(database)).rejects.toMatchObject({ code: '25006' });
    await write(database);
  });

  test('it is not ready while the server is read-only or away, and is when that ends', async () => {
    const proxy = await startProxy(postgres.port);
    const database = await open(Object.assign(new URL(url), { port: proxy.port }).href);
    const ready = readinessOf(database);
    const says = (pattern) => until(`${pattern}`, async () => pattern.test((await ready()).join()));
    await makeReadOnly('on');
    await says(/read-only; --database-url must lead to the primary/).finally(() => makeReadOnly('off'));
    await says(/^$/);
    proxy.refuse();
    await says(/^Postgres at 127.0.0.1:\d+: /);
    proxy.restore();
    await says(/^$/);
    await write(database);
  });

  test('a statement on a server that has fallen silent is given up', async () => {
    const proxy = await startProxy(postgres.port);
    const database = await open(Object.assign(new URL(url), { port: proxy.port }).href, {}, 1000);
    await Promise.all([database.health.look(), write(database)]);
    proxy.dropReplies();
    const outcome = write(database).catch((error) => error.message);
    await database.health.look();
    expect(await outcome).toMatch(/terminated/);
    proxy.restore();
    await write(database);
  });
});

test("a server's full disk is named in the error, the API's answer, /readyz and a metric, until it no longer shows", async () => {
  const [database, metrics] = [await open(), new Metrics()];
  const ready = readinessOf(database, metrics);
  const full = `do $$ begin raise 'could not extend file "base/5/1": No space left on device' using errcode = 'disk_full'; end $$`;
  const error = await database.transaction((sql) => sql.rows(full)).catch((thrown) => thrown);
  expect(error.message).toMatch(
    /^the disk that holds Postgres's data is full \(could not extend .*\); free some space/,
  );

  const answer = {};
  const reply = { status: (status) => ({ send: (body) => Object.assign(answer, { status, ...body }) }) };
  const host = { switchToHttp: () => ({ getRequest: () => ({}), getResponse: () => reply }) };
  new ErrorsFilter(createLog('silent')).catch(error, host);
  expect(answer).toEqual({ status: 503, error: error.message });
  expect([await ready(), await database.health.readDiskFull()]).toEqual([[error.message], error.message]);
  expect(await metrics.scrape()).toMatch(/^gleaner_disk_full 1$/m);
  database.health.now = () => performance.now() + 21_000;
  expect(await ready()).toEqual([]);
  expect((await metrics.scrape()).match(/^gleaner_disk.*/gm)).toEqual(['gleaner_disk_full 0']);
});

test('the watermark pauses a database that went back in time, but not one that is ahead of it', async () => {
  const database = await open();
  let saved = 0;
  const restart = () => new Watermark(saved, async (level) => void (saved = level), createLog('silent'));
  const wasRestored = async (watermark) => (await watermark.guard(database, async () => {})).wasRestored;
  const running = restart();
  // The second level is not saved so soon after the first, which is how a crash leaves it.
  expect([await wasRestored(running), await wasRestored(running)]).toEqual([false, false]);
  const next = restart();
  expect([await wasRestored(next), await reasons(database)]).toEqual([false, []]);
  await query('update watermark set level = level - 1');
  expect([await wasRestored(next), await wasRestored(next)]).toEqual([true, false]);
  expect(await reasons(database)).toEqual([expect.stringContaining('behind its data folder')]);
});

describe("a partition's offsets", () => {
  let database;
  beforeEach(async () => void (database = await open()));
  const stored = async () => (await query('select next_offset::integer as next from offsets'))[0].next;

  /** A batch that was the partition's last when it was fetched. Kafka holds `start` to `end` now. */
  function take(first, next, lastTime, { start = 0, end = 100, readFrom = first } = {}) {
    const [firstOffset, nextOffset] = [`${first}`, `${next}`];
    const position = { topic: TOPICS.events, partition: 0, firstOffset, nextOffset, endOffset: nextOffset, lastTime };
    const reader = { readFrom: `${readFrom}`, readExtent: async () => ({ start: `${start}`, end: `${end}` }) };
    return database.routine.transaction((sql) => takeEvents(sql, { messages: [], unreadable: [], position, reader }));
  }

  test("a repeated batch pauses nothing, also when the producers' clocks differ", async () => {
    await take(0, 10, 5000);
    await take(10, 20, 4900);
    await take(0, 10, 5000);
    await take(20, 30, 4901);
    expect([await stored(), await reasons(database)]).toEqual([30, []]);
  });

  test.each([
    ['has later times', 6000, 100],
    ['ends before the stored offset', 4000, 3],
  ])('a topic that was made anew is followed, if it %s', async (_, time, end) => {
    await take(0, 20, 5000);
    await take(0, 3, time, { end });
    await take(3, 5, time, { end: end + 2 });
    expect([await stored(), await reasons(database)]).toEqual([5, []]);
  });

  test.each([
    ['all of it', { start: 0 }, '10', 10],
    ['some of it', { start: 25 }, '25', 10],
    ['none of it', { start: 40 }, undefined, 50],
    ['no message in it', { readFrom: 10 }, undefined, 50],
  ])('a gap pauses, and is read again as far as it can be, when Kafka holds %s', async (_, kafka, from, next) => {
    await take(0, 10, 1);
    expect(await take(40, 50, 2, kafka)).toEqual({ isBehind: true, rereadFrom: from, clusters: [] });
    expect([await stored(), await reasons(database)]).toEqual([next, [expect.stringContaining('behind Kafka')]]);
  });
});
