import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { constants } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { closeAll, startProxy, tempDir, until } from '../../../test/lab/index.js';
import {
  authority,
  closeServers,
  clusterAt,
  identity,
  listen,
  startHttp2Server,
} from '../../../test/support/http2-server.js';
import { CONFIG_MAP, METADATA, collect, failureOf } from '../../../test/support/kube.js';
import { KubeError, WatchCut } from '../src/errors.js';
import { pinned } from '../src/pinned.js';

afterEach(closeServers);
afterAll(closeAll);

const { NGHTTP2_CANCEL, NGHTTP2_INTERNAL_ERROR, NGHTTP2_NO_ERROR, NGHTTP2_REFUSED_STREAM } = constants;
const A = { metadata: { name: 'a', uid: 'a', resourceVersion: '1' } };
const EVENT = `${JSON.stringify({ type: 'ADDED', object: A })}\n`;
const TLS = { cert: identity.cert, key: identity.key };
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, i) => work(i)));
const get = (cluster) => cluster.get(CONFIG_MAP, 'ns', 'a', METADATA);
const remove = (cluster, options) => cluster.delete(CONFIG_MAP, 'ns', 'a', A.metadata, options);
const isWatch = ({ url }) => url.includes('watch=');
/** A watch gets one event, and stays open. */
const usual = (call) => (isWatch(call) ? call.response.write(EVENT) : call.reply(200, A));

async function watching(cluster) {
  const events = cluster.watch(CONFIG_MAP, '5', METADATA);
  await events.next();
  return events;
}

async function start(handle = usual, options, timeouts) {
  const fake = await startHttp2Server(handle, options);
  return Object.assign(fake, { cluster: clusterAt(fake.port, timeouts) });
}

