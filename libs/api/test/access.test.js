import { hash } from 'node:crypto';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { openAccess, openApi } from '#api';
import { ROUTES } from '#contracts';
import { createLog } from '#runtime';
import { until } from '../../../test/lab/waiting.js';
import { createApi } from '../../../test/support/application.js';
import { parseTokens } from '../src/access/tokens-file.js';

const ROLES = ['viewer', 'approver', 'admin'];
const tokenOf = (name) => `${name}-0123456789abcdef`;
const entry = (name, role, token = tokenOf(name)) => `  - { name: ${name}, role: ${role}, token: ${token} }\n`;

const dir = mkdtempSync(join(tmpdir(), 'gleaner-access-'));
const stopping = new AbortController();
const logged = [];
const log = createLog('debug', (line) => logged.push(line));
function write(name, content) {
  writeFileSync(join(dir, 'new'), content);
  renameSync(join(dir, 'new'), join(dir, name));
  return join(dir, name);
}
afterAll(() => {
  stopping.abort();
  rmSync(dir, { recursive: true });
});

describe('the gate', () => {
  let app;
  let reached = 0;
  beforeAll(async () => {
    const tokens = write(
      'gate.yaml',
      `tokens:\n${ROLES.map((role) => entry(`a-${role}`, role, tokenOf(role))).join('')}`,
    );
    const away = () => (reached++, Promise.reject(new Error('no database')));
    const database = { read: away, snapshot: away, transaction: away };
    app = await createApi(log, database, await openAccess({ tokens }, log, stopping.signal));
    await app.init();
    app
      .getHttpAdapter()
      .getInstance()
      .get('/api/v1/unlisted', () => ({ secret: true }));
    await app.listen(0, '127.0.0.1');
  });
  afterAll(() => app.close());

  /** Sends the path as it is written, which fetch would not. */
  async function send(method, path, role, body = method === 'POST' ? '{}' : '') {
    const headers = {
      ...(role && { authorization: `Bearer ${tokenOf(role)}` }),
      ...(body && { 'content-type': 'application/json' }),
    };
    const { port } = app.getHttpServer().address();
    const reply = await new Promise((resolve, reject) =>
      request({ host: '127.0.0.1', port, method, path, headers, agent: false }, resolve).on('error', reject).end(body),
    );
    return { status: reply.statusCode, ...JSON.parse((await text(reply)) || '{}') };
  }

  const APPROVERS = ['plans/approve', 'plans/reject', 'plans/snooze', 'pause', 'resume', 'restores'];
  const neededBy = (method, path) =>
    method === 'GET' || /^(replay|sign-in|policies\/(check|preview|replay))$/.test(path)
      ? 'viewer'
      : APPROVERS.includes(path)
        ? 'approver'
        : 'admin';

  // test/access/scopes.test.js has the reporter, whose role is not one of the three.
  test.each(Object.values(ROUTES).filter(({ path }) => path !== 'kube-audit/{id}'))(
    '$method $path needs the role $role',
    async ({ method, path }) => {
      const needed = neededBy(method, path);
      expect(openApi().paths[`/${path}`][method.toLowerCase()]['x-role']).toBe(needed);
      const tail = path.replace('{id}', '7');
      for (const url of [`/api/v1/${tail}`, `/%61pi/v%31/${tail}`])
        for (const verb of method === 'GET' ? ['GET', 'HEAD'] : ['POST']) {
          const before = reached;
          for (const token of [undefined, 'wrong']) expect((await send(verb, url, token)).status).toBe(401);
          for (const role of ROLES.slice(0, ROLES.indexOf(needed)))
            expect(await send(verb, url, role)).toEqual({
              status: 403,
              error: expect.stringContaining(`needs the role ${needed}, and a-${role} has the role ${role}`),
            });
          expect(reached).toBe(before);
          for (const role of ROLES.slice(ROLES.indexOf(needed)))
            expect([200, 400, 503]).toContain((await send(verb, url, role)).status);
        }
    },
  );

  test.each([
    '/api',
    '/api/v1/status/',
    '/api/v2/status',
    '/API/v1/status',
    '/%41pi/v1/status',
    '/%61%70%69/v1/nothing',
    '/api%2Fv1%2Fstatus',
    '/api/v1/%zz',
    '/%61pi/v1/restores/%ff%',
    `/api/v1/restores/${'7'.repeat(200)}`,
    '//api/v1/status',
    '/api/v1/status;x',
    '/api/../healthz',
    'http://127.0.0.1/api/v1/status',
    'http://127.0.0.1/api/v1/nothing',
  ])('%s answers no method without a credential', async (path) => {
    for (const method of ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'TRACE', 'PROPFIND'])
      expect([method, (await send(method, path)).status]).toEqual([method, 401]);
  });

  test('a route that the table lacks is refused even to an admin, and a missing one is not found', async () => {
    expect(await send('GET', '/api/v1/unlisted', 'admin')).toEqual({ status: 403, error: expect.any(String) });
    expect((await send('GET', '/api/v1/nothing', 'viewer')).status).toBe(404);
  });

  test('whoami gives the actor and the role', async () =>
    expect(await send('GET', '/api/v1/whoami', 'approver')).toEqual({
      status: 200,
      actor: 'a-approver',
      role: 'approver',
    }));

  test('an oversized body gets a 413 that gives the limit', async () => {
    const headers = { authorization: `Bearer ${tokenOf('admin')}` };
    const reply = await app.inject({
      method: 'POST',
      url: '/api/v1/pause',
      headers,
      payload: { reason: 'x'.repeat(2 ** 20) },
    });
    expect([reply.statusCode, reply.json()]).toEqual([413, { error: expect.stringMatching(/over 1048576 bytes; /) }]);
  });
});

