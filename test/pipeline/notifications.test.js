import { Clusters, KubeError, loadClusters } from '#kube';
import {
  Dispatcher,
  EventsModule,
  GIVE_UP_AFTER_MS,
  KubernetesEvents,
  EnabledChannels,
  WebhookModule,
} from '#notifying';
import { NamespaceLabels, Sender, changePolicies, offerPolicies } from '#planning';
import { Metrics, createLog } from '#runtime';
import { KubeModule, createApplication } from '#service';
import {
  BLIND_PATIENCE_MS,
  DatabaseModule,
  FAILING_AFTER_MS,
  KEEP_NOTIFICATIONS_MS,
  PLAN_SETTLES_MS,
  approvePlans,
  pause,
  pruneExpiryWarnings,
  pruneLog,
  pruneNotifications,
  rejectPlans,
  retireCluster,
} from '#store';
import { rootModule } from '../support/application.js';
import { sleep, until, writeKubeconfig } from '../lab/index.js';
import { fileOf } from '../support/files.js';
import { useRigs } from '../support/rig.js';
import { HIDDEN, SECRET, startReceiver } from '../support/webhook-receiver.js';

const newRig = useRigs();
const containing = expect.stringContaining;

let receiver, lines, metrics, settings;
const log = createLog('info', (line) => lines.push(line));
beforeEach(async () => {
  [receiver, lines, metrics] = [await startReceiver(), [], new Metrics()];
  settings = { webhookUrl: receiver.url, webhookSecret: SECRET, webhookFormat: 'json', kubernetesEvents: 'on' };
});
afterEach(() => receiver.close());

const told = () => receiver.requests.map(({ json }) => json.type.replace('dev.gleaner.notice.', ''));
const last = () => receiver.requests.at(-1).json.data;
const counted = async (channel) =>
  Object.fromEntries(
    (await metrics.registry.getSingleMetric('gleaner_notifications_total').get()).values
      .filter(({ labels }) => labels.channel === channel)
      .map(({ labels, value }) => [labels.outcome, value]),
  );

/** Two new replicas of each channel at once, so that every look is also a race and a restart. */
async function poll(rig, ms = PLAN_SETTLES_MS) {
  if (ms > 0) await rig.pass(ms);
  const channels = [
    (await EnabledChannels.open(settings)).webhook,
    new KubernetesEvents(rig.context.clusters, rig.database),
  ];
  const couriers = [...channels, ...channels].map((channel) => new Dispatcher(channel, rig.database, log, metrics));
  await Promise.all(couriers.map((courier) => courier.poll().then(() => courier.delivered())));
}

/** A rig whose owner has just gone. */
async function orphaned(spec, dependents = [['map']], { switchedOn = true } = {}) {
  const rig = await newRig();
  const owner = await rig.owner();
  const objects = [];
  for (const [name, fields] of dependents) objects.push(await rig.dependent(name, fields));
  await rig.start(rig.policy(spec));
  if (switchedOn) await poll(rig, 0);
  await rig.remove(owner);
  await rig.plan();
  return { rig, objects, id: (await rig.plans())[0].id };
}

const eventsAbout = async (rig, id) =>
  (await rig.k.call('GET', '/api/v1/events')).body.items.filter(({ metadata }) => metadata.name.includes(id));
const reasonsFor = async (rig, id) => (await eventsAbout(rig, id)).map(({ reason }) => reason).sort();

async function approve(rig, id) {
  await rig.decide(approvePlans, { plans: [{ id }] });
  await rig.plan();
}

