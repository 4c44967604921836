import { jest } from '@jest/globals';
import { message, tree as treeShape, treeQuery, valid } from '#contracts';
import { changePolicies, takeEvents } from '#planning';
import { ROWS_A_SHORT_READ, approvePlans, pause, retireCluster } from '#store';
import { ForensicsController } from '../../libs/api/src/controllers/forensics.controller.js';
import { Turns } from '../../libs/store/src/db/turns.js';
import { exists, sleep, until } from '../lab/index.js';
import { TEAM, referenceTo, useRigs } from '../support/rig.js';
import { countRowsRead } from '../support/rows-read.js';

const newRig = useRigs();
const ROLE = 'ClusterRole.rbac.authorization.k8s.io';

async function ask(rig, { kind, name, namespace, cluster }, more) {
  const query = { kind, name, namespace, cluster, ...more };
  return treeShape.parse(await new ForensicsController(rig.database).getTree(valid(treeQuery, query)));
}
const short = ({ object }) => object.name.replace(/^t\d+-/, '');
const byName = (tree, say) => Object.fromEntries(tree.nodes.map((node) => [short(node), say(node)]));
const states = (tree) => byName(tree, ({ state, gone }) => (gone ? `${state} ${gone.by}` : state));
const fates = (tree) => byName(tree, ({ fate }) => `${fate.outcome} ${fate.by ?? fate.reason}`);
function edges({ nodes, edges }) {
  const name = (id) => short(nodes.find((node) => node.id === id));
  return edges.map((edge) => `${name(edge.owner)} > ${name(edge.dependent)} ${edge.reason ?? edge.type}`).sort();
}
async function moment() {
  await sleep(5);
  const at = new Date().toISOString();
  await sleep(5);
  return at;
}
const child = (rig, name, ...owners) =>
  rig.dependent(name, { labels: {}, ownerReferences: owners.map((owner) => referenceTo(owner)) });

test('the graph now, at a past time, and after the clean-up', async () => {
  const rig = await newRig();
  const [red, , x, left] = [
    await rig.owner(),
    await rig.owner('blue'),
    await rig.dependent('x'),
    await rig.dependent('left'),
  ];
  await rig.dependent('kept', { annotations: { 'gleaner.dev/keep': 'true' } });
  const [sub, freed] = [await child(rig, 'sub', x), await child(rig, 'freed', x)];
  await rig.start();
  const at = await moment();
  const first = ['red > kept OwnerAlive', 'red > left OwnerAlive', 'red > x OwnerAlive'];
  const whole = [...first, 'x > freed OwnerReference', 'x > sub OwnerReference'];
  expect(edges(await ask(rig, red))).toEqual(whole);
  expect(edges(await ask(rig, sub))).toEqual(['red > x OwnerAlive', 'x > sub OwnerReference']);
  expect(edges(await ask(rig, x, { direction: 'up' }))).toEqual(['red > x OwnerAlive']);

  await rig.k.patch(left, { metadata: { labels: rig.marks('blue') } });
  await rig.k.patch(freed, { metadata: { ownerReferences: null } });
  await rig.seen(await child(rig, 'late', x), 'created');
  await rig.plan();
  await rig.remove(red);
  await rig.plan();
  await rig.execute();
  await rig.seen(x, 'deleted');
  await rig.remove(sub);
  await rig.plan();

  const after = await ask(rig, red);
  expect(edges(after)).toEqual([
    'red > kept Protected',
    'red > x OwnerDeleted',
    'x > late OwnerReference',
    'x > sub OwnerReference',
  ]);
  expect(states(after)).toEqual({
    red: 'Gone Other',
    x: 'Gone Gleaner',
    sub: 'Gone Other',
    kept: 'Live',
    late: 'Live',
  });
  const [plan] = await rig.plans();
  expect(after.nodes.find((node) => short(node) === 'x').gone).toMatchObject({ plan: plan.id, policy: 'teams' });
  expect(edges(await ask(rig, sub))).toEqual(['red > x OwnerDeleted', 'x > sub OwnerReference']);

  const then = await ask(rig, red, { at });
  expect([then.view, then.time, then.blind, edges(then)]).toEqual(['Past', at, [], whole]);
  expect(states(then)).toMatchObject({ red: 'Live Other', x: 'Live Gleaner', left: 'Live' });
  expect(edges(await ask(rig, freed, { at }))).toEqual(['red > x OwnerAlive', 'x > freed OwnerReference']);
  expect(edges(await ask(rig, freed))).toEqual([]);
  expect(edges(await ask(rig, red, { at: await moment() }))).toEqual(['red > kept Protected']);

  // Retention may leave only the intents and the trail.
  await rig.sql('delete from objects where uid = $1', x.uid);
  await rig.sql('insert into log_start (time) values ($1)', await moment());
  const pruned = await ask(rig, x);
  expect([states(pruned).x, typeof pruned.prunedBefore]).toEqual(['Gone Gleaner', 'string']);
  expect(edges(pruned)).toContain('x > late OwnerReference');
  await expect(ask(rig, red, { at })).rejects.toThrow(/pruned/);
});

