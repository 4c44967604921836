import { type Socket, connect, isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { codeOf } from '#contracts';
import type { KafkaAccess } from './options.js';

export const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 60_000;

export function openSocket(host: string, port: number, tls: KafkaAccess['tls'], onConnect: () => void): Socket {
  const socket = tls
    ? connectTls(
        { host, port, servername: isIP(host) ? undefined : host, rejectUnauthorized: true, ...tls() },
        onConnect,
      )
    : connect({ host, port }, onConnect);
  return socket
    .setNoDelay(true)
    .setKeepAlive(true, KEEP_ALIVE_MS)
    .on('error', (error: Error & { reason?: string }) => {
      // OpenSSL's message starts with a thread's address, which would make each failure look like a new one.
      if (codeOf(error)?.startsWith('ERR_SSL_') && error.reason) error.message = error.reason;
      // When all of a name's addresses refuse, Node's error has a code and no message.
      error.message ||= `${codeOf(error)} ${host}:${port}`;
    });
}
