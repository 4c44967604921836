// Backups of owners, and restoring with them. restore.test.js runs these on its servers.
import { BackupLife, ClusterWorker, keepBackups } from '#execution';
import { Clusters, KubeError, loadClusters } from '#kube';
import { BackupCipher, Key, createLog } from '#runtime';
import {
  approvePlans,
  listPlanItems,
  readPlanRestores,
  readRestore,
  readStatus,
  requestRestore,
  takeOutgoingRestores,
} from '#store';
import { until } from '../lab/index.js';
import { TEAM, referenceTo } from '../support/rig.js';
import { attempt, finish, gone, loseOwner } from '../support/restoring.js';

const DAY_MS = 86_400_000;
const BACKUP = { backup: true };

const request = (rig, plans, more) => rig.decide(requestRestore, { plans, withOwner: true, ...more });
const undo = async (rig, plans, more) => finish(rig, await request(rig, plans, more));
const states = (items) => items.map(({ kind, state }) => `${kind} ${state}`);
const isMissing = async (rig, object) => (await rig.k.call('GET', object.url)).status === 404;
const statusOf = async (rig) => (await rig.database.read(readStatus)).clusters[0];
const upkeep = (rig, cipher = rig.cipher) =>
  keepBackups(rig.database, cipher, new BackupLife(30 * DAY_MS), createLog('silent'));
const isKept = async (rig, { uid }) =>
  (await rig.sql('select from owner_backups where uid = $1 and sealed is not null', uid)).length > 0;

/** Changes an owner, and waits until the watcher has published what that means for its backup. */
async function change(rig, owner, patch) {
  await rig.plan();
  await rig.k.patch(owner, patch);
  const names = ({ data }) =>
    data.backups?.some(({ uid }) => uid === owner.uid) || data.dropped?.includes(owner.uid) || false;
  await until('its backup', () => rig.undelivered.some(names));
}

/** The object that has this one's name now, once the planner has judged it. */
async function successorOf(rig, object) {
  const now = await rig.k.read(object);
  await rig.seen(now.metadata, 'created');
  return now;
}

async function carryOut(rig) {
  const [{ id, state }] = await rig.plans();
  if (state === 'NeedsApproval') await rig.decide(approvePlans, { plans: [{ id }] });
  await rig.judge();
  await rig.execute();
  return id;
}

