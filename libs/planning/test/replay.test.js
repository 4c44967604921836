import { RESTORED_FROM, kindKey } from '#ownership';
import { compilePolicy } from '#policy';
import { openInMemory, pruneLog, readLog, rejectPlans, touchKeys, verifyLog } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, BY_APP, BY_TENANT, HOUR, PICKED, TENANT, picking, policy } from '../../../test/support/world.js';

const MINUTE = 60_000;
const ofApp = (app) => ({ labels: { app } });

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

/** `collected` maps the UIDs that Gleaner really deleted to more of their `deletedBy`. */
async function rerun(fleet, { whatIf, collected = {}, ...range } = {}) {
  await fleet.plan();
  const log = await fleet.log(range);
  const events = log.events.map((event) =>
    event.type === 'object.deleted' && event.uid in collected
      ? { ...event, deletedBy: { plan: 'p-1', policy: 'p0', ...collected[event.uid] } }
      : event,
  );
  const policies = whatIf?.map((spec, i) => policy({ name: `p${i}`, ...spec }));
  return replay(events, { range: log.range, policies, compile: compilePolicy });
}

const fates = ({ items }) => items.map(({ object, really }) => `${object.name} ${really}`);

/** An App and its ConfigMap `x`. The App goes a minute later. */
async function incident(...specs) {
  const fleet = await ScriptedFleet.start(database, ...specs);
  const [app, x] = [fleet.add(APP, 'ns/a', { spec: { keep: true } }), fleet.add('ConfigMap', 'ns/x', ofApp('a'))];
  await fleet.plan();
  fleet.now += MINUTE;
  fleet.remove(app);
  return { fleet, x, lostAt: fleet.now };
}