test('a dead owner keeps the children that went before it in a foreground deletion', async () => {
  const rig = await newRig();
  const parent = await rig.dependent('parent', { labels: {}, finalizers: ['example.com/hold'] });
  const [early, during] = [await child(rig, 'early', parent), await child(rig, 'during', parent)];
  await rig.start();
  await rig.remove(early);
  await moment();
  await rig.k.remove(parent);
  await rig.seen(parent, 'changed');
  await rig.remove(during);
  await rig.plan();
  expect(states(await ask(rig, parent))).toEqual({ parent: 'Terminating' });
  await rig.k.patch(parent, { metadata: { finalizers: null } });
  await rig.seen(parent, 'deleted');
  await rig.plan();
  expect(edges(await ask(rig, parent))).toEqual(['parent > during OwnerReference']);
});

test('cycles, diamonds, owners that are not on record, limits, and blindness', async () => {
  const rig = await newRig();
  const unwatched = await rig.k.make('Secret', `${rig.name}/secret`);
  const a = await rig.dependent('a', { owner: 'ghost' });
  const [b, c] = [await child(rig, 'b', a), await child(rig, 'c', a, unwatched)];
  const d = await child(rig, 'd', b, c);
  await rig.k.patch(a, { metadata: { ownerReferences: [referenceTo(d)] } });
  const stray = await rig.dependent('stray', { owner: 'ghost' });
  await rig.start();
  const tree = await ask(rig, a);
  expect(states(tree)).toEqual({ a: 'Live', b: 'Live', c: 'Live', d: 'Live', ghost: 'NeverSeen', secret: 'Unwatched' });
  expect([tree.nodes.length, tree.edges.length, tree.omitted]).toEqual([6, 7, []]);

  const cut = async (limits) => (await ask(rig, a, { direction: 'down', ...limits })).omitted;
  const root = { node: tree.root, direction: 'down', count: 1 };
  expect(await cut({ fanOut: '1' })).toEqual([{ ...root, limit: 'fanOut' }]);
  expect(await cut({ maxNodes: '2' })).toContainEqual({ ...root, limit: 'maxNodes' });
  expect((await cut({ depth: '1' })).map(({ count, limit }) => `${count} ${limit}`)).toEqual(['1 depth', '1 depth']);

  await expect(ask(rig, unwatched)).rejects.toThrow(/not been recorded, and its kind is not watched/);
  await expect(ask(rig, { ...a, name: 'nothing' })).rejects.toThrow(/not been recorded, and its kind is watched/);
  await expect(ask(rig, a, { at: '2020-01-01' })).rejects.toThrow(/did not exist yet/);
  await expect(ask(rig, a, { at: '2999-01-01' })).rejects.toThrow(/^at: .*still to come/);
  await expect(ask(rig, a, { at: '1s', ifDeleted: 'true' })).rejects.toThrow(/^at: .*present only/);
  await expect(ask(rig, a, { fanOut: '10001' })).rejects.toThrow('fanOut: the most is 10000');

  expect(edges(await ask(rig, stray))).toEqual(['ghost > stray OwnerNeverSeen']);
  rig.skewMs += 60_000;
  const blind = await ask(rig, stray, { direction: 'up' });
  expect(blind.blind.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['ConfigMap', TEAM]));
  expect(edges(blind)).toEqual(['ghost > stray Blind']);
  await rig.remove(stray);
  await rig.plan();
  await rig.decide(retireCluster, { cluster: 'main' });
  expect(states(await ask(rig, stray)).stray).toBe('Gone Other');
  expect(states(await ask(rig, a)).a).toBe('Forgotten');
});

/** A cluster made of messages, for a second cluster and for size. */
async function feed(rig, cluster, kind, objects) {
  const info = { kind, version: 'v1', plural: 'all', singular: '', shortNames: [], watchable: true, deletable: true };
  const say = (type, data) => message(`dev.gleaner.${type}`, Date.now(), { cluster, watcher: 'w', ...data });
  const list = (type, number, data) => say(type, { kind, epoch: 'e', number, fingerprint: 'f', paths: [], ...data });
  const catalogue = { kinds: [{ ...info, namespaced: true }], staleGroups: [] };
  const messages = [
    say('cluster.catalogue', { fingerprint: 'f', catalogue }),
    say('cluster.heartbeat'),
    list('list.started', 0),
    list('list.page', 1, { objects }),
    list('list.finished', 2, { count: objects.length }),
  ];
  await rig.database.transaction((sql) => takeEvents(sql, { messages, unreadable: [] }));
  await rig.judge();
}

