// Deletion windows through the real watcher, planner and executor, from files and from their CRD.
import { readFileSync, writeFileSync } from 'node:fs';
import { MESSAGES, TOPICS } from '#contracts';
import { WindowStatusWriter } from '#execution';
import { loadClusters } from '#kube';
import { offerPolicies, settleWindows } from '#planning';
import { compilePolicy, parsePolicyObject, policyCrdYaml, windowCrdYaml } from '#policy';
import { Metrics, Readiness, createLog } from '#runtime';
import { approvePlans, readLog, readPending, readStatus } from '#store';
import { Watcher } from '#watching';
import { parse } from 'yaml';
import { statusText } from '../../apps/cli/src/commands/status/output.js';
import { Planner } from '../../libs/planning/src/planner.js';
import { exists, until } from '../lab/index.js';
import { folderWith } from '../support/folders.js';
import { useRigs } from '../support/rig.js';
import { unwrapped } from '../support/terminal.js';

const HOUR = 3_600_000;
const openRig = useRigs();
const log = createLog('silent');
const iso = (time) => new Date(time).toISOString();
const statusOf = (rig) => rig.database.snapshot(readStatus);

/** A rig with one policy. `offer` puts windows in force beside it, given their specs by name. */
async function started(spec, more = () => undefined) {
  const rig = await openRig();
  const [owner, object, document] = [await rig.owner(), await rig.dependent('x'), rig.policy(spec)];
  const other = await more(rig);
  await rig.start(document);
  const entries = [{ document, implied: false }];
  const offer = (specs, flags) => {
    const windows = Object.entries(specs).map(([name, each]) => ({ name, source: 'file', spec: each }));
    return rig.database.transaction((sql) => offerPolicies(sql, { entries, packed: [], windows, ...flags }));
  };
  const run = async () => {
    await rig.plan();
    await rig.execute();
  };
  return { rig, owner, object, other, entries, offer, run };
}

/** Runs a real planner on the rig's database, which has been given its events by hand so far. */
function startPlanner(rig, feed, bus = { publish: async () => undefined }) {
  const planner = new Planner(rig.database, bus, feed, log, new Readiness(), new Metrics());
  planner.onApplicationBootstrap();
  return planner;
}

test('a freeze holds an approved plan through edits, and lets it go when it ends', async () => {
  const { rig, owner, object, offer, run } = await started({ mode: 'Approve' });
  const ends = Date.now() + HOUR;
  const freeze = (until) => ({ freeze: { clusters: ['ma?n'], policies: ['tea*'], deny: [{ until: iso(until) }] } });
  await offer({ ...freeze(ends), elsewhere: { clusters: ['m_in'], deny: [{ from: '2020-01-01' }] } });
  await rig.remove(owner);
  await run();
  const [{ id, ...asked }] = await rig.plans();
  expect(asked).toMatchObject({ state: 'NeedsApproval', closedWindows: ['freeze'], opensAt: iso(ends) });
  await rig.decide(approvePlans, { plans: [{ id, reasons: asked.reasons, revision: asked.revision }] });
  await run();
  expect(await rig.sql('select state, closed_windows from gleaner_plans')).toEqual([
    { state: 'Waiting', closed_windows: 'freeze' },
  ]);

  await offer(freeze(ends + HOUR));
  await rig.pass(HOUR + 1000);
  await run();
  expect(await rig.plans()).toMatchObject([{ id, state: 'Waiting', approvedBy: 'ada', opensAt: iso(ends + HOUR) }]);
  expect(await rig.database.read(readPending)).toMatchObject({ waitingClusters: [], windowsDue: false });
  expect(await exists(object)).toBe(true);

  await rig.pass(HOUR);
  await rig.database.transaction(settleWindows);
  await run();
  expect(await rig.plans()).toMatchObject([{ id, state: 'Done' }]);
  expect(await exists(object)).toBe(false);

  const trail = (await rig.audit()).filter((record) => record.window).map(({ message }) => message.split(':')[0]);
  expect(trail.sort()).toEqual([
    'the window elsewhere was added',
    'the window elsewhere was removed',
    'the window freeze was added',
    'the window freeze was edited',
  ]);
  const { items } = await readLog(rig.database, { limit: 1000 });
  expect(items.filter(({ type }) => type === 'windows.changed').map(({ data }) => data.windows.length)).toEqual([2, 1]);
});

