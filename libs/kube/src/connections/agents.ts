import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { type SecureContext, type TLSSocket, checkServerIdentity, connect, createSecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { once } from '#contracts';
import { systemAuthorities, trusting } from '#runtime';
import type { Endpoint } from '../endpoint.js';

export type TlsMaterial = Pick<https.AgentOptions, 'ca' | 'cert' | 'key'>;

/** The way to one server for one TLS identity, through a proxy if there is one. */
export interface Route {
  readonly authority: string;
  /** Its agent keeps connections alive. */
  readonly http1: { protocol: string; hostname: string; port: number; agent: http.Agent };
  /** Starts a TLS handshake that offers HTTP/2. It throws at once if a certificate or key is bad. */
  dial(timeoutMs: number): Promise<TLSSocket>;
}

/** How the two proxy agents open a tunnel and start TLS in it. */
interface Tunnels {
  connect(request: { destroy(): void }, options: object): Promise<TLSSocket>;
  createConnection(options: object, done: (error: Error | null, socket: TLSSocket) => void): void;
}

export function closeIdleSockets(agent: http.Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/** One TLS context for all of an agent's sockets. If a certificate or key is bad, the first call reports it. */
function contextOf(material: https.AgentOptions): SecureContext | undefined {
  try {
    return createSecureContext(material);
  } catch {
    return undefined;
  }
}

const authoritiesIn = once((env: NodeJS.ProcessEnv) => systemAuthorities(env));
/** Clusters share it, since the system's CA certificates take long to load. */
const systemContextIn = once((env: NodeJS.ProcessEnv) => ({ secureContext: contextOf(trusting(authoritiesIn(env))) }));

function tlsOptionsOf({ server, cluster, env }: Endpoint, material: TlsMaterial): https.AgentOptions {
  if (!server.startsWith('https:')) return {};
  const isUnchecked = cluster['insecure-skip-tls-verify'] === true;
  const options = { ...material, ...trusting(material.ca ?? (isUnchecked ? undefined : authoritiesIn(env))) };
  const isShared = !isUnchecked && !material.ca && !material.cert && !material.key;
  return {
    ...options,
    ...(isShared ? systemContextIn(env) : { secureContext: contextOf(options) }),
    ...(isUnchecked && { rejectUnauthorized: false }),
    ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
  };
}

const verifying =
  (host: string): typeof checkServerIdentity =>
  (_, certificate) =>
    checkServerIdentity(host, certificate);

/** Proxy agents come from client-node, which takes too long to load for those who need none. */
export async function proxyAgent(proxy: string, server: string, options: https.AgentOptions): Promise<http.Agent> {
  const library = new (await import('@kubernetes/client-node')).KubeConfig();
  library.loadFromClusterAndUser(
    { name: 'proxied', server, skipTLSVerify: false, proxyUrl: proxy },
    { name: 'nobody' },
  );
  const applied: https.RequestOptions = {};
  await library.applyToHTTPSOptions(applied);
  // An agent takes `keepAlive` only when it is made, so make another of the class that client-node chose.
  const ProxyAgent = applied.agent?.constructor as new (...parameters: unknown[]) => http.Agent;
  if (!proxy.startsWith('socks')) return new ProxyAgent({ ...options, proxy });
  // The SOCKS agent would apply the idle limit to a quiet watch, and verify an IP address as "localhost".
  const host = options.servername ?? urlToHttpOptions(new URL(server)).hostname ?? '';
  return new ProxyAgent(proxy, { ...options, timeout: undefined, checkServerIdentity: verifying(host) });
}

function tunnel(agent: Tunnels, proxy: string, options: object): Promise<TLSSocket> {
  if (proxy.startsWith('socks'))
    return agent.connect({ destroy: () => undefined }, { ...options, secureEndpoint: true });
  return new Promise((resolve, reject) =>
    agent.createConnection(options, (error, socket) => (error ? reject(error) : resolve(socket))),
  );
}

export async function routeTo(endpoint: Endpoint, material: TlsMaterial, idleMs: number): Promise<Route> {
  const { server, cluster } = endpoint;
  const [url, proxy, tls] = [new URL(server), cluster['proxy-url'], tlsOptionsOf(endpoint, material)];
  const { protocol, host: authority } = url;
  const [hostname, port] = [
    urlToHttpOptions(url).hostname ?? '',
    Number(url.port || (protocol === 'https:' ? 443 : 80)),
  ];
  const options = { ...tls, keepAlive: true, timeout: idleMs };
  const agent = proxy
    ? await proxyAgent(proxy, server, options)
    : new (protocol === 'https:' ? https : http).Agent(options);
  // By default a pool's name includes the certificates, and is rebuilt for each call, which is slow.
  Object.assign(agent, { getName: () => 'pool' });

  function dial(timeout: number): Promise<TLSSocket> {
    const servername = tls.servername ?? (isIP(hostname) ? undefined : hostname);
    const all = {
      ...tls,
      secureContext: tls.secureContext ?? createSecureContext(tls),
      host: hostname,
      port,
      servername,
      ALPNProtocols: ['h2', 'http/1.1'],
      checkServerIdentity: verifying(servername ?? hostname),
    };
    return proxy ? tunnel(agent as unknown as Tunnels, proxy, { ...all, timeout }) : Promise.resolve(connect(all));
  }
  return { authority, http1: { protocol, hostname, port, agent }, dial };
}