test('a plan is told once on each occasion, with what was deleted, refused and left stuck', async () => {
  const dependents = [['a'], ['held', { finalizers: ['example.com/hold'] }], ['saved']];
  const { rig, objects, id } = await orphaned({ mode: 'Approve', grace: '1h' }, dependents);
  await poll(rig);
  await poll(rig);
  expect(told()).toEqual(['plan.needs-approval']);
  expect(last().commands).toContain(`gleaner approve ${id}`);
  expect(rig.k.kubectl(['describe', 'configmap', '-n', rig.name, last().plan.objects[0].name]).toString()).toContain(
    `gleaner approve ${id}`,
  );

  await approve(rig, id);
  await poll(rig);
  await rig.pass(3_600_000);
  await rig.plan();
  await rig.k.patch(objects[2], { metadata: { labels: { [rig.name]: null } } });
  await rig.execute();
  await rig.seen(objects[0], 'deleted');
  await rig.seen(objects[1], 'changed');
  await rig.plan();
  await poll(rig);
  await poll(rig);
  expect(told()).toEqual(['plan.needs-approval', 'plan.waiting', 'plan.finished']);
  expect(last()).toMatchObject({
    title: containing('is done: 2 deleted, 1 refused, 1 stuck'),
    commands: expect.arrayContaining([`gleaner restore ${id}`]),
    plan: {
      approvedBy: 'ada',
      objects: [{ name: 'held', stuckOn: ['example.com/hold'] }, { name: 'saved', state: 'Refused' }, { name: 'a' }],
    },
  });
  expect(await reasonsFor(rig, id)).toEqual(['PlanFinished', 'PlanNeedsApproval', 'PlanWaiting']);

  // As after a crash between sending and recording it.
  await rig.sql(`update notifications set state = 'Pending' where state = 'Sent'`);
  await poll(rig);
  const ids = receiver.requests.map(({ headers }) => headers['webhook-id']);
  expect([ids.slice(3), new Set(ids).size]).toEqual([ids.slice(0, 3), 3]);
  expect(await eventsAbout(rig, id)).toHaveLength(3);
  expect(await counted('event')).toEqual({ sent: 6, failed: 0, dropped: 0 });
});

test('Audit tells nothing, and a look without news neither writes nor calls the cluster', async () => {
  const { rig, id } = await orphaned({ mode: 'Audit', grace: '1h' });
  const calls = [];
  for (const call of ['fingerprint', 'create', 'get', 'discover']) rig.before[call] = () => void calls.push(call);
  await rig.pass(PLAN_SETTLES_MS);
  const { transaction } = rig.database;
  rig.database.transaction = () => calls.push('transaction');
  await poll(rig, 0);
  rig.database.transaction = transaction;
  expect([told(), calls, await reasonsFor(rig, id), await rig.sql('table notifications')]).toEqual([[], [], [], []]);
});

test('a plan without grace waits only if it is paused, and fails only after a while', async () => {
  const { rig, id } = await orphaned();
  rig.before.delete = () => Promise.reject(new KubeError('main', 'a hook denies it', 403));
  await rig.execute();
  await poll(rig);
  expect(told()).toEqual([]);
  await poll(rig, FAILING_AFTER_MS);
  await poll(rig, FAILING_AFTER_MS);
  expect([told(), last().details.at(-1)]).toEqual([['plan.failing'], containing('a hook denies it')]);
  const freeze = (await rig.decide(pause, { policy: 'teams', reason: 'a freeze' })).pause;
  await poll(rig);
  expect(told()).toEqual(['plan.failing', 'plan.waiting']);
  expect(last().commands).toContain(`gleaner resume ${freeze.id}`);
  expect(last().details).toContain(`Paused by ada (${freeze.id}): a freeze`);
  expect(await reasonsFor(rig, id)).toEqual(['PlanFailing', 'PlanWaiting']);
});

test('what was there before the first start is no news, and rows go once their plan is over', async () => {
  const { rig, id } = await orphaned({ mode: 'Approve' }, undefined, { switchedOn: false });
  const prune = async () => {
    await rig.pass(KEEP_NOTIFICATIONS_MS + 1000);
    return rig.database.read(pruneNotifications);
  };
  await poll(rig, 120_000);
  expect(await prune()).toBe(0);
  await poll(rig);
  expect([told(), await reasonsFor(rig, id)]).toEqual([[], []]);
  await approve(rig, id);
  await rig.execute();
  await poll(rig);
  expect(await prune()).toBe(6);
  await poll(rig);
  expect([told(), await reasonsFor(rig, id)]).toEqual([['plan.finished'], ['PlanFinished']]);
});

