import { existsSync } from 'node:fs';
import {
  type Answering,
  type ApiRequest,
  type Input,
  LARGEST_PAGE,
  type Page,
  ROUTES,
  type Reply,
  UsageError,
  UserError,
  apiClient,
  codeOf,
  messageOf,
  retryDelayMs,
} from '#contracts';
import { apiToken, followTlsFiles, sleep, tlsFaultOf } from '#runtime';
import { type Announcement, DataFolder } from './data-folder.js';
import { httpCall } from './http.js';
import { remark } from './output/text.js';
import type { Answered, Local, Transport } from './transport.js';

const REQUEST_TIMEOUT_MS = 120_000;
/** For how long a request that gets 429 is sent again. */
const LONGEST_BUSY_MS = 120_000;
/** For a `run` that is still starting, or another command that has the folder open. */
const LONGEST_WAIT_MS = 20_000;

export interface ConnectionFlags {
  readonly server?: string;
  readonly serverCa?: string;
  readonly dataDir?: string;
}

export type ListRoute = Answering<Page<unknown>>;

const TLS_FIXES = {
  name: 'give GLEANER_SERVER a name that is in its certificate',
  untrusted: 'name its authority with --server-ca (GLEANER_SERVER_CA)',
  client: 'Gleaner asks for no client certificate, so check what stands in front of it',
  protocol: 'if it serves plain HTTP, start GLEANER_SERVER with http://',
};

function fixFor(error: unknown, url: URL): string {
  if (codeOf(error) === 'CERT_HAS_EXPIRED') return 'renew it';
  const fault = tlsFaultOf(error);
  if (fault) return TLS_FIXES[fault];
  const hungUp = url.protocol === 'http:' && codeOf(error) === 'ECONNRESET';
  return hungUp ? 'if it serves TLS, start GLEANER_SERVER with https://' : 'start it, or check GLEANER_SERVER';
}

/** OpenSSL's own message is a line of its source code. */
function causeOf(error: unknown): string {
  const { reason, cause } = error as { reason?: string; cause?: unknown };
  return reason ?? messageOf(cause ?? error);
}

/** `trusted` is asked for each call, since a certificate may be renewed while a command runs. */
function overHttp(
  server: string,
  token: string,
  trusted?: () => Promise<string | undefined> | string | undefined,
): Transport {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new UsageError(
      'GLEANER_SERVER (--server) is not a plain http(s) URL; write it as http://HOST:PORT or https://HOST:PORT',
    );
  if (!/^[!-~]*$/.test(token))
    throw new UsageError('GLEANER_TOKEN holds a space or a character that a header cannot carry; check it');
  return {
    close: () => Promise.resolve(),
    async send(method, path, body) {
      const ca = await trusted?.();
      try {
        return await httpCall(new URL(url.origin + url.pathname.replace(/\/$/, '') + path), {
          method,
          headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
          body: body && JSON.stringify(body),
          ca,
          signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
        });
      } catch (error) {
        throw new UserError(`cannot reach Gleaner at ${url.origin}: ${causeOf(error)}; ${fixFor(error, url)}`);
      }
    },
  };
}

/** Whoever has the lock may not yet have taken down the address of a `run` that was killed. */
async function answers({ url, certificate: ca }: Announcement): Promise<boolean> {
  try {
    return (
      (await httpCall(new URL(`${url}/healthz`), { ca, signal: AbortSignal.timeout(LONGEST_WAIT_MS) })).text === 'ok\n'
    );
  } catch {
    return false;
  }
}

function toServer(server: string, serverCa: string | undefined): Transport {
  if (serverCa === undefined) return overHttp(server, apiToken() ?? '');
  // Whoever names an authority does not expect the token to travel in the clear.
  if (/^http:/i.test(server))
    throw new UsageError('--server-ca is for TLS; start GLEANER_SERVER (--server) with https://, or drop it');
  const read = followTlsFiles({ ca: { setting: '--server-ca', path: serverCa } });
  return overHttp(server, apiToken() ?? '', () => read().ca);
}

