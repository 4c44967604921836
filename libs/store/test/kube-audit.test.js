import { history as historyReply, why as whyReply } from '#contracts';
import { explain } from '#forensics';
import {
  openInMemory,
  pruneKubeRequests,
  pruneLog,
  readHistory,
  readObjectRecord,
  rebuild,
  reportKubeAudit,
} from '#store';
import { auditEvent } from '../../../test/support/kube-audit.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, HOUR, iso, referenceTo } from '../../../test/support/world.js';

const CONTROLLERS = 'system:serviceaccount:kube-system';
let database, fleet, owner, x;
beforeAll(async () => void (database = await openInMemory()));
afterAll(() => database.close());
beforeEach(async () => {
  fleet = await ScriptedFleet.start(database, { mode: 'Audit', kinds: ['ConfigMap', 'Namespace'] });
  [owner, x] = [fleet.add(APP, 'a/web'), fleet.add('ConfigMap', 'a/x', { labels: { app: 'web' } })];
  await pass(HOUR);
});

async function pass(ms) {
  fleet.now += ms;
  for (const kind of fleet.clusters.get('home').streams.keys()) fleet.tell('home', kind, 'stream.progress');
  await fleet.plan();
}

function request(user, verb, { kind, name, uid, raw }, more) {
  const [bare, ...group] = kind.split('.');
  const ref = {
    resource: `${bare.toLowerCase()}s`,
    apiGroup: group.join('.'),
    namespace: raw.metadata.namespace,
    name,
  };
  return auditEvent(user, verb, ref, fleet.now, { uid: verb === 'delete' ? uid : undefined, ...more });
}
function remove(user, thing, how) {
  const event = request(user, 'delete', thing);
  fleet.remove(thing, how);
  return event;
}

const report = (...events) => database.transaction((sql) => reportKubeAudit(sql, 'home', events));
const stored = async () =>
  (await fleet.sql('select request from kube_requests order by answered_at')).map(({ request }) => request.by.user);
const named = ({ kind, name }, more) => ({ kind, name, ...more });
const why = async (thing, more) =>
  whyReply.parse(explain(await database.snapshot((sql) => readObjectRecord(sql, named(thing, more)))));
async function authors(thing) {
  const { items } = historyReply.parse(await database.snapshot((sql) => readHistory(sql, named(thing))));
  return items.map(({ type, by }) => (by ? `${type} by ${by.user}` : type));
}

test('why says how to get audit events, and then who deleted the owner; a repeat adds nothing', async () => {
  const [before, event] = [fleet.time(), remove('ada', owner)];
  await pass(HOUR);
  expect((await why(x)).who.command).toEqual(['gleaner', 'kube-audit', 'import', 'FILE', '--cluster', 'home']);
  const others = [request('bob', 'get', x), null, 'text', { verb: 'delete' }];
  expect(await report(event, event, ...others)).toEqual({ added: 1, waiting: 0, known: 1, ignored: 4 });
  expect(await report(event)).toEqual({ added: 0, waiting: 0, known: 1, ignored: 0 });
  expect(await why(x)).toMatchObject({
    summary: expect.stringMatching(/\. Its owner App.example.com a\/web was deleted by ada\.$/),
    ownerLifecycles: [{ by: { user: 'ada', userAgent: event.userAgent } }],
  });
  expect((await why(owner, { at: before })).lifecycle.by).toBeUndefined();
  await fleet.decide(rebuild, {});
  expect(await authors(owner)).toEqual(['created', 'deleted by ada']);
});

test('a request may come before its event, and is dropped if none follows', async () => {
  const late = fleet.add('ConfigMap', 'a/late');
  const unwatched = request('eve', 'delete', { ...x, kind: 'Event' });
  const events = [remove('ada', late), request('dry', 'delete', x), request('bob', 'patch', owner), unwatched];
  expect(await report(...events)).toEqual({ added: 0, waiting: 3, known: 0, ignored: 1 });
  await fleet.plan();
  expect(await authors(late)).toEqual(['created', 'deleted by ada']);
  await pass(HOUR);
  await report();
  expect(await stored()).toEqual(['ada']);
  expect(await report(...events)).toEqual({ added: 0, waiting: 0, known: 1, ignored: 3 });
});

