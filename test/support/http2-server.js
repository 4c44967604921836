// A server that speaks HTTP/2, for what no real one does on demand.
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { setImmediate } from 'node:timers/promises';
import { TIMEOUTS } from '../../libs/kube/src/exchange.js';
import { HttpCluster } from '../../libs/kube/src/http-cluster.js';
import { certificateAuthority } from './certificate.js';

export const authority = certificateAuthority('fake');
export const identity = authority.issue('server');
const closers = [];
export const closeServers = () => closers.splice(0).forEach((close) => close());

/** Gives the port of a server, which `closeServers` ends with its connections. */
export async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => void (server.close(), sockets.forEach((socket) => socket.destroy())));
  return server.address().port;
}

export function clusterAt(port, timeouts, endpoint) {
  const trust = { 'certificate-authority-data': btoa(authority.cert) };
  const cluster = new HttpCluster(
    { name: 'fake', server: `https://127.0.0.1:${port}`, cluster: trust, user: {}, env: {}, ...endpoint },
    { ...TIMEOUTS, ...timeouts },
  );
  closers.push(() => cluster.close());
  return cluster;
}

/**
 * `handle` gets each request, with `connection`, the number of the one that brought it. `fingerprintOn(connection)`
 * answers the reads of kube-system, which `handle` never sees.
 */
export async function startHttp2Server(handle, { fingerprintOn = () => 'first', ...options } = {}) {
  const fake = { requests: [], sessions: [], sockets: [], fingerprintReads: 0 };
  const server = createSecureServer(
    { cert: identity.cert, key: identity.key, ...options },
    async (request, response) => {
      // Node can crash if a stream is reset while it is parsing a frame.
      await setImmediate();
      const { stream, method, url, httpVersionMajor: version } = request;
      const connection = fake.sessions.indexOf(stream?.session);
      const reply = (code, body) => response.writeHead(code).end(JSON.stringify(body));
      if (url.endsWith('/kube-system')) {
        fake.fingerprintReads++;
        const uid = fingerprintOn(connection, stream);
        return typeof uid === 'number' ? reply(uid, {}) : reply(200, { metadata: { name: 'kube-system', uid } });
      }
      const call = { method, url, version, connection, request, response, stream, reply };
      call.count = fake.requests.push(call);
      handle(call);
    },
  );
  server.on('session', (session) => fake.sessions.push(session));
  server.prependListener('secureConnection', (socket) => fake.sockets.push(socket));
  fake.open = () => fake.sessions.filter((session) => !session.destroyed).length;
  fake.port = await listen(server);
  return fake;
}
