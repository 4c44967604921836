import { BackupLife, Key, Vault, keepBackups } from '#execution';
import { createLog } from '#runtime';
import { approvePlans, readRestore, requestPutBack, requestRestore } from '#store';
import { podSpec, until } from '../lab/index.js';
import { referenceTo, useRigs } from './rig.js';

const newRig = useRigs();
const DAY_MS = 86_400_000;

/** Has Gleaner delete what `make` made, approving whatever is asked. */
async function collected(kinds, make, spec) {
  const rig = await newRig();
  const owner = await rig.owner();
  const made = await make(rig);
  await rig.start(rig.policy({ dependents: { kinds }, ...spec }));
  await rig.remove(owner);
  await rig.plan();
  const [{ id, state }] = await rig.plans();
  if (state === 'NeedsApproval') await rig.decide(approvePlans, { plans: [{ id }] });
  await rig.judge();
  await rig.execute();
  expect(await rig.states()).toEqual(['Done/OwnerDeleted']);
  return { rig, k: rig.k, made, plans: [id] };
}

async function attempt(rig, id) {
  await rig.pass(2100);
  await rig.execute();
  return rig.database.read((sql) => readRestore(sql, id));
}

/** Restores, and gives each object's state by name. */
async function restore(rig, request) {
  const id = await rig.decide(requestRestore, request);
  const { items } = await until('the restore', async () => {
    const progress = await attempt(rig, id);
    if (!progress.done) throw new Error(JSON.stringify(progress.items));
    return progress;
  });
  return Object.fromEntries(items.map(({ name, state }) => [name, state]));
}

const gone = (k, object) =>
  until(`${object.name} to be gone`, async () => (await k.call('GET', object.url)).status === 404);

test('a Secret comes back with its data, is kept for good, and the trail says who asked', async () => {
  const data = { password: btoa('correct-horse') };
  const { rig, k, made, plans } = await collected(['Secret'], (rig) => rig.dependent('s', { kind: 'Secret', data }), {
    strays: 'Collect',
    strayMinAge: '0s',
  });
  expect(await restore(rig, { plans, dryRun: true })).toEqual({ s: 'WouldRestore' });
  expect([(await k.call('GET', made.url)).status, await rig.audit({ action: 'Restore' })]).toEqual([404, []]);

  expect(await restore(rig, { plans, reason: 'my mistake' })).toEqual({ s: 'Restored' });
  const back = await k.read(made);
  expect(back.data).toEqual(data);
  await rig.seen(back.metadata, 'created');
  await rig.plan();
  expect(await rig.verdict(back.metadata)).toBe('Kept/Protected');
  expect(await rig.audit({ action: 'Restore' })).toMatchObject([
    { actor: 'ada', outcome: 'Done', reason: 'my mistake', object: { uid: made.uid } },
  ]);
});

test('a put-back brings back its targets alone, and nothing keeps them', async () => {
  const { rig, k, made, plans } = await collected(['ConfigMap'], (rig) =>
    Promise.all([...'ab'].map((name) => rig.dependent(name, { data: { name } }))),
  );
  const id = await rig.database.routine.transaction((sql) =>
    requestPutBack(sql, { plan: plans[0], cluster: 'main', targets: [made[0].uid], reason: 'its owner returned' }),
  );
  expect((await attempt(rig, id)).items).toMatchObject([{ name: 'a', state: 'Restored' }]);
  const { data, metadata } = await k.read(made[0]);
  expect(data).toEqual({ name: 'a' });
  expect(metadata.annotations).toEqual({ 'gleaner.dev/restored-from': made[0].uid, 'gleaner.dev/restore': id });
  expect(await rig.audit({ action: 'Restore' })).toMatchObject([
    { actor: 'gleaner', outcome: 'Done', reason: 'its owner returned' },
  ]);
});

test('nothing is overwritten, and --only and filters choose', async () => {
  const { rig, k, made, plans } = await collected(['ConfigMap'], (rig) =>
    Promise.all([...'abc'].map((name) => rig.dependent(name, { data: { age: 'old' } }))),
  );
  await k.make('ConfigMap', `${rig.name}/a`, { data: { age: 'new' } });
  expect(await restore(rig, { plans, only: ['cm/a', 'configmap/b'] })).toEqual({ a: 'Exists', b: 'Restored' });
  expect((await k.read(made[0])).data).toEqual({ age: 'new' });
  expect(await restore(rig, { since: '1h', owner: `team/${rig.name}-red`, name: 'c', namespace: rig.name })).toEqual({
    c: 'Restored',
  });
  await expect(rig.decide(requestRestore, { name: 'other' })).rejects.toThrow('no backup matches');
  await expect(rig.decide(requestRestore, { dryRun: true })).rejects.toThrow('would restore everything');
});

test('a Service gets its address back, or a new one if that is taken', async () => {
  const spec = { type: 'NodePort', clusterIP: '', ports: [{ port: 80 }] };
  const before = {};
  const { rig, k, made, plans } = await collected(['Service'], async (rig) => {
    const services = [
      await rig.dependent('free', { kind: 'Service', spec }),
      await rig.dependent('taken', { kind: 'Service', spec }),
    ];
    for (const service of services) before[service.name] = (await rig.k.read(service)).spec;
    return services;
  });
  await k.make('Service', `${rig.name}/squatter`, {
    spec: { clusterIP: before.taken.clusterIP, ports: [{ port: 80 }] },
  });
  expect(await restore(rig, { plans })).toEqual({ free: 'Restored', taken: 'Restored' });
  expect((await k.read(made[0])).spec).toEqual(before.free);
  expect((await k.read(made[1])).spec.clusterIP).not.toBe(before.taken.clusterIP);
});

