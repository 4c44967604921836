// What `why`, `tree`, `replay` and previews say of the verdicts that time decides, on the planner's own records.
import { explain, mergeDraft } from '#forensics';
import { offerPolicies } from '#planning';
import { compilePolicy, compileWindow } from '#policy';
import { openInMemory, previewDraft, pruneLog, readObjectRecord, readTree, snoozePlans, verifyLog } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, HOUR, START, documentOf, policy } from '../../../test/support/world.js';

const MINUTE = 60_000;
const EXPIRING = { owners: [], grace: '5m', expire: { after: { label: 'ttl' } } };
const UNUSED = { owners: [], grace: '0s', unusedFor: '2h', strays: 'Collect', strayMinAge: '0s' };
const DEPLOYMENT = 'Deployment.apps';

const iso = (time) => new Date(time).toISOString();
const mounting = (name) => ({ spec: { template: { spec: { volumes: [{ name: 'v', configMap: { name } }] } } } });
const freezeUntil = (time) => ({ name: 'freeze', source: 'file', spec: { deny: [{ until: iso(time) }] } });

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

const queryOf = ({ kind, raw: { metadata } }) => ({ kind, namespace: metadata.namespace, name: metadata.name });
const why = async (thing, at) =>
  explain(await database.snapshot((sql) => readObjectRecord(sql, { ...queryOf(thing), at: at && iso(at) })));
const tree = (thing, more) => database.snapshot((sql) => readTree(sql, { ...queryOf(thing), ...more }));

/** Time passes while every stream is watched. */
async function pass(fleet, ms) {
  fleet.now += ms;
  for (const kind of fleet.clusters.get('home').streams.keys()) fleet.tell('home', kind, 'stream.progress');
  await fleet.plan();
}

async function setWindows(fleet, spec, ...windows) {
  const entries = [{ document: documentOf({ name: 'p0', ...spec }), implied: false }];
  await fleet.decide(offerPolicies, { entries, packed: [], windows });
}

/** `collected` is the object that Gleaner really deleted. */
async function rerun(fleet, { whatIf, windows, collected, ...range } = {}) {
  await fleet.plan();
  const log = await fleet.log(range);
  const deletedBy = { plan: 'p-1', policy: 'p0' };
  const events = log.events.map((event) =>
    event.type === 'object.deleted' && event.uid === collected?.uid ? { ...event, deletedBy } : event,
  );
  const policies = whatIf && [policy({ name: 'p0', ...whatIf })];
  return replay(events, { range: log.range, policies, windows, compile: compilePolicy, compileWindow });
}

const deletionTimes = async (...args) => (await rerun(...args)).items.map(({ time }) => time);

async function changesBy(fleet, spec) {
  const merged = mergeDraft(fleet.policies, [policy({ name: 'p0', ...spec })]);
  const { changes } = await previewDraft(database, merged, { objects: 100, ms: 60_000, breathe: async () => {} });
  return changes.map(({ after }) => after);
}