test('a plan whose grace period ends in a freeze says so beforehand', async () => {
  const { rig, owner, offer, run } = await started({ grace: '2h' });
  const now = Date.now();
  await offer({ later: { deny: [{ from: iso(now + HOUR), until: iso(now + 5 * HOUR) }] } });
  await rig.remove(owner);
  await run();
  expect(await rig.plans()).toMatchObject([{ state: 'Waiting', opensAt: iso(now + 5 * HOUR) }]);
});

test('the executor stops when the window closes between two batches, without any planner', async () => {
  const { rig, owner, object, other, offer, run } = await started(
    { dependents: { kinds: ['ConfigMap', 'ServiceAccount'] } },
    (it) => it.dependent('account', { kind: 'ServiceAccount' }),
  );
  const now = Date.now();
  await offer({ night: { deny: [{ from: iso(now + HOUR), until: iso(now + 3 * HOUR) }] } });
  await rig.remove(owner);
  await rig.plan();
  rig.before.delete = async () => {
    rig.before = {};
    await rig.pass(2 * HOUR);
  };
  await rig.execute();
  await rig.pass(10_000);
  await rig.execute();
  expect([await exists(object), await exists(other)]).toEqual([false, true]);

  await rig.database.transaction(settleWindows);
  expect(await rig.plans({ state: 'Waiting' })).toMatchObject([{ opensAt: iso(now + 3 * HOUR) }]);
  expect(await rig.sql('select state from gleaner_plans')).toEqual([{ state: 'Waiting' }]);
  await rig.pass(HOUR);
  await rig.database.transaction(settleWindows);
  await run();
  expect([await exists(other), await rig.states()]).toEqual([false, ['Done/OwnerDeleted']]);
});

test('a freeze that comes during the proof stops that batch', async () => {
  const { rig, owner, object, offer } = await started();
  await rig.remove(owner);
  await rig.plan();
  rig.before.get = async ({ kind }) => {
    if (kind.startsWith('Team')) await offer({ now: { deny: [{ from: '2020-01-01' }] } });
  };
  await rig.execute();
  expect([await exists(object), await rig.outcomes(object)]).toEqual([true, ['Intended']]);
});

test("the planner's timer starts a plan when its window opens", async () => {
  const { rig, owner, entries } = await started();
  const windows = [{ name: 'freeze', source: 'file', spec: { deny: [{ until: iso(Date.now() + HOUR) }] } }];
  const planner = startPlanner(rig, { follow: (changed) => changed(entries, windows) });
  try {
    await until('the window', async () => (await statusOf(rig)).windows);
    await rig.remove(owner);
    await planner.take({ messages: rig.undelivered.splice(0), unreadable: [] });
    await until('the plan to rest', async () => {
      return (await rig.plans()).length > 0 && (await rig.database.read(readPending)).waitingClusters.length === 0;
    });
    // The planner would take a sudden hour for a fault of the clock, and postpone the grace period.
    planner.clock.jumpAt = () => 0;
    await rig.pass(HOUR);
    await until('the start', async () => (await rig.plans())[0].state === 'Running');
  } finally {
    await planner.onModuleDestroy();
  }
});

test('the fields for expiry, use and a share come back from the API server as they were', async () => {
  const { k } = await openRig();
  k.kubectl(['apply', '-f', '-'], policyCrdYaml());
  k.kubectl(['wait', '--for=condition=Established', '-f', '-'], policyCrdYaml());
  const dependents = { kinds: ['ConfigMap'] };
  for (const spec of [
    { dependents, expire: { after: '2w' }, budget: { percent: 12.5 } },
    { dependents, expire: { after: { label: 'ttl' }, from: { annotation: 'deployed-at' } } },
    { dependents, unusedFor: '14d' },
    { pack: 'unused', unusedFor: '4w', budget: { percent: 20 } },
  ]) {
    const sent = { apiVersion: 'gleaner.dev/v1alpha1', kind: 'OwnershipPolicy', metadata: { name: 'new' }, spec };
    const url = '/apis/gleaner.dev/v1alpha1/ownershippolicies?dryRun=All&fieldValidation=Strict';
    const { body } = await k.call('POST', url, sent);
    expect(body).toMatchObject({ spec });
    expect(parsePolicyObject({ name: 'new', body: JSON.stringify({ spec: body.spec }) }).fault).toBeUndefined();
  }
});

