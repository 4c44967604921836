// The heartbeats' topic at intake, and batches that cannot be stored.
import { TOPICS, message } from '#contracts';
import { takeEvents } from '#planning';
import { Metrics, createLog } from '#runtime';
import { openInMemory, readLiveWatchers, readPauses } from '#store';
import { until } from '../../../test/lab/waiting.js';
import { reset } from '../../../test/support/reset-database.js';
import { Receiver } from '../src/intake/receiver.js';

let database;
beforeAll(async () => (database = await openInMemory()));
beforeEach(() => database.transaction(reset));
afterAll(() => database.close());

const HEARTBEAT = message('dev.gleaner.cluster.heartbeat', 0, { cluster: 'main', watcher: 'w' });
const batchAt = (topic, offset) => {
  const [firstOffset, end] = [String(offset), String(offset + 1)];
  return {
    messages: topic === TOPICS.heartbeats ? [HEARTBEAT] : [],
    unreadable: [],
    position: { topic, partition: 0, firstOffset, nextOffset: end, endOffset: end, lastTime: offset + 1 },
    reader: { readFrom: firstOffset, readExtent: async () => ({ start: '0', end }) },
  };
};
const take = (topic, offset) => database.transaction((sql) => takeEvents(sql, batchAt(topic, offset)));

test('a heartbeat that is ahead of the stored offset pauses, and the earlier ones are not read again', async () => {
  expect(await take(TOPICS.heartbeats, 5)).toEqual({ isBehind: true, clusters: [] });
  expect(await database.read(readPauses)).toMatchObject([{ actor: 'gleaner' }]);
});

test.each([
  ['a current database', 7, 0],
  ['an old copy', 9, 1],
])('after the upgrade of %s, heartbeats count only once events have been compared', async (_, offset, pauses) => {
  await database.transaction((sql) => sql.send('insert into offsets values ($1, 0, 7, 7, 1, false)', TOPICS.events));
  await take(TOPICS.heartbeats, 0);
  expect(await database.read(readLiveWatchers)).toEqual([]);
  await take(TOPICS.events, offset);
  expect(await database.read(readPauses)).toHaveLength(pauses);
  if (pauses > 0) await take(TOPICS.events, 7);
  await take(TOPICS.heartbeats, 1);
  expect(await database.read(readLiveWatchers)).toHaveLength(1);
});

test('a gauge shows a batch for as long as it cannot be stored', async () => {
  let isBroken = true;
  const metrics = new Metrics();
  const receiver = new Receiver({
    database: { transaction: (work) => (isBroken ? Promise.reject(new Error('no')) : database.transaction(work)) },
    log: createLog('error', () => {}),
    metrics,
    signal: new AbortController().signal,
    onBehind: () => {},
    onTaken: () => {},
  });
  const waited = async () => Number(/^gleaner_planner_batch_waiting_seconds (.*)$/m.exec(await metrics.scrape())[1]);
  const taken = receiver.take(batchAt(TOPICS.events, 0));
  await until('the gauge rises', async () => (await waited()) > 0);
  isBroken = false;
  await taken;
  expect(await waited()).toBe(0);
});