describe('replay', () => {
  test('deletes at the end of the grace period, in any mode but Approve, and not before `until`', async () => {
    const { fleet, lostAt } = await incident({ mode: 'Audit', grace: '5m' });
    fleet.now += HOUR;
    const dueAt = new Date(lostAt + 5 * MINUTE).toISOString();
    expect((await rerun(fleet)).items).toMatchObject([{ reason: 'OwnerDeleted', time: dueAt, really: 'Kept' }]);
    const early = await rerun(fleet, { until: new Date(lostAt + MINUTE).toISOString() });
    expect(early).toMatchObject({ items: [], waiting: [{ dueAt, needs: [] }] });
    const asking = await rerun(fleet, { whatIf: [{ mode: 'Approve' }] });
    expect(asking).toMatchObject({ items: [], waiting: [{ needs: ['Mode'] }] });
  });

  describe('marks what would have waited for approval, and keeps it in `items`', () => {
    const held = ({ items }) => items.map(({ object, heldFor }) => `${object.name} ${heldFor ?? 'runs'}`).sort();

    /** An App with these ConfigMaps goes, and ten minutes pass. */
    async function lose(fleet, app, ...names) {
      const owner = fleet.add(APP, `ns/${app}`);
      const maps = names.map((name) => fleet.add('ConfigMap', `ns/${name}`, ofApp(app)));
      await fleet.plan();
      fleet.now += MINUTE;
      fleet.remove(owner);
      await fleet.plan();
      fleet.now += 10 * MINUTE;
      return maps;
    }

    test.each(['0s', '5m'])('for the budget, as the planner does, with %s of grace', async (grace) => {
      const fleet = await ScriptedFleet.start(database, { grace, budget: { deletions: 3 } });
      await lose(fleet, 'a', 'a1', 'a2');
      await lose(fleet, 'b', 'b1', 'b2');
      expect(held(await rerun(fleet))).toEqual(['a1 runs', 'a2 runs', 'b1 Budget', 'b2 Budget']);
      expect(await fleet.sql('select state, reasons from plans order by number')).toEqual([
        { state: 'Running', reasons: [] },
        { state: 'NeedsApproval', reasons: ['Budget'] },
      ]);
    });

    test('an approved plan spends nothing, and the period ends', async () => {
      const fleet = await ScriptedFleet.start(database, {
        mode: 'Audit',
        grace: '0s',
        budget: { owners: 1, deletions: 1, per: '1h' },
      });
      await lose(fleet, 'a', 'a1', 'a2');
      await lose(fleet, 'b', 'b1');
      await lose(fleet, 'c', 'c1');
      fleet.now += HOUR;
      await lose(fleet, 'd', 'd1');
      expect(held(await rerun(fleet))).toEqual(['a1 Budget', 'a2 Budget', 'b1 runs', 'c1 Budget', 'd1 runs']);
    });

    test('a smaller budget holds the whole of a plan that really ran at once', async () => {
      const fleet = await ScriptedFleet.start(database, { grace: '0s' });
      const app = fleet.add(APP, 'ns/a');
      const maps = ['x', 'y'].map((name) => fleet.add('ConfigMap', `ns/${name}`, ofApp('a')));
      await fleet.plan();
      fleet.now += MINUTE;
      for (const thing of [app, ...maps]) fleet.remove(thing);
      const collected = Object.fromEntries(maps.map(({ uid }) => [uid, {}]));
      expect(held(await rerun(fleet, { collected }))).toEqual(['x runs', 'y runs']);
      const whatIf = [{ grace: '0s', budget: { deletions: 1 } }];
      expect(held(await rerun(fleet, { collected, whatIf }))).toEqual(['x Budget', 'y Budget']);
    });

    test('for a name that keeps returning', async () => {
      const fleet = await ScriptedFleet.start(database, { grace: '0s' });
      for (const app of 'abcd') fleet.remove((await lose(fleet, app, 'x'))[0]);
      const { items } = await rerun(fleet);
      expect(items.map(({ heldFor }) => heldFor)).toEqual([undefined, undefined, undefined, ['KeepsReturning']]);
    });
  });

  test('shows what a longer grace period would have spared, since the owner came back', async () => {
    const { fleet, x } = await incident({ grace: '0s' });
    fleet.now += 20;
    fleet.remove(x);
    fleet.now += 300;
    fleet.add(APP, 'ns/a');
    fleet.now += HOUR;
    const collected = { [x.uid]: {} };
    expect(fates(await rerun(fleet, { collected }))).toEqual(['x Deleted']);
    expect(await rerun(fleet, { collected, whatIf: [{ grace: '10m' }] })).toMatchObject({
      items: [],
      spared: [
        { object: { uid: x.uid }, plan: 'p-1', message: expect.stringMatching(/^Orphan: .* but it waits until/) },
      ],
    });
  });

  test('follows its own deletions down a chain, and stops the real chain where it spares', async () => {
    const specs = [{ grace: '0s', kinds: [APP], link: BY_TENANT }, { grace: '0s' }];
    const fleet = await ScriptedFleet.start(database, ...specs);
    const tenant = fleet.add(TENANT, 't');
    const [app, x] = [fleet.add(APP, 'ns/a', { labels: { tenant: 't' } }), fleet.add('ConfigMap', 'ns/x', ofApp('a'))];
    fleet.remove(tenant);
    expect(fates(await rerun(fleet))).toEqual(['a Kept', 'x Kept']);

    for (const thing of [app, x]) fleet.remove(thing);
    const collected = { [app.uid]: {}, [x.uid]: { policy: 'p1' } };
    const { items, spared } = await rerun(fleet, { collected, whatIf: [specs[1]] });
    expect([items, spared.map(({ message }) => message)]).toEqual([
      [],
      ['no policy applies to it', 'Owned: App.example.com ns/a is alive'],
    ]);
    expect(fates(await rerun(fleet))).toEqual(['a Gone', 'x Gone']);
  });

  test("carries people's approvals and rejections over", async () => {
    const fleet = await ScriptedFleet.start(database, { grace: '0s', strayMinAge: '0s' });
    fleet.add('ConfigMap', 'ns/rejected', ofApp('a'));
    await fleet.plan();
    await fleet.decide(rejectPlans, { plans: await fleet.sql('select id from plans') });
    const approved = fleet.add('ConfigMap', 'ns/approved', ofApp('b'));
    fleet.add('ConfigMap', 'ns/asking', ofApp('c'));
    fleet.now += MINUTE;
    fleet.remove(approved);
    const whatIf = [{ grace: '1s', strayMinAge: '0s' }];
    const replayed = await rerun(fleet, { whatIf, collected: { [approved.uid]: { approvedBy: 'ada' } } });
    expect([fates(replayed), replayed.waiting]).toMatchObject([
      ['approved Deleted'],
      [{ object: { name: 'asking' }, needs: ['Stray'] }],
    ]);
  });

  test('lets a stray ripen, and deletes nothing while a stream that it rests on is blind', async () => {
    const fleet = await ScriptedFleet.start(database, { grace: '0s', strays: 'Collect' });
    fleet.add('ConfigMap', 'ns/x', ofApp('nobody'));
    fleet.now += MINUTE;
    expect(await rerun(fleet)).toMatchObject({ items: [], waiting: [] });
    fleet.tell('home', APP, 'stream.blind', { reason: '403' });
    fleet.now += 2 * HOUR;
    expect(await rerun(fleet)).toMatchObject({ items: [], waiting: [{ reason: 'OwnerNeverSeen' }] });
    fleet.list('home', APP);
    const time = fleet.time();
    expect((await rerun(fleet)).items).toMatchObject([{ time }]);
  });

  test('goes by when things happened, not by when a lagging partition brought them', async () => {
    const fleet = await ScriptedFleet.start(database, { grace: '0s' });
    const [old, x] = [fleet.add(APP, 'ns/a'), fleet.add('ConfigMap', 'ns/x', ofApp('a'))];
    fleet.add(APP, 'ns/b');
    await fleet.plan();
    fleet.change(x, ofApp('b'));
    const late = fleet.outbox.splice(0);
    fleet.now += MINUTE;
    fleet.remove(old);
    fleet.now += MINUTE;
    fleet.add(APP, 'ns/c');
    await fleet.plan();
    fleet.outbox.push(...late);
    expect((await rerun(fleet)).items).toEqual([]);
  });

  test('names the kinds and fields that a policy reads and the log lacks', async () => {
    const { fleet } = await incident({});
    fleet.add('ConfigMap', 'ns/long', { annotations: { note: 'x'.repeat(300) } });
    const whatIf = [
      { grace: '0s', link: { ...BY_APP, retainIf: 'owner.spec.keep' } },
      { kinds: ['Secret', 'cm'], link: { kind: APP, name: { annotation: 'note' } } },
    ];
    const { items, gaps } = await rerun(fleet, { whatIf });
    expect(items).toEqual([]);
    expect(gaps.filter(({ cluster }) => cluster === 'home').map(({ kind, fields }) => [kind, fields])).toEqual([
      [APP, ['/spec/keep']],
      ['ConfigMap', ['/metadata/annotations/note']],
      ['Secret', []],
    ]);
    expect((await rerun(fleet)).gaps).toEqual([]);
  });

  test('reports nothing from before `since`, whose snapshot leaves out what no longer matters', async () => {
    const { fleet, x } = await incident({ grace: '0s' });
    fleet.remove(x);
    const [app, y] = [fleet.add(APP, 'ns/b'), fleet.add('ConfigMap', 'ns/y', ofApp('b'))];
    const z = fleet.add('ConfigMap', 'ns/z');
    for (const n of ['1', '2', '3']) fleet.change(z, { annotations: { n } });
    await fleet.plan();
    fleet.now += HOUR;
    const since = fleet.time();
    fleet.remove(app);
    expect(fates(await rerun(fleet, { since }))).toEqual(['y Kept']);
    const { events } = await fleet.log({ since });
    expect(events.flatMap(({ uid, type }) => (uid ? [`${uid} ${type}`] : []))).toEqual([
      `${app.uid} object.created`,
      `${y.uid} object.created`,
      `${z.uid} object.relabeled`,
      `${app.uid} object.deleted`,
    ]);
  });
});