export function testRestoresWithOwner(newRig) {
  test('a Secret comes back as it last was, with its finalizers, and was nowhere in the clear', async () => {
    const rig = await newRig();
    const { k, name } = rig;
    const [first, last] = [btoa('first-password'), btoa('last-password')];
    const owner = await k.make('Secret', `${name}/${name}-red`, { data: { first }, finalizers: ['example.com/hold'] });
    const [other, dependent] = [await k.make('Secret', `${name}/other`), await rig.dependent('x')];
    const published = [];
    const { take } = rig;
    rig.take = (messages) => take(messages, void published.push(...messages));
    await rig.start(rig.policy({}, { kind: 'Secret', backup: true, backupIf: "owner.metadata.name.endsWith('-red')" }));
    await change(rig, owner, { data: { first: null, last } });
    await k.remove(owner);
    await k.patch(owner, { metadata: { finalizers: null } });
    await rig.seen(owner, 'deleted');
    await rig.plan();
    const plans = [await carryOut(rig)];
    expect([await isKept(rig, owner), await isKept(rig, other)]).toEqual([true, false]);
    const stored = await rig.sql(
      "select data::text from events union all select encode(sealed, 'escape') from owner_backups",
    );
    expect(JSON.stringify([published, stored])).not.toMatch(new RegExp(`${first}|${last}|-password`));

    const restoresOf = async () => {
      const [plan] = await rig.plans();
      return rig.database.read((sql) => readPlanRestores(sql, plan));
    };
    expect(states(await undo(rig, plans, { dryRun: true }))).toEqual(['Secret WouldRestore', 'ConfigMap WouldRestore']);
    expect(await restoresOf()).toEqual({ restored: 0, backedUpOwner: { asOf: expect.any(String), mayBeStale: false } });

    expect(await undo(rig, plans)).toMatchObject([{ uid: owner.uid, isOwner: true }, { uid: dependent.uid }]);
    expect((await rig.audit({ action: 'Restore' })).map(({ object, outcome }) => [object.uid, outcome])).toEqual([
      [owner.uid, 'Done'],
      [dependent.uid, 'Done'],
    ]);
    const [back, held] = [await successorOf(rig, owner), await successorOf(rig, dependent)];
    expect([back.data, back.metadata.finalizers]).toEqual([{ last }, ['example.com/hold']]);
    await rig.plan();
    expect(await rig.verdict(held.metadata)).toBe('Owned/OwnerAlive');

    expect(states(await undo(rig, plans))).toEqual(['Secret Exists', 'ConfigMap Exists']);
    expect(await restoresOf()).toMatchObject({
      restored: 1,
      backedUpOwner: undefined,
      ownerRestore: { state: 'Restored' },
    });
    expect((await rig.database.read((sql) => listPlanItems(sql, plans[0], {}))).items).toMatchObject([
      { state: 'Deleted', restore: { state: 'Restored', actor: 'ada', newUid: held.metadata.uid } },
    ]);
  });

  test('an owner comes back before its plan has deleted anything, and by its UID if it has no plan', async () => {
    const rig = await newRig();
    const [owner, alone, dependent] = [await rig.owner(), await rig.owner('alone'), await rig.dependent('x')];
    await rig.start(rig.policy({ grace: '1h' }, BACKUP));
    await Promise.all([rig.remove(owner), rig.remove(alone)]);
    await rig.plan();
    const plans = (await rig.plans()).map(({ id }) => id);
    await expect(request(rig, plans, { withOwner: false })).rejects.toThrow('it is Waiting, and has deleted nothing');
    await expect(request(rig, plans, { only: ['cm/x'] })).rejects.toThrow('no backup matches');
    await expect(request(rig, [], { owner: alone.uid, cluster: 'other' })).rejects.toThrow('no backup matches');

    expect(await undo(rig, plans)).toMatchObject([{ uid: owner.uid, state: 'Restored' }]);
    await successorOf(rig, owner);
    await rig.plan();
    expect([await rig.states(), await rig.verdict(dependent)]).toEqual([
      ['Cancelled/OwnerDeleted'],
      'Owned/OwnerAlive',
    ]);

    expect(await undo(rig, [], { owner: alone.uid })).toMatchObject([{ uid: alone.uid, state: 'Restored' }]);
    expect((await rig.audit({ action: 'Restore' })).map(({ plan }) => plan)).toEqual([plans[0], undefined]);
  });

  test('links by UID and ownerReferences lead to the new UID, and what was not deleted yet stays', async () => {
    const rig = await newRig();
    const owner = await rig.owner();
    const labels = { [rig.name]: owner.uid };
    const [map, secret] = [
      await rig.dependent('map', { labels }),
      await rig.dependent('secret', { kind: 'Secret', labels }),
    ];
    const link = { name: undefined, uid: { label: rig.name }, ...BACKUP };
    await rig.start(rig.policy({}, link), rig.policy({ grace: '1h', dependents: { kinds: ['Secret'] } }, link, 'slow'));
    await rig.remove(owner);
    await rig.plan();
    await rig.k.patch(map, { metadata: { ownerReferences: [referenceTo(owner)] } });
    await rig.execute();
    const [{ id }] = await rig.plans({ state: 'Done' });
    await undo(rig, [id]);
    const [{ metadata: back }, { metadata: held }] = [await successorOf(rig, owner), await successorOf(rig, map)];
    expect(held).toMatchObject({ labels: { [rig.name]: back.uid }, ownerReferences: [{ uid: back.uid }] });

    // The planner has not heard of the restore when the grace period ends, so it is the proof that keeps the Secret.
    await rig.pass(3_600_001);
    await rig.judge();
    await rig.execute();
    expect(await rig.outcomes(secret)).toEqual(['Intended', 'Refused']);
    await rig.plan();
    expect([await rig.verdict(held), await rig.verdict(secret)]).toEqual(['Owned/OwnerAlive', 'Owned/OwnerAlive']);
  });

  test("the rest waits for the executor of the owner's cluster, and stays deleted if the owner fails", async () => {
    const rig = await newRig();
    // One API server under two names.
    rig.clusters.close();
    rig.clusters = await loadClusters({ kubeconfig: rig.k.kubeconfig, context: ['main=main', 'hub=main'] }, {});
    const spokes = new BackupCipher(new Key(Key.generate(), 'a test'));
    Object.assign(rig.context, { clusters: rig.clusters, cipher: spokes });
    const [owner, dependent] = [await rig.owner(), await rig.dependent('x')];
    await rig.start(
      rig.policy({ dependents: { kinds: ['ConfigMap'], clusters: ['main'] } }, { cluster: 'hub', ...BACKUP }),
    );
    const plans = [await loseOwner(rig, owner)];

    async function work(id, cluster, context) {
      const worker = new ClusterWorker({ ...rig.context, ...context }, cluster);
      worker.accept({ type: 'dev.gleaner.command.restore', data: { cluster, restore: id } });
      await worker.step();
      return (await rig.database.read((sql) => readRestore(sql, id))).items;
    }
    const failing = await request(rig, plans);
    await work(failing, 'hub');
    expect(await work(failing, 'main')).toMatchObject([
      { cluster: 'hub', state: 'Pending', message: expect.stringContaining('GLEANER_OLD_BACKUP_KEYS') },
      { cluster: 'main', state: 'Pending', message: 'it waits for its owner to be restored' },
    ]);
    await rig.pass(20_001);
    expect(states(await work(failing, 'hub'))).toEqual([`${TEAM} Failed`, 'ConfigMap Failed']);
    expect(await isMissing(rig, dependent)).toBe(true);

    const id = await request(rig, plans);
    const due = async () => (await rig.database.transaction(takeOutgoingRestores)).map(({ cluster }) => cluster);
    await due();
    const hubs = { cipher: rig.cipher, clusters: new Clusters([rig.clusters.get('hub')]) };
    expect(states(await work(id, 'hub', hubs))).toEqual([`${TEAM} Restored`, 'ConfigMap Pending']);
    expect(await due()).toEqual(['main']);
    expect(states(await work(id, 'main'))).toEqual([`${TEAM} Restored`, 'ConfigMap Restored']);
  });

  test.each([
    ['AllOwnersGone', 'Skipped'],
    ['AnyOwnerGone', 'Restored'],
  ])('under %s, the owner that did not decide is %s', async (deleteWhen, state) => {
    const rig = await newRig();
    const [red, blue] = [await rig.owner('red'), await rig.owner('blue')];
    await rig.dependent('x', { labels: { ...rig.marks(), second: blue.name } });
    const owners = [rig.name, 'second'].map((label) => ({ kind: TEAM, name: { label }, ...BACKUP }));
    await rig.start(rig.policy({ deleteWhen, owners, dependents: { kinds: ['ConfigMap'], namespaces: [rig.name] } }));
    await rig.remove(blue);
    const plans = [await loseOwner(rig, red)];
    const byName = (items) => Object.fromEntries(items.map((item) => [item.name, item.state]));
    expect(byName(await undo(rig, plans))).toEqual({ [red.name]: 'Restored', [blue.name]: state, x: 'Restored' });
    await undo(rig, plans, { owner: blue.uid });
    expect(await isMissing(rig, blue)).toBe(false);
  });

  test('an owner that went unseen comes back with a warning, and a namesake is left alone', async () => {
    const rig = await newRig();
    const [owner, dependent] = [await rig.owner(), await rig.dependent('x')];
    await rig.start(rig.policy({}, BACKUP));
    // The label is recorded, which shows that the owner still lived after the dependent was first listed.
    await change(rig, owner, { spec: { seats: 5 }, metadata: { labels: { seen: 'yes' } } });
    await rig.plan();
    rig.watcher.stop();
    await rig.k.patch(owner, { spec: { seats: 7 } });
    await rig.k.remove(owner);
    await rig.start(rig.policy({}, BACKUP));
    const plans = [await carryOut(rig)];

    const namesake = await rig.owner('red', { spec: { seats: 1 } });
    expect(states(await undo(rig, plans))).toEqual([`${TEAM} Exists`, 'ConfigMap Restored']);
    expect((await rig.k.read(owner)).spec).toEqual({ seats: 1 });
    await Promise.all([rig.k.remove(namesake), rig.k.remove(dependent)]);
    expect(await undo(rig, plans)).toMatchObject([
      { state: 'Restored', message: expect.stringMatching(/did not see its deletion.*changes made after \d{4}-/) },
      { state: 'Restored' },
    ]);
    expect((await rig.k.read(owner)).spec).toEqual({ seats: 5 });
  });

  test('an owner waits for its CRD, and names its missing Namespace to an executor that cannot read it', async () => {
    const rig = await newRig();
    const [{ k, name }, kind] = [rig, 'Crew.example.com'];
    const crd = await k.define(kind, 'Namespaced');
    const owner = await k.make(kind, `${name}/${name}-red`);
    await rig.dependent('x');
    await rig.start(rig.policy({}, { kind, ...BACKUP }));
    const plans = [await loseOwner(rig, owner)];

    rig.before.get = (info) => {
      if (info.kind === 'Namespace') throw new KubeError('main', 'forbidden', 403);
    };
    const [real] = rig.clusters.all;
    rig.before.create = (info, object) =>
      real.create(info, { ...object, metadata: { ...object.metadata, namespace: 'nowhere' } });
    expect(await undo(rig, plans)).toMatchObject([
      { state: 'Failed', message: `its Namespace ${name} does not exist; restore or create that first` },
      { state: 'Failed', message: expect.stringContaining('an owner could not be restored') },
    ]);

    rig.before = {};
    const { apiVersion, spec, metadata } = await k.read(crd);
    await k.remove(crd);
    await gone(k, crd);
    const id = await request(rig, plans);
    await until('the lack of its CRD to show', async () => {
      const { items } = await attempt(rig, id);
      return states(items).join() === `${kind} Pending,ConfigMap Pending` && /CRD|not served/.test(items[0].message);
    });
    await k.call('POST', crd.url.replace(/\/[^/]+$/, ''), {
      apiVersion,
      kind: 'CustomResourceDefinition',
      metadata: { name: metadata.name },
      spec,
    });
    expect(states(await finish(rig, id))).toEqual([`${kind} Restored`, 'ConfigMap Restored']);
  });

  test('a Namespace comes back as an owner, and before an owner that lived in it', async () => {
    const rig = await newRig();
    const { k, name } = rig;
    const space = await k.make('Namespace', `${name}-home`, { labels: { [name]: 'boss' } });
    const boss = await k.make('ConfigMap', `${space.name}/boss`);
    await rig.dependent('outside', { kind: 'ServiceAccount', labels: { [`${name}-of`]: space.name } });
    const dependents = { kinds: ['Namespace'], namespaces: [space.name] };
    await rig.start(
      rig.policy({ dependents }, { kind: 'ConfigMap', namespace: space.name, ...BACKUP }),
      rig.policy(
        { dependents: { kinds: ['ServiceAccount'] } },
        { kind: 'Namespace', name: { label: `${name}-of` }, ...BACKUP },
        'second',
      ),
    );
    const first = await loseOwner(rig, boss);
    const finalize = async () => {
      await k.call('PUT', `${space.url}/finalize`, { ...(await k.read(space)), spec: { finalizers: [] } });
      await gone(k, space);
    };
    await finalize();
    await rig.seen(space, 'deleted');
    await rig.plan();
    await rig.execute();
    expect(states(await undo(rig, [first]))).toEqual(['ConfigMap Restored', 'Namespace Restored']);

    // As though Gleaner had not deleted it, so that only the watcher's backup is left.
    await Promise.all([k.remove(boss), k.remove(space), rig.sql('delete from backups where plan_id = $1', first)]);
    await finalize();
    const [{ id }] = await rig.plans({ policy: 'second' });
    expect(states(await undo(rig, [id]))).toEqual(['Namespace Restored', 'ServiceAccount Restored']);
    expect((await k.read(space)).metadata.labels).toMatchObject({ [name]: 'boss' });
  });

  test("a CRD's plan is found by the namespace of its contents, which show their restore", async () => {
    const rig = await newRig();
    const [{ k, name }, kind] = [rig, 'Gadget.example.com'];
    const [owner, crd] = [await rig.owner(), await k.define(kind, 'Namespaced')];
    await k.patch(crd, { metadata: { labels: rig.marks() } });
    const gadget = await k.make(kind, `${name}/inside`);
    await rig.start(rig.policy({ dependents: { kinds: [crd.kind] } }, BACKUP));
    await until(
      'the list of its kind',
      async () => (await rig.plan(), (await rig.sql('select from objects where uid = $1', gadget.uid)).length > 0),
    );
    const plan = await loseOwner(rig, owner);
    const count = async (filter) => (await rig.plans(filter)).length;
    expect([await count({ namespace: name }), await count({ namespace: 'other' })]).toEqual([1, 0]);
    expect(await count({ namespace: name, kind: crd.kind })).toBe(0);

    await gone(k, crd);
    await undo(rig, [plan]);
    const [{ contents }] = await rig.plans({ plan });
    const { uid: newUid } = (await k.read(gadget)).metadata;
    expect(contents).toMatchObject([{ uid: gadget.uid, restore: { state: 'Restored', actor: 'ada', newUid } }]);
  });

  test('an owner that Gleaner deleted comes back from that backup, with or without backup: true', async () => {
    const rig = await newRig();
    const [team, middle] = [await rig.owner(), await rig.dependent('middle', { kind: 'ServiceAccount' })];
    await rig.k.make('ConfigMap', `${rig.name}/leaf`, { labels: { [`${rig.name}-of`]: 'middle' } });
    await rig.start(
      rig.policy({ dependents: { kinds: ['ServiceAccount'] } }, BACKUP),
      rig.policy({}, { kind: 'ServiceAccount', name: { label: `${rig.name}-of` } }, 'second'),
    );
    await loseOwner(rig, team);
    await rig.seen(middle, 'deleted');
    await rig.plan();
    await rig.execute();
    const plans = (await rig.plans()).map(({ id }) => id);
    expect(states(await undo(rig, [plans[1]], { dryRun: true }))).toEqual([
      'ServiceAccount WouldRestore',
      'ConfigMap WouldRestore',
    ]);
    expect(states(await undo(rig, plans))).toEqual([
      'ServiceAccount Restored',
      `${TEAM} Restored`,
      'ConfigMap Restored',
    ]);
  });

  test('nothing is kept without a key, of a large owner, or once it is no longer asked for', async () => {
    const rig = await newRig();
    const [owner, large] = [await rig.owner(), await rig.owner('large')];
    await rig.dependent('x');
    const policy = rig.policy({}, { backup: true, backupIf: "!('skip' in owner.metadata.labels)" });
    await rig.start(policy);
    await change(rig, large, { spec: { text: 'x'.repeat(500 * 1024) } });
    await rig.plan();
    expect(await isKept(rig, large)).toBe(true);
    await change(rig, large, { spec: { text: 'x'.repeat(512 * 1024) } });
    await rig.plan();
    expect([await isKept(rig, large), (await statusOf(rig)).ownersTooLarge]).toEqual([false, 1]);
    await change(rig, large, { metadata: { labels: { skip: 'yes' } } });
    await rig.plan();
    expect(await statusOf(rig)).not.toHaveProperty('ownersTooLarge');
    await rig.remove(large);

    expect([await isKept(rig, owner), (await statusOf(rig)).noBackupKey]).toEqual([true, undefined]);
    rig.watcherCipher = undefined;
    await rig.start(policy);
    await until('the status', async () => (await rig.plan(), (await statusOf(rig)).noBackupKey));
    expect(await isKept(rig, owner)).toBe(false);
    const plans = [await loseOwner(rig, owner)];
    await expect(request(rig, plans)).rejects.toThrow(`there is no backup of ${TEAM} ${owner.name}`);
    expect(await rig.sql('select from restores')).toEqual([]);
  });

  test('turning it on cancels no plan; a backup follows the key, and lasts as long as those of its dependents', async () => {
    const rig = await newRig();
    const [early, owner, idle] = [await rig.owner('early'), await rig.owner(), await rig.owner('idle')];
    await Promise.all([rig.dependent('x'), rig.dependent('y', { owner: 'early' })]);
    await rig.start(rig.policy({ mode: 'Approve' }));
    await rig.remove(early);
    await rig.plan();
    const open = await rig.plans();
    const policy = rig.policy({ mode: 'Approve' }, BACKUP);
    await rig.start(policy);
    expect(await rig.plans()).toEqual(open);

    await Promise.all([rig.remove(owner), rig.remove(idle)]);
    await rig.start(policy);
    await rig.pass(31 * DAY_MS);
    await upkeep(rig);
    expect([await isKept(rig, owner), await isKept(rig, idle)]).toEqual([true, false]);

    const [, { id }] = await rig.plans();
    await rig.decide(approvePlans, { plans: [{ id }] });
    await rig.judge();
    await rig.execute();
    const key = new Key(Key.generate(), 'a test');
    await upkeep(rig, new BackupCipher(key, [rig.key]));
    rig.context.cipher = new BackupCipher(key);
    expect(states(await undo(rig, [id], { dryRun: true }))).toEqual([`${TEAM} WouldRestore`, 'ConfigMap WouldRestore']);

    await until(
      'the deletion to be recorded',
      async () => (
        await rig.plan(),
        (await rig.sql("select from objects where name = 'x' and namespace = $1 and lived_until is null", rig.name))
          .length === 0
      ),
    );
    // The watcher, whose clock the rig does not move, dated that.
    await rig.sql("update past_findings set until = now() + interval '31 days' where plan_id = $1", id);
    await rig.pass(29 * DAY_MS);
    await upkeep(rig);
    expect(await isKept(rig, owner)).toBe(true);
    await rig.pass(2 * DAY_MS);
    await upkeep(rig);
    expect(await isKept(rig, owner)).toBe(false);
  });
}
