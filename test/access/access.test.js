// What a real API server makes of the roles that `gleaner rbac` prints, and of the tokens of its ServiceAccounts.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openAccess } from '#api';
import { loadClusters } from '#kube';
import { createLog } from '#runtime';
import { readStatus } from '#store';
import { cleanEnv, exists, startProxy, tempDir, until, writeKubeconfig } from '../lab/index.js';
import { createApi } from '../support/application.js';
import { GLEANER, execute, succeed } from '../support/command.js';
import { loseOwner, restore } from '../support/restoring.js';
import { referenceTo, useRigs } from '../support/rig.js';

const RBAC = 'rbac.authorization.k8s.io';
const newRig = useRigs();
const stopping = new AbortController();
afterAll(() => stopping.abort());

async function account(k, id) {
  const { url, namespace, name } = await k.make('ServiceAccount', id);
  const mint = async (audiences) => (await k.call('POST', `${url}/token`, { spec: { audiences } })).body.status.token;
  return { id, mint, token: await mint(), user: `system:serviceaccount:${namespace}:${name}` };
}

/** RBAC takes a moment to reach the authorizer. */
const allowed = (k, { user }, resourceAttributes) =>
  until(`${user} to be allowed`, async () => {
    const spec = { user, resourceAttributes };
    return (await k.call('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).body.status.allowed;
  });

describe('gleaner rbac', () => {
  const env = cleanEnv({ HOME: tempDir() });

  /** Gives the rig's watcher and executor accounts of their own, and a function that grants them what is printed. */
  async function confine(rig, policy) {
    const { k, name } = rig;
    const [watcher, executor] = [await account(k, `${name}/watcher`), await account(k, `${name}/executor`)];
    const as = ({ token }) => loadClusters({ kubeconfig: writeKubeconfig([k], token) }, {});
    rig.clusters.replace((await as(watcher)).all);
    const { all } = await as(executor);
    stopping.signal.addEventListener('abort', () => all[0].close());
    rig.context.clusters.replace(all);
    const accounts = ['--watcher-account', watcher.id, '--executor-account', executor.id];
    // With discovery alone, the command still gives the usual kinds.
    const flags = [
      '--kubeconfig',
      writeKubeconfig([k], 'limited'),
      '--policy',
      '-',
      '--role-prefix',
      name,
      ...accounts,
    ];
    async function grant(...more) {
      const printed = await succeed([...GLEANER, 'rbac', ...flags, ...more], { env, input: JSON.stringify(policy) });
      k.kubectl(['apply', '-f', '-'], printed);
      for (const each of [watcher, executor])
        await allowed(k, each, { verb: 'get', resource: 'namespaces', name: 'kube-system' });
    }
    return { watcher, executor, grant };
  }

  test('its roles suffice for marks and deletions, and with --restore for restores, and the watcher cannot delete', async () => {
    const rig = await newRig();
    const { k } = rig;
    const owner = await rig.owner();
    const rules = [{ apiGroups: [''], resources: ['nodes'], verbs: ['delete'] }];
    const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: 'admin' };
    const made = [
      await rig.dependent('map'),
      await rig.dependent('role', { kind: `ClusterRole.${RBAC}`, rules }),
      await rig.dependent('binding', { kind: `RoleBinding.${RBAC}`, roleRef }),
    ];
    const secret = await k.make('Secret', `${rig.name}/unwatched`);
    const held = await rig.dependent('held', { ownerReferences: [referenceTo(secret)] });
    const policy = rig.policy({ dependents: { kinds: made.map(({ kind }) => kind) }, marks: ['Annotation'] });
    const { watcher, executor, grant } = await confine(rig, policy);
    await grant('--mark-roles');

    await rig.start(policy);
    await rig.execute();
    for (const object of made) {
      expect((await k.read(object)).metadata.annotations['gleaner.dev/owners']).toContain(owner.name);
      await rig.seen(object, 'relabeled');
    }
    const status = async ({ token }, method, { url }, body) =>
      (await k.call(method, url, body, { authorization: `Bearer ${token}` })).status;
    expect([await status(watcher, 'DELETE', made[0]), await status(watcher, 'PATCH', made[0], {})]).toEqual([403, 403]);
    expect([await status(executor, 'DELETE', owner), await status(executor, 'DELETE', secret)]).toEqual([403, 403]);

    const plan = await loseOwner(rig, owner);
    expect(await Promise.all([...made, held].map(exists))).toEqual([false, false, false, true]);
    expect((await rig.audit()).filter(({ outcome }) => ['Failed', 'Refused'].includes(outcome))).toEqual([]);

    const each = (state) => Object.fromEntries(made.map(({ name }) => [name, state]));
    expect(await restore(rig, { plans: [plan] })).toEqual(each('Failed'));
    await grant('--restore', '-o', 'json');
    await allowed(k, executor, { verb: 'create', resource: 'configmaps' });
    expect(await restore(rig, { plans: [plan] })).toEqual(each('Restored'));
    expect((await k.read(made[1])).rules).toEqual(rules);
  });

  test("they cover the kinds that own Secrets now, and status names a later one's right until they are applied again", async () => {
    const rig = await newRig();
    const [owner, x] = [await rig.owner(), await rig.dependent('x')];
    const { executor, grant } = await confine(rig, rig.policy());
    await grant();
    const vault = await rig.k.make('Vault.example.com', `${rig.name}/vault`, { ownerReferences: [referenceTo(x)] });
    const secret = await rig.k.make('Secret', `${rig.name}/word`, { ownerReferences: [referenceTo(vault)] });
    await rig.start();
    await rig.remove(owner);
    await rig.plan();
    await rig.execute();
    const { failures } = await rig.database.read(readStatus);
    expect([await exists(x), failures]).toMatchObject([
      true,
      [{ message: expect.stringContaining('right to get vaults.example.com') }],
    ]);

    await grant('--kubeconfig', rig.k.kubeconfig);
    await allowed(rig.k, executor, { verb: 'get', group: 'example.com', resource: 'vaults' });
    await rig.pass(6000);
    await rig.execute();
    expect([await exists(x), await rig.sql('select name from backups where uid = $1', secret.uid)]).toEqual([
      false,
      [{ name: 'word' }],
    ]);
    await rig.k.remove(secret);
  });

  test('they suffice to back up, delete and restore a Namespace with its contents', async () => {
    const rig = await newRig();
    const { k } = rig;
    const owner = await rig.owner();
    const space = await rig.dependent('space', { kind: 'Namespace' });
    const inside = [await k.make('Secret', `${space.name}/secret`), await k.make('Endpoints', `${space.name}/ends`)];
    const policy = rig.policy({ dependents: { kinds: ['Namespace'] } });
    await (await confine(rig, policy)).grant('--restore');
    await rig.start(policy);
    const plan = await loseOwner(rig, owner);

    // What the namespace controller would do.
    for (const object of inside) await k.remove(object);
    await k.call('PUT', `${space.url}/finalize`, { ...(await k.read(space)), spec: { finalizers: [] } });
    expect(await restore(rig, { plans: [plan] })).toMatchObject({ [space.name]: 'Restored', secret: 'Restored' });
  });

  test.each([
    [['--all-contexts'], /one at a time, with --context/],
    [['--watcher-account', 'gleaner'], /--watcher-account takes .*NAMESPACE\/NAME/],
  ])('%j is wrong usage', async (flags, cause) => {
    const { k } = await newRig();
    const kubeconfig = writeKubeconfig([k, { ...k, name: 'other' }]);
    const answer = await execute([...GLEANER, 'rbac', '--kubeconfig', kubeconfig, ...flags], { env });
    expect(answer).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(cause) });
  });
});