describe('pruning', () => {
  async function prune(fleet) {
    await fleet.plan();
    fleet.now += 2 * HOUR;
    return pruneLog(database, HOUR);
  }
  const reasons = async (fleet) => (await fleet.plan(), await fleet.verdicts()).map((line) => line.split(' ')[2]);

  test('keeps a dead owner for as long as a finding rests on it, and then writes nothing more', async () => {
    const { fleet, x } = await incident({ mode: 'Audit' });
    await prune(fleet);
    expect((await verifyLog(database, {})).items).toEqual([]);
    expect(await fleet.sql('select name from objects order by 1')).toEqual([{ name: 'a' }, { name: 'x' }]);
    fleet.remove(x);
    await prune(fleet);
    for (const table of ['objects', 'past_findings', 'plans', 'plan_items', 'events where uid is not null'])
      expect([table, await fleet.sql(`select from ${table}`)]).toEqual([table, []]);
    const start = await fleet.sql('table log_start');
    expect([await prune(fleet), await fleet.sql('table log_start')]).toEqual([0, start]);
  });

  test.each([
    ['retainIf', { retainIf: 'owner.spec.keep' }, 'remove'],
    ['--cascade=orphan', {}, 'orphan'],
  ])('forgets no release by %s, though another owner held the object all the while', async (_, link, how) => {
    const fleet = await ScriptedFleet.start(database, { link: { ...PICKED, ...link } });
    const picker = (name, keep) => fleet.add(APP, name, { spec: { ...picking({ app: 'a' }).spec, keep } });
    const [first, second, x] = [
      picker('ns/a', true),
      picker('ns/b', false),
      fleet.add('ConfigMap', 'ns/x', ofApp('a')),
    ];
    fleet.remove(first, how);
    fleet.change(x, { annotations: { later: 'yes' } });
    await prune(fleet);
    fleet.remove(second);
    expect(await reasons(fleet)).toEqual(['Released']);
  });

  test('keeps the original of a restored owner for as long as an object links to its UID', async () => {
    const fleet = await ScriptedFleet.start(database, { link: { kind: APP, uid: { label: 'id' } }, strays: 'Collect' });
    const app = fleet.add(APP, 'ns/a');
    const x = fleet.add('ConfigMap', 'ns/x', { labels: { id: app.uid } });
    await fleet.plan();
    fleet.remove(app);
    fleet.add(APP, 'ns/a', { annotations: { [RESTORED_FROM]: app.uid } });
    await prune(fleet);
    fleet.change(x, { annotations: { later: 'yes' } });
    expect(await reasons(fleet)).toEqual(['OwnerAlive']);
    fleet.remove(x);
    await prune(fleet);
    expect(await fleet.sql('select from objects where uid = $1', app.uid)).toEqual([]);
  });

  test('keeps a plan for as long as its budget counts it', async () => {
    const { fleet, x } = await incident({ grace: '0s', budget: { per: '7d' } });
    await fleet.plan();
    fleet.remove(x);
    await fleet.sql(`update plans set state = 'Done', finished_at = $1`, fleet.time());
    await prune(fleet);
    expect(await fleet.sql('select state from plans')).toEqual([{ state: 'Done' }]);
    fleet.now += 7 * 24 * HOUR;
    await prune(fleet);
    expect(await fleet.sql('select state from plans')).toEqual([]);
  });

  test('is owned up to by a range that reaches before it', async () => {
    const { fleet, x } = await incident({});
    fleet.remove(x);
    await fleet.plan();
    const { next } = await readLog(database, { limit: 1 });
    await prune(fleet);
    const start = new Date(fleet.now - HOUR).toISOString();
    expect((await fleet.log({ since: '1d' })).range).toMatchObject({ since: start, prunedBefore: start });
    expect((await fleet.log({ since: '1m' })).range.prunedBefore).toBeUndefined();
    await expect(fleet.log({ until: '90m' })).rejects.toThrow(`the events before ${start} were pruned`);
    await expect(readLog(database, { cursor: next })).rejects.toThrow('pruned while it was being read');
  });
});