test('under a short --keep-events, rows go with their plan, unless they are still to be sent', async () => {
  const HOUR = 3_600_000;
  const { rig, id } = await orphaned({ mode: 'Approve' });
  const statesAfter = async (ms) => {
    await rig.pass(ms);
    await pruneLog(rig.database, HOUR);
    return (await rig.sql('select distinct state from notifications order by 1')).map(({ state }) => state);
  };
  await poll(rig);
  expect(await statesAfter(2 * HOUR)).toEqual(['Routed', 'Sent']);
  await approve(rig, id);
  await rig.execute();
  await receiver.close();
  await poll(rig);
  expect(await statesAfter(2 * HOUR)).toEqual(['Pending']);
  expect(await rig.plans()).toEqual([]);
});

test('400 plans at once are one message, and a trickle after them is bounded too', async () => {
  const { rig, id } = await orphaned({ mode: 'Approve' });
  let made = 0;
  const more = (count) =>
    rig.sql(
      `insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, reasons, created_at, due_at)
       select 'p-' || n, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, reasons, created_at, due_at
       from plans, generate_series($2::integer, $3::integer) n where id = $1`,
      id,
      made + 1,
      (made += count),
    );
  // Both bursts fall in one minute of the database's clock, however slow the machine.
  const start = Date.now();
  rig.database.clock = () => start + rig.skewMs;
  await more(399);
  await poll(rig);
  expect([told(), last().title]).toEqual([['summary'], 'Gleaner has 400 plans in need of approval']);
  expect(await reasonsFor(rig, 'summary')).toEqual(['ManyPlans']);
  for (let round = 0; round < 5; round++) await more(5).then(() => poll(rig));
  expect(told()).toHaveLength(11);
  await poll(rig, 60_000);
  expect([told().length, last().title]).toEqual([12, containing('15 plans')]);
});

test('a failure is tried again after a back-off and Retry-After, under one id, until it is given up', async () => {
  const { rig, id } = await orphaned({ mode: 'Approve' });
  const start = Date.now();
  rig.database.clock = () => start + rig.skewMs;
  receiver.answers.push([500], [429, { 'retry-after': '600' }], [204], [500]);
  const attemptsAfter = (ms) => poll(rig, ms).then(() => receiver.requests.length);
  expect([await attemptsAfter(), await attemptsAfter(1000), await attemptsAfter(5000)]).toEqual([1, 1, 2]);
  await approve(rig, id);
  await rig.execute();
  expect(await rig.states()).toEqual(['Done/OwnerDeleted']);
  expect([await attemptsAfter(590_000), await attemptsAfter(11_000)]).toEqual([2, 4]);
  expect(told()).toEqual([...Array(3).fill('plan.needs-approval'), 'plan.finished']);
  expect(new Set(receiver.requests.slice(0, 3).map(({ body }) => body)).size).toBe(1);
  expect(await attemptsAfter(GIVE_UP_AFTER_MS)).toBe(4);
  expect(await counted('webhook')).toEqual({ sent: 1, failed: 3, dropped: 1 });
  expect(lines.join()).toContain('answered 500');
  expect(lines.join()).not.toContain(HIDDEN);
});

test('a cluster is told blind after the patience, and then seen again, but not a short spell or a retired one', async () => {
  const rig = await newRig();
  await rig.start();
  const silence = (ms) => ((rig.skewMs += ms), poll(rig, 0));
  await silence(60_000);
  await silence(60_000);
  await poll(rig);
  await silence(BLIND_PATIENCE_MS);
  expect(told()).toEqual([]);
  await silence(BLIND_PATIENCE_MS);
  await silence(BLIND_PATIENCE_MS);
  expect([told(), last().cluster]).toMatchObject([
    ['cluster.blind'],
    { name: 'main', reason: 'its watcher is silent' },
  ]);
  await poll(rig);
  await poll(rig);
  await silence(60_000);
  await silence(BLIND_PATIENCE_MS);
  await rig.decide(retireCluster, { cluster: 'main' });
  await silence(BLIND_PATIENCE_MS);
  expect(told()).toEqual(['cluster.blind', 'cluster.seeing', 'cluster.blind']);
  expect(await rig.sql('table blind_clusters')).toEqual([]);
});

