// The moments around a delete: an owner that returns, a slow read, a database that is away, a server that says no.
import { explain } from '#forensics';
import { KubeError } from '#kube';
import {
  appendAudit,
  numberClusters,
  pause,
  verifyAudit,
  openChannel,
  readNotifiedPutBack,
  readObjectRecord,
  readPendingPlanNotifications,
  readStatus,
} from '#store';
import { exists, sleep, until } from '../lab/index.js';
import { TEAM, referenceTo, useRigs } from '../support/rig.js';

const newRig = useRigs();

async function planned(link, spec) {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x', { data: { word: 'sesame' } })];
  await rig.start(rig.policy(spec, link));
  await rig.database.transaction(async (sql) => openChannel(sql, 'test', await sql.timestamp(-1000)));
  await rig.remove(owner);
  await rig.plan();
  return { rig, x };
}

const returning = (rig) => async () => void (await rig.owner());
const present = async (rig, { url }) => (await rig.k.call('GET', url)).body;
const status = (rig) => rig.database.read(readStatus);

describe('an owner that returns while the delete is on its way', () => {
  test('gets its object back at once and unmarked, with a record and a notice', async () => {
    const { rig, x } = await planned();
    rig.before.delete = returning(rig);
    await rig.execute();
    const { data, metadata } = await present(rig, x);
    expect(data).toEqual({ word: 'sesame' });
    expect(Object.keys(metadata.annotations ?? {}).filter((key) => key.includes('keep'))).toEqual([]);
    expect(await rig.outcomes(x)).toEqual(['Intended', 'Deleted', 'Done']);
    const [record] = await rig.audit({ action: 'Restore' });
    expect(record).toMatchObject({ actor: 'gleaner', reason: expect.stringContaining('an owner returned') });

    const pending = await rig.database.read((sql) => readPendingPlanNotifications(sql, 'test'));
    expect(pending).toContainEqual(expect.objectContaining({ occasion: 'plan.put-back', subject: record.plan }));
    await rig.seen({ name: 'x', uid: metadata.uid }, 'created');
    await rig.plan();
    expect(await rig.verdict(metadata)).toBe('Owned/OwnerAlive');
  });

  test('gets nothing back under Purge', async () => {
    const { rig, x } = await planned({ successor: 'Purge' });
    // Creation times are cut to the second, and within one second the successor counts as the maker.
    await sleep(1000);
    rig.before.delete = returning(rig);
    await rig.execute();
    expect([(await present(rig, x)).code, await rig.outcomes(x)]).toEqual([404, ['Intended', 'Deleted']]);
    expect(await rig.sql('select uid from intents where recheck')).toEqual([]);
  });

  test('gets it back after a lost reply, although the policy was edited meanwhile', async () => {
    const { rig, x } = await planned();
    rig.before.delete = async () => {
      await rig.owner();
      await rig.k.remove(x);
      throw new KubeError('main', 'the connection was reset');
    };
    await rig.execute();
    await rig.start(rig.policy({ dependents: { kinds: ['Secret'] } }));
    await rig.pass(6000);
    rig.elapsedMs += 10_000;
    await rig.worker.step();
    expect(await rig.outcomes(x)).toEqual(['Intended', 'Failed', 'AlreadyGone', 'Done']);
    expect((await present(rig, x)).data).toEqual({ word: 'sesame' });
  });

  test('gets it back once it can be read again', async () => {
    const { rig, x } = await planned();
    rig.before.delete = async () => {
      await rig.owner();
      rig.before.get = ({ kind }) =>
        kind === TEAM ? Promise.reject(new KubeError('main', 'it failed', 500)) : undefined;
    };
    await rig.execute();
    expect((await present(rig, x)).code).toBe(404);
    rig.before = {};
    rig.elapsedMs += rig.worker.idleMs + 1;
    await rig.worker.step();
    expect((await present(rig, x)).data).toEqual({ word: 'sesame' });
  });

  test('does not get back what somebody else deleted, after the server had refused Gleaner', async () => {
    const { rig, x } = await planned();
    rig.before.delete = () => Promise.reject(new KubeError('main', 'denied', 403));
    await rig.execute();
    await rig.owner();
    await rig.k.remove(x);
    await rig.pass(6000);
    await rig.execute();
    expect([(await present(rig, x)).code, await rig.outcomes(x)]).toEqual([404, ['Intended', 'Failed', 'AlreadyGone']]);
  });

  test('does not get back what had gone well before it returned, by whichever hand', async () => {
    const { rig, x } = await planned();
    rig.before.delete = () => Promise.reject(new KubeError('main', 'the connection was reset'));
    await rig.execute();
    await rig.remove(x);
    // As if the watcher had seen that a minute ago.
    await rig.plan();
    await rig.sql(`update objects set lived_until = lived_until - interval '1 minute' where uid = $1`, x.uid);
    await rig.owner();
    await rig.pass(6000);
    await rig.execute();
    expect([(await present(rig, x)).code, await rig.outcomes(x)]).toEqual([404, ['Intended', 'Failed', 'AlreadyGone']]);
    expect(await rig.sql('select uid from intents where recheck')).toEqual([]);
  });

  test('is told what to restore where the executor may not create', async () => {
    const { rig, x } = await planned();
    rig.before.delete = returning(rig);
    rig.before.create = () =>
      Promise.reject(
        new KubeError(
          'main',
          'forbidden (403: configmaps is forbidden: User "u" cannot create resource "configmaps")',
          403,
        ),
      );
    await rig.execute();
    const [{ id }] = await rig.plans();
    const message = expect.stringContaining(`gleaner restore ${id} --only ConfigMap/x -n ${rig.name}`);
    expect((await status(rig)).failedPutBacks).toMatchObject([{ uid: x.uid, plan: id, message }]);
    expect(await rig.database.read((sql) => readNotifiedPutBack(sql, id))).toMatchObject({
      counts: { failed: 1 },
      objects: [{ message }],
    });
  });
});

