// The walk through an incident in the forensics guide, and the audit guide's files, with a real API server's log and webhook.
import { randomUUID } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { httpCall } from '../../apps/cli/src/http.js';
import { TOKENS, closeAll, startCluster, tempDir, until, writeKubeconfig } from '../lab/index.js';
import { certificateAuthority } from '../support/certificate.js';
import { auditEvent } from '../support/kube-audit.js';
import { TEAM, referenceTo } from '../support/rig.js';
import { follow, openShell, stepsOf } from './transcript.js';

const GUIDE = stepsOf('docs/guides/forensics.md');
const WALK = GUIDE.slice(
  0,
  GUIDE.findIndex(({ command }) => command?.startsWith('gleaner audit')),
);
const fileIn = (steps, name) => steps.find(({ file }) => file === name).content;
const SETUP = stepsOf('docs/guides/kube-audit.md');

const SECRET = 'a-password-that-only-the-audit-events-hold';
const tokens = Object.fromEntries(
  ['ada', 'bob', 'gleaner', 'viewer', 'reporter', 'other'].map((name) => [name, randomUUID()]),
);
const authority = certificateAuthority('ours');
let k, shell, run;

const holder = (name, role, more) => ({ name: `${name}-token`, role, token: tokens[name], ...more });
const saveTokens = (...more) =>
  shell.save('tokens.json', JSON.stringify({ tokens: [holder('viewer', 'viewer'), ...more] }));
const as = (user, words) => k.kubectl(['--token', tokens[user], ...words.split(' ')]);