test('the Event of a cluster-scoped object is in default, where kubectl finds it', async () => {
  const kind = 'ClusterRole.rbac.authorization.k8s.io';
  const { rig, objects, id } = await orphaned({ grace: '1h', dependents: { kinds: [kind] } }, [['role', { kind }]]);
  await poll(rig);
  expect(await eventsAbout(rig, id)).toMatchObject([
    {
      metadata: { namespace: 'default' },
      type: 'Normal',
      involvedObject: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', uid: objects[0].uid },
    },
  ]);
  const about = ['get', 'events', '--field-selector', `source=gleaner,involvedObject.name=${objects[0].name}`];
  expect(rig.k.kubectl(about).toString()).toContain('PlanWaiting');
});

test('a terminating Namespace takes no Event, so it gets one about itself', async () => {
  const { rig, id } = await orphaned();
  await rig.execute();
  await rig.k.call('DELETE', `/api/v1/namespaces/${rig.name}`);
  const probe = { metadata: { generateName: 'probe-' } };
  const create = () => rig.k.call('POST', `/api/v1/namespaces/${rig.name}/configmaps?dryRun=All`, probe);
  await until('the namespace to close', async () => (await create()).status === 403);
  await poll(rig);
  expect(await eventsAbout(rig, id)).toMatchObject([
    { metadata: { namespace: 'default' }, involvedObject: { kind: 'Namespace', name: rig.name } },
  ]);
});

test('no Event goes into another cluster under the name, nor once the policy is back in Audit', async () => {
  const { rig, id } = await orphaned({ mode: 'Approve' });
  rig.before.fingerprint = () => 'another';
  await poll(rig);
  expect(await counted('event')).toEqual({ sent: 0, failed: 1, dropped: 0 });
  delete rig.before.fingerprint;
  const entries = [{ document: rig.policy({ mode: 'Audit' }), implied: false }];
  await rig.database.transaction((sql) => changePolicies(sql, entries));
  await poll(rig, 10_000);
  expect(await eventsAbout(rig, id)).toEqual([]);
  expect(await rig.sql(`select state from notifications where receiver = 'main'`)).toEqual([{ state: 'Withheld' }]);
});

test('a missing right is logged once, and a cluster that joins later is served', async () => {
  const { rig, id } = await orphaned({ mode: 'Approve' });
  const limited = await loadClusters({ kubeconfig: writeKubeconfig([rig.k], 'limited') }, {});
  const rbac = 'rbac.authorization.k8s.io';
  const rules = [{ apiGroups: [''], resources: ['namespaces'], verbs: ['get'] }];
  await rig.k.make(`ClusterRole.${rbac}`, 'no-events', { rules });
  await rig.k.make(`ClusterRoleBinding.${rbac}`, 'no-events', {
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'no-events' },
    subjects: [{ apiGroup: rbac, kind: 'User', name: 'limited' }],
  });
  await until('the right to read', () => limited.all[0].fingerprint());
  const members = new Clusters([]);
  const courier = new Dispatcher(new KubernetesEvents(members, rig.database), rig.database, log, metrics);
  const step = async () => {
    await rig.pass(PLAN_SETTLES_MS);
    await courier.poll();
    await courier.delivered();
  };
  await step();
  expect(await rig.sql('table notifications')).toEqual([]);
  members.replace(limited.all);
  await step();
  await approve(rig, id);
  await rig.execute();
  await step();
  limited.close();
  expect(await rig.states()).toEqual(['Done/OwnerDeleted']);
  expect(await counted('event')).toEqual({ sent: 0, failed: 0, dropped: 2 });
  expect(lines).toEqual([containing('grant `create` on events')]);
});

