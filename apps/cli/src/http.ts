import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { type Socket, connect, isIP } from 'node:net';
import { text } from 'node:stream/consumers';
import { type SecureContext, connect as connectTls, createSecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { systemAuthorities, trusting } from '#runtime';
import type { Answered } from './transport.js';

export interface HttpCall {
  readonly method?: 'GET' | 'POST';
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** In PEM: the authorities to trust in place of the system's, or the server's own certificate. */
  readonly ca?: string;
  readonly signal: AbortSignal;
}

/** Kept, since the system's authorities take long to load and a command may ask for many pages. */
let last: { ca?: string; context: SecureContext } | undefined;

function contextFor(ca: string | undefined): SecureContext {
  if (!last || last.ca !== ca) last = { ca, context: createSecureContext(trusting(ca ?? systemAuthorities())) };
  return last.context;
}

/**
 * A server that presents the very certificate that it was named by needs no other check. That is how a command on its
 * machine reaches it, at an address that the certificate does not have.
 */
async function secured(host: string, port: number, { ca, signal }: HttpCall): Promise<Socket> {
  const [secureContext, servername] = [contextFor(ca), isIP(host) ? '' : host];
  // Checked below, before anything is sent.
  const socket = connectTls({ host, port, servername, secureContext, rejectUnauthorized: false });
  try {
    await once(socket, 'secureConnect', { signal });
    if (socket.authorized || (ca && socket.getPeerX509Certificate()?.raw.equals(new X509Certificate(ca).raw)))
      return socket;
    const code = String(socket.authorizationError);
    throw Object.assign(new Error(`its certificate is not accepted (${code})`), { code });
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** One request on a connection of its own. Node's `fetch` cannot be told which certificates to trust. */
export async function httpCall(url: URL, call: HttpCall): Promise<Answered> {
  const { method, headers, body, signal } = call;
  const { hostname, path } = urlToHttpOptions(url);
  const [host, isSecure] = [hostname ?? '', url.protocol === 'https:'];
  const port = Number(url.port || (isSecure ? 443 : 80));
  const socket = isSecure ? await secured(host, port, call) : connect(port, host);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method, path, headers: { host: url.host, ...headers }, signal, createConnection: () => socket };
    request(options, resolve).on('error', reject).end(body);
  });
  return { status: response.statusCode ?? 0, text: await text(response), retryAfter: response.headers['retry-after'] };
}
