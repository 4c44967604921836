import { once } from 'node:events';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { jest } from '@jest/globals';
import fastify from 'fastify';
import { Access } from '#api';
import { LIMITED_ROUTES, REQUEST_LIMITS, ROUTES, UserError, requestFor } from '#contracts';
import { createLog } from '#runtime';
import { Client } from '../../../apps/cli/src/client.js';
import { until } from '../../../test/lab/waiting.js';
import { createApi } from '../../../test/support/application.js';
import { departureOf, watchClients } from '../src/readers/clients.js';
import { laneOf } from '../src/readers/lanes.js';

const headers = { authorization: 'Bearer token' };
const soon = (check) => until('the server', check);

test('only what changes something is in the lane of the pipeline, and `pause` has its own', () => {
  const inLane = (lane) => Object.keys(ROUTES).filter((name) => laneOf(name) === lane);
  expect(inLane('Pause')).toEqual(['pause']);
  expect(inLane('Pipeline').map((name) => ROUTES[name].method)).not.toContain('GET');
  expect(inLane('Reader')).toEqual(expect.arrayContaining(Object.keys(LIMITED_ROUTES)));
});

describe('costly requests', () => {
  let app, url;
  /** The reads that have begun. Each ends when the test refuses it. */
  const reads = [];
  beforeAll(async () => {
    const inLane = (lane, signal) => {
      const hold = () =>
        new Promise((_, reject) => reads.push({ lane, signal, end: () => reject(new UserError('no')) }));
      return { read: hold, snapshot: hold, longRead: hold, transaction: hold };
    };
    app = await createApi(createLog('silent'), { inLane }, new Access('token'));
    await app.listen(0, '127.0.0.1');
    url = await app.getUrl();
  });
  const endReads = () => reads.splice(0).forEach(({ end }) => end());
  afterEach(endReads);
  afterAll(() => app.close());

  function send(name, input, signal) {
    const { method, path, body } = requestFor(ROUTES, name, input);
    const json = body && { 'content-type': 'application/json' };
    return fetch(url + path, { method, body: JSON.stringify(body), headers: { ...headers, ...json }, signal });
  }
  async function fill(name, input, signal) {
    const count = reads.length + REQUEST_LIMITS[LIMITED_ROUTES[name]].most;
    const replies = Array.from({ length: count - reads.length }, () => send(name, input, signal).catch(() => {}));
    await soon(() => reads.length === count);
    return replies;
  }
  const ROOT = { kind: 'Team', name: 'red' };

  test.each([
    ['exportAudit', { format: 'csv' }, '4 exports of the audit trail'],
    ['listEvents', {}, '4 reads of the event log'],
    ['replay', {}, '2 replays'],
    ['getTree', { ...ROOT, ifDeleted: true }, '4 forecasts'],
    ['verifyLog', {}, '4 checks'],
  ])('%s gets 429 beyond its limit, and a turn again when the others have ended', async (name, input, what) => {
    for (let round = 0; round < 2; round++) {
      const admitted = await fill(name, input);
      const refused = await send(name, input);
      expect([refused.status, refused.headers.get('retry-after'), await refused.json()]).toEqual([
        429,
        expect.stringMatching(/^[1-5]$/),
        { error: `Gleaner is busy with ${what}, the most that it runs at once; try again soon` },
      ]);
      endReads();
      for (const reply of admitted) expect((await reply).status).toBe(409);
    }
  });

  test('leave room for a plain tree and for `pause`', async () => {
    await fill('getTree', { ...ROOT, ifDeleted: true });
    void send('getTree', ROOT);
    await soon(() => reads.length === 5);
    void send('pause', {});
    await soon(() => reads.length === 6);
    expect(reads.slice(4)).toMatchObject([{ lane: 'Reader' }, { lane: 'Pause', signal: undefined }]);
  });

  test('are told when their client has left, and count until their work has stopped', async () => {
    const leaving = new AbortController();
    await fill('replay', {}, leaving.signal);
    leaving.abort();
    await soon(() => reads.every(({ signal }) => signal.aborted));
    expect((await send('replay', {})).status).toBe(429);
    endReads();
    await fill('replay', {});
  });

  test('end with their connection, even if they wait there behind another', async () => {
    const socket = connect(new URL(url).port, '127.0.0.1');
    socket.write('GET /api/v1/events HTTP/1.1\r\nhost: x\r\nauthorization: Bearer token\r\n\r\n'.repeat(4));
    await soon(() => reads.length === 4);
    socket.destroy();
    await soon(() => reads.every(({ signal }) => signal.aborted));
    endReads();
    await fill('listEvents', {});
  });

  test('are sent again by the command line, which says that it waits', async () => {
    const said = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    await fill('listEvents', {});
    const outcome = Client.at(url, 'token')
      .call('listEvents', {})
      .catch((error) => error.message);
    await soon(() => said.mock.calls.some(([text]) => /^Gleaner is busy/.test(text)));
    endReads();
    await soon(() => reads.length === 1);
    endReads();
    expect(await outcome).toBe('no');
  });
});

test('a client that takes nothing of its reply is cut off, and one that only waits for it is not', async () => {
  const [server, departures] = [fastify({ forceCloseConnections: true }), []];
  watchClients(server, 200);
  function* endless() {
    for (;;) yield Buffer.alloc(2 ** 20);
  }
  server.get('/endless', (request) => (departures.push(departureOf(request)), Readable.from(endless())));
  let answer;
  server.get('/slow', () => new Promise((resolve) => (answer = resolve)));
  const url = await server.listen({ port: 0, host: '127.0.0.1' });
  const slow = fetch(`${url}/slow`);
  await soon(() => answer);
  const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  try {
    socket.write('GET /endless HTTP/1.1\r\nhost: x\r\n\r\n');
    await soon(() => departures.length > 0);
    if (!departures[0].aborted) await once(departures[0], 'abort');
    answer('done');
    expect(await (await slow).text()).toBe('done');
  } finally {
    socket.destroy();
    await server.close();
  }
});
