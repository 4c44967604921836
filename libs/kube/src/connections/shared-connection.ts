import { type Settings, type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import { type Answer, READ_AHEAD_BYTES, type Request, type Timeouts } from '../exchange.js';
import { cutShort } from '../reply.js';
import { Silence } from './silence.js';

/** Node frees this window as data arrives, read or not, so a slow consumer uses up only the window of its own stream. */
const CONNECTION_WINDOW_BYTES = 16 * 2 ** 20;
const SESSION_OPTIONS = {
  settings: { enablePush: false, initialWindowSize: READ_AHEAD_BYTES },
  // In MB. Unsent bodies count, and beyond the default of 10 Node resets streams. The limit on calls bounds them already.
  maxSessionMemory: 1024,
  // Admission can add hundreds of warnings.
  maxHeaderListPairs: 2000,
};
/** A ping that has waited this long is not merely on its way. */
const OVERDUE_MS = 1000;

export interface ConnectionListener {
  /** It broke while it was taking new streams. */
  lost(): void;
  closed(): void;
}

/** One HTTP/2 connection: how many streams it can take, whether it is alive, and when it ends. */
export class SharedConnection {
  /** Resolves when the server has sent its settings, which say how many streams it allows. */
  readonly ready: Promise<void>;
  /** Of the cluster that it leads to, once that has been read on it. */
  fingerprint?: string;
  identifying?: Promise<Answer>;
  private readonly session: ClientHttp2Session;
  private streams = 0;
  private mostStreams = 0;
  private retired = false;
  private destroyed = false;
  private goaway?: { code: number; lastStream: number };
  private pingedAt = Infinity;
  private pong?: Silence;
  private readonly nextPing: NodeJS.Timeout;
  private readonly idle: NodeJS.Timeout;
  private readonly old: NodeJS.Timeout;

  constructor(
    private readonly socket: TLSSocket,
    private readonly authority: string,
    private readonly timeouts: Timeouts,
    private readonly listener: ConnectionListener,
  ) {
    const session = connect(`https://${authority}`, { ...SESSION_OPTIONS, createConnection: () => socket });
    this.session = session;
    this.ready = new Promise((resolve, reject) => {
      session.once('remoteSettings', () => resolve());
      session.on('error', reject).on('close', () => reject(cutShort()));
    });
    session.on(
      'remoteSettings',
      ({ maxConcurrentStreams = Infinity }: Settings) => (this.mostStreams = maxConcurrentStreams),
    );
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW_BYTES));
    session.on('goaway', (code: number, lastStream: number) => {
      this.goaway = { code, lastStream };
      this.retire();
    });
    session.on('close', () => this.destroy());
    this.nextPing = setTimeout(() => this.ping(), timeouts.ping).unref();
    this.idle = setTimeout(() => this.streams === 0 && this.destroy(), timeouts.idle).unref();
    this.old = setTimeout(() => this.retire(), timeouts.lifetime * (0.75 + Math.random() / 2)).unref();
  }

  get isClosed(): boolean {
    return this.session.destroyed;
  }

  get takesStreams(): boolean {
    return !this.retired && !this.session.closed && !this.session.destroyed && this.mostStreams > 0;
  }

  /** Beyond the server's limit Node would queue a stream, behind watches, and send a delete long after its proof. */
  get hasRoom(): boolean {
    return this.streams < this.mostStreams && this.takesStreams;
  }

  get missesPings(): boolean {
    return performance.now() - this.pingedAt > Math.min(OVERDUE_MS, this.timeouts.pong / 2);
  }

  /** Call `release` when the stream has closed. */
  open({ method, path, headers, body }: Request): ClientHttp2Stream {
    const all = Object.assign({ ':method': method, ':path': path, ':authority': this.authority }, headers);
    const stream = this.session.request(all, { endStream: body === undefined });
    if (this.streams++ === 0) this.socket.ref();
    return stream;
  }

  release(): void {
    if (this.session.destroyed) this.noteLoss();
    if (--this.streams > 0 || this.destroyed) return;
    this.socket.unref();
    if (this.retired) this.destroy();
    else this.idle.refresh();
  }

  /** Whether the server has promised that it did not act on a stream. */
  hasRefused({ id = 0, rstCode }: ClientHttp2Stream): boolean {
    if (this.goaway && id > this.goaway.lastStream) return true;
    // Node gives every stream the code of a GOAWAY that has one, even those that the server did act on.
    return rstCode === constants.NGHTTP2_REFUSED_STREAM && !this.goaway?.code;
  }

  /** It takes no more streams, and closes after its last. */
  retire(): void {
    if (this.retired) return;
    this.retired = true;
    if (this.streams === 0) this.destroy();
  }

  destroy(cause?: Error): void {
    if (this.destroyed) return;
    this.destroyed = this.retired = true;
    for (const timer of [this.nextPing, this.idle, this.old]) clearTimeout(timer);
    this.pong?.stop();
    this.listener.closed();
    // Never while Node is parsing a frame, as with the reset of a stream.
    setImmediate(() => {
      this.session.destroy(cause);
      // Node would wait for the other side to close too.
      this.socket.destroy();
    });
  }

  private noteLoss(): void {
    if (this.retired) return;
    this.retired = true;
    this.listener.lost();
  }

  private ping(): void {
    if (this.session.destroyed) return this.destroy();
    const answered = (error: Error | null): void => {
      if (error || this.destroyed) return;
      this.pong?.stop();
      this.pingedAt = Infinity;
      this.nextPing.refresh();
    };
    this.pingedAt = performance.now();
    // After a GOAWAY Node sends no pings, though watches go on. Settings must be acknowledged too.
    if (this.session.closed) this.session.settings({}, answered);
    else this.session.ping(answered);
    this.awaitPong();
  }

  /** On a slow link the answer queues behind other data, so any byte shows that the connection is alive. */
  private awaitPong(): void {
    const before = this.socket.bytesRead;
    this.pong = new Silence(this.timeouts.pong, () => {
      if (this.socket.bytesRead !== before) return this.awaitPong();
      this.noteLoss();
      this.destroy(new Error(`no answer to a ping in ${this.timeouts.pong / 1000} s`));
    }).unref();
  }
}