async function throughFolder(folder: DataFolder): Promise<Transport> {
  if (!existsSync(folder.at('lock')) && !existsSync(folder.at('database')))
    throw new UserError(
      `Gleaner has not run in ${folder.path}; start \`gleaner run\`, or give --data-dir or GLEANER_SERVER`,
    );
  for (const end = performance.now() + LONGEST_WAIT_MS; performance.now() < end; await sleep(200)) {
    const unlock = await folder.tryLock();
    if (unlock) return (await import('./local-api.js')).openLocalApi(folder, unlock);
    const running = await folder.announcement();
    if (running && (await answers(running)))
      return overHttp(running.url, running.token, async () => ((await folder.announcement()) ?? running).certificate);
  }
  throw new UserError(
    `the data folder ${folder.path} is locked by a Gleaner that does not answer; wait for it, or stop it`,
  );
}

const transportFor = async ({ server, serverCa, dataDir }: ConnectionFlags): Promise<Transport> =>
  server === undefined ? throughFolder(new DataFolder(dataDir)) : toServer(server, serverCa);

/** The HTTP API: of a server, of the `run` that has the data folder, or of that folder opened here. */
export class Client {
  /** As in `call('getHistory', query)`. */
  readonly call = apiClient(ROUTES, (request) => this.send(request));
  private hasWaited = false;

  private constructor(private readonly transport: Transport) {}

  static async use<Result>(flags: ConnectionFlags, work: (client: Client) => Promise<Result>): Promise<Result> {
    const transport = await transportFor(flags);
    return work(new Client(transport)).finally(() => transport.close());
  }

  static async *stream<Item>(
    flags: ConnectionFlags,
    work: (client: Client) => AsyncIterable<Item>,
  ): AsyncGenerator<Item> {
    const transport = await transportFor(flags);
    try {
      yield* work(new Client(transport));
    } finally {
      await transport.close();
    }
  }

  static at(url: string, token: string): Client {
    return new Client(overHttp(url, token));
  }

  get local(): Local | undefined {
    return this.transport.local;
  }

  get live(): boolean {
    return this.local === undefined;
  }

  /** Every page of a list, or as many as hold `limit` items. */
  async *replies<Name extends ListRoute>(
    name: Name,
    input: Input<Name>,
    limit = Infinity,
  ): AsyncGenerator<Reply<Name>> {
    for (let from = input, left = limit; left > 0;) {
      const page = await this.call(name, left < LARGEST_PAGE ? { ...from, limit: left } : from);
      yield page;
      const { items, next }: Page<unknown> = page;
      if (next === undefined) return;
      [from, left] = [{ ...input, cursor: next }, left - items.length];
    }
  }

  /** The same, with only the items of each page. */
  async *list<Name extends ListRoute>(
    name: Name,
    input: Input<Name>,
    limit?: number,
  ): AsyncGenerator<Reply<Name>['items']> {
    for await (const page of this.replies(name, input, limit)) yield page.items;
  }

  /** A request that gets 429 has done nothing, so it can be sent again. */
  private async sendPatiently({ method, path, body }: ApiRequest): Promise<Answered> {
    for (const end = performance.now() + LONGEST_BUSY_MS; ;) {
      const answer = await this.transport.send(method, path, body);
      if (answer.status !== 429 || performance.now() >= end) return answer;
      if (!this.hasWaited) remark('Gleaner is busy with other requests of this kind. Waiting for a turn.');
      this.hasWaited = true;
      await sleep(retryDelayMs(answer.retryAfter, Math.random()));
    }
  }

  private async send(request: ApiRequest): Promise<unknown> {
    const { status, text } = await this.sendPatiently(request);
    let reply: unknown = null;
    try {
      reply = JSON.parse(text);
    } catch {
      // Reported below.
    }
    if (reply !== null && status < 300) return reply;
    const error = (reply as { error?: unknown } | null)?.error;
    if (typeof error !== 'string' || status === 404)
      throw new UserError(
        `the server answered ${status}, not as Gleaner's API would; check that GLEANER_SERVER is a planner or a run`,
      );
    throw status === 400 ? new UsageError(error) : new UserError(error);
  }
}
