// What a release stored opens whole in this build, and the work that it began goes on.
import { closeAll, exists, until } from '../lab/index.js';
import { GLEANER } from '../support/command.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { WIRINGS, openStage } from '../support/stage.js';
import { RELEASES, release } from './release.js';

const POLICIES = [
  policy('acts', { dependents: { kinds: ['Secret'] } }),
  policy('asks', { mode: 'Approve', dependents: { kinds: ['ConfigMap', 'Namespace'] } }),
  policy('waits', { grace: '1h' }),
];

/** The release's data folder goes straight to `gleaner migrate`, and a fleet takes over. */
const MOVED = 'embedded and then moved to Postgres';
const cases = Object.entries(RELEASES).flatMap(([format, commit]) =>
  [...WIRINGS, MOVED].map((wiring) => [format, wiring, commit]),
);

async function moveToFleet({ clusters, dataDir, env: { GLEANER_BACKUP_KEY } }) {
  const fleet = await openStage({ wiring: 'fleet', clusters, env: { GLEANER_BACKUP_KEY } });
  fleet.setPolicies(POLICIES);
  await fleet.ok('migrate', '--data-dir', dataDir, '--to', fleet.postgres.url);
  return fleet;
}

describe.each(cases)('from %s, %s, after a crash', (_, wiring, commit) => {
  let stage, k, before;
  const made = {};
  // The stage's own helpers hold each reply against today's schema, which the release does not follow.
  const read = async (route) => (await stage.request(`/api/v1/${route}`)).body;
  const planOf = (object, state) =>
    until(`a ${state} plan for ${object.name}`, async () =>
      (await read(`plans?state=${state}`)).items.find(({ objects }) => objects.some(({ uid }) => uid === object.uid)),
    );

  beforeAll(async () => {
    const gleaner = await release(commit);
    stage = await openStage({ wiring: wiring === MOVED ? 'embedded' : wiring, gleaner });
    [k] = stage.clusters;
    const owners = {};
    for (const [name, policyName, ...dependent] of [
      ['deleted', 'acts', 'Secret', 'a/deleted', { stringData: { word: 'sesame' }, annotations: { note: 'private' } }],
      ['witnessed', 'acts', 'Secret', 'a/witnessed'],
      ['open', 'asks', 'ConfigMap', 'a/open'],
      ['rejected', 'asks', 'ConfigMap', 'a/rejected'],
      ['approved', 'asks', 'Namespace', 'approved'],
      ['waiting', 'waits', 'ConfigMap', 'a/waiting'],
    ])
      [owners[name], made[name]] = await makeTeam(k, policyName, name, dependent);
    made.content = await k.make('Secret', 'approved/login');
    stage.setPolicies(POLICIES);
    await stage.start();
    await until('the links to be seen', async () => (await read('findings?all=true&verdict=Owned')).items.length === 6);

    const { witnessed, ...lost } = owners;
    made.lastOwner = witnessed;
    await stage.ok('pause', '--policy-name', 'asks', '--reason', 'freeze');
    for (const owner of Object.values(lost)) await k.remove(owner);
    await planOf(made.deleted, 'Done');
    await stage.ok('reject', (await planOf(made.rejected, 'NeedsApproval')).id, '--reason', 'still needed');
    await stage.ok('approve', (await planOf(made.approved, 'NeedsApproval')).id);
    await Promise.all([
      planOf(made.open, 'NeedsApproval'),
      planOf(made.waiting, 'Waiting'),
      planOf(made.approved, 'Waiting'),
    ]);
    before = {
      plans: (await read('plans')).items,
      trail: (await read('audit')).items,
      policies: (await read('status')).policies,
      history: await stage.items('history', 'secret/deleted', '-n', 'a'),
      exported: stage.file('log.ndjson', await stage.ok('export')),
    };
    await stage.kill();

    gleaner.splice(0, Infinity, ...GLEANER);
    if (wiring === MOVED) stage = await moveToFleet(stage);
    await stage.start();
    await stage.caughtUp();
  }, 900_000);
  afterAll(closeAll);

  test('the policies keep their digests, and the plans their ids, states, approvals and grace', async () => {
    const digests = (policies) => policies.map(({ name, digest }) => [name, digest]);
    expect(digests((await stage.get('status')).policies)).toEqual(digests(before.policies));
    expect((await stage.list('plans')).slice(0, before.plans.length)).toMatchObject(before.plans);
  });

  test('the trail, the history and an export are whole', async () => {
    expect((await stage.list('audit')).slice(0, before.trail.length)).toEqual(before.trail);
    await stage.ok('audit', 'verify', '--anchor', before.trail.at(-1).hash);
    const outline = (events) => events.map(({ type, time }) => [type, time]);
    expect(outline(await stage.items('history', 'secret/deleted', '-n', 'a'))).toEqual(outline(before.history));
    const replayed = await stage.items('replay', '--from', before.exported);
    expect(replayed.map(({ object }) => object.uid)).toContain(made.deleted.uid);
    await stage.ok('replay', '--verify');
  });

  test('the pause and the rejection stand, and the approvals take effect once the pause ends', async () => {
    expect((await stage.get('status')).pauses).toMatchObject([{ policy: 'asks', reason: 'freeze' }]);
    await stage.ok('approve', (await planOf(made.open, 'NeedsApproval')).id);
    expect(await stage.cli('approve', (await planOf(made.rejected, 'Rejected')).id)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('still needed'),
    });
    await stage.ok('resume', '--policy-name', 'asks');
    await stage.collected(made.open, made.approved);
    await until('the record of its contents', async () =>
      (await stage.trail(made.content)).some(({ takenWith }) => takenWith),
    );
    expect(await Promise.all([made.rejected, made.waiting].map(exists))).toEqual([true, true]);
  });

  test('a link that the release witnessed still counts, and its backup can be restored', async () => {
    await k.remove(made.lastOwner);
    await stage.collected(made.witnessed);
    await stage.ok('restore', (await planOf(made.deleted, 'Done')).id);
    expect((await k.read(made.deleted)).data).toEqual({ word: btoa('sesame') });
  });
});