describe('sharing', () => {
  test('350 watches fill four connections, and a delete does not queue behind them', async () => {
    const { cluster, sessions, requests, open } = await start(usual, { settings: { maxConcurrentStreams: 100 } });
    await times(300, () => watching(cluster));
    expect(sessions).toHaveLength(3);
    expect(await remove(cluster)).toBe('Deleted');
    await times(50, () => watching(cluster));
    expect([sessions.length, requests.length]).toEqual([4, 351]);
    cluster.close();
    await until('the connections to close', () => open() === 0);
  });

  test('a watch that is not read holds up no other, is read only so far ahead, and loses nothing', async () => {
    const text = `${JSON.stringify({ type: 'ADDED', object: { ...A, data: 'x'.repeat(2 ** 16) } })}\n`;
    const sent = [];
    const { cluster, sessions } = await start(({ response, count }) => {
      sent[count] = 0;
      const flood = () => response.write(text, (error) => error || (++sent[count] < 100 ? flood() : response.end()));
      flood();
    });
    // Together they leave more unread than the connection's window holds.
    const stalled = await times(40, async () => {
      const events = cluster.watch(CONFIG_MAP, '5', METADATA);
      return { events, first: (await events.next()).value };
    });
    for (let before; before !== String(sent); await sleep(100)) before = String(sent);
    expect((await collect(cluster.watch(CONFIG_MAP, '5', METADATA))).flat()).toHaveLength(100);
    expect(Math.max(...sent.slice(1, 41)) * text.length).toBeLessThan(1.5 * 2 ** 20);
    expect((await collect(stalled[0].events, [stalled[0].first])).flat()).toHaveLength(100);
    expect(sessions).toHaveLength(1);
  });

  test('many large bodies can be sent at once', async () => {
    const { cluster } = await start(({ request, reply }) => request.resume().on('end', () => reply(201, A)));
    const object = { metadata: { namespace: 'ns', name: 'a' }, data: 'x'.repeat(2 ** 20) };
    expect(await times(32, () => cluster.create(CONFIG_MAP, object))).toEqual(Array(32).fill(A));
  });

  test('a call that is aborted, left or timed out frees its stream, and disturbs no other', async () => {
    const handle = (call) => isWatch(call) && usual(call);
    const { cluster, requests, sessions } = await start(
      handle,
      { settings: { maxConcurrentStreams: 2 } },
      { write: 100 },
    );
    const other = await watching(cluster);
    const stop = new AbortController();
    const aborted = cluster.watch(CONFIG_MAP, '5', { ...METADATA, signal: stop.signal });
    await aborted.next();
    stop.abort('enough');
    expect(await failureOf(aborted.next())).toBe('enough');
    await until('the first reset', () => requests[1].stream.closed);
    await (await watching(cluster)).return();
    await until('the second reset', () => requests[2].stream.closed);
    await expect(remove(cluster)).rejects.toThrow(/no answer in 0.1 s/);
    await until('the third reset', () => requests[3]?.stream.closed);
    expect(requests.slice(1).map(({ stream }) => stream.rstCode)).toEqual(Array(3).fill(NGHTTP2_CANCEL));
    requests[0].response.end(EVENT);
    expect([(await collect(other)).length, sessions.length]).toEqual([1, 1]);
  });

  test('an idle connection is closed, and an old one once its watches have ended', async () => {
    const idle = await start(usual, {}, { idle: 500 });
    await get(idle.cluster);
    await until('the idle connection to close', () => idle.open() === 0);

    const { cluster, requests, sessions } = await start(usual, {}, { lifetime: 200 });
    const events = await watching(cluster);
    await until('a new connection', async () => (await get(cluster)) && requests.at(-1).connection > 0);
    const watch = requests.find(isWatch);
    watch.response.end(EVENT);
    expect(await collect(events)).toHaveLength(1);
    await until('the old connection to close', () => sessions[watch.connection].destroyed);
  });

  test('a new client certificate gets a new connection, while the old watches go on', async () => {
    const file = join(tempDir(), 'client.pem');
    const issue = (name) => {
      const { cert, key } = authority.issue(name);
      writeFileSync(file, cert + key);
    };
    issue('old');
    const nameOf = ({ request }) => request.socket.getPeerCertificate().subject.CN;
    const handle = (call) => (isWatch(call) || nameOf(call) === 'new' ? usual(call) : call.reply(401, {}));
    const { port, requests, open } = await startHttp2Server(handle, { requestCert: true, ca: authority.cert });
    const cluster = clusterAt(port, {}, { user: { 'client-certificate': file, 'client-key': file } });
    const events = await watching(cluster);
    issue('new');
    await get(cluster);
    requests[0].response.write(EVENT);
    expect([(await events.next()).done, open()]).toEqual([false, 2]);
    cluster.close();
    await until('both connections to close', () => open() === 0);
  });
});