describe('steps that run side by side', () => {
  test('a proof that is done waits for the backup, and deletes nothing if that fails', async () => {
    const { rig, x } = await planned();
    const gets = [];
    rig.before.get = ({ kind }) => void gets.push(kind);
    rig.context.ledger.intend = async () => {
      await until('the last read of the proof', () => gets.some((kind) => kind.startsWith('CustomResourceDefinition')));
      await sleep(100);
      throw new Error('the disk is full');
    };
    await expect(rig.execute()).rejects.toThrow('the disk is full');
    expect(await exists(x)).toBe(true);
  });

  test('a pause while the object is read leaves no intent', async () => {
    const { rig, x } = await planned();
    rig.before.get = async ({ kind }) => void (kind === 'ConfigMap' && (await rig.decide(pause, {})));
    await rig.execute();
    expect([await exists(x), await rig.outcomes(x)]).toEqual([true, []]);
  });

  test('the fingerprint is checked again if the object was slow to read', async () => {
    const { rig, x } = await planned();
    rig.before.get = async () => {
      await sleep(20);
      rig.elapsedMs += 101;
      rig.before.fingerprint = () => 'another';
    };
    await rig.execute();
    expect([await exists(x), await rig.outcomes(x)]).toEqual([true, ['Intended', 'Failed']]);
  });

  test('the children are read again if an owner was slow to read', async () => {
    const { rig, x } = await planned();
    rig.before.get = async ({ kind }) => {
      if (kind !== TEAM) return;
      delete rig.before.get;
      await sleep(100);
      const fields = { labels: { 'gleaner.dev/keep': 'true' }, ownerReferences: [referenceTo(x)] };
      await rig.k.make('Secret', `${rig.name}/adopted`, fields);
      rig.elapsedMs += 101;
    };
    await rig.execute();
    expect([await exists(x), await rig.outcomes(x)]).toEqual([true, ['Intended', 'Refused']]);
  });

  test('the children are read again if the backup was slow to commit', async () => {
    const { rig, x } = await planned();
    const [{ ledger }, gets] = [rig.context, []];
    const intend = ledger.intend.bind(ledger);
    rig.before.get = ({ kind }) => void gets.push(kind);
    ledger.intend = async (...given) => {
      await until('the last read of the proof', () => gets.some((kind) => kind.startsWith('CustomResourceDefinition')));
      await sleep(300);
      const fields = { labels: { 'gleaner.dev/keep': 'true' }, ownerReferences: [referenceTo(x)] };
      await rig.k.make('Secret', `${rig.name}/adopted`, fields);
      rig.elapsedMs += 2001;
      return intend(...given);
    };
    await rig.execute();
    expect([await exists(x), await rig.outcomes(x)]).toEqual([true, ['Intended', 'Refused']]);
  });

  test('an object is read again if its kind is no longer served as recorded', async () => {
    const { rig, x } = await planned();
    const [catalogue, versions] = [await rig.clusters.all[0].discover(), []];
    const moved = catalogue.kinds.map((info) => (info.kind === 'ConfigMap' ? { ...info, version: 'v2' } : info));
    rig.before.discover = () => ({ ...catalogue, kinds: moved });
    rig.before.get = ({ version }) => void versions.push(version);
    await rig.execute();
    expect([versions, await exists(x)]).toEqual([['v1', 'v2'], true]);
  });

  test('many writers keep the trail one chain, and agree on the numbers of clusters', async () => {
    const { database } = await newRig();
    const entry = { actor: 'ada', action: 'Pause', outcome: 'Done', reason: 'a line\nand "id":-1, in it' };
    const names = Array.from({ length: 12 }, (_, i) => `c${i}`);
    await Promise.all(names.map(() => database.routine.transaction((sql) => appendAudit(sql, [entry, entry]))));
    // Its COMMIT is on its way before the failure is known.
    const failing = database.routine.transaction(async (sql) => {
      await appendAudit(sql, [entry]);
      await sql.send('select 1 / $1::integer', 0);
    });
    await expect(failing).rejects.toThrow('division by zero');
    expect(await verifyAudit(database)).toMatchObject({ intact: true, records: 24 });
    const reasons = await database.read((sql) => sql.rows(`select distinct record ->> 'reason' as reason from audit`));
    expect(reasons).toEqual([{ reason: entry.reason }]);

    const [ours, theirs] = await Promise.all([names, names.toReversed()].map((each) => numberClusters(database, each)));
    expect([theirs, new Set(ours.values()).size]).toEqual([ours, names.length]);
  });
});

