// Signing in at a real provider, with two replicas of the API on one database.
import { writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { openAccess } from '#api';
import { createLog } from '#runtime';
import { openInMemory } from '#store';
import { closeAll, until } from '../lab/index.js';
import { prepareInMemory } from '../lab/pglite.js';
import { createApi } from '../support/application.js';
import { fileOf } from '../support/files.js';
import { CLIENT, startProvider } from '../support/oidc-provider.js';

const CONSOLE = 'https://gleaner.example.com/tools/';
const person = (name, groups, more) => ({ email: `${name}@example.com`, groups, ...more });
const people = {
  ada: person('ada', ['staff', 'Platform Team'], { email_verified: true, preferred_username: 'lovelace' }),
  bo: person('bo', ['staff', 'shop']),
  single: person('single', 'staff'),
  guest: person('guest', ['visitors', 'of-kubernetes', 'robots']),
  groupless: person('groupless', undefined),
  nameless: { groups: ['staff'] },
  unverified: person('ada', ['staff'], { email_verified: 'false' }),
  sly: person('a\nb', ['staff']),
  odd: person('odd', [{ name: 'staff' }]),
};
const GROUPS = [
  { from: 'oidc', name: 'staff', role: 'viewer' },
  { from: 'oidc', name: 'Platform Team', role: 'admin' },
  { from: 'oidc', name: 'shop', role: 'approver', namespaces: ['shop-*'] },
  { from: 'oidc', name: 'robots', role: 'reporter' },
  { from: 'kubernetes', name: 'of-kubernetes', role: 'admin' },
];

const [stopping, logged, apps] = [new AbortController(), [], []];
const log = createLog('debug', (line) => logged.push(line));
let provider, database, tokens, one, other;
let skewMs = 0;

const settingsWith = (more) => ({
  tokens,
  consoleUrl: CONSOLE.slice(0, -1),
  oidcIssuerUrl: provider.issuer,
  oidcClientId: CLIENT.id,
  oidcClientSecret: () => CLIENT.secret,
  ...more,
});

/** Gives a function that sends it a request. With a `body` that is a POST. */
async function replica(more) {
  const app = await createApi(log, database, await openAccess(settingsWith(more), log, stopping.signal));
  apps.push(await app.init());
  return async (url, { token, body } = {}) => {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const reply = await app.inject({ method: body ? 'POST' : 'GET', url, payload: body, headers });
    expect(reply.headers).toMatchObject({ 'cache-control': 'no-store' });
    expect(reply.body).not.toContain('hunter2');
    return { status: reply.statusCode, ...reply.json() };
  };
}

async function answerFor(name, send = one, at = provider) {
  const { url, attempt } = await send('/auth/start', { body: {} });
  return { ...attempt, query: await at.logIn(url, name) };
}
const finish = (body, send = one) => send('/auth/finish', { body });
const signIn = async (name, send, at) => finish(await answerFor(name, send, at), send);
const whoami = (token, send = one) => send('/api/v1/whoami', { token });
const failure = (status, error) => ({ status, error: expect.stringMatching(error) });

beforeAll(async () => {
  await prepareInMemory();
  [provider, database] = await Promise.all([startProvider({ redirectUri: CONSOLE, people }), openInMemory()]);
  database.clock = () => Date.now() + skewMs;
  tokens = fileOf(JSON.stringify({ groups: GROUPS }));
  [one, other] = [await replica(), await replica()];
});
afterEach(() => {
  provider.down = undefined;
  expect(logged.join('')).not.toMatch(/hunter2|gleaner_session_|eyJ/);
});
afterAll(async () => {
  stopping.abort();
  await Promise.all(apps.map((app) => app.close()));
  await database.close();
  await closeAll();
});

test('one replica starts a sign-in and another finishes it; the trail names the person; signing out ends it on both', async () => {
  const { url } = await one('/auth/start', { body: {} });
  expect(Object.fromEntries(new URL(url).searchParams)).toMatchObject({
    response_type: 'code',
    code_challenge_method: 'S256',
    redirect_uri: CONSOLE,
    scope: 'openid email profile groups',
  });
  const { token } = await finish(await answerFor('ada'), other);
  expect(await whoami(token)).toEqual({ status: 200, actor: 'oidc:ada@example.com', role: 'admin' });
  await other('/api/v1/pause', { token, body: { reason: 'a freeze' } });
  expect((await one('/api/v1/audit', { token })).items).toMatchObject([{ actor: 'oidc:ada@example.com' }]);
  expect(JSON.stringify(await database.read((sql) => sql.rows('table sessions')))).not.toContain(token.slice(-48));

  const second = await signIn('ada');
  await one('/auth/sign-out', { token, body: {} });
  expect(await whoami(token, other)).toEqual(failure(401, /^the session has ended; sign in/));
  expect((await whoami(second.token)).status).toBe(200);
});

test('a session ends on time, and the next sign-in removes its row', async () => {
  const { token, expiresAt } = await signIn('single');
  expect(await other('/auth/session', { token })).toEqual({ status: 200, actor: 'oidc:single@example.com', expiresAt });
  skewMs += 7.9 * 3_600_000;
  expect((await whoami(token)).role).toBe('viewer');
  skewMs += 0.1 * 3_600_000;
  expect([(await whoami(token)).status, (await one('/auth/session', { token })).status]).toEqual([401, 401]);
  await signIn('bo');
  expect(await database.read((sql) => sql.rows('select actor from sessions'))).toEqual([
    { actor: 'oidc:bo@example.com' },
  ]);
});

test("each group's role holds only in its own scope, and an edit of the file reaches open sessions", async () => {
  const own = fileOf(JSON.stringify({ groups: GROUPS }));
  const send = await replica({ tokens: own });
  const { token } = await signIn('bo', send);
  expect((await whoami(token, send)).grants).toEqual(
    expect.arrayContaining([{ role: 'viewer' }, { role: 'approver', namespaces: ['shop-*'] }]),
  );
  expect((await send('/api/v1/pause', { token, body: {} })).status).toBe(403);
  writeFileSync(own, 'groups: []');
  await until('the role to be gone', async () => (await whoami(token, send)).status === 403);
  await send('/auth/sign-out', { token, body: {} });
  expect((await whoami(token)).status).toBe(401);
});

test('a code works once, and only with the attempt that asked for it', async () => {
  const [mine, theirs] = [await answerFor('bo'), await answerFor('ada')];
  expect(await finish({ ...mine, query: theirs.query })).toEqual(failure(502, /not valid \(unexpected "state"/));
  expect(await finish({ ...theirs, verifier: mine.verifier })).toEqual(failure(400, /expired or was used/));
  expect(await finish({ ...(await answerFor('ada')), nonce: mine.nonce })).toEqual(failure(502, /"nonce"/));
  expect(await finish({ query: mine.query })).toEqual(failure(400, /^state: /));
  expect((await finish(mine)).status).toBe(200);
  expect(await finish(mine, other)).toEqual(failure(400, /expired or was used/));
});

test.each([
  ['guest', /none of its groups \(visitors, of-kubernetes, robots\) has a role; ask an administrator/],
  ['groupless', /no claim "groups" \(it sent .*email.*\); .*--oidc-groups-claim/],
  ['nameless', /no claim "email".*--oidc-username-claim/],
  ['unverified', /has not verified the address ada@example.com/],
  ['sly', /cannot be printed/],
  ['odd', /is not a list of/],
  ['stranger', /did not sign you in \(access_denied: not staff\)/],
])('%s is refused, and told why', async (name, why) => expect(await signIn(name)).toEqual(failure(403, why)));

test('a public client works, with another claim as the name, and knows no session of another client', async () => {
  const more = { oidcClientId: 'public', oidcClientSecret: undefined, oidcUsernameClaim: 'preferred_username' };
  const send = await replica(more);
  const { actor, token } = await signIn('ada', send);
  expect([actor, (await whoami(token, send)).status, (await whoami(token)).status]).toEqual([
    'oidc:lovelace',
    200,
    401,
  ]);
});

test('a provider with claims in its ID token, no userinfo and only Basic credentials works too', async () => {
  const spare = await startProvider({
    redirectUri: CONSOLE,
    people,
    conformIdTokenClaims: false,
    clientAuthMethods: ['client_secret_basic', 'none'],
    features: { devInteractions: { enabled: false }, userinfo: { enabled: false } },
  });
  expect((await signIn('ada', await replica({ oidcIssuerUrl: spare.issuer }), spare)).status).toBe(200);
});

test('a wrong client secret is named, and a mended one counts without a restart', async () => {
  let secret = 'hunter2-stale';
  const send = await replica({ oidcClientSecret: () => secret });
  expect(await signIn('ada', send)).toEqual(failure(502, /credentials; check .*GLEANER_OIDC_CLIENT_SECRET$/));
  secret = CLIENT.secret;
  expect((await signIn('ada', send)).status).toBe(200);
});

test('a wrong issuer is logged at the start, and explained at a sign-in', async () => {
  const send = await replica({ oidcIssuerUrl: `${provider.issuer}/realms/wrong` });
  await until('the warning', () =>
    logged.some((line) => /realms\/wrong.*cannot use the|cannot use the.*wrong/.test(line)),
  );
  expect(await send('/auth/start', { body: {} })).toEqual(failure(502, /no OpenID Connect provider at .*404/));
  provider.down = (reply) => reply.setHeader('content-type', 'application/json').end('{"issuer":"https://x.test/a"}');
  expect(await send('/auth/start', { body: {} })).toEqual(failure(502, /its issuer is https:\/\/x.test\/a, not /));
});

test('a provider that is down stops only new sign-ins', async () => {
  const [{ token }, answer] = [await signIn('ada'), await answerFor('bo')];
  provider.down = (reply) => reply.destroy();
  expect(await one('/auth/start', { body: {} })).toEqual(failure(502, /cannot reach the provider at 127.*a token$/));
  expect((await whoami(token, await replica())).status).toBe(200);
  provider.down = (reply) => reply.writeHead(503).end(CLIENT.secret);
  expect(await finish(answer)).toEqual(failure(502, /answers 503; try again/));
  provider.down = undefined;
  expect((await finish(answer)).status).toBe(200);
});

test.each([
  [{ oidcIssuerUrl: undefined }, /add --oidc-issuer-url/],
  [{ oidcClientId: undefined }, /add --oidc-client-id/],
  [{ consoleUrl: undefined }, /add --console-url/],
  [{ tokens: undefined, token: 'a' }, /list them in a --tokens file/],
  [{ oidcIssuerUrl: 'login.example.com' }, /^--oidc-issuer-url is not an http/],
  [{ oidcIssuerUrl: 'https://gleaner:hunter2@127.0.0.1' }, /^--oidc-issuer-url is not an http/],
  [{ oidcIssuerUrl: 'https://127.0.0.1/.well-known/openid-configuration' }, /only the part before/],
  [{ oidcIssuerUrl: 'http://login.example.com' }, /^--oidc-issuer-url .*unencrypted/],
  [{ consoleUrl: 'http://gleaner.example.com' }, /^--console-url .*unencrypted/],
  [{ oidcSessionLength: '30d' }, /from 1m to 7d/],
])('the settings %j are refused', async (more, cause) => {
  const error = await openAccess(settingsWith(more), log, stopping.signal).catch((each) => each);
  expect(error).toMatchObject({ exitStatus: 2, message: expect.stringMatching(cause) });
  expect(inspect(error)).not.toContain('hunter2');
});
