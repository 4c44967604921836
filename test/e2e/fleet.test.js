import { join } from 'node:path';
import { openServer } from '#store';
import { until } from '../lab/index.js';
import { succeed } from '../support/command.js';
import { sharedStage, tellStories } from './stories/index.js';
import { publish, readTopics } from './topics.js';

const EVENTS = 'gleaner.events';
const stage = sharedStage('fleet');

test('the services start in any order, and before Postgres', async () => {
  await stage.postgres.stop();
  try {
    stage.launch('executor');
    stage.launch('watcher');
    await until('the executor to wait', () => stage.logs('executor').includes('waiting for Postgres'), 60_000);
    const probe = (path) => stage.request(path, { service: 'watcher' });
    await until('the watcher to wait for policies', async () => /polic/.test((await probe('/readyz')).body), 60_000);
    expect([(await probe('/healthz')).status, (await probe('/readyz')).status]).toEqual([200, 503]);
  } finally {
    await stage.postgres.resume();
  }
  await stage.start('executor');
  await stage.start();
  await stage.caughtUp();
});

test('the planner serves the console, and the other services do not', async () => {
  const pages = await Promise.all(stage.services.map((service) => stage.request('/', { service, token: null })));
  expect(pages.map(({ status }) => status)).toEqual([200, 404, 404]);
  expect(pages[0].body).toContain('<title>Gleaner</title>');
});

tellStories(stage, {
  openDatabase: () => openServer(stage.postgres.url),
  stored: async () => ({
    postgres: await succeed([join(stage.postgres.bin, 'pg_dump'), stage.postgres.url]),
    kafka: JSON.stringify(
      await readTopics(stage.kafka, [EVENTS, 'gleaner.heartbeats', 'gleaner.commands', 'gleaner.control']),
    ),
  }),
});

describe('the events topic', () => {
  beforeAll(() => stage.start());

  test("carries an object's life as CloudEvents under its stream's key, without updates that no policy reads", async () => {
    const [main] = stage.clusters;
    await stage.caughtUp([main]);
    const map = await main.make('ConfigMap', 'events/map', { labels: { colour: 'red' } });
    await main.patch(map, { data: { unread: 'value' } });
    await main.patch(map, { metadata: { labels: { colour: 'blue' } } });
    await main.remove(map);
    await stage.caughtUp([main]);

    const records = (await readTopics(stage.kafka, [EVENTS])).filter(({ value }) => value.includes(map.uid));
    const record = { key: 'main/ConfigMap', contentType: expect.stringMatching(/^application\/cloudevents\+json/) };
    expect(records).toMatchObject([record, record, record]);
    const event = (type, data) => ({
      specversion: '1.0',
      source: '/gleaner/watcher',
      type: `dev.gleaner.object.${type}`,
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      data: { cluster: 'main', kind: 'ConfigMap', object: { metadata: { name: 'map', uid: map.uid } }, ...data },
    });
    const events = records.map(({ value }) => JSON.parse(value));
    expect(events).toMatchObject([
      event('created'),
      event('relabeled', { before: { labels: { colour: 'red' } }, after: { labels: { colour: 'blue' } } }),
      event('deleted'),
    ]);
    expect(new Set(events.map(({ id }) => id)).size).toBe(3);
  });

  test('an unreadable message is set aside and counted, and those behind it are taken in', async () => {
    const values = ['not JSON', JSON.stringify({ specversion: '1.0', type: 'dev.gleaner.object.deleted' }), null];
    await publish(
      stage.kafka,
      EVENTS,
      values.map((value) => ({ key: 'main/ConfigMap', value })),
    );
    await stage.caughtUp();
    expect((await stage.get('status')).unreadableMessages).toBe(3);
    expect((await stage.request('/metrics')).body).toContain('gleaner_planner_messages_total{readable="false"} 3');
  });
});