describe('a lifetime', () => {
  async function preview(spec = EXPIRING) {
    const fleet = await ScriptedFleet.start(database, spec);
    const x = fleet.add('ConfigMap', 'ns/x', { labels: { ttl: '1h' } });
    await fleet.plan();
    return { fleet, x };
  }

  test('is explained before and after it ends, and so is the lack of one', async () => {
    const { fleet, x } = await preview();
    const plain = fleet.add('ConfigMap', 'ns/plain');
    await pass(fleet, HOUR + MINUTE);
    const expiresAt = iso(START + HOUR);
    expect(await why(x, START + MINUTE)).toMatchObject({
      summary: expect.stringContaining('has not expired under policy p0: its lifetime of 1h (label ttl) ends at'),
      expiresAt,
      obstacles: [{ type: 'NotExpired', until: expiresAt }],
      rule: { expire: EXPIRING.expire },
    });
    expect(await why(x)).toMatchObject({ reason: 'Expired', ownerLifecycles: [], obstacles: [{ type: 'Grace' }] });
    expect((await why(plain)).silences).toEqual([
      { policy: 'p0', reason: 'NoLifetime', message: 'it has no lifetime, as the label ttl is missing' },
    ]);
    expect(await tree(x)).toMatchObject({ edges: [], ownerless: [{ policy: 'p0', reason: 'Expired' }] });
  });

  test('ends in a replay at its own time, though no event comes near it', async () => {
    const { fleet, x } = await preview();
    await pass(fleet, 30 * MINUTE);
    fleet.change(x, { labels: { ttl: '2h' } });
    const dueAt = iso(fleet.now + 2 * HOUR + 5 * MINUTE);
    await pass(fleet, HOUR);
    const since = fleet.time();
    await pass(fleet, 5 * HOUR);
    expect(await deletionTimes(fleet)).toEqual([dueAt]);
    expect(await deletionTimes(fleet, { since })).toEqual([dueAt]);
    expect(await deletionTimes(fleet, { until: since })).toEqual([]);
    expect(await deletionTimes(fleet, { whatIf: { ...EXPIRING, expire: { after: '10m' } } })).toEqual([
      iso(START + 15 * MINUTE),
    ]);
  });

  test('is verified to the time, but not while its timer is about to be served', async () => {
    const { fleet, x } = await preview();
    await pass(fleet, 30 * MINUTE);
    fleet.change(x, { labels: { ttl: '2h' } });
    await pass(fleet, HOUR);
    await pruneLog(database, MINUTE);
    expect(await verifyLog(database, {})).toMatchObject({ items: [], unsettled: 0 });
    fleet.now += 2 * HOUR;
    expect(await verifyLog(database, {})).toMatchObject({ items: [], unsettled: 1 });
    await fleet.plan();
    await fleet.sql(`update findings set evidence = evidence || '{"expiresAt": "2020-01-01T00:00:00.000Z"}'`);
    expect((await verifyLog(database, {})).items).toMatchObject([
      { message: expect.stringMatching(/the expiry 2026/) },
    ]);
  });

  test('that a draft shortens shows in its preview, though the reason stays', async () => {
    const { fleet } = await preview({ ...EXPIRING, expire: { after: '2w' } });
    expect(await changesBy(fleet, { ...EXPIRING, expire: { after: '14d' } })).toEqual([]);
    expect(await changesBy(fleet, { ...EXPIRING, expire: { after: '1h' } })).toMatchObject([
      { reason: 'NotExpired', expiresAt: iso(START + HOUR) },
    ]);
  });

  test('counts against budget.percent in a replay', async () => {
    const { fleet } = await preview();
    for (const ttl of ['1h', '1w', '1w']) fleet.add('ConfigMap', `ns/m${fleet.made}`, { labels: { ttl } });
    await pass(fleet, 2 * HOUR);
    const heldAt = async (percent) =>
      (await rerun(fleet, { whatIf: { ...EXPIRING, budget: { percent } } })).items.map(({ heldFor }) => heldFor);
    expect([await heldAt(50), await heldAt(49)]).toEqual([
      [undefined, undefined],
      [['Budget'], ['Budget']],
    ]);
  });
});

describe('an unused object', () => {
  async function used(spec = UNUSED) {
    const fleet = await ScriptedFleet.start(database, spec);
    const [x, user] = [fleet.add('ConfigMap', 'ns/x'), fleet.add(DEPLOYMENT, 'ns/d', mounting('x'))];
    await pass(fleet, 3 * HOUR);
    return { fleet, x, user };
  }

  test('is explained while it is used, in a forecast, and while it waits', async () => {
    const { fleet, x, user } = await used();
    expect((await why(x)).silences).toMatchObject([{ reason: 'InUse', message: expect.stringContaining('ns/d') }]);
    const { nodes } = await tree(user, { ifDeleted: true });
    expect(nodes[1]).toMatchObject({ object: { name: 'x' }, fate: { outcome: 'Stays', reason: 'Unused' } });

    fleet.remove(user);
    const since = fleet.now;
    await pass(fleet, MINUTE);
    expect(await why(x)).toMatchObject({
      unusedSince: iso(since),
      obstacles: [{ type: 'UnusedFor', until: iso(since + 2 * HOUR) }],
      rule: { unusedFor: '2h' },
    });
    expect(await changesBy(fleet, { ...UNUSED, unusedFor: '3h' })).toEqual([]);
    expect(await changesBy(fleet, { ...UNUSED, unusedFor: '30s' })).toMatchObject([{ reason: 'Unused' }]);
  });

  test('goes in a replay once it was watched for long enough, without the time that Gleaner was down', async () => {
    const { fleet, user } = await used();
    fleet.remove(user);
    const since = fleet.now;
    await pass(fleet, HOUR);
    fleet.now += 10 * HOUR;
    for (const stream of fleet.clusters.get('home').streams.keys()) fleet.list('home', stream);
    await pass(fleet, 3 * HOUR);
    const [time] = await deletionTimes(fleet);
    expect(Math.round((Date.parse(time) - since) / MINUTE)).toBe(12 * 60);
  });

  test('that Gleaner deleted is not shown as spared by a replay that starts too late to count', async () => {
    const { fleet, x, user } = await used();
    fleet.remove(user);
    await pass(fleet, HOUR);
    const since = fleet.time();
    await pass(fleet, HOUR + MINUTE);
    fleet.remove(x);
    expect(await rerun(fleet, { since, collected: x })).toMatchObject({
      items: [{ reason: 'Unused', really: 'Deleted' }],
      spared: [],
      useCountedFrom: since,
    });
    const longer = await rerun(fleet, { collected: x, whatIf: { ...UNUSED, unusedFor: '1w' } });
    expect(longer).toMatchObject({ items: [], spared: [{ message: expect.stringContaining('unused for 7d') }] });
  });
});