test('both modules run in one application', async () => {
  const { database } = await newRig();
  await database.read(async (sql) => {
    await sql.rows(`insert into clusters (name) values ('far')`);
    await sql.rows(`insert into blind_clusters values ('far', now() - interval '1 hour', '')`);
  });
  const notifications = await EnabledChannels.open(settings);
  const root = rootModule(
    log,
    DatabaseModule.forRoot(database),
    KubeModule.forRoot(new Clusters([])),
    WebhookModule.forRoot(notifications),
    EventsModule.forRoot(notifications),
  );
  const app = await createApplication(root, log);
  try {
    await app.init();
    await until('the message', () => receiver.requests.length > 0);
  } finally {
    await app.close();
  }
  const rows = await database.read((sql) => sql.rows('select state from notifications where notice is not null'));
  expect([told(), rows]).toEqual([['cluster.blind'], [{ state: 'Sent' }]]);
  expect(lines.filter((line) => /"warn"|"error"/.test(line) || line.includes(HIDDEN))).toEqual([]);
});

test('a plan that a window holds is told as waiting, with when the window opens', async () => {
  const rig = await newRig();
  const [owner] = [await rig.owner(), await rig.dependent('map')];
  await rig.start();
  const spec = { deny: [{ from: '2020-01-01', until: '2098-12-31' }] };
  const entries = [{ document: rig.policy(), implied: false }];
  await rig.decide(offerPolicies, { entries, packed: [], windows: [{ name: 'freeze', source: 'file', spec }] });
  await poll(rig, 0);
  await rig.remove(owner);
  await rig.plan();
  await poll(rig);
  expect([told(), last().plan.opensAt]).toEqual([['plan.waiting'], '2099-01-01T00:00:00.000Z']);
});