describe('a broken stream', () => {
  const BREAKS = [
    ['its connection is closed', (_, socket) => socket.destroy()],
    ['it is cancelled', ({ stream }) => stream.session.destroy(undefined, NGHTTP2_CANCEL)],
    ['it is reset', ({ stream }) => stream.destroy(new Error('broken'))],
    ['the server goes away with an error', ({ stream }) => stream.session.goaway(NGHTTP2_INTERNAL_ERROR)],
    [
      'the server goes away, and then hangs up',
      ({ stream }, socket) => (stream.session.goaway(), setTimeout(() => socket.destroy(), 20)),
    ],
  ];

  test.each(BREAKS)('is not taken for the end of a watch or of a list when %s', async (_, breakIt) => {
    const page = JSON.stringify({ kind: 'List', metadata: { resourceVersion: '5' }, items: [] });
    const { cluster, requests, sockets } = await start((call) => call.response.write(isWatch(call) ? EVENT : page));
    const cut = failureOf((await watching(cluster)).next());
    await sleep(0);
    breakIt(requests[0], sockets[0]);
    expect(await cut).toBeInstanceOf(WatchCut);
    expect((await cut).isSilent).toBe(false);

    const listing = failureOf(collect(cluster.list(CONFIG_MAP, METADATA)));
    await until('the list', () => requests.length === 2);
    await new Promise((resolve) => requests[1].stream.write(' ', () => requests[1].stream.session.ping(resolve)));
    await sleep(0);
    breakIt(requests[1], sockets.at(-1));
    expect((await listing).message).toMatch(/cannot reach/);
  });

  // Node's own server would end the stream before it reset it, so this one writes the frames itself.
  test('is not taken for the end of a watch when it is reset with no error', async () => {
    const [DATA, HEADERS, RST_STREAM, SETTINGS, END_STREAM, END_HEADERS, STATUS_200] = [0, 1, 3, 4, 1, 4, 0x88];
    const frame = (type, flags, stream, bytes = []) =>
      Buffer.from([0, 0, bytes.length, type, flags, 0, 0, 0, stream, ...bytes]);
    async function watchUntil(last) {
      const server = createTlsServer({ ...TLS, ALPNProtocols: ['h2'] }, (socket) => {
        socket.on('error', () => {}).write(frame(SETTINGS, 0, 0));
        socket.on('data', (bytes) => {
          if (!bytes.includes(Buffer.from([HEADERS, END_HEADERS | END_STREAM, 0, 0, 0, 1]))) return;
          const answer = [frame(HEADERS, END_HEADERS, 1, [STATUS_200]), frame(DATA, 0, 1, Buffer.from(EVENT)), last];
          socket.write(Buffer.concat(answer));
        });
      });
      return collect(clusterAt(await listen(server)).watch(CONFIG_MAP, '5', METADATA));
    }
    expect(await watchUntil(frame(DATA, END_STREAM, 1))).toHaveLength(1);
    await expect(watchUntil(frame(RST_STREAM, 0, 1, [0, 0, 0, NGHTTP2_NO_ERROR]))).rejects.toThrow(WatchCut);
  });

  test.each([
    ...BREAKS,
    ['it is closed with no error', ({ stream }) => stream.close(NGHTTP2_NO_ERROR)],
    ['the server goes away with the code of a refusal', ({ stream }) => stream.session.goaway(NGHTTP2_REFUSED_STREAM)],
  ])("leaves a delete's outcome unknown, and it is not sent again, when %s", async (_, breakIt) => {
    const { cluster, requests, sockets } = await start((call) => breakIt(call, sockets[0]));
    const error = await failureOf(remove(cluster));
    expect([error.constructor, error.status, requests.length]).toEqual([KubeError, undefined, 1]);
    expect(error.message).toMatch(/cannot reach/);
  });

  const REFUSALS = [
    ['by a reset', ({ stream }) => stream.close(NGHTTP2_REFUSED_STREAM)],
    ['by a GOAWAY', ({ stream }) => stream.session.goaway(NGHTTP2_NO_ERROR, stream.id - 2)],
  ];
  test.each(REFUSALS)('that was refused %s is sent again, but only while its proof is fresh', async (_, refuse) => {
    const { cluster, requests } = await start((call) => (call.count % 2 === 0 ? refuse(call) : usual(call)));
    await get(cluster);
    expect(await remove(cluster, { sendIf: () => true })).toBe('Deleted');
    expect(await remove(cluster, { sendIf: () => requests.length === 3 })).toBe('Conflict');
    expect(requests.map(({ connection }) => connection)).toEqual([0, 0, 1, 1]);
  });

  test('is read again once when its connection was closed', async () => {
    const { cluster, sockets, requests } = await start((call) =>
      call.count === 2 ? usual(call) : sockets.at(-1).destroy(),
    );
    expect(await get(cluster)).toMatchObject(A);
    await expect(get(cluster)).rejects.toThrow(/cannot reach .*ECONNRESET/);
    expect(requests).toHaveLength(4);
  });
});

