import { message } from '#contracts';
import { ClockWatch, poll, takeTurn } from '#planning';
import { approvePlans, pause, readStatus, rejectPlans, resume, snoozePlans } from '#store';
import { exists } from '../lab/index.js';
import { useRigs } from '../support/rig.js';

const newRig = useRigs();

/** One lost owner with one dependent, and the decision that names its plan. */
async function lost(spec, fields) {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x', fields)];
  await rig.start(rig.policy(spec));
  await rig.remove(owner);
  await rig.plan();
  return { rig, x, it: { plans: [{ id: (await rig.plans())[0].id }] } };
}

async function goOn(rig) {
  await rig.judge();
  await rig.execute();
}

test('an approval is recorded with who and why, and the deletions name the approver', async () => {
  const { rig, x, it } = await lost({ mode: 'Approve' });
  await goOn(rig);
  expect([await rig.states(), await exists(x)]).toEqual([['NeedsApproval/Mode'], true]);
  await rig.decide(approvePlans, { ...it, reason: 'ticket 7' });
  await goOn(rig);
  expect(await rig.audit({ plan: it.plans[0].id })).toMatchObject([
    {
      action: 'Approve',
      actor: 'ada',
      reason: 'ticket 7',
      waived: ['Mode'],
      message: 'approved; the policy requires approval',
    },
    { outcome: 'Intended', approvedBy: 'ada' },
    { outcome: 'Deleted', approvedBy: 'ada' },
  ]);
});

test('an approval does not shorten grace, and covers no later object', async () => {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  const late = await rig.dependent('late', { annotations: { 'gleaner.dev/keep': 'true' } });
  await rig.start(rig.policy({ mode: 'Approve', grace: '10m' }));
  await rig.remove(owner);
  await rig.plan();
  await rig.decide(approvePlans, { plans: [{ id: (await rig.plans())[0].id }] });
  await rig.k.patch(late, { metadata: { annotations: null } });
  await rig.seen(late, 'relabeled');
  await rig.plan();
  await rig.execute();
  expect([await rig.states(), await exists(x)]).toEqual([['Waiting/OwnerDeleted', 'NeedsApproval/Mode'], true]);
  await rig.pass(601_000);
  await goOn(rig);
  expect([await exists(x), await exists(late)]).toEqual([false, true]);
});

describe('an approval waives only the reasons shown', () => {
  const namespaces = { mode: 'Approve', dependents: { kinds: ['Namespace'] } };

  test('a claim that the planner sees later brings the plan back', async () => {
    const { rig, x, it } = await lost({ ...namespaces, grace: '10m' }, { kind: 'Namespace' });
    await rig.decide(approvePlans, it);
    await rig.seen(await rig.k.make('PersistentVolumeClaim', `${x.name}/data`), 'created');
    await rig.plan();
    expect(await rig.states()).toEqual(['NeedsApproval/DataLoss']);
    await expect(rig.decide(approvePlans, { plans: [{ ...it.plans[0], reasons: ['Mode'] }] })).rejects.toThrow(
      /DataLoss too/,
    );
  });

  test('a claim that only the live check sees is refused', async () => {
    const { rig, x, it } = await lost(namespaces, { kind: 'Namespace' });
    await rig.decide(approvePlans, it);
    await rig.k.make('PersistentVolumeClaim', `${x.name}/data`);
    await goOn(rig);
    expect(await exists(x)).toBe(true);
    expect(await rig.audit({ outcome: 'Refused' })).toMatchObject([{ message: 'it now needs approval for DataLoss' }]);
  });
});

test('one wrong plan in a decision changes none', async () => {
  const { rig, it } = await lost({ mode: 'Approve' });
  await expect(rig.decide(approvePlans, { plans: [...it.plans, { id: 'p-none' }] })).rejects.toThrow(
    'there is no plan p-none',
  );
  expect([await rig.states(), await rig.audit({ action: 'Approve' })]).toEqual([['NeedsApproval/Mode'], []]);
});

test('a plan in Audit cannot be approved, not even by way of a rejection', async () => {
  const { rig, x, it } = await lost({ mode: 'Audit' });
  await expect(rig.decide(approvePlans, it)).rejects.toThrow(/is Reported/);
  await rig.decide(rejectPlans, it);
  await rig.judge();
  await rig.decide(approvePlans, { ...it, undoRejection: true });
  await goOn(rig);
  expect([await rig.states(), await exists(x)]).toEqual([['Reported/OwnerDeleted'], true]);
});

test('an edit of the policy cancels the approval', async () => {
  const { rig, x, it } = await lost({ mode: 'Approve' });
  await rig.decide(approvePlans, it);
  await rig.start(rig.policy({ mode: 'Approve', strays: 'Ignore' }));
  await rig.execute();
  expect([await rig.states(), await exists(x)]).toEqual([['Cancelled/OwnerDeleted', 'NeedsApproval/Mode'], true]);
});