test('verify names an object and a finding that were changed behind the log, but not one that waits to be judged', async () => {
  const { fleet, x } = await incident({});
  await fleet.plan();
  await fleet.sql(`update findings set verdict = 'Owned', reason = 'OwnerAlive'`);
  await fleet.sql(`update objects set revised = true where name = 'x'`);
  const found = async () => (await verifyLog(database, {})).items.map(({ object, message }) => [object.uid, message]);
  const lifecycle = [x.uid, 'its stored lifecycle does not follow from its events'];
  expect(await found()).toEqual([
    lifecycle,
    [x.uid, 'Owned/OwnerAlive is stored, and the log gives Orphan/OwnerDeleted'],
  ]);
  await fleet.sql('insert into dirty (cluster, object_id) select cluster, id from objects');
  expect(await found()).toEqual([lifecycle]);
});

test.each([
  ['its owner', `${APP}|ns|a`, (key) => `place|home|${key}`],
  ["its owner's whole kind", APP, (kind) => kindKey('home', kind)],
])('verify leaves a finding alone while a change to %s waits to be spread', async (_, name, keyOf) => {
  const { fleet } = await incident({});
  await fleet.plan();
  await fleet.sql(`update findings set verdict = 'Owned', reason = 'OwnerAlive'`);
  await database.transaction((sql) => touchKeys(sql, [keyOf('Other')]));
  expect((await verifyLog(database, {})).items).toHaveLength(1);
  await database.transaction((sql) => touchKeys(sql, [keyOf(name)]));
  expect((await verifyLog(database, {})).items).toEqual([]);
});