describe('pings', () => {
  const QUICK = { ping: 50, pong: 600 };

  async function startBalancer(port) {
    const clients = [];
    const server = createServer((client) => {
      const upstream = connect(port, '127.0.0.1').on('error', () => {});
      clients.push(client);
      client.on('close', () => upstream.destroy());
      upstream.unref();
      client.pipe(upstream).pipe(client);
    });
    return { port: await listen(server), dropRequests: () => clients.forEach((client) => client.unpipe()) };
  }

  test.each([
    ['a dead connection', false],
    ['a dead connection that the server has told to go away', true],
  ])('find %s, and spare it while it is only quiet', async (_, goesAway) => {
    const { port, requests, sessions } = await startHttp2Server(usual);
    const proxy = await startProxy(port);
    const events = await watching(clusterAt(proxy.port, QUICK));
    if (goesAway) sessions[0].goaway();
    for (let i = 0; i < 3; i++) await once(sessions[0], goesAway ? 'remoteSettings' : 'ping');
    requests[0].response.write(EVENT);
    expect((await events.next()).done).toBe(false);
    proxy.stall();
    expect(await failureOf(events.next())).toMatchObject({ isSilent: true, wasPinged: true });
  });

  test('that go unanswered are forgiven while data arrives', async () => {
    const { port, requests } = await startHttp2Server(usual);
    const balancer = await startBalancer(port);
    const events = await watching(clusterAt(balancer.port, QUICK));
    balancer.dropRequests();
    for (const end = performance.now() + 1.5 * QUICK.pong; performance.now() < end; await sleep(20)) {
      requests[0].response.write(EVENT);
      expect((await events.next()).done).toBe(false);
    }
  });

  test('send a read that waits on a dead connection to a new one, and not to the other dead ones', async () => {
    const { port, requests } = await startHttp2Server(usual, { settings: { maxConcurrentStreams: 2 } });
    const balancer = await startBalancer(port);
    const cluster = clusterAt(balancer.port, QUICK);
    const watches = await times(6, () => watching(cluster));
    for (const i of [0, 2, 4]) await watches[i].return();
    balancer.dropRequests();
    expect(await get(cluster)).toMatchObject(A);
    expect(requests.at(-1).connection).toBeGreaterThan(2);
  });
});

