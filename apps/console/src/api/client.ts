import {
  type ApiRequest,
  type Input,
  type RouteAddresses,
  type RoutesWith,
  apiClient,
  isSessionToken,
  requestFor,
  retryDelayMs,
} from '#contracts';
import { Stored } from '../stored.js';

/** vite.config.js makes it from `ROUTES`. */
declare const ROUTE_ADDRESSES: RouteAddresses;

/** It travels in a header and never in a cookie, so the browser sends it with no request that another site starts. */
export const token = new Stored('gleaner.token');

let endedBecause: string | undefined;

/** Why the last sign-in ended, unless the person ended it. */
export const whySignedOut = (): string | undefined => endedBecause;

export function endSignIn(because?: string): void {
  endedBecause = because;
  token.set(undefined);
}

const LONGEST_WAIT_MS = 120_000;
const AUTH_WAIT_MS = 30_000;
/** How often a request that gets 429 is sent again, before the person is told that Gleaner is busy. */
const RETRIES_WHEN_BUSY = 3;

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface Options {
  readonly signal?: AbortSignal;
  /** A token to try instead of the one in use. */
  readonly as?: string;
}

async function failureOf(reply: Response): Promise<ApiError> {
  const { error } = (await reply.json().catch(() => ({}))) as { error?: unknown };
  const otherwise = `the server answered ${reply.status}; check the proxy in front of Gleaner`;
  return new ApiError(typeof error === 'string' ? error : otherwise, reply.status);
}

async function send(request: ApiRequest, options: Options = {}, retries = RETRIES_WHEN_BUSY): Promise<Response> {
  const [{ method, path, body }, { signal, as }] = [request, options];
  const sent = as ?? token.get();
  // Relative, so that a proxy may serve the console under any path.
  const reply = await fetch(`.${path}`, {
    method,
    headers: { ...(sent && { authorization: `Bearer ${sent}` }), ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => Promise.reject(new ApiError('Gleaner does not answer; check that it is running', 0)));
  if (reply.ok) return reply;
  if (reply.status === 429 && retries > 0) {
    await new Promise((resolve) => setTimeout(resolve, retryDelayMs(reply.headers.get('retry-after'), Math.random())));
    return send(request, options, retries - 1);
  }
  if (reply.status === 401 && sent === token.get())
    endSignIn(`${isSessionToken(sent) ? 'the session has ended' : 'the token no longer works'}; sign in again`);
  throw await failureOf(reply);
}

export const call = apiClient<Options>(ROUTE_ADDRESSES, async (request, options = {}): Promise<unknown> => {
  const signal = AbortSignal.any([AbortSignal.timeout(LONGEST_WAIT_MS), ...(options.signal ? [options.signal] : [])]);
  return (await send(request, { ...options, signal })).json();
});

/** Calls a route under /auth. */
export async function callAuth<Reply>(method: ApiRequest['method'], name: string, body?: object): Promise<Reply> {
  const reply = await send({ method, path: `/auth/${name}`, body }, { signal: AbortSignal.timeout(AUTH_WAIT_MS) });
  return (await reply.json()) as Reply;
}

/** Calls a route that answers with a file. There is no time limit, since the file may be large. */
export const fetchFile = <Name extends RoutesWith<{ files: unknown }>>(
  name: Name,
  input: Input<Name>,
): Promise<Response> => send(requestFor(ROUTE_ADDRESSES, name, input));
