import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { closeAll, sleep, startProxy, until } from './index.js';

let echo, heard, proxy;

beforeEach(async () => {
  heard = '';
  echo = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (chunk) => (heard += chunk))
      .pipe(socket),
  );
  await once(echo.listen(0, '127.0.0.1'), 'listening');
  proxy = await startProxy(echo.address().port);
});
afterEach(async () => {
  await closeAll();
  await new Promise((resolve) => echo.close(resolve));
});

function open(text) {
  const socket = connect(proxy.port, '127.0.0.1').on('error', () => {});
  const client = { socket, replies: '' };
  socket.on('data', (chunk) => (client.replies += chunk)).write(text);
  return client;
}

test('cut ends open connections and takes new ones', async () => {
  const first = open('a');
  await until('a reply', () => first.replies);
  proxy.cut();
  await until('the end', () => first.socket.destroyed && proxy.connections() === 0);
  const second = open('b');
  expect(await until('a reply', () => second.replies)).toBe('b');
});

test('refuse lets nothing through', async () => {
  proxy.refuse();
  const client = open('a');
  await until('the end', () => client.socket.destroyed);
  expect(heard).toBe('');
});

test('stall holds bytes back on old and new connections, and loses none', async () => {
  const old = open('a');
  await until('a reply', () => old.replies);
  proxy.stall();
  old.socket.write('b');
  const fresh = open('c');
  await sleep(200);
  expect(heard).toBe('a');
  proxy.restore();
  await until('the replies', () => old.replies === 'ab' && fresh.replies === 'c');
});

test('dropReplies delivers the request only, and restore ends that connection', async () => {
  proxy.dropReplies();
  const client = open('a');
  await until('the request', () => heard);
  await sleep(200);
  proxy.restore();
  await until('the end', () => client.socket.destroyed);
  expect([heard, client.replies]).toEqual(['a', '']);
});