async function call(user, path, body) {
  const { status, text } = await httpCall(new URL(`https://${shell.address}${path}`), {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${tokens[user]}`, ...(body && { 'content-type': 'application/json' }) },
    body,
    ca: authority.cert,
    signal: AbortSignal.timeout(30_000),
  });
  return { status, text };
}
const ask = async (route, { kind, name, uid }) =>
  JSON.parse((await call('viewer', `/api/v1/${route}?${new URLSearchParams({ kind, name, uid })}`)).text);
const recorded = (...objects) =>
  until('the objects to be recorded', async () =>
    (await Promise.all(objects.map((each) => ask('why', each)))).every(({ fate }) => fate === 'Present'),
  );

/** Waits for the webhook, and on a timeout shows how the last answer differs. */
async function eventually(read, expected) {
  const check = async () => (expect(await read()).toEqual(expected), true);
  await until('the answer', () => check().catch(() => false)).catch(check);
}
const authors = (object) => async () =>
  (await ask('history', object)).items.slice(1).map(({ type, by }) => `${type} by ${by?.impersonatedUser ?? by?.user}`);

beforeAll(async () => {
  const kubeconfig = join(tempDir(), 'kubeconfig');
  shell = await openShell({ kubeconfig });
  const policy = parse(fileIn(SETUP, 'audit-policy.yaml'));
  policy.rules.unshift(
    { level: 'Metadata', namespaces: ['plain'], verbs: ['delete', 'deletecollection'] },
    { level: 'RequestResponse', namespaces: ['vault'] },
  );
  const { cert, key } = authority.issue('gleaner');
  const users = [[TOKENS.admin, 'admin'], ...['ada', 'bob', 'gleaner'].map((name) => [tokens[name], name])];
  const files = {
    'audit-policy.json': JSON.stringify(policy),
    'webhook.yaml': fileIn(SETUP, 'webhook.yaml')
      .replace('gleaner.example.com', shell.address)
      .replace('TOKEN', tokens.reporter),
    'users.csv':
      users.map(([token, name]) => `${token},${name},${name},system:masters\n`).join('') +
      `${TOKENS.limited},limited,limited\n`,
    'gleaner-ca.crt': authority.cert,
    'tls.crt': cert,
    'tls.key': key,
    'teams.yaml': fileIn(GUIDE, 'teams.yaml'),
    'more.yaml': fileIn(GUIDE, 'teams.yaml')
      .replace('name: teams', 'name: more')
      .replace('Enforce', 'Audit')
      .replace('ConfigMap, Secret', 'Namespace, Pod'),
  };
  for (const [name, content] of Object.entries(files)) shell.save(name, content);
  // The webhook is refused until its token is added, after the walk.
  saveTokens();
  const at = (name) => join(shell.home, name);
  k = await startCluster('prod', {
    apiserverFlags: {
      'token-auth-file': at('users.csv'),
      'audit-policy-file': at('audit-policy.json'),
      'audit-log-path': at('audit.log'),
      'audit-webhook-config-file': at('webhook.yaml'),
      'audit-webhook-batch-max-wait': '200ms',
    },
  });
  writeKubeconfig([k], tokens.gleaner, kubeconfig);
  await k.define(TEAM, 'Cluster');
  run = await shell.start(
    'gleaner run --policy teams.yaml --policy more.yaml --tokens tokens.json --tls-cert-file tls.crt --tls-key-file tls.key',
    () =>
      call('viewer', '/readyz').then(
        ({ status }) => status === 200,
        () => false,
      ),
  );
});
afterAll(closeAll);

test('the walk through an incident prints what the guide shows', async () => {
  const labels = { team: 'payments' };
  const team = await k.make(TEAM, 'payments', { spec: { seats: 5 } });
  const gateway = await k.make('ConfigMap', 'shop/gateway');
  const dependents = [
    gateway,
    await k.make('Secret', 'shop/gateway-login', { labels }),
    await k.make('ConfigMap', 'shop/rates', { labels }),
  ];
  await recorded(team, ...dependents);
  as('bob', 'label configmap gateway -n shop team=payments');
  await until('the link', async () => (await ask('why', gateway)).verdict === 'Owned');
  as('ada', 'delete team payments');
  await until('the plan', async () => (await ask('why', gateway)).planStatus?.state === 'Done');

  const rehearsal = await shell.type(`${(await ask('why', team)).restore.command.join(' ')} --dry-run -o json`);
  expect(
    JSON.parse(rehearsal.stdout)
      .items.map(({ name }) => name)
      .sort(),
  ).toEqual(['gateway', 'gateway-login', 'payments', 'rates']);

  await follow(shell, WALK);
  expect((await k.read(team)).spec).toEqual({ seats: 5 });
  expect((await ask('why', gateway)).summary).toMatch(/Its owner Team.example.com payments was deleted by ada\.$/);

  writeFileSync(join(shell.home, 'old.gz'), gzipSync(readFileSync(join(shell.home, 'audit.log'))));
  const again = await shell.type('gleaner kube-audit import - --cluster prod -o json < old.gz');
  expect(JSON.parse(again.stdout).known).toBeGreaterThanOrEqual(5);
  expect(JSON.parse(again.stdout)).toMatchObject({ added: 0, waiting: 0, unreadable: 0, skippedLines: 0 });
});

describe('the webhook', () => {
  const report = (user, cluster, items = []) => call(user, `/api/v1/kube-audit/${cluster}`, JSON.stringify({ items }));

  beforeAll(async () => {
    saveTokens(
      holder('reporter', 'reporter', { clusters: ['prod'] }),
      holder('other', 'reporter', { clusters: ['test-*'] }),
    );
    await k.startControllers(['garbagecollector', 'namespace']);
    await until('the new token', async () => (await report('reporter', 'prod')).status === 200);
  });

  test("takes only a reporter's events for its own cluster, and the reporter can read nothing", async () => {
    const replies = [report('other', 'prod'), report('viewer', 'prod'), call('reporter', '/api/v1/status')];
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([403, 403, 403]);
  });

  test('takes a batch with large and odd bodies', async () => {
    const requestObject = { data: { ['__proto__']: 'x'.repeat(2 ** 21) } };
    const { text } = await report('reporter', 'prod', [
      auditEvent('ada', 'create', { resource: 'configmaps' }, 0, { requestObject }),
    ]);
    expect(JSON.parse(text)).toMatchObject({ ignored: 1 });
  });

  test('names who did it, and nobody who only tried', async () => {
    const make = (name, fields) => k.make('ConfigMap', name, fields);
    const [x, held, picked, spared] = [
      await make('plain/x'),
      await make('shop/held', { finalizers: ['example.com/hold'] }),
      await make('plain/picked', { labels: { old: 'yes' } }),
      await make('plain/spared'),
    ];
    const [parent, inside, pod] = [
      await make('shop/parent'),
      await make('doomed/inside'),
      await k.make('Pod', 'shop/web'),
    ];
    const child = await make('shop/child', { ownerReferences: [referenceTo(parent)] });
    const secret = await k.make('Secret', 'vault/login', { stringData: { password: SECRET } });
    await recorded(x, held, picked, spared, parent, inside, pod, child, secret);

    as('ada', 'delete namespace doomed --wait=false');
    as('bob', 'label configmap x -n plain step=1 --dry-run=server');
    as('ada', 'label configmap x -n plain step=1');
    as('bob', 'label configmap x -n plain step=2 --overwrite');
    as('bob', 'delete configmap x -n plain --dry-run=server');
    expect(() => k.kubectl(['--token', TOKENS.limited, 'delete', 'configmap', 'x', '-n', 'plain'])).toThrow(
      'forbidden',
    );
    as('ada', 'delete configmap x -n plain --as release-bot --as-group system:masters');
    as('bob', 'delete configmap held -n shop --dry-run=server');
    as('ada', 'delete configmap held -n shop --wait=false');
    as('bob', 'delete --raw /api/v1/namespaces/plain/configmaps?labelSelector=old%3Dyes');
    as('bob', 'delete configmap parent -n shop');
    await k.call('POST', `${pod.url}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: 'web' },
    });
    await k.patch(secret, { metadata: { labels: { rotated: 'yes' } }, stringData: { password: SECRET } });

    await eventually(authors(x), ['relabeled by ada', 'relabeled by bob', 'deleted by release-bot']);
    await eventually(authors(held), ['changed by ada']);
    await eventually(authors(picked), ['deleted by bob']);
    await eventually(authors(secret), ['relabeled by admin']);
    await eventually(async () => (await authors(pod)()).at(-1), 'deleted by admin');
    const who = (object) => async () => (await ask('why', object)).who?.message;
    await eventually(who(child), 'It followed ConfigMap shop/parent, which was deleted by bob.');
    await eventually(who(inside), 'It followed Namespace doomed, which was deleted by ada.');
    expect([await who(spared)(), (await ask('why', x)).who.message]).toEqual([
      undefined,
      'It was deleted by ada acting as release-bot.',
    ]);
  });

  test('leaves no body in the data folder or the log', async () => {
    expect(readFileSync(join(shell.home, 'audit.log')).includes(SECRET)).toBe(true);
    await run.stop('SIGTERM');
    const files = readdirSync(join(shell.home, 'gleaner'), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
    const isThere = (text) => run.output().includes(text) || stored.some((bytes) => bytes.includes(text));
    expect(['release-bot', SECRET, btoa(SECRET)].map(isThere)).toEqual([true, false, false]);
  });
});