describe('several receivers', () => {
  const ofTeam = (team) => ({ namespaceSelector: { matchLabels: { team } } });
  let ends;
  afterEach(() => Promise.all(Object.values(ends).map((end) => end.close())));

  async function receive(choices) {
    ends = {};
    for (const name of Object.keys(choices)) ends[name] = await startReceiver();
    const receivers = Object.entries(ends).map(([name, { url }]) => ({ name, url, secret: SECRET, ...choices[name] }));
    Object.assign(settings, { receivers: fileOf(JSON.stringify({ receivers })), consoleUrl: 'https://gleaner.test' });
  }
  const heard = (name) => ends[name].requests.map(({ json }) => json.type.replace('dev.gleaner.notice.', ''));
  const counts = () => Object.fromEntries(Object.keys(ends).map((name) => [name, heard(name).length]));
  const newest = (name) => ends[name].requests.at(-1).json.data;

  /** As the planner does when a receiver has a selector. No policy here reads Namespaces. */
  async function watchNamespaces(rig) {
    const bus = { publish: async (_, messages) => rig.watcher.control(messages) };
    await new Sender(rig.database, bus, new NamespaceLabels(() => true)).sendControl();
    await until('the Namespaces', () => rig.watcher.waitingFor() === undefined);
    await rig.plan();
  }

  /** A ConfigMap of the rig's owner for each team, in a Namespace with that team's label. */
  async function teams(rig, ...names) {
    const made = {};
    for (const team of names)
      made[team] = {
        home: await rig.k.make('Namespace', `${rig.name}-${team}`, { labels: { team } }),
        map: await rig.k.make('ConfigMap', `${rig.name}-${team}/of-${team}`, { labels: rig.marks() }),
      };
    return made;
  }

  test("each hears of what it chose, and a team of nothing in another's namespace, even once its own is gone", async () => {
    await receive({
      cluster: { clusters: ['m*'], policies: ['teams'] },
      far: { clusters: ['far'] },
      ttl: { policies: ['ttl'] },
      shop: ofTeam('shop'),
      named: { namespaces: ['*-shop', '*-vault'] },
      heir: ofTeam('heir'),
    });
    const rig = await newRig();
    const [owner, { shop, vault }] = [await rig.owner(), await teams(rig, 'shop', 'vault')];
    await rig.start(rig.policy({ mode: 'Approve' }));
    await poll(rig, 0);
    await rig.remove(owner);
    await rig.plan();
    const [{ id }] = await rig.plans();
    await poll(rig);
    expect(counts()).toEqual({ cluster: 1, far: 0, ttl: 0, shop: 0, named: 1, heir: 0 });
    await watchNamespaces(rig);
    await poll(rig);
    expect([told().length, counts()]).toEqual([1, { cluster: 1, far: 0, ttl: 0, shop: 1, named: 1, heir: 0 }]);
    expect(newest('shop')).toMatchObject({
      link: `https://gleaner.test/#/plan?id=${id}`,
      commands: [`gleaner plans --plan ${id}`],
      plan: { partial: true, deletions: 1, counts: { pending: 1 }, objects: [{ name: 'of-shop' }] },
    });
    expect([newest('named').plan.partial, newest('named').commands]).toEqual([undefined, last().commands]);

    await approve(rig, id);
    rig.before.delete = (...call) => {
      if (JSON.stringify(call).includes('of-vault')) throw new KubeError('main', 'a hook denies it', 403);
    };
    await rig.execute();
    await rig.seen(shop.map, 'deleted');
    await poll(rig, FAILING_AFTER_MS + 1000);
    await rig.decide(pause, { reason: `while we look at ${vault.map.name}` });

    // The Namespace goes, and another team takes its name a clear second after the ConfigMap was made.
    await rig.k.remove(shop.home);
    const { apiVersion, kind, metadata } = await rig.k.read(shop.home);
    await rig.k.call('PUT', `${shop.home.url}/finalize`, { apiVersion, kind, metadata, spec: {} });
    await rig.seen(shop.home, 'deleted');
    await sleep(1000);
    await rig.seen(await rig.k.make('Namespace', shop.home.name, { labels: { team: 'heir' } }), 'created');
    await rig.plan();
    await poll(rig);
    await rig.decide(rejectPlans, { plans: [{ id }], reason: `${vault.map.name} is needed` });
    await poll(rig);
    expect(told()).toEqual(['plan.needs-approval', 'plan.failing', 'plan.waiting', 'plan.finished']);
    expect([heard('shop'), heard('named'), heard('heir')]).toEqual([told().toSpliced(1, 1), told(), []]);
    expect(JSON.stringify(ends.shop.requests)).not.toContain('vault');
    expect(JSON.stringify(receiver.requests)).toContain('while we look at of-vault');
  });

  test('one that hangs, or asks to be left alone, delays no other; rows of an earlier release are sent once', async () => {
    await receive({ hung: {}, busy: {}, well: {} });
    const { rig, id } = await orphaned({ mode: 'Approve' });
    const hanging = new Promise((resolve) => ends.hung.answers.push(resolve));
    ends.busy.answers.push([429, { 'retry-after': '600' }]);
    await rig.pass(PLAN_SETTLES_MS);
    const courier = new Dispatcher((await EnabledChannels.open(settings)).webhook, rig.database, log, metrics);
    await courier.poll();
    const reply = await hanging;
    await until('the hold', async () => (await rig.sql('table notification_channels')).some((row) => row.held_until));
    await approve(rig, id);
    await rig.execute();
    await rig.pass(PLAN_SETTLES_MS);
    await until('the others', () => courier.poll().then(() => heard('well').length + told().length === 4));
    expect(counts()).toEqual({ hung: 1, busy: 1, well: 2 });
    reply.end();
    await courier.delivered();
    await poll(rig, 601_000);
    expect(counts()).toEqual({ hung: 2, busy: 3, well: 2 });
    expect(lines).toEqual([containing('"receiver":"busy"')]);

    // An earlier release kept one row, under the notification's own key.
    await rig.sql(`delete from notifications where channel = 'webhook' and (receiver <> '' or notice is null)`);
    await rig.sql(`update notifications set key = rtrim(key, '@'), state = 'Pending' where channel = 'webhook'`);
    await poll(rig);
    await poll(rig);
    expect([told().length, counts()]).toEqual([4, { hung: 2, busy: 3, well: 2 }]);
  });

  test('a put-back is told only to the teams whose objects were put back', async () => {
    await receive({ shop: { namespaces: ['*-shop'] }, vault: { namespaces: ['*-vault'] } });
    const rig = await newRig();
    const [owner, { vault }] = [await rig.owner(), await teams(rig, 'shop', 'vault')];
    await rig.start();
    await poll(rig, 0);
    await rig.remove(owner);
    await rig.plan();
    await rig.k.remove(vault.map);
    rig.before.delete = async () => void (await rig.owner());
    await rig.execute();
    await poll(rig);
    expect([heard('shop').includes('plan.put-back'), heard('vault')]).toEqual([true, ['plan.finished']]);
    const { putBack } = ends.shop.requests.find(({ json }) => json.data.putBack).json.data;
    expect(putBack).toMatchObject({ counts: { back: 1 }, objects: [{ name: 'of-shop' }] });
  });

  test('each has its own rate limit', async () => {
    await receive({ quiet: { policies: ['rare'] } });
    const { rig, id } = await orphaned({ mode: 'Approve' });
    const start = Date.now();
    rig.database.clock = () => start + rig.skewMs;
    const copy = (policy, from, to) =>
      rig.sql(
        `insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, reasons, created_at, due_at)
         select 'p-' || n, $2, policy_digest, cluster, loss, owner, owner_key, cause, state, reasons, created_at, due_at
         from plans, generate_series($3::integer, $4::integer) n where id = $1`,
        ...[id, policy, from, to],
      );
    await copy('teams', 1, 9).then(() => poll(rig));
    await copy('rare', 10, 10).then(() => poll(rig));
    await poll(rig);
    expect([told().length, heard('quiet').length]).toEqual([10, 1]);
    await poll(rig, 60_000);
    expect([told().length, last().plan.id, heard('quiet').length]).toEqual([11, 'p-10', 1]);
  });

  test('a blind cluster is told to those who asked for all of it, and counts as told if nobody did', async () => {
    await receive({ main: { clusters: ['main'] }, far: { clusters: ['far'] }, team: { namespaces: ['*'] } });
    settings.webhookUrl = undefined;
    const rig = await newRig();
    await rig.sql(`insert into clusters (name) values ('far'), ('unheard')`);
    await rig.sql(`insert into blind_clusters select name, now() - interval '1 hour', '' from clusters`);
    await poll(rig, 0);
    await poll(rig, 0);
    expect([counts(), heard('far')]).toEqual([{ main: 0, far: 1, team: 0 }, ['cluster.blind']]);
    expect(await rig.sql('select name from blind_clusters where not told')).toEqual([]);
  });

  test('a warning of an expiry names only the objects of the team that gets it', async () => {
    await receive({ shop: ofTeam('shop'), other: ofTeam('other') });
    const rig = await newRig();
    await teams(rig, 'shop', 'vault');
    const dependents = { kinds: ['ConfigMap'], selector: { matchLabels: rig.marks() } };
    await rig.start(rig.policy({ dependents, owners: [], expire: { after: '3d' } }));
    await watchNamespaces(rig);
    await poll(rig, 49 * 3_600_000);
    await poll(rig);
    expect([last().expiring.count, counts()]).toEqual([2, { shop: 1, other: 0 }]);
    expect(newest('shop').expiring).toMatchObject({ count: 1, objects: [{ name: 'of-shop' }] });
  });
});