describe('the tokens file', () => {
  const SECRET = 'hunter2hunter2hunter2';
  const good = `tokens:\n${entry('ada', 'viewer')}`;

  test.each([
    ...[
      'gleaner',
      'Gleaner',
      'g1eaner_',
      'admin',
      '"local:root"',
      '"kubernetes:ada"',
      '"system:admin"',
      'glеaner',
      '""',
    ].map((name) => [entry(name, 'admin', SECRET), /name/]),
    [entry('bo', SECRET), /role must be one of viewer, approver, admin/],
    [entry('bo', 'admin', 'hunter2'), /16 or more/],
    [entry('bo', 'admin', `"${SECRET} x"`), /without a space/],
    [entry('bo', 'admin', `[${SECRET}]`), /token is not text/],
    [entry('bo', 'admin', `*${SECRET}`), /token is not text/],
    [entry('bo', 'admin', `!${SECRET} x`), /YAML/],
    [entry('bo', 'admin', `@${SECRET}`), /YAML/],
    [entry('bo', 'admin', tokenOf('ada')), /same token/],
    [entry('bo', 'admin', tokenOf('root')), /GLEANER_TOKEN too/],
    [`  - { name: bo, role: admin, ${SECRET}: x }`, /unknown field/],
    [`  - { name: bo, role: admin, sha256: ${SECRET} }`, /64 hexadecimal/],
    [`  - { name: bo, role: admin, sha256: ${'a'.repeat(64)}, token: ${SECRET} }`, /either/],
    ['  - { name: bo, role: admin }', /either/],
    [`  - ${SECRET}`, /not a map/],
  ])('%s is refused with its line, and is not quoted', (line, cause) => {
    const parse = () => parseTokens('t.yaml', good + line, tokenOf('root'));
    expect(parse).toThrow(/^t\.yaml:3:\d+: [^\n]+$/);
    expect(parse).toThrow(cause);
    expect(parse).not.toThrow(/hunter2|0123456789/);
  });

  test.each(['', SECRET, 'tokens:', 'tokens: []\nmore: x'])('%j holds no list', (content) =>
    expect(() => parseTokens('t.yaml', content)).toThrow(/^t\.yaml:1:1: the file must hold only a list/),
  );

  test('an edit takes effect, and a bad one or a lost file admits nobody until it is mended', async () => {
    const access = await openAccess({ tokens: write('live.yaml', good) }, log, stopping.signal);
    const who = (token) => access.identify(`Bearer ${token}`);
    const ada = { actor: 'ada', role: 'viewer' };
    expect(await who(tokenOf('ada'))).toEqual(ada);

    write('live.yaml', `tokens:\n${entry('bo', 'boss', SECRET)}`);
    await until('the complaint', () => logged.some((line) => line.includes('live.yaml:2:')));
    expect([await who(tokenOf('ada')), access.fault]).toEqual([undefined, expect.stringMatching(/invalid or gone/)]);
    write('live.yaml', good);
    expect([await until('the mended file', () => who(tokenOf('ada'))), access.fault]).toEqual([ada, undefined]);
    rmSync(join(dir, 'live.yaml'));
    await until('the next', () => logged.some((line) => line.includes('ENOENT')));
    expect([await who(tokenOf('ada')), await who(SECRET)]).toEqual([undefined, undefined]);

    const [digits, digest] = ['00000000000000000123', hash('sha256', SECRET)];
    write(
      'live.yaml',
      `tokens:\n${entry('cy', 'admin', digits)}  - { name: bo@example.com, role: approver, sha256: ${digest} }`,
    );
    expect(await until('the new token', () => who(SECRET))).toEqual({ actor: 'bo@example.com', role: 'approver' });
    expect([await who(tokenOf('ada')), await who(digest)]).toEqual([undefined, undefined]);
    expect(await who(digits)).toEqual({ actor: 'cy', role: 'admin' });
    expect(logged.join('')).not.toMatch(/hunter2|0123456789/);
  });
});

test.each([
  [{}, /GLEANER_TOKEN.*--tokens.*--kubernetes-auth/],
  [{ token: 'a b' }, /GLEANER_TOKEN holds a space/],
  [{ tokens: join(dir, 'none') }, /^--tokens: .*ENOENT/],
  [{ tokens: dir }, /^--tokens: .*not a file/],
  [{ token: 'a', authAudience: 'gleaner' }, /add --kubernetes-auth/],
  [{ kubernetesAuth: true, authKubeconfig: join(dir, 'none') }, /^--auth-kubeconfig.*no kubeconfig/],
])('the settings %j are refused', (settings, cause) =>
  expect(openAccess(settings, log, stopping.signal)).rejects.toThrow(cause),
);