test('a rejection holds under every policy, until it is taken back', async () => {
  const { rig, x, it } = await lost({ mode: 'Approve' });
  await rig.decide(rejectPlans, it);
  await rig.start(rig.policy({ mode: 'Approve' }), rig.policy({}, {}, 'second'));
  await rig.execute();
  expect([await rig.verdict(x), await rig.states(), await exists(x)]).toEqual([
    'Kept/Released,Kept/Released',
    ['Rejected/OwnerDeleted'],
    true,
  ]);
  await rig.start(rig.policy({ mode: 'Approve' }));
  await rig.decide(approvePlans, { ...it, undoRejection: true });
  await goOn(rig);
  expect([await rig.states(), await exists(x)]).toEqual([['Done/OwnerDeleted'], false]);
});

test('an approval that meets a rejection changes no plan, and a stale undo does not take back a later one', async () => {
  const rig = await newRig();
  const owners = [await rig.owner(), await rig.owner('blue')];
  const objects = [await rig.dependent('x'), await rig.dependent('y', { owner: 'blue' })];
  await rig.start(rig.policy({ mode: 'Approve' }));
  for (const owner of owners) await rig.remove(owner);
  await rig.plan();
  const both = (await rig.plans()).map(({ id }) => ({ id }));
  const it = { plans: [both[1]] };
  await rig.decide(rejectPlans, { ...it, reason: 'first' });
  await expect(rig.decide(approvePlans, { plans: both })).rejects.toThrow(
    new RegExp(
      `^plan ${both[1].id} was rejected by ada at .*, saying "first"; .*approve ${both[1].id} --undo-rejection`,
    ),
  );

  const seen = { plans: [{ ...both[1], rejectedAt: (await rig.plans())[1].rejection.time }], undoRejection: true };
  await rig.decide(approvePlans, seen);
  expect((await rig.plans())[1].rejection).toBeUndefined();
  await rig.pass(1000);
  await rig.decide(rejectPlans, { ...it, reason: 'second' });
  await expect(rig.decide(approvePlans, seen)).rejects.toThrow(/"second".*not the rejection that you were shown/);
  await goOn(rig);
  expect(await rig.states()).toEqual(['NeedsApproval/Mode', 'Rejected/OwnerDeleted']);
  expect(await Promise.all(objects.map(exists))).toEqual([true, true]);
});

test('the same pause from many connections at once is one pause, and one resume ends it', async () => {
  const rig = await newRig();
  const changes = async (act) =>
    (await Promise.all(Array.from({ length: 6 }, () => rig.decide(act, { name: 'n' })))).filter(
      ({ changed }) => changed,
    );
  expect([(await changes(pause)).length, (await changes(resume)).length]).toEqual([1, 1]);
});

test('a rejection taken back after an edit approves nothing', async () => {
  const { rig, x, it } = await lost({ mode: 'Approve' });
  await rig.decide(rejectPlans, it);
  await rig.start(rig.policy({ mode: 'Approve', strays: 'Ignore' }));
  await rig.decide(approvePlans, { ...it, undoRejection: true });
  await goOn(rig);
  expect([await rig.states(), await exists(x)]).toEqual([['Cancelled/OwnerDeleted', 'NeedsApproval/Mode'], true]);
});

test.each([
  ['rejected', (rig, it) => rig.decide(rejectPlans, it)],
  ['snoozed', (rig, it) => rig.decide(snoozePlans, { ...it, for: '1h' })],
  ['paused', (rig) => rig.decide(pause, {})],
])('a plan that is %s after its command, or during its batch, deletes nothing', async (_, stop) => {
  for (const moment of ['fingerprint', 'proof']) {
    const { rig, x, it } = await lost();
    rig.before[moment === 'proof' ? 'get' : moment] = async (kind) => {
      if (moment === 'proof' && kind.kind === 'ConfigMap') return;
      rig.before = {};
      await stop(rig, it);
    };
    await rig.execute();
    expect([moment, await exists(x)]).toEqual([moment, true]);
  }
});

test("a snooze stops another policy's running plan before the planner has judged again", async () => {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  await rig.start(rig.policy(), rig.policy({ mode: 'Approve' }, {}, 'asks'));
  await rig.remove(owner);
  await rig.plan();
  const [{ id }] = await rig.plans({ policy: 'asks' });
  await rig.decide(snoozePlans, { plans: [{ id }], for: '1h' });
  await rig.execute();
  expect([await exists(x), await rig.audit({ outcome: 'Refused' })]).toMatchObject([true, [{ reason: 'Snoozed' }]]);
});

