import { BackupLife, keepBackups } from '#execution';
import { KubeError, loadClusters } from '#kube';
import { BackupCipher, Key, createLog } from '#runtime';
import { locate, readBackupsUnder, readRestore, requestPutBack, requestRestore } from '#store';
import { podSpec, until, writeKubeconfig } from '../lab/index.js';
import { readBackups } from '../support/backups.js';
import { attempt, backUpWith, collect, finish, gone, restore } from '../support/restoring.js';
import { referenceTo, useRigs } from '../support/rig.js';
import { testRestoresWithOwner } from './restore-owner.part.js';

const newRig = useRigs();
const DAY_MS = 86_400_000;

const collected = async (...args) => collect(await newRig(), ...args);

test('a Secret comes back with its data, is kept until an owner has held it, and the trail says who asked', async () => {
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

  const again = await rig.owner();
  await rig.seen(again, 'created');
  await rig.plan();
  expect(await rig.verdict(back.metadata)).toBe('Owned/OwnerAlive');
  await rig.remove(again);
  await rig.plan();
  await rig.execute();
  expect(await rig.outcomes(back.metadata)).toContain('Deleted');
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

test('a Service gives up just the address or port that is taken', async () => {
  // From the start of each range, which Kubernetes does not hand out by itself.
  const specOf = (i) => ({
    type: 'LoadBalancer',
    externalTrafficPolicy: 'Local',
    clusterIP: `127.96.0.${10 + i}`,
    healthCheckNodePort: 30020 + i,
    ports: [0, 1].map((n) => ({ name: `p${n}`, port: 80 + n, nodePort: 30000 + 10 * n + i })),
  });
  const allocated = ({ spec }) => ({
    address: spec.clusterIP,
    first: spec.ports[0].nodePort,
    second: spec.ports[1].nodePort,
    health: spec.healthCheckNodePort,
  });
  const taken = {
    none: [],
    address: ['address'],
    port: ['second'],
    health: ['health'],
    all: ['address', 'first', 'second', 'health'],
  };
  const before = {};
  const { rig, k, made, plans } = await collected(['Service'], (rig) =>
    Promise.all(
      Object.keys(taken).map(async (name, i) => {
        const service = await rig.dependent(name, { kind: 'Service', spec: specOf(i) });
        before[name] = allocated(await rig.k.read(service));
        return service;
      }),
    ),
  );
  for (const [name, what] of Object.entries(taken))
    for (const each of what) {
      const spec =
        each === 'address'
          ? { clusterIP: before[name].address, ports: [{ port: 80 }] }
          : {
              type: 'NodePort',
              clusterIP: '',
              ports: [{ port: 80, nodePort: before[name][each] }],
            };
      await k.make('Service', `${rig.name}/squatter-${name}-${each}`, { spec });
    }
  const items = await finish(rig, await rig.decide(requestRestore, { plans }));
  for (const service of made) {
    const now = allocated(await k.read(service));
    expect(Object.keys(now).filter((key) => now[key] !== before[service.name][key])).toEqual(taken[service.name]);
  }
  expect(items.find(({ name }) => name === 'health')).toMatchObject({
    state: 'Restored',
    message: `it has given up its health check port ${before.health.health}`,
  });
});

test('finished Jobs and Pods stay away unless --only names them', async () => {
  const { rig, k, made, plans } = await collected(['Job.batch', 'Pod'], async (rig) => {
    const spec = { template: { spec: podSpec({ restartPolicy: 'Never' }) } };
    const [done, pod] = [
      await rig.dependent('done', { kind: 'Job.batch', spec }),
      await rig.dependent('ended', { kind: 'Pod' }),
    ];
    const now = new Date().toISOString().replace(/\.\d+/, '');
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    await rig.k.patch(
      { url: `${done.url}/status` },
      { status: { startTime: now, completionTime: now, succeeded: 1, conditions } },
    );
    await rig.k.patch({ url: `${pod.url}/status` }, { status: { phase: 'Failed' } });
    await rig.dependent('running', { kind: 'Job.batch', spec });
    return done;
  });
  const ownerReferences = [referenceTo(made, { controller: true })];
  const metadata = { namespace: rig.name, name: 'straggler', uid: 'pod', ownerReferences };
  await backUpWith(rig, plans[0], made, [['Pod', { apiVersion: 'v1', kind: 'Pod', metadata, spec: podSpec() }]]);
  const skipped = { ended: 'Skipped', straggler: 'Skipped', done: 'Skipped' };
  expect(await restore(rig, { plans, dryRun: true })).toEqual({ ...skipped, running: 'WouldRestore' });
  expect(await restore(rig, { plans })).toEqual({ ...skipped, running: 'Restored' });
  expect((await k.call('GET', made.url)).status).toBe(404);
  expect(await restore(rig, { plans, only: ['job/done', 'pod/ended'] })).toEqual({
    done: 'Restored',
    ended: 'Restored',
    straggler: 'Skipped',
  });
});

test('what is refused is tried again after the rest, webhooks wait for that, and a lasting refusal ends the restore', async () => {
  const WEBHOOK = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
  const { rig, k, plans } = await collected(['ConfigMap', 'Deployment.apps', WEBHOOK], async (rig) => {
    await rig.k.make(WEBHOOK, 'hook', { labels: rig.marks() });
    await rig.dependent('needed', { kind: 'Deployment.apps' });
    for (const name of ['needy', 'hopeless']) await rig.dependent(name);
  });
  const created = [];
  rig.before.create = (_, { metadata: { name } }) => {
    if (name === 'hopeless' || (name === 'needy' && !created.includes('needed')))
      throw new KubeError(k.name, 'denied', 400);
    created.push(name);
  };
  const { done, items } = await attempt(rig, await rig.decide(requestRestore, { plans }));
  expect([done, created]).toEqual([true, ['needed', 'needy', 'hook']]);
  expect(items.filter(({ state }) => state !== 'Restored')).toMatchObject([
    { name: 'hopeless', state: 'Failed', message: expect.stringContaining('denied') },
  ]);
});

test('an object whose Namespace is gone fails at once, and says so', async () => {
  const { rig, made, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  const metadata = { namespace: 'nowhere', name: 'lost', uid: 'lost' };
  await backUpWith(rig, plans[0], made, [['Secret', { apiVersion: 'v1', kind: 'Secret', metadata }]]);
  expect((await attempt(rig, await rig.decide(requestRestore, { only: ['secret/lost'] }))).items).toMatchObject([
    { state: 'Failed', message: expect.stringContaining('Namespace nowhere does not exist') },
  ]);
});

test('a put-back without the right to create names the right, and a command that works', async () => {
  const { rig, k, made, plans } = await collected(['Secret'], (rig) => rig.dependent('s', { kind: 'Secret' }));
  const limited = await loadClusters({ kubeconfig: writeKubeconfig([k], 'limited') }, {});
  rig.before.create = (...args) => limited.all[0].create(...args);
  const request = { plan: plans[0], cluster: 'main', targets: [made.uid], reason: 'its owner returned' };
  const { items } = await attempt(rig, await rig.database.transaction((sql) => requestPutBack(sql, request)));
  limited.close();
  delete rig.before.create;
  expect(items).toMatchObject([{ state: 'Failed', message: expect.stringContaining('the right to create secrets') }]);
  const [, plan, only, namespace] = /run: gleaner restore (\S+) --only (\S+) -n (\S+)$/.exec(items[0].message);
  expect((await rig.audit({ action: 'Restore' }))[0].message).toBe(items[0].message);
  expect(await restore(rig, { plans: [plan], only: [only], namespace })).toEqual({ s: 'Restored' });
});

test.each([false, true])(
  'kinds that share a UID are all backed up, and all come back (embedded: %s)',
  async (embedded) => {
    const rig = await newRig({ embedded });
    const { made, plans } = await collect(rig, ['ConfigMap'], () => rig.dependent('x'));
    const twin = (kind, name, fields) => [
      kind,
      { apiVersion: 'v1', kind, metadata: { namespace: rig.name, name, uid: 'one' }, ...fields },
    ];
    // The Service stands for a view that cannot be created. The long name is more than an index could hold.
    const long = Array.from({ length: 200 }, () => crypto.randomUUID()).join('');
    await backUpWith(rig, plans[0], made, [
      twin('Secret', 'a'),
      twin('ServiceAccount', 'a'),
      twin('Secret', 'b'),
      twin('Service', long),
    ]);
    await backUpWith(rig, plans[0], made, [twin('Secret', 'b', { stringData: { version: 'later' } })]);
    expect(await rig.database.read((sql) => readBackups(sql, plans[0]))).toHaveLength(5);
    const items = await finish(rig, await rig.decide(requestRestore, { plans }));
    expect(items.map(({ kind, name, state }) => `${kind}/${name.replace(long, 'long')} ${state}`).sort()).toEqual([
      'ConfigMap/x Restored',
      'Secret/a Restored',
      'Secret/b Restored',
      'Service/long Skipped',
      'ServiceAccount/a Restored',
    ]);
    expect((await rig.k.read({ url: `/api/v1/namespaces/${rig.name}/secrets/b` })).data).toEqual({
      version: btoa('later'),
    });
  },
);

test('large backups are resealed and restored a few at a time, and a deletion does not wait for the end', async () => {
  const { rig, k, made, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  const data = { blob: 'A'.repeat(1_000_000) };
  const secrets = Array.from({ length: 12 }, (_, i) => [
    'Secret',
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: rig.name, name: `s${i}`, uid: `s${i}` }, data },
  ]);
  await backUpWith(rig, plans[0], made, secrets);
  const batch = await rig.database.read((sql) => readBackupsUnder(sql, [rig.key.id], undefined));
  expect(batch.filter(({ kind }) => kind === 'Secret')).toHaveLength(5);
  const fresh = new Key(Key.generate(), 'a test');
  await keepBackups(rig.database, new BackupCipher(fresh, [rig.key]), new BackupLife(DAY_MS), createLog('silent'));
  rig.context.cipher = new BackupCipher(fresh);

  const [owner, orphan] = [await rig.owner('blue'), await rig.dependent('orphan', { owner: 'blue' })];
  await Promise.all([rig.seen(owner, 'created'), rig.seen(orphan, 'created')]);
  await rig.remove(owner);
  await rig.plan();
  const id = await rig.decide(requestRestore, { plans });
  rig.before.create = () => void (rig.elapsedMs += 1000);
  await rig.sender.sendCommands();
  await rig.worker.step();
  const { items } = await rig.database.read((sql) => readRestore(sql, id));
  expect(items.filter(({ kind, state }) => kind === 'Secret' && state === 'Restored')).toHaveLength(5);
  expect((await k.call('GET', orphan.url)).status).toBe(404);
  expect((await finish(rig, id)).map(({ state }) => state)).toEqual(Array(13).fill('Restored'));
  expect((await k.read({ url: `/api/v1/namespaces/${rig.name}/secrets/s11` })).data).toEqual(data);
});

/** A Deployment that was deleted, and a Secret that it owned. */
async function withSecret() {
  let secret;
  const { rig, k, made, plans } = await collected(['Deployment.apps'], async (rig) => {
    const parent = await rig.dependent('db', { kind: 'Deployment.apps' });
    const ownerReferences = [referenceTo(parent, { controller: true, blockOwnerDeletion: true })];
    secret = await rig.k.make('Secret', `${rig.name}/password`, { stringData: { word: 'sesame' }, ownerReferences });
    return parent;
  });
  return { rig, k, parent: made, secret, plans };
}

test('a Secret that Kubernetes has yet to take along is given to its restored owner', async () => {
  const { rig, k, parent, secret, plans } = await withSecret();
  expect(await restore(rig, { plans })).toEqual({ db: 'Restored', password: 'Restored' });
  const { uid } = (await k.read(parent)).metadata;
  expect((await k.read(secret)).metadata).toMatchObject({ uid: secret.uid, ownerReferences: [{ uid }] });
});

test('without the right to patch, the owner waits until the old Secret has gone and is back', async () => {
  const { rig, k, parent, secret, plans } = await withSecret();
  rig.before.patch = () => Promise.reject(new KubeError(k.name, 'forbidden', 403));
  const id = await rig.decide(requestRestore, { plans });
  expect((await attempt(rig, id)).items.map(({ state }) => state)).toEqual(['Pending', 'Pending']);
  expect((await k.call('GET', parent.url)).status).toBe(404);
  await k.remove(secret);
  expect(await finish(rig, id)).toContainEqual(
    expect.objectContaining({
      name: 'password',
      state: 'Restored',
      message: expect.stringContaining('the right to patch secrets'),
    }),
  );
  expect((await k.read(secret)).data).toEqual({ word: btoa('sesame') });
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
  rig.context.cipher = new BackupCipher(fresh);
  expect(await restore(rig, { plans })).toEqual({ x: 'Failed' });
  await keepBackups(rig.database, new BackupCipher(fresh, [rig.key]), new BackupLife(DAY_MS), createLog('silent'));
  expect(await restore(rig, { plans })).toEqual({ x: 'Restored' });
});

test('backups expire after their time, and not before', async () => {
  const { rig, plans } = await collected(['ConfigMap'], (rig) => rig.dependent('x'));
  const sweepAfter = async (ms) => {
    await rig.pass(ms);
    await keepBackups(rig.database, rig.cipher, new BackupLife(30 * DAY_MS), createLog('silent'));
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
      new BackupCipher(new Key(Key.generate(), 'a test'), [rig.key]),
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

// Before the tests that start Kubernetes' controllers, which would race with these.
describe('with the owner', () => testRestoresWithOwner(newRig));

// The rest come last, as their controllers stay on.
test('a Secret that Kubernetes took along is back before its controller, and then belongs to it again', async () => {
  const { rig, k, parent, secret, plans } = await withSecret();
  const controllers = await k.startControllers('garbagecollector');
  await gone(k, secret);
  await until("the Secret's record", async () => {
    rig.elapsedMs += 10_000;
    await rig.worker.step();
    return (await rig.outcomes(secret)).includes('Deleted');
  });
  const lives = await rig.database.read((sql) => locate(sql, { kind: 'Secret', name: 'password' }));
  expect(lives.map(({ uid }) => uid)).toEqual([secret.uid]);
  expect(await restore(rig, { only: ['secret/password'], dryRun: true })).toEqual({ password: 'WouldRestore' });
  let atOwnersBirth;
  rig.before.create = async ({ kind }) => {
    if (kind === parent.kind) atOwnersBirth = (await k.call('GET', secret.url)).body.data;
  };
  expect(await restore(rig, { plans })).toEqual({ db: 'Restored', password: 'Restored' });
  expect(atOwnersBirth).toEqual({ word: btoa('sesame') });
  const { uid } = (await k.read(parent)).metadata;
  expect((await k.read(secret)).metadata.ownerReferences).toEqual([
    referenceTo({ ...parent, uid }, { controller: true }),
  ]);
  await controllers.stop();
});

test('a claim binds to its retained volume again, but not to one that another claim has had since', async () => {
  const phaseOf = async (k, object) => (await k.read(object)).status.phase;
  const reaches = (k, object, phase) =>
    until(`${object.name} to be ${phase}`, async () => (await phaseOf(k, object)) === phase, 60_000);
  const volumes = {};
  const { rig, k, made, plans } = await collected(['pvc'], async (rig) => {
    const names = 'persistentvolume-binder,persistentvolumeclaim-protection-controller';
    await rig.k.startControllers(names, { 'pvclaimbinder-sync-period': '1s' });
    const claims = [];
    for (const name of ['mine', 'theirs']) {
      const [storage, accessModes] = [{ storage: '1Gi' }, ['ReadWriteOnce']];
      volumes[name] = await rig.k.make('PersistentVolume', name, {
        spec: {
          capacity: storage,
          accessModes,
          storageClassName: name,
          persistentVolumeReclaimPolicy: 'Retain',
          hostPath: { path: '/nowhere' },
        },
      });
      const spec = { accessModes, storageClassName: name, resources: { requests: storage } };
      claims.push(await rig.dependent(name, { kind: 'PersistentVolumeClaim', spec }));
    }
    for (const claim of claims) await reaches(rig.k, claim, 'Bound');
    return claims;
  });
  for (const volume of Object.values(volumes)) await reaches(k, volume, 'Released');
  await k.patch(volumes.theirs, { spec: { claimRef: { uid: 'another' } } });

  rig.before.patch = () => Promise.reject(new KubeError(k.name, 'forbidden', 403));
  const items = await finish(rig, await rig.decide(requestRestore, { plans }));
  expect(Object.fromEntries(items.map(({ name, message }) => [name, message]))).toEqual({
    mine: expect.stringContaining('get and patch persistentvolumes'),
    theirs: expect.stringContaining('given to another claim'),
  });
  delete rig.before.patch;
  expect(await restore(rig, { plans })).toEqual({ mine: 'Exists', theirs: 'Exists' });
  await reaches(k, made[0], 'Bound');
  expect([await phaseOf(k, made[1]), (await k.read(volumes.theirs)).spec.claimRef.uid]).toEqual(['Pending', 'another']);
});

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

  // Its contents keep it no longer than it keeps itself.
  const back = (await k.read(made.space)).metadata;
  await rig.seen((await k.read(made.account)).metadata, 'created');
  await rig.plan();
  expect(await rig.verdict(back)).toBe('Kept/Protected');
  await rig.remove(await rig.owner());
  await rig.plan();
  expect(await rig.verdict(back)).toBe('Orphan/OwnerDeleted');
});