describe('an orphan', () => {
  const SPEC = { grace: '5m' };

  async function owned(fields) {
    const fleet = await ScriptedFleet.start(database, SPEC);
    const [app, x] = [fleet.add(APP, 'ns/a'), fleet.add('ConfigMap', 'ns/x', { labels: { app: 'a' }, ...fields })];
    await pass(fleet, MINUTE);
    return { fleet, app, x };
  }

  test('waits for its keep-until', async () => {
    const until = iso(START + HOUR);
    const { fleet, app, x } = await owned({ annotations: { 'gleaner.dev/keep-until': until } });
    expect((await tree(app, { ifDeleted: true })).nodes[1].fate).toMatchObject({ outcome: 'Stays', reason: 'Snoozed' });
    fleet.remove(app);
    await fleet.plan();
    expect((await why(x)).obstacles).toEqual([
      { type: 'Snoozed', until, message: expect.stringContaining('remove gleaner.dev/keep-until') },
    ]);
    fleet.now += 2 * HOUR;
    expect(await deletionTimes(fleet)).toEqual([iso(START + HOUR + 5 * MINUTE)]);
  });

  test('waits for the snooze of its plan, which names who snoozed it', async () => {
    const { fleet, app, x } = await owned();
    fleet.remove(app);
    await fleet.plan();
    const { plan } = await why(x);
    await fleet.decide(snoozePlans, { plans: [{ id: plan }], for: '1h', reason: 'migrating' });
    const until = fleet.now + HOUR;
    await fleet.plan();
    expect((await why(x)).obstacles).toEqual([
      {
        type: 'Snoozed',
        until: iso(until),
        message: expect.stringMatching(/ada snoozed plan .*migrating/),
        command: ['gleaner', 'snooze', plan, '--for', '0s'],
      },
    ]);
    fleet.now += 2 * HOUR;
    expect(await deletionTimes(fleet)).toEqual([iso(until + 5 * MINUTE)]);
  });

  test('waits for the window of its time, or for that of a what-if', async () => {
    const { fleet, app, x } = await owned();
    const opensAt = START + 5 * HOUR;
    await setWindows(fleet, SPEC, freezeUntil(opensAt));
    const held = { closedWindows: ['freeze'], opensAt: iso(opensAt) };
    const { fate } = (await tree(app, { ifDeleted: true })).nodes[1];
    expect(fate).toMatchObject({ ...held, held: false, afterSeconds: Math.ceil((opensAt - fleet.now) / 1000) });

    fleet.remove(app);
    await fleet.plan();
    await pass(fleet, HOUR);
    const frozenAt = fleet.now;
    const explained = {
      planStatus: { state: 'Waiting', ...held },
      obstacles: [{ type: 'Window', until: held.opensAt }],
    };
    expect(await why(x)).toMatchObject(explained);
    expect(await rerun(fleet)).toMatchObject({ items: [], waiting: [held] });

    await setWindows(fleet, SPEC);
    const thawedAt = fleet.time();
    await pass(fleet, 9 * HOUR);
    expect(await why(x, frozenAt)).toMatchObject(explained);
    expect(await deletionTimes(fleet)).toEqual([thawedAt]);
    expect(await deletionTimes(fleet, { windows: [freezeUntil(START + 7 * HOUR)] })).toEqual([iso(START + 7 * HOUR)]);
    expect((await verifyLog(database, {})).items).toEqual([]);

    fleet.remove(x);
    const unreadable = { name: 'typo', source: 'file', problem: 'no such zone' };
    expect((await rerun(fleet, { collected: x, windows: [unreadable] })).spared).toMatchObject([
      { message: expect.stringContaining('the window typo holds it') },
    ]);
  });
});