describe('an address that leads to another cluster', () => {
  const ONE_STREAM = { settings: { maxConcurrentStreams: 1 } };
  const CALLS = {
    get,
    list: (cluster) => collect(cluster.list(CONFIG_MAP, METADATA)),
    watch: watching,
    delete: remove,
    patch: (cluster) => cluster.patch(CONFIG_MAP, 'ns', 'a', {}),
    create: (cluster) => cluster.create(CONFIG_MAP, { metadata: { namespace: 'ns', name: 'a' } }),
  };

  test.each(Object.keys(CALLS))('gets no %s that was meant for the first', async (verb) => {
    const fingerprintOn = (connection) => (connection === 0 ? 'first' : 'second');
    const { cluster, requests } = await start(usual, { ...ONE_STREAM, fingerprintOn });
    const first = pinned(cluster, await cluster.fingerprint());
    const events = await watching(first);
    await expect(CALLS[verb](first)).rejects.toThrow(/another cluster now answers/);
    expect(requests).toHaveLength(1);
    // Though the old connection has room again, no call goes back to it.
    await events.return();
    expect(await cluster.fingerprint()).toBe('second');
    await expect(CALLS[verb](first)).rejects.toThrow(/another cluster now answers/);
    await get(pinned(cluster, 'second'));
    expect(requests.map(({ connection }) => connection)).toEqual([0, 1]);
  });

  test('does not lend its kinds to the first', async () => {
    const fingerprintOn = (connection) => (connection === 0 ? 'first' : 'second');
    const handle = (call) => (isWatch(call) ? usual(call) : call.reply(200, { kind: 'APIGroupDiscoveryList' }));
    const { cluster } = await start(handle, { ...ONE_STREAM, fingerprintOn });
    await watching(pinned(cluster, await cluster.fingerprint()));
    await expect(cluster.discover()).rejects.toThrow(/another cluster now answers/);
    await cluster.fingerprint();
    expect(await cluster.discover()).toEqual({ kinds: [], staleGroups: [] });
    await expect(pinned(cluster, 'first').discover()).rejects.toThrow(/another cluster now answers/);
  });

  test('gets nothing over HTTP/1.1 that was meant for the first, which spoke HTTP/2', async () => {
    function fingerprintOn(connection, stream) {
      if (connection > 0) stream.session.goaway();
      return stream ? 'first' : 'second';
    }
    const fake = await start(usual, { ...ONE_STREAM, allowHTTP1: true, fingerprintOn });
    const first = pinned(fake.cluster, await fake.cluster.fingerprint());
    await watching(first);
    await expect(remove(first)).rejects.toThrow(/another cluster now answers/);
    expect(fake.requests).toHaveLength(1);
  });

  test.each([{}, { DISABLE_HTTP2: '1' }])('is followed behind a gateway, on the same connection (%j)', async (env) => {
    let uid = 'first';
    const { port } = await startHttp2Server(usual, { allowHTTP1: true, fingerprintOn: () => uid });
    const cluster = clusterAt(port, {}, { env });
    const first = pinned(cluster, await cluster.fingerprint());
    uid = 'second';
    await get(pinned(cluster, await cluster.fingerprint()));
    await expect(get(first)).rejects.toThrow(/another cluster now answers/);
  });

  test('costs one read for each connection to rule out', async () => {
    const fake = await start(usual, { settings: { maxConcurrentStreams: 100 } });
    const first = pinned(fake.cluster, await fake.cluster.fingerprint());
    await times(350, () => watching(first));
    expect([fake.sessions.length, fake.fingerprintReads]).toEqual([4, 4]);
  });

  test.each([401, 403, 404, 409, 500, ''])('cannot be ruled out on %j, so nothing is sent', async (answer) => {
    const { cluster, requests } = await start(usual, { fingerprintOn: () => answer });
    for (const call of Object.values(CALLS)) await expect(call(pinned(cluster, 'first'))).rejects.toThrow(KubeError);
    expect(requests).toEqual([]);
  });
});

describe('HTTP/1.1', () => {
  const answer = (_, response) => response.end(JSON.stringify(A));

  test('serves where HTTP/2 is not offered, which is not asked again for each call', async () => {
    let connections = 0;
    const server = createHttpsServer(TLS, answer).on('connection', () => connections++);
    const cluster = clusterAt(await listen(server));
    for (let i = 0; i < 3; i++) expect(await remove(cluster)).toBe('Deleted');
    expect(connections).toBe(2);
  });

  test('serves where HTTP/2 is offered and not spoken', async () => {
    const plain = createHttpServer(answer);
    const balancer = createTlsServer({ ...TLS, ALPNProtocols: ['h2', 'http/1.1'] }, (socket) =>
      plain.emit('connection', socket),
    );
    expect(await get(clusterAt(await listen(balancer)))).toMatchObject(A);
  });

  test.each([
    ['allows no streams', { settings: { maxConcurrentStreams: 0 } }],
    ['goes away after one request', { fingerprintOn: (_, stream) => (stream?.session.goaway(), 'first') }],
  ])('serves where the server %s', async (_, options) => {
    const { cluster, requests } = await start(usual, { allowHTTP1: true, ...options });
    expect(await remove(pinned(cluster, 'first'))).toBe('Deleted');
    expect(requests.map(({ version }) => version)).toEqual([1]);
  });

  test('is all that is used under DISABLE_HTTP2', async () => {
    const { port, requests, sessions } = await startHttp2Server(usual, { allowHTTP1: true });
    await get(clusterAt(port, {}, { env: { DISABLE_HTTP2: 'true' } }));
    expect([requests[0].version, sessions]).toEqual([1, []]);
  });
});