test('the live proof sees a keep-until that the planner has not, on an object or inside a Namespace', async () => {
  const annotations = { 'gleaner.dev/keep-until': new Date(Date.now() + 3_600_000).toISOString() };
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  const namespace = await rig.dependent('preview', { kind: 'Namespace' });
  await rig.start(rig.policy({ dependents: { kinds: ['ConfigMap', 'Namespace'] } }));
  await rig.remove(owner);
  await rig.plan();
  await rig.k.patch(x, { metadata: { annotations } });
  await rig.k.make('ServiceAccount', `${namespace.name}/inside`, { annotations });
  await goOn(rig);
  const refused = await rig.audit({ outcome: 'Refused' });
  expect(refused.map(({ reason }) => reason)).toEqual(['Snoozed', 'ContainsKept']);
  expect([await exists(x), (await rig.k.read(namespace)).metadata.deletionTimestamp]).toEqual([true, undefined]);

  await rig.seen(x, 'relabeled');
  await rig.plan();
  await rig.pass(3_600_000);
  await goOn(rig);
  expect(await exists(x)).toBe(false);
  expect((await rig.k.read(namespace)).metadata.deletionTimestamp).toBeDefined();
});

test('each pause holds until it is resumed itself, and a mistyped one is refused', async () => {
  const { rig, x } = await lost();
  await expect(rig.decide(pause, { policy: 'teems' })).rejects.toThrow('there is no policy teems');
  for (const scope of [{ cluster: 'main' }, { policy: 'teams' }]) await rig.decide(pause, scope);
  expect(await rig.decide(resume, {})).toMatchObject({ changed: false });
  expect((await rig.decide(resume, { cluster: 'main' })).messages).toEqual([
    expect.stringMatching(/^resumed cluster main, /),
    expect.stringMatching(/^still paused: policy teams, by ada /),
  ]);
  await goOn(rig);
  expect([await rig.states(), await exists(x)]).toEqual([['Waiting/OwnerDeleted'], true]);
  await rig.decide(resume, { policy: 'teams' });
  await goOn(rig);
  expect(await exists(x)).toBe(false);
});

test('a name that was deleted three times in an hour waits for a person', async () => {
  const rig = await newRig();
  await rig.owner();
  await rig.start(rig.policy({}, { deleteUnless: 'false' }));
  for (let i = 0; i < 4; i++) {
    await rig.seen(await rig.dependent('x'), 'created');
    await rig.plan();
    await rig.execute();
  }
  expect(await rig.states()).toEqual([...Array(3).fill('Done/Unwanted'), 'NeedsApproval/KeepsReturning']);
});

test("a jump of the database's clock cuts no grace short, and real time still ends it", async () => {
  const { rig } = await lost({ grace: '10m' });
  const clock = new ClockWatch(rig.context.elapsedMs);
  const look = () => poll(rig.database, clock).then(rig.judge);
  await look();
  await rig.pass(3_600_000);
  const early = await rig.database.transaction((sql) => takeTurn(sql, new Map([['main', 1]]), { clock }));
  expect(early).toMatchObject({ isDeferred: true, steps: [] });
  await look();
  expect(await rig.states()).toEqual(['Waiting/OwnerDeleted']);
  rig.elapsedMs += 601_000;
  await rig.pass(601_000);
  await look();
  expect(await rig.states()).toEqual(['Running/OwnerDeleted']);
});

test("a watcher's clock that is a day behind cuts no grace short", async () => {
  const rig = await newRig();
  await rig.start(rig.policy({ grace: '10m' }));
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  await rig.seen(x, 'created');
  await rig.remove(owner);
  rig.undelivered = rig.undelivered.map(({ type, time, data }) => message(type, Date.parse(time) - 86_400_000, data));
  await rig.plan();
  expect(await rig.states()).toEqual(['Waiting/OwnerDeleted']);
});

test('a plan names its latest decision, and no approver once that is overruled', async () => {
  const { rig, it } = await lost({ mode: 'Approve', grace: '10m' });
  const seen = [];
  for (const [act, more] of [
    [approvePlans, { reason: 'gone' }],
    [rejectPlans, { reason: 'not gone' }],
    [approvePlans, { undoRejection: true }],
    [snoozePlans, { for: '1d', reason: 'later' }],
  ]) {
    await rig.decide(act, { ...it, ...more });
    const [{ decision, approvedBy }] = await rig.plans();
    seen.push([decision.action, decision.actor, decision.reason, approvedBy]);
  }
  expect(seen).toEqual([
    ['Approve', 'ada', 'gone', 'ada'],
    ['Reject', 'ada', 'not gone', undefined],
    ['Approve', 'ada', undefined, 'ada'],
    ['Snooze', 'ada', 'later', undefined],
  ]);
});

test('a running plan is failing while its cluster is silent, unless a pause holds it anyway', async () => {
  const { rig } = await lost();
  const failing = async () => [
    (await rig.plans({ failing: true })).map(({ failure }) => failure.message),
    (await rig.plans({ failing: false })).length,
    (await rig.database.read(readStatus)).failures.map(({ objects }) => objects),
  ];
  expect(await failing()).toEqual([[], 1, []]);
  rig.skewMs += 60_000;
  expect(await failing()).toEqual([
    [expect.stringContaining('in cluster main is blind: its watcher is silent')],
    0,
    [1],
  ]);
  await rig.decide(pause, {});
  expect(await failing()).toEqual([[], 1, []]);
});
