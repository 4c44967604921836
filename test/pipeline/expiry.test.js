// Expiry through the planner's SQL and the live proof. The rules themselves are tested in libs/ownership.
import { listFindings, pruneLog, readPending, rebuild, verifyLog } from '#store';
import { exists } from '../lab/index.js';
import { restore } from '../support/restoring.js';
import { useRigs } from '../support/rig.js';

const newRig = useRigs();
const HOUR = 3_600_000;

const expiring = (rig, spec) =>
  rig.policy({ owners: [], expire: { after: { label: `${rig.name}-ttl` } }, ...spec }, {}, 'ttl');
const living = (rig, id, ttl) => rig.k.make('ConfigMap', `${rig.name}-${id}`, { labels: { [`${rig.name}-ttl`]: ttl } });
const setLifetime = (rig, object, ttl) => rig.k.patch(object, { metadata: { labels: { [`${rig.name}-ttl`]: ttl } } });

async function act(rig, ms = 0) {
  await rig.pass(ms);
  await rig.plan();
  await rig.execute();
}

test('the timer deletes, loses no owner, and a restored object waits for a new lifetime', async () => {
  const rig = await newRig();
  const [x, y, long] = [await living(rig, 'a/x', '1h'), await living(rig, 'b/y', '1h'), await living(rig, 'a/z', '2w')];
  await rig.start(expiring(rig, { budget: { owners: 0 } }));
  expect(await rig.database.read(readPending)).toMatchObject({
    touchedClusters: [],
    dirtyClusters: [],
    waitingClusters: [],
  });
  await act(rig, HOUR);
  expect([await rig.states(), await Promise.all([x, y, long].map(exists))]).toEqual([
    ['Done/Expired', 'Done/Expired'],
    [false, false, true],
  ]);

  const plans = (await rig.plans()).filter(({ owner }) => owner.namespace === x.namespace).map(({ id }) => id);
  expect(await restore(rig, { plans })).toEqual({ x: 'Restored' });
  const { metadata: back } = await rig.k.read(x);
  await rig.seen(back, 'created');
  await act(rig, 2 * HOUR);
  expect(await rig.verdict(back)).toBe('Kept/Protected');
  await setLifetime(rig, x, '30m');
  await rig.seen(back, 'relabeled');
  await act(rig);
  expect([await exists(x), (await verifyLog(rig.database, {})).items]).toEqual([false, []]);
});

test('a lifetime that changed unseen stops a running plan', async () => {
  const rig = await newRig();
  const x = await living(rig, 'a/x', '1h');
  await rig.start(expiring(rig));
  await rig.pass(3 * HOUR);
  await rig.plan();
  // By its creation, this too would have ended.
  await setLifetime(rig, x, '2h');
  await rig.execute();
  expect([await exists(x), await rig.outcomes(x)]).toEqual([true, expect.arrayContaining(['Refused'])]);
});

test('when a lifetime was set outlasts pruning and a rebuild', async () => {
  const rig = await newRig();
  const x = await living(rig, 'a/x', 'forever');
  await rig.start(expiring(rig));
  await setLifetime(rig, x, '2w');
  await rig.seen(x, 'relabeled');
  await rig.plan();
  const evidence = async () => (await rig.list(listFindings, { all: true })).map((finding) => finding.evidence);
  const before = await evidence();
  expect(before).toMatchObject([{ lifetime: { countsFrom: 'Change' } }]);

  await rig.pass(5 * HOUR);
  await pruneLog(rig.database, HOUR);
  await rig.decide(rebuild, { reason: 'a test' });
  await rig.judge();
  expect([await evidence(), (await verifyLog(rig.database, {})).items]).toEqual([before, []]);
});