test('Kubernetes identities get the roles that RBAC gives them, and the trail names them', async () => {
  const rig = await newRig();
  const { k } = rig;
  const accounts = {};
  for (const name of ['planner', 'viewer', 'approver', 'nobody']) accounts[name] = await account(k, `people/${name}`);
  const { planner, viewer, approver, nobody } = accounts;
  const bind = (role, subject) =>
    k.make(`ClusterRoleBinding.${RBAC}`, `people-${role}`, {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: subject.user }],
    });
  for (const role of ['viewer', 'approver']) {
    const rules = [{ apiGroups: ['gleaner.dev'], resources: ['roles'], resourceNames: [role], verbs: ['use'] }];
    await k.make(`ClusterRole.${RBAC}`, `gleaner-${role}`, { rules });
    await bind(`gleaner-${role}`, accounts[role]);
    await allowed(k, accounts[role], { verb: 'use', group: 'gleaner.dev', resource: 'roles', name: role });
  }

  const logged = [];
  const log = createLog('debug', (line) => logged.push(line));
  const proxy = await startProxy(k.port);
  const authKubeconfig = writeKubeconfig([{ ...k, port: proxy.port }], planner.token);
  const open = (more) => openAccess({ kubernetesAuth: true, authKubeconfig, ...more }, log, stopping.signal);
  await expect(open()).rejects.toThrow(/^--auth-kubeconfig: .*TokenReview.*forbidden.*system:auth-delegator/);
  await expect(open({ authKubeconfig: writeKubeconfig([k], 'wrong') })).rejects.toThrow(/^--auth-kubeconfig: .*401/);
  await bind('system:auth-delegator', planner);
  await allowed(k, planner, { verb: 'create', group: 'authentication.k8s.io', resource: 'tokenreviews' });

  const [named, tokens] = ['0123456789abcdef0123', join(tempDir(), 'tokens.yaml')];
  const groups = [
    { name: 'system:serviceaccounts:shop', from: 'kubernetes', role: 'approver', namespaces: ['shop-*'] },
    { name: 'system:serviceaccounts:people', from: 'oidc', role: 'admin' },
  ];
  writeFileSync(tokens, JSON.stringify({ tokens: [{ name: 'ada', role: 'approver', token: named }], groups }));
  const app = await (await createApi(log, rig.database, await open({ tokens }))).init();
  stopping.signal.addEventListener('abort', () => void app.close());
  async function ask(token, route, payload) {
    const headers = { authorization: `Bearer ${token}` };
    const reply = await app.inject({ method: payload ? 'POST' : 'GET', url: `/api/v1/${route}`, headers, payload });
    return { status: reply.statusCode, ...reply.json() };
  }

  expect(await ask(viewer.token, 'whoami')).toEqual({
    status: 200,
    actor: `kubernetes:${viewer.user}`,
    role: 'viewer',
  });
  expect(await ask(viewer.token, 'pause', {})).toEqual({
    status: 403,
    error: expect.stringContaining('role approver'),
  });
  expect(await ask(nobody.token, 'status')).toEqual({ status: 403, error: expect.stringContaining('has no role') });
  const member = await account(k, 'shop/bot');
  expect((await ask(member.token, 'whoami')).grants).toEqual([{ role: 'approver', namespaces: ['shop-*'] }]);
  expect(await ask(member.token, 'pause', {})).toEqual({ status: 403, error: expect.stringContaining('wider than') });
  expect((await ask(approver.token, 'rebuild', {})).status).toBe(403);
  expect((await ask('not.a.token', 'status')).status).toBe(401);
  expect([(await ask(approver.token, 'pause', {})).status, (await ask(named, 'resume', {})).status]).toEqual([
    200, 200,
  ]);
  expect((await rig.audit()).map(({ action, actor }) => [action, actor])).toEqual([
    ['Pause', `kubernetes:${approver.user}`],
    ['Resume', 'ada'],
  ]);

  const [particular, ours] = [await open({ authAudience: 'gleaner' }), await viewer.mint(['gleaner'])];
  expect(await particular.identify(`Bearer ${ours}`)).toMatchObject({ role: 'viewer' });
  expect(await particular.identify(`Bearer ${viewer.token}`)).toBeUndefined();
  expect((await ask(ours, 'status')).status).toBe(401);

  const fresh = await approver.mint();
  await proxy.close();
  const statuses = await Promise.all(
    [fresh, named, `${named}0`].map(async (token) => (await ask(token, 'whoami')).status),
  );
  expect(statuses).toEqual([503, 200, 401]);
  expect(logged.join('')).toContain('cannot review Kubernetes tokens');
  expect(logged.join('')).not.toMatch(/eyJ|0123456789abcdef/);
});
