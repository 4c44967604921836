import { once } from 'node:events';
import { createServer } from 'node:https';
import { certificateAuthority } from '../support/certificate.js';
import { apiClient } from './api-client.js';
import { sleep, until } from './index.js';

const IDLE_MS = 50;

test('the client closes an idle connection, but waits for a slow answer', async () => {
  const authority = certificateAuthority('lab');
  const server = createServer({ ...authority.issue('server'), keepAliveTimeout: 0 }, (_, response) =>
    sleep(4 * IDLE_MS).then(() => response.end('late')),
  );
  let closed = 0;
  server.on('secureConnection', (socket) => socket.on('close', () => closed++));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = apiClient(server.address().port, authority.cert, 'token', IDLE_MS);
  try {
    expect(await client.call('GET', '/')).toEqual({ status: 200, body: 'late' });
    await until('the connection to close', () => closed === 1);
  } finally {
    client.disconnect();
    server.close();
  }
});