test('history names who relabelled, and who began a deletion that a finalizer held', async () => {
  const events = [];
  for (const [user, verb, change] of [
    ['ada', 'patch', () => ({ labels: { app: 'db' } })],
    ['bob', 'update', () => ({ labels: {} })],
    ['eve', 'patch', () => ({ finalizers: ['hold'] })],
    ['kim', 'delete', () => ({ deletionTimestamp: iso(fleet.now) })],
    ['lou', 'delete', () => ({})],
  ]) {
    events.push(request(user, verb, x, { uid: undefined }));
    fleet.change(x, change());
    await pass(HOUR);
  }
  fleet.remove(x);
  await pass(HOUR);
  expect(await report(...events)).toMatchObject({ added: 3, ignored: 2 });
  expect(await authors(x)).toEqual([
    'created',
    'relabeled by ada',
    'relabeled by bob',
    'changed',
    'changed by kim',
    'deleted by kim',
  ]);
});

test('each object of a name has its own deleter, also after a blind period or a restore of etcd', async () => {
  const events = [remove('ada', x)];
  await pass(HOUR);
  fleet.things.add(x);
  fleet.list('home', 'ConfigMap');
  await pass(HOUR);
  events.push(remove('bob', x));
  const next = fleet.add('ConfigMap', 'a/x');
  await pass(HOUR);
  events.push(
    request('eve', 'delete', next, {
      requestReceivedTimestamp: iso(fleet.now + HOUR),
      stageTimestamp: iso(fleet.now + HOUR),
    }),
  );
  fleet.now += 2 * HOUR;
  fleet.remove(next, 'miss');
  await pass(HOUR);
  await report(...events);
  expect((await authors(x)).filter((each) => each !== 'created')).toEqual([
    'deleted by ada',
    'deleted by bob',
    'deleted by eve',
  ]);
  expect((await why(x)).who.message).toBe('It was deleted probably by eve (Gleaner did not see when it happened).');
});

test('what a controller deleted is traced to the person who deleted the Namespace or the first parent', async () => {
  const namespace = fleet.add('Namespace', 'b');
  const inside = fleet.add('ConfigMap', 'b/inside');
  const child = fleet.add('ConfigMap', 'a/child', { ownerReferences: [referenceTo(owner)] });
  const grandchild = fleet.add('ConfigMap', 'a/grandchild', { ownerReferences: [referenceTo(child)] });
  const sibling = fleet.add('ConfigMap', 'a/sibling', { ownerReferences: [referenceTo(owner)] });
  await pass(HOUR);
  const collector = `${CONTROLLERS}:generic-garbage-collector`;
  const events = [
    remove('eve', sibling),
    remove('ada', owner),
    remove(collector, child),
    remove(collector, grandchild),
  ];
  events.push(request('bob', 'delete', namespace, { uid: undefined }));
  fleet.change(namespace, { deletionTimestamp: iso(fleet.now) });
  await pass(5000);
  events.push(request(`${CONTROLLERS}:namespace-controller`, 'deletecollection', { ...inside, name: undefined }));
  for (const thing of [inside, namespace]) fleet.remove(thing);
  await pass(HOUR);
  expect(await report(...events)).toMatchObject({ added: 6 });
  expect(
    (await Promise.all([inside, grandchild, sibling].map((each) => why(each)))).map(({ who }) => who.message),
  ).toEqual([
    'It followed Namespace b, which was deleted by bob.',
    'It followed App.example.com a/web, which was deleted by ada.',
    'It was deleted by eve.',
  ]);
  expect(await authors(inside)).toEqual(['created', `deleted by ${CONTROLLERS}:namespace-controller`]);
});

test('a request is pruned with its event, and one that still waits after a week', async () => {
  const other = fleet.add('ConfigMap', 'a/other');
  await report(remove('ada', owner), remove('bob', other), request('eve', 'patch', x, { ms: 999 * HOUR }));
  await pass(HOUR);
  await pruneKubeRequests(database);
  expect(await stored()).toEqual(['ada', 'bob', 'eve']);
  await pass(8 * 24 * HOUR);
  await pruneLog(database, HOUR);
  await pruneKubeRequests(database);
  // The orphan's finding still rests on its owner's deletion.
  expect([await stored(), (await why(x)).who.message]).toEqual([['ada'], expect.stringContaining('by ada')]);
});

test('events for a cluster that no watcher has reported are refused', () =>
  expect(database.transaction((sql) => reportKubeAudit(sql, 'hom', []))).rejects.toThrow(
    'no watcher has reported a cluster hom;',
  ));