test('a CRD comes back before its objects', async () => {
  const { rig, k, made, plans } = await collected(['crd'], async (rig) => {
    const crd = await rig.k.define(`Widget.${rig.name}.example.com`);
    await rig.k.patch(crd, { metadata: { labels: rig.marks() } });
    return [crd, await rig.k.make(`Widget.${rig.name}.example.com`, `${rig.name}/w`, { spec: { size: 3 } })];
  });
  await gone(k, made[0]);
  expect(await restore(rig, { plans })).toEqual({ [made[0].name]: 'Restored', w: 'Restored' });
  expect((await k.read(made[1])).spec).toEqual({ size: 3 });
});

test('a lost reply does not make a restored object look like another', async () => {
  const { rig, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  rig.before.create = async (...args) => {
    delete rig.before.create;
    await rig.clusters.all[0].create(...args);
    throw new Error('the connection was cut');
  };
  expect(await restore(rig, { plans })).toEqual({ x: 'Restored' });
  expect((await rig.audit({ action: 'Restore' })).map(({ outcome }) => outcome)).toEqual(['Done']);
});

test('backups survive a change of key, after which the old one is not needed', async () => {
  const { rig, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  const fresh = new Key(Key.generate(), 'a test');
  rig.means.vault = new Vault(fresh);
  expect(await restore(rig, { plans })).toEqual({ x: 'Failed' });
  await keepBackups(rig.database, new Vault(fresh, [rig.key]), new BackupLife(DAY_MS), createLog('silent'));
  expect(await restore(rig, { plans })).toEqual({ x: 'Restored' });
});

test('backups expire after their time, and not before', async () => {
  const { rig, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  const sweepAfter = async (ms) => {
    await rig.pass(ms);
    await keepBackups(rig.database, rig.vault, new BackupLife(30 * DAY_MS), createLog('silent'));
  };
  await sweepAfter(29 * DAY_MS);
  expect(await restore(rig, { plans, dryRun: true })).toEqual({ x: 'WouldRestore' });
  await sweepAfter(2 * DAY_MS);
  await expect(rig.decide(requestRestore, { plans })).rejects.toThrow('expired');
});

test("an executor leaves another cluster's backups to that cluster's key and time", async () => {
  const { rig, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  await rig.pass(2 * DAY_MS);
  const keep = (clusters) =>
    keepBackups(
      rig.database,
      new Vault(new Key(Key.generate(), 'a test'), [rig.key]),
      new BackupLife(DAY_MS),
      createLog('silent'),
      { clusters },
    );
  await keep(['other']);
  expect(await restore(rig, { plans, dryRun: true })).toEqual({ x: 'WouldRestore' });
  await keep(['main']);
  await expect(rig.decide(requestRestore, { plans })).rejects.toThrow('expired');
});

test('a restore that cannot be done lapses, and nothing comes back later', async () => {
  const { rig, k, made, plans } = await collected(['ConfigMap'], (rig) =>
    rig.dependent('x', { finalizers: ['example.com/hold'] }),
  );
  const id = await rig.decide(requestRestore, { plans });
  expect((await attempt(rig, id)).items).toMatchObject([
    { state: 'Pending', message: expect.stringContaining('still being deleted') },
  ]);
  await k.patch(made, { metadata: { finalizers: null } });
  await rig.pass(600_000);
  expect((await attempt(rig, id)).items).toMatchObject([{ state: 'Failed' }]);
  expect((await k.call('GET', made.url)).status).toBe(404);
});

// Last, as the controllers stay on.
test('a Namespace comes back with its contents, owners first, and without dead references', async () => {
  const { rig, k, made, plans } = await collected(['Namespace'], async (rig) => {
    const space = await rig.dependent('space', { kind: 'Namespace' });
    const make = (kind, name, fields) => rig.k.make(kind, `${space.name}/${name}`, fields);
    const parent = await make('Deployment.apps', 'parent');
    const dead = { apiVersion: 'v1', kind: 'Secret', name: 'long-gone', uid: 'none' };
    const account = await make('ServiceAccount', 'child', { ownerReferences: [referenceTo(parent), dead] });
    await make('Pod', 'remade', { ownerReferences: [referenceTo(parent, { controller: true })] });
    await make('Pod', 'bare');
    await make('Job.batch', 'job', { spec: { template: { spec: podSpec({ restartPolicy: 'Never' }) } } });
    await make('PersistentVolumeClaim', 'claim');
    return { space, parent, account };
  });
  await k.startControllers('namespace-controller,persistentvolumeclaim-protection-controller');
  await until('the Namespace to be gone', async () => (await k.call('GET', made.space.url)).status === 404, 90_000);
  expect(await restore(rig, { plans, only: ['job/job'] })).toEqual({ [made.space.name]: 'Restored', job: 'Restored' });
  expect(await restore(rig, { plans })).toEqual({
    [made.space.name]: 'Exists',
    job: 'Exists',
    parent: 'Restored',
    child: 'Restored',
    bare: 'Restored',
    claim: 'Restored',
    remade: 'Skipped',
  });
  const { uid } = (await k.read(made.parent)).metadata;
  expect((await k.read(made.account)).metadata.ownerReferences).toEqual([referenceTo({ ...made.parent, uid })]);
});