test("one slow owner does not age another's proof", async () => {
  const rig = await newRig();
  const owners = [await rig.owner('red'), await rig.owner('blue')];
  const objects = [await rig.dependent('red'), await rig.dependent('blue', { owner: 'blue' })];
  await rig.start();
  for (const owner of owners) await rig.remove(owner);
  await rig.plan();
  const [readAt, ages] = [{}, []];
  rig.before.get = async ({ kind }, _, name) => {
    if (kind !== TEAM) return;
    if (name.endsWith('blue')) await sleep(200).then(() => (rig.elapsedMs += 6000));
    readAt[name] = rig.context.elapsedMs();
  };
  rig.before.delete = (_, __, name) => void ages.push(rig.context.elapsedMs() - readAt[`${rig.name}-${name}`]);
  await rig.execute();
  expect(await Promise.all(objects.map(exists))).toEqual([false, false]);
  expect(Math.max(...ages)).toBeLessThan(6000);
});

test('a deletion that was made while the database was away is recorded as its own', async () => {
  const { rig, x } = await planned();
  const { database } = rig.context;
  const away = () => Promise.reject(new Error('the database is away'));
  const { ledger } = rig.context;
  rig.before.delete = () => {
    for (const each of [database, ledger.database]) Object.assign(each, { read: away, transaction: away });
  };
  await expect(rig.execute()).rejects.toThrow('away');
  await expect(rig.worker.step()).rejects.toThrow('away');
  for (const each of [database, ledger.database]) for (const method of ['read', 'transaction']) delete each[method];
  await rig.worker.step();
  expect((await rig.audit({ action: 'Delete' })).map(({ outcome, proof }) => [outcome, proof !== undefined])).toEqual([
    ['Intended', false],
    ['Deleted', true],
  ]);
  expect(await exists(x)).toBe(false);
});

test('a failing delete backs off to five minutes, and says what it holds up', async () => {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  const role = await rig.dependent('role', { kind: 'ClusterRole.rbac.authorization.k8s.io' });
  await rig.start(rig.policy({ dependents: { kinds: ['ConfigMap', 'ClusterRole'] } }));
  await rig.remove(owner);
  await rig.plan();
  const tries = [];
  rig.before.delete = () => {
    tries.push(rig.skewMs / 1000);
    throw new KubeError('main', 'denied by a policy', 403);
  };
  await rig.execute();
  const written = await rig.sql('select time, sealed from backups');
  while (rig.skewMs < 1_000_000) {
    await rig.pass(20_000);
    await rig.execute();
  }
  const gaps = tries.slice(1).map((time, i) => time - tries[i]);
  expect(gaps.length).toBeLessThan(10);
  expect(gaps.at(-1)).toBe(300);
  expect(await rig.sql('select time, sealed from backups')).toEqual(written);
  expect(await rig.outcomes(x)).toEqual(['Intended', 'Failed']);
  const [{ objects }] = await rig.plans();
  expect(objects[0]).toMatchObject({
    message: expect.stringContaining('denied by a policy'),
    retryAt: expect.any(String),
  });
  const why = explain(
    await rig.database.snapshot((sql) => readObjectRecord(sql, { kind: 'ClusterRole', name: role.name })),
  );
  expect(why.obstacles).toMatchObject([
    { type: 'Failure', message: expect.stringMatching(/ConfigMap .*\/x.*denied by a policy/) },
  ]);
});
