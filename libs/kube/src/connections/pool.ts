import type { TLSSocket } from 'node:tls';
import { codeOf } from '#contracts';
import type { Endpoint } from '../endpoint.js';
import { KubeError, invalidResponse, statusError } from '../errors.js';
import { type Answer, ConnectionError, type Request, type Timeouts } from '../exchange.js';
import { fingerprintIn, statusIn } from '../reply.js';
import { type Route, closeIdleSockets } from './agents.js';
import { exchangeHttp1 } from './http1.js';
import { exchangeHttp2 } from './http2.js';
import { SharedConnection } from './shared-connection.js';
import { Silence } from './silence.js';

/** A server that refuses one call this often shares no connection, as the API server does with anonymous users. */
const MOST_REFUSALS = 8;

type Try = Answer | 'waited' | 'refused';

/** Rejects at once when the signal aborts, and leaves the shared work to the others who wait for it. */
function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(new ConnectionError('connecting', signal.reason));
    signal.addEventListener('abort', leave);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
  });
}

/**
 * The connections to one server under one TLS identity. Calls share HTTP/2 connections, and one more is opened when all
 * are full. Where the server does not offer HTTP/2, each call in flight has an HTTP/1.1 connection.
 */
export class Pool {
  private readonly connections = new Set<SharedConnection>();
  private opening?: Promise<SharedConnection | undefined>;
  /** HTTP/2 is not tried before then. */
  private http1Until: number;
  /** The last that was read, on any connection. */
  private fingerprint?: string;
  /** A read of it over HTTP/1.1. */
  private identifying?: Promise<Answer>;
  private isRetired = false;
  private sending = 0;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly route: Route,
    private readonly timeouts: Timeouts,
    private readonly closed: AbortSignal,
  ) {
    this.http1Until = route.http1.protocol === 'https:' && !endpoint.env.DISABLE_HTTP2 ? -Infinity : Infinity;
    closed.addEventListener('abort', this.destroy);
  }

  /** Sends a request, and sends it again only if the server has promised that it did not act on it. */
  async send(request: Request): Promise<Answer> {
    this.sending++;
    try {
      return await this.sendUntilTaken(request);
    } finally {
      this.sending--;
      // The call may have opened a connection since.
      if (this.isRetired) this.retire();
    }
  }

  private async sendUntilTaken(request: Request): Promise<Answer> {
    for (let refusals = 0; ;) {
      if (request.signal?.aborted || this.closed.aborted) throw new ConnectionError('connecting', 'ended');
      if (performance.now() < this.http1Until) return this.sendHttp1(request);
      const answer = await this.tryHttp2(request);
      if (typeof answer === 'object') return answer;
      if (answer === 'refused' && ++refusals === MOST_REFUSALS) this.useHttp1();
    }
  }

  /** The credentials have changed. The calls in flight go on. */
  retire(): void {
    this.isRetired = true;
    this.retireConnections();
    this.forgetIfDone();
  }

  private readonly destroy = (): void => {
    this.route.http1.agent.destroy();
    for (const connection of this.connections) connection.destroy();
  };

  private forgetIfDone(): void {
    if (this.isRetired && this.connections.size + this.sending === 0)
      this.closed.removeEventListener('abort', this.destroy);
  }

  private retireConnections(): void {
    closeIdleSockets(this.route.http1.agent);
    for (const connection of this.connections) connection.retire();
  }

  private useHttp1(): undefined {
    this.http1Until = performance.now() + this.timeouts.lifetime;
    // A server that no longer offers HTTP/2 may be another one.
    this.fingerprint = undefined;
  }

  private async sendHttp1(request: Request): Promise<Answer> {
    if (request.pin && this.fingerprint === undefined) {
      const check = request.pin.check;
      this.identifying ??= this.sendHttp1(check()).finally(() => (this.identifying = undefined));
      const answer = await unlessAborted(this.identifying, request.signal);
      if (this.fingerprint === undefined) return this.withoutFingerprint(answer);
    }
    this.checkPin(request, this.fingerprint);
    try {
      const answer = await exchangeHttp1(this.route.http1, request, this.timeouts.connect);
      if (request.readsFingerprint) this.noteFingerprint(answer);
      return answer;
    } catch (error) {
      // The idle connections are probably broken too.
      closeIdleSockets(this.route.http1.agent);
      throw error;
    }
  }

  /** After any wait the connection may be full or gone, so the request is sent only if nothing had to be waited for. */
  private async tryHttp2(request: Request): Promise<Try> {
    const connection = this.withRoom();
    if (!connection) {
      this.opening ??= this.open().finally(() => (this.opening = undefined));
      const opened = await unlessAborted(this.opening, request.signal);
      return opened?.takesStreams ? 'waited' : 'refused';
    }
    const check = connection.fingerprint === undefined ? request.pin?.check : undefined;
    try {
      if (check) return await this.identify(connection, check, request.signal);
      this.checkPin(request, connection.fingerprint);
      return await (request.readsFingerprint
        ? this.readFingerprint(connection, request)
        : exchangeHttp2(connection, request));
    } catch (error) {
      const phase = error instanceof ConnectionError && error.phase;
      if (phase !== 'refused' && !(check && phase === 'stale')) throw error;
      connection.retire();
      return 'refused';
    }
  }

  /** The oldest first, so that the newer ones can empty. */
  private withRoom(): SharedConnection | undefined {
    for (const connection of this.connections) if (connection.hasRoom) return connection;
    return undefined;
  }

  private readFingerprint(connection: SharedConnection, request: Request): Promise<Answer> {
    return (connection.identifying = exchangeHttp2(connection, request)
      .then((answer) => {
        this.noteFingerprint(answer, connection);
        return answer;
      })
      .finally(() => (connection.identifying = undefined)));
  }

  /** Reads the fingerprint on this very connection, once for all the calls that wait for it. */
  private async identify(connection: SharedConnection, check: () => Request, signal?: AbortSignal): Promise<Try> {
    const answer = await unlessAborted(connection.identifying ?? this.readFingerprint(connection, check()), signal);
    if (connection.fingerprint !== undefined) return connection.takesStreams ? 'waited' : 'refused';
    return this.withoutFingerprint(answer);
  }

  /** What a call gets when the fingerprint could not be read for it. */
  private withoutFingerprint(answer: Answer): Answer {
    const { code, body } = answer;
    // The call would have met the same, and is retried in the same way.
    if (code === 401 || code === 429 || code >= 500) return answer;
    const [{ name }, what] = [this.endpoint, 'read its fingerprint'];
    throw code === 200
      ? invalidResponse(name, what, 'the answer is not kube-system')
      : statusError(name, what, code, statusIn(body));
  }

  private checkPin({ pin }: Request, found: string | undefined): void {
    if (pin && found !== undefined && found !== pin.fingerprint)
      throw new KubeError(this.endpoint.name, 'another cluster now answers under this name; check its address');
  }

  /** Connections that still lead to the former cluster take no more calls, or every other reading could differ. */
  private noteFingerprint(answer: Answer, on?: SharedConnection): void {
    const fingerprint = fingerprintIn(answer);
    if (fingerprint === undefined) return;
    if (on) on.fingerprint = fingerprint;
    if (fingerprint === this.fingerprint) return;
    if (this.fingerprint !== undefined) closeIdleSockets(this.route.http1.agent);
    this.fingerprint = fingerprint;
    for (const other of this.connections) if ((other.fingerprint ?? fingerprint) !== fingerprint) other.retire();
  }

  /** Undefined if the server does not speak HTTP/2. */
  private async open(): Promise<SharedConnection | undefined> {
    const dialing = this.route.dial(this.timeouts.connect);
    let giveUp: (error: ConnectionError) => void = () => undefined;
    const givenUp = new Promise<never>((_, reject) => (giveUp = reject));
    const silence = new Silence(this.timeouts.connect, (cause) =>
      giveUp(new ConnectionError('connecting', cause, true)),
    );
    const onClosed = (): void => giveUp(new ConnectionError('connecting', this.closed.reason));
    this.closed.addEventListener('abort', onClosed);
    let connection: SharedConnection | undefined;
    try {
      const socket = await Promise.race([dialing, givenUp]);
      await Promise.race([secured(socket), givenUp]);
      if (socket.alpnProtocol !== 'h2') {
        socket.destroy();
        return this.useHttp1();
      }
      connection = this.share(socket);
      await Promise.race([connection.ready, givenUp]);
      return connection;
    } catch (error) {
      connection?.destroy();
      dialing.then(
        (socket) => socket.destroy(),
        () => undefined,
      );
      // A load balancer that ends TLS can offer HTTP/2 for a server that does not speak it.
      if (codeOf(error) === 'ERR_HTTP2_ERROR') return this.useHttp1();
      throw error instanceof ConnectionError ? error : new ConnectionError('connecting', error);
    } finally {
      silence.stop();
      this.closed.removeEventListener('abort', onClosed);
    }
  }

  private share(socket: TLSSocket): SharedConnection {
    const connection: SharedConnection = new SharedConnection(socket, this.route.authority, this.timeouts, {
      // The others are probably broken too, and the watches that resume must not try them one by one.
      lost: () => this.retireConnections(),
      closed: () => {
        this.connections.delete(connection);
        this.forgetIfDone();
      },
    });
    this.connections.add(connection);
    return connection;
  }
}

/** The listener for errors stays, since a socket that is given up can still have one. */
const secured = (socket: TLSSocket): Promise<void> =>
  new Promise((resolve, reject) => socket.on('error', reject).once('secureConnect', resolve));
