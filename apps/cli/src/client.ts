import { existsSync } from 'node:fs';
import { API_PREFIX, LARGEST_PAGE, type Page, type Restore, UsageError, UserError, messageOf } from '#contracts';
import type { ClusterFlags } from '#kube';
import { sleep } from '#runtime';
import { DataFolder } from './data-folder.js';
import { apiToken } from './secrets.js';

const REQUEST_TIMEOUT_MS = 120_000;
/** For a `run` that is still starting, or another command that has the folder open. */
const LONGEST_WAIT_MS = 20_000;

export interface ConnectionFlags {
  readonly server?: string;
  readonly dataDir?: string;
}

export type Parameters = Record<string, string | number | boolean | undefined>;

/** What a command must do itself when it has opened the data folder, since no Gleaner runs. */
export interface Local {
  /** Gives a function that restores what it can of a request. */
  restorer(flags: ClusterFlags): Promise<(restore: Restore) => Promise<void>>;
}

export interface Transport {
  /** Absent when a Gleaner is running behind it. */
  readonly local?: Local;
  send(method: 'GET' | 'POST', path: string, body?: object): Promise<{ status: number; text: string }>;
  close(): Promise<void>;
}

function overHttp(server: string, token: string): Transport {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new UsageError('GLEANER_SERVER (--server) is not a plain http(s) URL; write it as http://HOST:PORT');
  if (!/^[!-~]*$/.test(token))
    throw new UsageError('GLEANER_TOKEN holds a space or a character that a header cannot carry; check it');
  return {
    close: () => Promise.resolve(),
    async send(method, path, body) {
      try {
        const reply = await fetch(url.origin + url.pathname.replace(/\/$/, '') + path, {
          method,
          headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
          body: body && JSON.stringify(body),
          redirect: 'error',
          signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
        });
        return { status: reply.status, text: await reply.text() };
      } catch (error) {
        throw new UserError(
          `cannot reach Gleaner at ${url.origin}: ${messageOf((error as Error).cause ?? error)}; start it, or check GLEANER_SERVER`,
        );
      }
    },
  };
}

/** Whoever has the lock may not yet have taken down the address of a `run` that was killed. */
const answers = (url: string): Promise<boolean> =>
  fetch(`${url}/healthz`, { redirect: 'error', signal: AbortSignal.timeout(LONGEST_WAIT_MS) })
    .then(async (reply) => (await reply.text()) === 'ok\n')
    .catch(() => false);

async function throughFolder(folder: DataFolder): Promise<Transport> {
  if (!existsSync(folder.at('lock')) && !existsSync(folder.at('database')))
    throw new UserError(
      `Gleaner has not run in ${folder.path}; start \`gleaner run\`, or give --data-dir or GLEANER_SERVER`,
    );
  for (const end = performance.now() + LONGEST_WAIT_MS; performance.now() < end; await sleep(200)) {
    const unlock = await folder.tryLock();
    if (unlock) return (await import('./local-api.js')).openLocalApi(folder, unlock);
    const running = await folder.announcement();
    if (running && (await answers(running.url))) return overHttp(running.url, running.token);
  }
  throw new UserError(
    `the data folder ${folder.path} is locked by a Gleaner that does not answer; wait for it, or stop it`,
  );
}

/** The HTTP API: of a server, of the `run` that has the data folder, or of that folder opened here. */
export class Client {
  private constructor(private readonly transport: Transport) {}

  static async use<Result>(flags: ConnectionFlags, work: (client: Client) => Promise<Result>): Promise<Result> {
    const transport =
      flags.server === undefined
        ? await throughFolder(new DataFolder(flags.dataDir))
        : overHttp(flags.server, apiToken() ?? '');
    return work(new Client(transport)).finally(() => transport.close());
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

  post<Reply>(route: string, body: object): Promise<Reply> {
    return this.call('POST', route, body);
  }

  get<Reply>(route: string, parameters: Parameters = {}): Promise<Reply> {
    const given = Object.entries(parameters).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, String(value)] as [string, string]],
    );
    return this.call('GET', `${route}?${new URLSearchParams(given).toString()}`);
  }

  /** Every page, or as many as hold `limit` items. */
  async *pages<Item>(route: string, parameters: Parameters, limit = Infinity): AsyncGenerator<readonly Item[]> {
    let cursor = parameters.cursor;
    for (let left = limit; left > 0;) {
      const page = await this.get<Page<Item>>(route, {
        ...parameters,
        cursor,
        limit: left < LARGEST_PAGE ? left : undefined,
      });
      yield page.items;
      if (page.next === undefined) return;
      [cursor, left] = [page.next, left - page.items.length];
    }
  }

  private async call<Reply>(method: 'GET' | 'POST', path: string, body?: object): Promise<Reply> {
    const { status, text } = await this.transport.send(method, `${API_PREFIX}/${path}`, body);
    let reply: unknown = null;
    try {
      reply = JSON.parse(text);
    } catch {
      // Reported below.
    }
    if (reply !== null && status < 300) return reply as Reply;
    const error = (reply as { error?: unknown } | null)?.error;
    if (typeof error !== 'string' || status === 404)
      throw new UserError(
        `the server answered ${status}, not as Gleaner's API would; check that GLEANER_SERVER is a planner or a run`,
      );
    throw status === 400 ? new UsageError(error) : new UserError(error);
  }
}