describe('ahead of an expiry', () => {
  const HOUR = 3_600_000;

  async function expiring(dependents, spec) {
    const rig = await newRig();
    const objects = [];
    for (const [name, fields] of dependents) objects.push(await rig.dependent(name, fields));
    const covered = { kinds: ['ConfigMap', 'Namespace'], selector: { matchLabels: rig.marks() } };
    const policy = (more) => rig.policy({ dependents: covered, owners: [], expire: { after: '3d' }, ...spec, ...more });
    await rig.start(policy());
    await poll(rig, 0);
    return { rig, objects, policy };
  }

  const warnings = async ({ k, name }) =>
    (await k.call('GET', '/api/v1/events?fieldSelector=reason%3DExpiring')).body.items.filter(({ metadata }) =>
      metadata.namespace.match(`^${name}($|-)`),
    );
  const warned = async (rig) => (await warnings(rig)).map(({ involvedObject }) => involvedObject.name).sort();

  test('each object is warned of once, a day before, through edits and restarts', async () => {
    const { rig, objects, policy } = await expiring([['a'], ['preview', { kind: 'Namespace' }]]);
    await poll(rig, 47 * HOUR);
    expect([told(), await warned(rig)]).toEqual([[], []]);
    await poll(rig, HOUR + 5000);
    await rig.start(policy({ grace: '1m' }));
    await poll(rig, 20 * HOUR);
    expect([told(), await warned(rig)]).toEqual([['object.expiring'], ['a', objects[1].name]]);
    expect(last().expiring).toMatchObject({ policy: 'teams', cluster: 'main', count: 2, objects: [{}, {}] });
    expect((await warnings(rig)).map(({ type, metadata }) => `${type} ${metadata.namespace}`).sort()).toEqual([
      `Warning ${rig.name}`,
      `Warning ${objects[1].name}`,
    ]);
    expect(await rig.database.read(pruneExpiryWarnings)).toBe(0);
    await rig.pass(5 * HOUR);
    expect(await rig.database.read(pruneExpiryWarnings)).toBe(4);
  });

  test("the Event's command keeps the object, and there is another warning before that ends", async () => {
    const { rig, objects } = await expiring([['a']]);
    await poll(rig, 49 * HOUR);
    const [{ message }] = await warnings(rig);
    rig.k.kubectl(message.match(/Next: kubectl ([^;]+)/)[1].split(' '));
    await rig.seen(objects[0], 'relabeled');
    await rig.plan();
    await poll(rig, 6 * 24 * HOUR);
    await rig.plan();
    expect([await rig.verdict(objects[0]), told().length]).toEqual(['Kept/Snoozed', 1]);
    const end = Date.parse((await rig.k.read(objects[0])).metadata.annotations['gleaner.dev/keep-until']) + 24 * HOUR;
    await poll(rig, end - 23 * HOUR - Date.now() - rig.skewMs);
    expect([await warned(rig), Date.parse(last().expiring.objects[0].expiresAt)]).toEqual([['a', 'a'], end]);
  });

  test('nothing is said of what is gone, or of what would be kept until that changes', async () => {
    const { rig, objects } = await expiring([['gone'], ['kept', { annotations: { 'gleaner.dev/keep': 'true' } }]]);
    await rig.remove(objects[0]);
    await rig.plan();
    await poll(rig, 49 * HOUR);
    expect([told(), await warned(rig)]).toEqual([[], []]);
    await rig.k.patch(objects[1], { metadata: { annotations: null } });
    await rig.seen(objects[1], 'relabeled');
    await rig.plan();
    await poll(rig, 12 * HOUR);
    expect([last().title, await warned(rig)]).toEqual([containing('/kept in cluster main expires at '), ['kept']]);
  });

  test.each(['Audit', 'Enforce'])('a policy in Audit warns of nothing, if it was in %s before', async (mode) => {
    const { rig, policy } = await expiring([['a']], { mode });
    await rig.start(policy({ mode: 'Audit' }));
    await poll(rig, 49 * HOUR);
    expect([told(), await warned(rig)]).toEqual([[], []]);
  });

  test('Events beyond the rate limit wait for their turn', async () => {
    const { rig } = await expiring(Array.from({ length: 61 }, (_, i) => [`map-${i}`]));
    await poll(rig, 49 * HOUR);
    await poll(rig);
    expect([told().length, last().expiring.count, (await warned(rig)).length]).toEqual([1, 61, 60]);
    await poll(rig, 60_000);
    expect([told().length, new Set(await warned(rig)).size]).toEqual([1, 61]);
  });
});