test('an owner of thousands in another cluster is counted, not loaded, and costs its neighbours nothing', async () => {
  const rig = await newRig();
  const MANY = 3000;
  const [red, blue] = [await rig.owner(), await rig.owner('blue')];
  await rig.start(rig.policy({}, { cluster: 'main' }));
  const map = (name, owner, parent) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      ...{ name, namespace: 'a', uid: name, creationTimestamp: '2020-01-01T00:00:00Z', annotations: {} },
      labels: rig.marks(owner),
      ownerReferences: parent && [{ apiVersion: 'v1', kind: 'ConfigMap', name: parent, uid: parent }],
    },
  });
  const many = Array.from({ length: MANY }, (_, i) => map(`c${i}`, 'red', i > 0 ? 'c0' : undefined));
  await feed(rig, 'edge', 'ConfigMap', [...many, map('lone', 'blue')]);
  // A changed policy moves every finding to the past.
  const document = rig.policy({ grace: '1h' }, { cluster: 'main' });
  await rig.database.transaction((sql) => changePolicies(sql, [{ document, implied: false }]));
  await rig.judge();

  // A large forecast takes many turns, loads little in each statement, and says what one snapshot would.
  const reader = rig.database.inLane('Reader');
  const [longRead, loads] = [reader.longRead.bind(reader), []];
  const turns = jest.spyOn(Turns.prototype, 'take');
  reader.longRead = (work) =>
    longRead((sql) => {
      const rows = sql.rows.bind(sql);
      sql.rows = (...given) => rows(...given).then((result) => (loads.push(result.length), result));
      return work(sql);
    });
  const inTurns = await ask({ database: reader }, red, { ifDeleted: 'true' });
  expect([inTurns.forecast.examined > MANY, turns.mock.calls.length > 1]).toEqual([true, true]);
  // Only what one judgement asks for comes at once: here, the children of c0.
  expect(loads.filter((rows) => rows > ROWS_A_SHORT_READ)).toEqual([MANY - 1]);
  const snapshot = rig.database.snapshot.bind(rig.database);
  const atOnce = await ask({ database: { longRead: snapshot } }, red, { ifDeleted: 'true' });
  expect([inTurns.forecast, fates(inTurns)]).toEqual([atOnce.forecast, fates(atOnce)]);

  let cost;
  rig.database.snapshot = rig.database.longRead = (work) =>
    snapshot(async (sql) => {
      const rows = sql.rows.bind(sql);
      cost = { statements: 0, loaded: 0 };
      sql.rows = async (...given) => {
        const result = await rows(...given);
        [cost.statements, cost.loaded] = [cost.statements + 1, cost.loaded + result.length];
        return result;
      };
      const { result, total } = await countRowsRead({ rows }, () => work(sql));
      cost.read = total;
      return result;
    });

  const tree = await ask(rig, red);
  expect(tree.omitted.map(({ count, limit }) => `${count} ${limit}`)).toEqual([
    `${MANY - 50} fanOut`,
    `${MANY - 51} fanOut`,
  ]);
  expect(tree.nodes[1].object.cluster).toBe('edge');
  expect([cost.statements < 30, cost.loaded < 300]).toEqual([true, true]);

  for (const statistics of ['select', 'analyze']) {
    await rig.sql(statistics);
    for (const more of [{}, { at: await moment() }, { ifDeleted: 'true' }]) {
      expect(Object.keys(states(await ask(rig, blue, more)))).toEqual(['blue', 'lone']);
      expect(cost.read).toBeLessThan(500);
    }
  }
  expect(edges(await ask(rig, { kind: 'configmap', name: 'lone' }))).toEqual(['blue > lone OwnerAlive']);
  expect(cost.read).toBeLessThan(500);
});

