// A client that stalls or goes away must not keep what its request holds.
import { setMaxListeners } from 'node:events';
import { Socket } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { UserError } from '#contracts';

/** For how long a client may send nothing of its request, or take nothing of the reply. */
const LONGEST_STALL_MS = 60_000;

const departures = new WeakMap<FastifyRequest, AbortSignal>();
const LEFT = new UserError('the connection was closed; ask again');

/** Aborts once the whole reply is sent, or its connection is closed. */
export const departureOf = (request: FastifyRequest): AbortSignal | undefined => departures.get(request);

export function watchClients(server: FastifyInstance, stallMs = LONGEST_STALL_MS): void {
  const connections = new WeakMap<Socket, Set<() => void>>();
  // A reply that waits behind another on its connection is not told when that closes.
  function openOn(socket: Socket): Set<() => void> | undefined {
    if (socket instanceof Socket && !connections.has(socket)) {
      connections.set(socket, new Set());
      socket.once('close', () => connections.get(socket)?.forEach((end) => end()));
    }
    return connections.get(socket);
  }
  // Node closes a connection that times out. A request that was injected has none.
  const allowSilence = ({ socket }: FastifyRequest, ms: number): unknown =>
    connections.has(socket) && socket.setTimeout(ms);

  server.addHook('onRequest', (request, reply, done) => {
    const [departure, open] = [new AbortController(), openOn(request.socket)];
    const end = (): void => {
      open?.delete(end);
      departure.abort(LEFT);
    };
    open?.add(end);
    reply.raw.once('close', end);
    setMaxListeners(0, departure.signal);
    departures.set(request, departure.signal);
    allowSilence(request, stallMs);
    done();
  });
  server.addHook('preHandler', (request, _, done) => {
    allowSilence(request, 0);
    done();
  });
  server.addHook('onSend', (request, _, payload, done) => {
    allowSilence(request, stallMs);
    done(null, payload);
  });
}
