// The auth provider `oidc`. client-node's keeps a new refresh token in memory only, which logs kubectl out where a
// token is good for one use. It also sends no client secret, and ignores the issuer's CA.
import { open, readFile, rm, writeFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { urlToHttpOptions } from 'node:url';
import pLimit from 'p-limit';
import { type Document, isMap, isSeq, parseDocument } from 'yaml';
import { z } from 'zod';
import { codeOf, messageOf } from '#contracts';
import { decodeText, sleep, systemAuthorities, trusting } from '#runtime';
import { proxyAgent } from './connections/agents.js';
import { exchangeHttp1 } from './connections/http1.js';
import type { Endpoint } from './endpoint.js';
import { KubeError, oneLine } from './errors.js';
import { type Answer, ConnectionError, TIMEOUTS } from './exchange.js';
import type { UserEntry, UserOrigin } from './kubeconfig.js';
import { proxyFor } from './proxy.js';
import { parseJson } from './reply.js';

const EXPIRY_MARGIN_MS = 10_000;
const LOCK_TRIES = 20;
const LOCK_POLL_MS = 50;

const text = z.string().optional().catch(undefined);
const tokens = z.object({ 'id-token': text, 'refresh-token': text });
type Tokens = z.infer<typeof tokens>;
const settings = z.object({
  'idp-issuer-url': text,
  'client-id': text,
  'client-secret': text,
  'idp-certificate-authority': text,
  'idp-certificate-authority-data': text,
});
const claims = z.object({ exp: z.number() });
const discovery = z.object({ token_endpoint: z.string() });
const granted = z.object({ id_token: z.string(), refresh_token: text });

export const usesOidc = (user: UserEntry): boolean => user['auth-provider']?.name === 'oidc';

/** The user apart from the tokens, which change while it stays the same. */
export function withoutOidcTokens(user: UserEntry): UserEntry {
  if (!usesOidc(user)) return user;
  return { ...user, 'auth-provider': { name: 'oidc', config: settings.parse(user['auth-provider']?.config ?? {}) } };
}

/** When a token should no longer be sent. */
export function staleAt(token = ''): number {
  const payload = parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return (claims.safeParse(payload).data?.exp ?? 0) * 1000 - EXPIRY_MARGIN_MS;
}

async function readConfig({ file, name }: UserOrigin): Promise<{ document: Document; path: (string | number)[] }> {
  const document = parseDocument(decodeText(await readFile(file)), { uniqueKeys: false });
  const users = document.get('users');
  const index = isSeq(users) ? users.items.findIndex((user) => isMap(user) && user.get('name') === name) : -1;
  return { document, path: ['users', index, 'user', 'auth-provider', 'config'] };
}

async function readTokens(origin: UserOrigin): Promise<Tokens | undefined> {
  const { document, path } = await readConfig(origin);
  const config = document.getIn(path);
  return isMap(config) ? tokens.parse(config.toJSON()) : undefined;
}

/** As kubectl does: under its lock file, and in place, which keeps the file's links and permissions. */
async function writeTokens(origin: UserOrigin, fresh: Tokens): Promise<void> {
  const lock = `${origin.file}.lock`;
  for (let tries = 1; ; tries++)
    try {
      await (await open(lock, 'wx')).close();
      break;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST' || tries === LOCK_TRIES) throw error;
      await sleep(LOCK_POLL_MS);
    }
  try {
    const { document, path } = await readConfig(origin);
    if (!isMap(document.getIn(path))) return;
    for (const [key, value] of Object.entries(fresh)) document.setIn([...path, key], value);
    const isJson = isMap(document.contents) && document.contents.flow;
    await writeFile(
      origin.file,
      isJson ? `${JSON.stringify(document, null, 2)}\n` : document.toString({ lineWidth: 0 }),
    );
  } finally {
    await rm(lock, { force: true });
  }
}

async function refresh({ name, user, env }: Endpoint, refreshToken: string | undefined): Promise<Tokens> {
  const failure = (fault: string): KubeError =>
    new KubeError(name, `the OIDC token cannot be refreshed, as ${fault}; check the kubeconfig, and log in again`);
  const config = settings.parse(user['auth-provider']?.config ?? {});
  const { 'idp-issuer-url': issuer, 'client-id': id, 'client-secret': secret } = config;
  if (!issuer || !id || !refreshToken) throw failure('idp-issuer-url, client-id or refresh-token is missing');
  const { 'idp-certificate-authority': file, 'idp-certificate-authority-data': data } = config;
  const unreadable = (): never => {
    throw failure('idp-certificate-authority cannot be read');
  };
  const ca = data
    ? Buffer.from(data, 'base64')
    : file
      ? await readFile(file).catch(unreadable)
      : systemAuthorities(env);

  async function ask(address: string, form?: Record<string, string>, authorization?: string): Promise<Answer> {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (url?.protocol !== 'https:') throw failure('its issuer is not reached by https');
    const proxy = proxyFor(url, env);
    const { path, ...place } = urlToHttpOptions(url);
    const server: RequestOptions = {
      ...place,
      ...trusting(ca),
      agent: proxy ? await proxyAgent(proxy, url.origin, trusting(ca)) : false,
    };
    const request = {
      method: form ? 'POST' : 'GET',
      path: path ?? '/',
      headers: {
        accept: 'application/json',
        ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
        ...(authorization && { authorization }),
      },
      body: form && new URLSearchParams(form).toString(),
      streaming: false,
      silenceMs: TIMEOUTS.read,
    };
    return exchangeHttp1(server, request, TIMEOUTS.connect).catch((error: unknown) => {
      const cause = error instanceof ConnectionError ? error.cause : error;
      throw failure(`${url.origin} cannot be reached (${oneLine(codeOf(cause) ?? messageOf(cause))})`);
    });
  }

  const described = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  const endpoint = discovery.safeParse(described.body).data?.token_endpoint;
  if (!endpoint) throw failure(`its issuer names no token endpoint (${described.code})`);
  const form = { grant_type: 'refresh_token', refresh_token: refreshToken };
  const basic = `Basic ${Buffer.from([id, secret ?? ''].map(encodeURIComponent).join(':')).toString('base64')}`;
  // Issuers take the client either in a header or in the form.
  let answer = secret ? await ask(endpoint, form, basic) : undefined;
  if (answer?.code !== 200)
    answer = await ask(endpoint, { ...form, client_id: id, ...(secret && { client_secret: secret }) });
  const grant = granted.safeParse(answer.body).data;
  if (!grant) throw failure(`its issuer answered ${answer.code} without an ID token`);
  return { 'id-token': grant.id_token, 'refresh-token': grant.refresh_token || refreshToken };
}

/** One refresh at a time for each file: contexts share users, and a refresh token may be valid for one use only. */
const refreshQueues = new Map<string, ReturnType<typeof pLimit>>();
/** For a kubeconfig that cannot be written, such as a mounted Secret: the newest tokens, by the refresh token in it. */
const unsaved = new Map<string | undefined, Tokens>();

/**
 * The user's ID token: the one in the kubeconfig now, since kubectl renews it too, or else a new one, which is saved
 * there.
 */
export function oidcToken(endpoint: Endpoint): Promise<string | undefined> {
  const { origin, 'auth-provider': provider } = endpoint.user;
  const enqueue = refreshQueues.get(origin?.file ?? '') ?? pLimit(1);
  refreshQueues.set(origin?.file ?? '', enqueue);
  return enqueue(async () => {
    const saved = (origin && (await readTokens(origin).catch(() => undefined))) ?? tokens.parse(provider?.config ?? {});
    const held = unsaved.get(saved['refresh-token']) ?? saved;
    if (Date.now() < staleAt(held['id-token'])) return held['id-token'];
    const fresh = await refresh(endpoint, held['refresh-token']);
    unsaved.set(saved['refresh-token'], fresh);
    if (origin)
      await writeTokens(origin, fresh).then(
        () => unsaved.delete(saved['refresh-token']),
        () => undefined,
      );
    return fresh['id-token'];
  });
}