test('a forecast tells of grace, approvals, pauses, budgets and Audit, and writes nothing', async () => {
  const rig = await newRig();
  const [red, x] = [await rig.owner(), await rig.dependent('x'), await rig.dependent('y')];
  await child(rig, 'sub', x);
  const forecast = () => ask(rig, red, { ifDeleted: 'true' });
  const fateOf = (tree, name) => byName(tree, ({ fate }) => fate)[name];

  await rig.start(rig.policy({ mode: 'Audit' }));
  expect(fates(await forecast())).toEqual({
    red: 'Goes Request',
    x: 'Reported OwnerDeleted',
    y: 'Reported OwnerDeleted',
  });

  await rig.start(rig.policy({ grace: '10m', budget: { deletions: 1 } }));
  await rig.decide(pause, { policy: 'teams' });
  const snapshot = rig.database.snapshot.bind(rig.database);
  rig.database.longRead = (work) => snapshot((sql) => sql.rows('set transaction read only').then(() => work(sql)));
  const tree = await forecast();
  expect(fateOf(tree, 'x')).toMatchObject({ policy: 'teams', graceSeconds: 600, needs: ['Budget'], paused: true });
  expect(fateOf(tree, 'sub')).toEqual({ outcome: 'Goes', by: 'Collector', afterSeconds: 600, held: true });
  expect(tree.forecast.budgets).toMatchObject([{ policy: 'teams', exceeded: true, deletions: 2, owners: 1 }]);

  await rig.remove(red);
  await rig.plan();
  expect(await rig.states()).toEqual(['NeedsApproval/Budget']);
  await expect(forecast()).rejects.toThrow(/gone already/);
});

// Last, since the controllers go on running.
test('what a forecast says is what then happens', async () => {
  const rig = await newRig();
  const [red, blue] = [await rig.owner(), await rig.owner('blue')];
  const [x, other] = [await rig.dependent('x'), await rig.dependent('other', { owner: 'blue' })];
  const space = await rig.dependent('space', { kind: 'Namespace' });
  const sub = await child(rig, 'sub', x);
  const made = {
    ...{ red, blue, x, other, space, sub },
    inside: await rig.k.make('ConfigMap', `${space.name}/inside`),
    shared: await child(rig, 'shared', x, other),
    kept: await rig.dependent('kept', { annotations: { 'gleaner.dev/keep': 'true' } }),
    second: await rig.k.make('Secret', `${rig.name}/second`, { labels: { [`${rig.name}-map`]: 'sub' } }),
    role: await rig.k.make(ROLE, `${rig.name}-role`, { ownerReferences: [referenceTo(x)] }),
  };
  await rig.start(
    rig.policy({ dependents: { kinds: ['ConfigMap', 'Namespace', ROLE] } }),
    rig.policy(
      { mode: 'Approve', dependents: { kinds: ['Secret'] } },
      { kind: 'ConfigMap', name: { label: `${rig.name}-map` } },
      'maps',
    ),
  );
  const tree = await ask(rig, red, { ifDeleted: 'true' });
  expect(fates(tree)).toEqual({
    red: 'Goes Request',
    x: 'Goes Gleaner',
    space: 'Goes Gleaner',
    inside: 'Goes Container',
    sub: 'Goes Collector',
    second: 'Goes Gleaner',
    shared: 'Stays OwnerAlive',
    kept: 'Stays Protected',
    role: 'Stays undefined',
  });
  expect(tree.forecast).toMatchObject({ complete: true, totals: { goes: 5, byGleaner: 3, held: 1, stays: 3 } });

  await rig.k.startControllers(['garbagecollector', 'namespace']);
  await rig.remove(red);
  const going = tree.nodes.filter(({ fate }) => fate.outcome === 'Goes');
  const settles = (nodes) =>
    until('the forecast to come true', async () => {
      await rig.pass(0);
      await rig.plan();
      await rig.execute();
      const uids = nodes.map(({ object }) => object.uid);
      return (await rig.sql('select from objects where uid = any($1) and gone_at is null', uids)).length === 0;
    });
  await settles(going.filter(({ fate }) => !fate.held));
  await rig.judge();
  const waiting = await rig.plans({ state: 'NeedsApproval' });
  expect(waiting.map(({ policy, reason }) => `${policy} ${reason}`)).toEqual(['maps Mode']);
  await rig.decide(approvePlans, { plans: [{ id: waiting[0].id }] });
  await settles(going);

  const gone = [];
  for (const [name, object] of Object.entries(made)) if (!(await exists(object))) gone.push(name);
  expect(gone.sort()).toEqual(going.map(short).sort());
  expect((await ask(rig, made.inside)).nodes[0].gone).toMatchObject({ by: 'Gleaner', container: { uid: space.uid } });
  // Format 1 recorded no contents, and its backups expire.
  await rig.sql(`delete from intents where entry ? 'takenWith'`);
  await rig.sql('delete from backups');
  expect((await ask(rig, made.inside)).nodes[0].gone).toMatchObject({
    by: 'PerhapsGleaner',
    container: { uid: space.uid },
  });
});
