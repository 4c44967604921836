import { type Parameters, queryString } from '../links.js';
import { Stored } from '../stored.js';

/** It travels in a header and never in a cookie, so the browser sends it with no request that another site starts. */
export const token = new Stored('gleaner.token');

const LONGEST_WAIT_MS = 120_000;

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface Call {
  readonly parameters?: Parameters;
  readonly body?: object;
  readonly signal?: AbortSignal;
  /** A token to try instead of the one in use. */
  readonly as?: string;
}

async function failureOf(reply: Response): Promise<ApiError> {
  const { error } = (await reply.json().catch(() => ({}))) as { error?: unknown };
  const otherwise = `the server answered ${reply.status}; check the proxy in front of Gleaner`;
  return new ApiError(typeof error === 'string' ? error : otherwise, reply.status);
}

export async function send(route: string, { parameters = {}, body, signal, as }: Call = {}): Promise<Response> {
  const sent = as ?? token.get();
  const reply = await fetch(`api/v1/${route}${queryString(parameters)}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${sent}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => Promise.reject(new ApiError('Gleaner does not answer; check that it is running', 0)));
  if (reply.ok) return reply;
  if (reply.status === 401 && sent === token.get()) token.set(undefined);
  throw await failureOf(reply);
}

export async function ask<Reply>(route: string, call: Call = {}): Promise<Reply> {
  const signal = AbortSignal.any([AbortSignal.timeout(LONGEST_WAIT_MS), ...(call.signal ? [call.signal] : [])]);
  return (await (await send(route, { ...call, signal })).json()) as Reply;
}