test('windows in a cluster: before its CRD, without rights, valid, invalid, unwatched and removed', async () => {
  const rig = await openRig();
  const { k } = rig;
  const rule = (resources) => ({ apiGroups: ['', 'gleaner.dev'], resources, verbs: ['get', 'list', 'watch'] });
  const RBAC = 'rbac.authorization.k8s.io';
  const role = await k.make(`ClusterRole.${RBAC}`, 'old', { rules: [rule(['namespaces', 'ownershippolicies'])] });
  await k.make(`ClusterRoleBinding.${RBAC}`, 'old', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'old' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'old' }],
  });
  k.kubectl(['apply', '-f', '-'], policyCrdYaml());
  const config = parse(readFileSync(k.kubeconfig, 'utf8'));
  config.users[0].user.as = 'old';
  const kubeconfig = folderWith({})('config');
  writeFileSync(kubeconfig, JSON.stringify(config));
  const clusters = await loadClusters({ kubeconfig }, {});

  const bus = {
    async publish(topic, given) {
      const messages = given.map((each) => MESSAGES[topic].parse(JSON.parse(JSON.stringify(each))));
      if (topic === TOPICS.control) watcher.control(messages);
      else if (topic !== TOPICS.commands) await (queue = queue.then(() => planner.take({ messages, unreadable: [] })));
    },
  };
  let queue = Promise.resolve();
  const tuning = { policyGapMs: 50, steadyMs: 200, discoveryMs: 300 };
  const watcher = new Watcher({ clusters, bus, compile: compilePolicy, log, metrics: new Metrics(), tuning });
  const feed = { cluster: 'main', follow: (changed) => changed([]) };
  const offer = (isFirst) =>
    rig.database.transaction((sql) => offerPolicies(sql, { entries: [], packed: [], cluster: 'main', isFirst }));
  const shown = async () => unwrapped(statusText(await statusOf(rig), false));
  const shows = (pattern) => until(`status to match ${pattern}`, async () => pattern.test(await shown()));
  const noWindows = () => until('no windows', async () => !(await statusOf(rig)).windows);
  const apply = (spec) =>
    k.kubectl(
      ['apply', '-f', '-'],
      `apiVersion: gleaner.dev/v1alpha1\nkind: DeletionWindow\nmetadata: { name: freeze }\nspec: ${spec}\n`,
    );
  const written = async () => {
    await new WindowStatusWriter(rig.clusters, rig.database, log).write(rig.clusters.get('main'));
    return k.kubectl(['get', 'deletionwindows', '-o', 'wide']);
  };

  await offer(true);
  expect(await shown()).toContain('All deletions are held, since the DeletionWindows in main have not been listed yet');
  const planner = startPlanner(rig, feed, bus);
  watcher.start();
  try {
    // As after an upgrade: the role is too old, and so the missing CRD gives a 403.
    await noWindows();
    k.kubectl(['apply', '-f', '-'], windowCrdYaml());
    await shows(/All deletions are held, since the DeletionWindows in main cannot be listed: .*forbidden/i);
    await k.patch(role, { rules: [rule(['namespaces', 'ownershippolicies', 'deletionwindows'])] });
    await noWindows();

    apply('{ timeZone: Europe/Berlin, deny: [{ from: 2020-12-18, until: 2099-01-04 }] }');
    await shows(/freeze +cluster +all +all +closed until 2099-01-04T23:00:00Z/);
    expect(await written()).toMatch(/freeze +True +False +2099-01-04T23:00:00Z/);

    apply('{ deny: [{ from: 2020-12-18, untill: 2020-12-19 }] }');
    await shows(/All deletions are held, since the window freeze cannot be read: spec.deny\[0\].untill: unknown field/);
    expect(await written()).toMatch(/freeze +False +False .*did you mean "until"/);
    apply('{ deny: null }');
    await shows(/spec.deny: has no value/);

    k.kubectl(['delete', 'deletionwindow', 'freeze']);
    await noWindows();
  } finally {
    watcher.stop();
    await queue;
    await planner.onModuleDestroy();
    clusters.close();
  }
  await offer(false);
  expect(await shown()).not.toContain('held');
  rig.skewMs += 121_000;
  expect((await rig.database.read(readPending)).windowsDue).toBe(true);
  await rig.database.transaction(settleWindows);
  expect(await shown()).toContain('were not listed for two minutes');
  await offer(true);
  expect(await shown()).toContain('have not been listed yet');
  await rig.database.transaction((sql) => offerPolicies(sql, { entries: [], packed: [] }));
  expect(await shown()).not.toContain('held');
});
