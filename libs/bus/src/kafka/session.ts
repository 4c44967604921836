import { connect, type Socket } from 'node:net';
import type { ISocketFactoryArgs, Kafka } from 'kafkajs';
import { codeOf } from '#contracts';
import { unlessAborted } from '../waiting.js';
import { kafkajs } from './kafkajs.js';
import type { KafkaAccess } from './options.js';

const CONNECT_TIMEOUT_MS = 5000;
export const REQUEST_TIMEOUT_MS = 10_000;
/** Enough for a leader or a coordinator to appear. Longer trouble ends the session, and a new one is made. */
export const QUICK_RETRIES = { retries: 3, initialRetryTime: 100, maxRetryTime: 500, multiplier: 2, factor: 0.2 };

/**
 * A kafkajs client that can be thrown away at once. Its own `disconnect` waits for every request and retry, and what
 * it remembers after a failure cannot be trusted.
 */
export class Session {
  readonly kafka: Kafka;
  private readonly sockets = new Set<Socket>();
  private readonly ending = new AbortController();
  /** Aborts when the session ends, with the cause. */
  readonly signal = this.ending.signal;

  constructor({ brokers, clientId, log }: KafkaAccess) {
    const { Kafka, logLevel } = kafkajs();
    this.kafka = new Kafka({
      brokers: [...brokers],
      clientId,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      // Each try takes the next of the brokers, and a new session starts from the first again.
      retry: { ...QUICK_RETRIES, retries: Math.max(QUICK_RETRIES.retries, brokers.length) },
      socketFactory: (target) => this.open(target),
      // It calls every retry an error. What lasts is reported by `Outage`, once.
      logLevel: logLevel.WARN,
      logCreator:
        () =>
        ({ namespace, log: { message } }) => {
          if (!this.signal.aborted) log.debug({ context: `kafkajs ${namespace}`.trim() }, message);
        },
    });
  }

  private open({ host, port, onConnect }: ISocketFactoryArgs): Socket {
    this.signal.throwIfAborted();
    const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 }, onConnect);
    this.sockets.add(socket);
    // When all of a name's addresses refuse, Node's error has a code and no message.
    socket.on('error', (error) => (error.message ||= `${codeOf(error)} ${host}:${port}`));
    return socket.on('close', () => this.sockets.delete(socket));
  }

  /** Settles as `work` does, or rejects as soon as the session ends. */
  within<T>(work: Promise<T>): Promise<T> {
    return unlessAborted(work, this.signal);
  }

  /** Rejects with the cause when the session ends. */
  ended(): Promise<never> {
    return this.within(new Promise<never>(() => undefined));
  }

  end(cause?: unknown): void {
    this.ending.abort(cause);
    // With an error, since kafkajs does not notice a plain close and would keep its timers.
    for (const socket of this.sockets) socket.destroy(new Error('the session has ended'));
  }
}
