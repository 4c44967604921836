import { setMaxListeners } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { urlToHttpOptions } from 'node:url';
import pLimit from 'p-limit';
import { sleep } from '#runtime';
import { type Credential, Credentials } from './credentials.js';
import type { Endpoint } from './endpoint.js';
import { KubeError, unreachable, unusableCredentials } from './errors.js';
import { type Answer, ConnectionError, NOT_SENT, type Request, type Timeouts } from './exchange.js';

export const CALLS_IN_FLIGHT = 32;
const RETRY_AFTER_TIMES = 4;
/** If the server asks for a longer wait, the call fails and is not retried here. */
const LONGEST_RETRY_AFTER_S = 15;
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;

export interface Call {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: object;
  readonly operation: 'read' | 'list' | 'write' | 'watch';
  readonly signal?: AbortSignal;
  readonly sendIf?: () => boolean;
  /** Of the cluster that it must reach. */
  readonly fingerprint?: string;
}

/** Its answer also tells which cluster its connection leads to. */
export const READ_FINGERPRINT: Call = {
  method: 'GET',
  path: '/api/v1/namespaces/kube-system',
  headers: { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json' },
  operation: 'read',
};

function retryAfterSeconds({ code, headers }: Answer): number | undefined {
  const seconds = /^\d+$/.test(headers['retry-after'] ?? '') ? Number(headers['retry-after']) : undefined;
  if (code === 429) return seconds ?? 1;
  return code >= 500 ? seconds : undefined;
}

/** Sends one cluster's calls, with a concurrency limit, credentials, timeouts and retries. */
export class Transport {
  private readonly closing = new AbortController();
  private readonly inFlight = pLimit(CALLS_IN_FLIGHT);
  /** Writes queue here first, so that a read does not wait for hundreds of deletes. */
  private readonly writes = pLimit(CALLS_IN_FLIGHT);
  private readonly credentials: Credentials;
  private readonly prefix: string;
  private readonly compress: boolean;
  private outage?: KubeError;

  constructor(
    private readonly endpoint: Endpoint,
    readonly timeouts: Timeouts,
  ) {
    setMaxListeners(0, this.closing.signal);
    this.credentials = new Credentials(endpoint, this.closing.signal, timeouts);
    const url = new URL(endpoint.server);
    const { hostname } = urlToHttpOptions(url);
    this.prefix = url.pathname.replace(/\/$/, '');
    this.compress = !endpoint.cluster['disable-compression'] && !LOOPBACK.test(hostname ?? '');
  }

  /**
   * Resolves with any status. A watch does not count against the concurrency limit, and a 200 gives its `stream`, which
   * the caller must end.
   */
  async call(call: Call): Promise<Answer> {
    if (call.operation === 'watch') return this.sendWithRetries(call);
    const known = this.outage;
    const enqueue = (): Promise<Answer> =>
      this.inFlight(() => {
        // A connection timed out while this call was queued, so it fails too. Otherwise a long queue would wait out
        // the timeout 32 calls at a time. A call that is made after the failure tries the server again.
        if (this.outage && this.outage !== known) throw this.outage;
        return this.sendWithRetries(call);
      });
    return call.operation === 'write' ? this.writes(enqueue) : enqueue();
  }

  /** Explains a broken connection, unless the caller or `close` broke it. */
  private explain(error: unknown, signal?: AbortSignal): KubeError {
    this.throwIfEnded(signal);
    return unreachable(this.endpoint.name, this.endpoint.server, error);
  }

  close(): void {
    this.closing.abort(new KubeError(this.endpoint.name, 'the connection was closed, as Gleaner is stopping'));
  }

  /** Throws if the caller or `close` has ended the call. */
  throwIfEnded(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    this.closing.signal.throwIfAborted();
  }

  private async sendWithRetries(call: Call): Promise<Answer> {
    let [renewed, reconnected, waits] = [false, false, 0];
    for (;;) {
      this.throwIfEnded(call.signal);
      const credential = await this.credentials.get();
      this.throwIfEnded(call.signal);
      if (call.sendIf?.() === false) return NOT_SENT;
      let answer: Answer;
      try {
        answer = await credential.pool.send(this.requestFor(call, credential));
      } catch (error) {
        if (error instanceof KubeError) throw error;
        if (!(error instanceof ConnectionError)) throw unusableCredentials(this.endpoint.name, error);
        const failure = this.explain(error.cause, call.signal);
        if (error.timedOut && error.phase === 'connecting') this.outage = failure;
        // A connection can break at any time. Only a GET is safe to send again.
        if (error.phase !== 'stale' || call.method !== 'GET' || reconnected) throw failure;
        reconnected = true;
        continue;
      }
      this.outage = undefined;
      if (answer.code === 401 && !renewed && this.credentials.drop(credential)) {
        renewed = true;
        continue;
      }
      const seconds = retryAfterSeconds(answer);
      if (seconds === undefined || seconds > LONGEST_RETRY_AFTER_S || waits++ === RETRY_AFTER_TIMES) return answer;
      await sleep(seconds * 1000, this.closing.signal);
    }
  }

  private requestFor(call: Call, credential: Credential): Request {
    const body = call.body && JSON.stringify(call.body);
    // Without spreads, which cost a tenth of a whole call.
    const headers: OutgoingHttpHeaders = { accept: 'application/json', 'user-agent': 'gleaner' };
    if (this.compress && call.operation === 'list') headers['accept-encoding'] = 'gzip';
    if (body) Object.assign(headers, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) });
    Object.assign(headers, call.headers, credential.headers);
    const { fingerprint } = call;
    const streaming = call.operation === 'watch';
    return {
      method: call.method,
      path: this.prefix + call.path,
      headers,
      body,
      signal: call.signal,
      silenceMs: this.timeouts[streaming ? 'read' : call.operation],
      streaming,
      sendIf: call.sendIf,
      pin:
        fingerprint === undefined
          ? undefined
          : { fingerprint, check: () => this.requestFor(READ_FINGERPRINT, credential) },
      readsFingerprint: call === READ_FINGERPRINT,
    };
  }
}
