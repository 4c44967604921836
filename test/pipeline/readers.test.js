// Readers beside the pipeline, on a real server.
import { jest } from '@jest/globals';
import { openServer, pause, readLog } from '#store';
import { closeAll, startPostgres, until } from '../lab/index.js';

let postgres, database;
beforeAll(async () => {
  postgres = await startPostgres();
  database = await openServer(postgres.url, { connections: 2 });
});
afterAll(() => database.close().finally(closeAll));

/** Work that keeps its connection until the test ends it. */
function held(lane, first = async () => {}) {
  const holding = { begun: false };
  const ended = new Promise((resolve) => (holding.end = () => (resolve(), done)));
  const done = database.inLane(lane).transaction(async (sql) => {
    await first(sql);
    holding.begun = true;
    await ended;
  });
  return holding;
}
const begun = (all) => all.filter((each) => each.begun).length;
const append = (sql) => sql.rows(`insert into events (time, type, data) values (now(), 'paused', '{}')`);

test('readers in any number leave the pipeline its connections, and both leave one for `pause`', async () => {
  const readers = Array.from({ length: 50 }, () => held('Reader'));
  const pipeline = Array.from({ length: 5 }, () => held('Pipeline'));
  await until('every connection to be taken', () => begun(readers) === 3 && begun(pipeline) === 2);
  await database.inLane('Pause').transaction((sql) => pause(sql, {}, 'ada'));
  expect([begun(readers), begun(pipeline)]).toEqual([3, 2]);
  await Promise.all([...readers, ...pipeline].map(({ end }) => end()));
});

test('a read of the log waits for an event with an earlier id, and holds up no later one', async () => {
  const before = (await readLog(database, {})).items.length;
  const slow = held('Pipeline', append);
  await until('its event to have an id', () => slow.begun);
  await database.transaction(append);
  const reader = database.inLane('Reader');
  const looks = jest.spyOn(reader, 'read');
  const page = readLog(reader, {});
  await until('the reader to wait', () => looks.mock.calls.length > 4);
  const later = held('Pipeline', append);
  await until('a later event to be written', () => later.begun);
  await slow.end();
  expect((await page).items).toHaveLength(before + 2);
  await later.end();
});

test('a long read is one snapshot while its turn lasts, and then gives its connection back between statements', async () => {
  let now = performance.now();
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  const count = async (sql) => Number((await sql.rows('select count(*) from events'))[0].count);
  const counts = await database.longRead(async (sql) => {
    const first = await count(sql);
    await database.transaction(append);
    const second = await count(sql);
    now += 1000;
    return [second - first, (await count(sql)) - first];
  });
  expect(counts).toEqual([0, 1]);
  await expect(database.longRead((sql) => sql.rows('select 1 / 0'))).rejects.toThrow('division by zero');
  expect(await postgres.query(`select from pg_stat_activity where state like 'idle in transaction%'`)).toEqual([]);
});
