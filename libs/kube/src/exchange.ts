import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { type Reply, readReply } from './reply.js';

/** How long the other side may stay silent, in milliseconds. */
export interface Timeouts {
  /** For a connection, TLS included. */
  readonly connect: number;
  /** Under API Priority and Fairness, a busy server queues a request for up to 15 s. */
  readonly read: number;
  /** A page of a large kind is slow to start. */
  readonly list: number;
  /** Admission webhooks may take up to 30 s. */
  readonly write: number;
  /** Past the time at which the server should have ended a watch. */
  readonly watchGrace: number;
  /** A load balancer may drop an idle connection without a word. This is under their limits, and over a watcher's pauses. */
  readonly idle: number;
}

export const TIMEOUTS: Timeouts = {
  connect: 8000,
  read: 20_000,
  list: 60_000,
  write: 35_000,
  watchGrace: 10_000,
  idle: 12_000,
};

export interface Sending {
  readonly body?: string;
  readonly connectMs: number;
  readonly silenceMs: number;
  /** Hand over the body of a 200 unread. */
  readonly streaming: boolean;
  /** Asked once the connection stands, which can take seconds. Until then nothing is written. */
  readonly sendIf?: () => boolean;
}

export type Answer = Reply & { readonly stream?: IncomingMessage };

/** What a call gives when its `sendIf` said no. */
export const WITHHELD: Answer = { code: 0, headers: {}, body: undefined };

/** A request that got no whole answer. `stale`: a reused connection was closed before any answer. */
export class Interruption extends Error {
  constructor(
    readonly phase: 'connecting' | 'stale' | 'waiting',
    override readonly cause: unknown,
    readonly timedOut = false,
  ) {
    super(phase);
  }
}

/** Sends one request once. */
export function exchange(options: https.RequestOptions, sending: Sending): Promise<Answer> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Answer>((resolve, reject) => {
    const secure = options.protocol === 'https:';
    const request = (secure ? https : http).request(options);
    let phase: Interruption['phase'] = 'connecting';
    let signs = 0;
    const allow = (ms: number): void => {
      clearTimeout(timer);
      signs++;
      timer = setTimeout(() => {
        // After this process was busy, timers fire before what has arrived is read.
        const before = signs;
        setImmediate(() => {
          if (signs !== before) return;
          const cause = new Error(`no answer in ${ms / 1000} s`);
          reject(new Interruption(phase === 'connecting' ? phase : 'waiting', cause, true));
          request.destroy();
        });
      }, ms);
    };
    const connected = (): void => {
      phase = request.reusedSocket ? 'stale' : 'waiting';
      allow(sending.silenceMs);
      if (!sending.sendIf) return;
      if (sending.sendIf()) return void request.end(sending.body);
      resolve(WITHHELD);
      request.destroy();
    };
    const alive = (): void => {
      signs++;
      timer?.refresh();
    };
    const fail = (error: unknown): void => reject(new Interruption(phase, error));

    allow(sending.connectMs);
    request.on('error', fail).once('socket', (socket) => {
      if (request.reusedSocket || (!secure && !socket.connecting)) connected();
      else socket.once(secure ? 'secureConnect' : 'connect', connected);
    });
    request.once('response', (response) => {
      phase = 'waiting';
      alive();
      if (sending.streaming && response.statusCode === 200)
        resolve({ code: 200, headers: response.headers, body: undefined, stream: response });
      else readReply(response, alive).then(resolve, fail);
    });
    if (!sending.sendIf) request.end(sending.body);
  }).finally(() => clearTimeout(timer));
}
