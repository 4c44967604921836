import type { OutgoingHttpHeaders } from 'node:http';
import type { Reply } from './reply.js';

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
  /** A load balancer may drop an idle connection silently. This is under their limits, and over a watcher's pauses. */
  readonly idle: number;
  /** Between the pings on a shared connection. They also keep it open through a load balancer. */
  readonly ping: number;
  /**
   * For the answer to a ping. client-go's two are 30 and 15 s. These add up to less than `read`, so that a read outlasts
   * a dead connection and is sent again.
   */
  readonly pong: number;
  /** On average, a shared connection takes new calls for this long. Its successor follows the address to where it leads then. */
  readonly lifetime: number;
}

export const TIMEOUTS: Timeouts = {
  connect: 8000,
  read: 20_000,
  list: 60_000,
  write: 35_000,
  watchGrace: 10_000,
  idle: 12_000,
  ping: 8000,
  pong: 10_000,
  lifetime: 10 * 60_000,
};

/** How far a response is read ahead of its consumer. A slow consumer of a watch then gets larger batches. */
export const READ_AHEAD_BYTES = 512 * 1024;

export interface Request {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string;
  readonly signal?: AbortSignal;
  readonly silenceMs: number;
  /** Return the body of a 200 as a stream. */
  readonly streaming: boolean;
  /** Called once the connection is open, which can take seconds. Until then nothing is written. */
  readonly sendIf?: () => boolean;
  /** The cluster that it must reach, and the request that tells which one a connection leads to. */
  readonly pin?: { readonly fingerprint: string; readonly check: () => Request };
  readonly readsFingerprint?: boolean;
}

/** A body that is still arriving. */
export interface OpenBody {
  /** If the connection breaks, it may throw or just end. */
  readonly chunks: AsyncIterable<Buffer>;
  /** Nothing more will come, though some may be unread. */
  hasArrived(): boolean;
  /** Once `chunks` has ended: whether the server ended it. */
  isWhole(): boolean;
  /** Its connection has stopped answering pings. */
  missesPings(): boolean;
  hangUp(): void;
}

export type Answer = Reply & { readonly stream?: OpenBody };

/** The result of a call whose `sendIf` returned false. */
export const NOT_SENT: Answer = { code: 0, headers: {}, body: undefined };

/**
 * A request that got no complete response. `refused`: the server has promised that it did not act on it. `stale`: a
 * reused or shared connection was closed before any answer, and the server may have acted.
 */
export class ConnectionError extends Error {
  constructor(
    readonly phase: 'connecting' | 'refused' | 'stale' | 'waiting',
    override readonly cause: unknown,
    readonly timedOut = false,
  ) {
    super(phase);
  }
}
