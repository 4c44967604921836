import {
  APP,
  BLIND,
  BY_APP,
  DELETED,
  OWNED,
  PICKED,
  RELEASED,
  START,
  STRAY,
  World,
  picking,
} from '../../../test/support/world.js';

const DEATH = START + 60_000;
const DROPPED = 'Orphan/Dropped';

describe('witnessing', () => {
  test.each([
    ['watched just before the death', { at: DEATH - 1 }, DELETED],
    ['watched at the death', { at: DEATH }, DELETED],
    ['watched just after the death', { at: DEATH + 1 }, STRAY],
    ['watched after, whatever its creation time says', { at: DEATH + 1, created: START }, STRAY],
    ['listed later, created in the second before', { via: 'list', at: DEATH + 9000, created: DEATH - 1000 }, DELETED],
    ['listed later, created in the same second', { via: 'list', at: DEATH + 9000, created: DEATH }, STRAY],
    ['listed before, by a server whose clock is ahead', { via: 'list', at: DEATH - 1, created: DEATH + 9000 }, DELETED],
  ])('a dependent %s', async (_, when, verdict) => {
    const world = new World();
    world.remove(world.add(APP, 'a'), { at: DEATH });
    expect(await world.verdict(world.labelled({ app: 'a' }, {}, when))).toBe(verdict);
  });

  test("an owner that a list misses lived until its stream's last word", async () => {
    const world = new World();
    world.miss(world.add(APP, 'a'), DEATH);
    const maps = [DEATH, DEATH + 1].map((at) => world.labelled({ app: 'a' }, {}, { at }));
    expect(await world.verdicts(...maps)).toEqual([DELETED, STRAY]);
  });

  test('present marks outrank history, and a mark put on after the death was never witnessed', async () => {
    const world = new World();
    const app = world.add(APP, 'a');
    world.add(APP, 'b');
    const maps = [{ app: 'a' }, { app: 'a' }, { app: 'a' }, { app: 'a' }, {}].map((labels) => world.labelled(labels));
    world.remove(app);
    [{ app: 'a', more: 'x' }, { app: 'b' }, { app: 'c' }, {}, { app: 'a' }].forEach((labels, i) =>
      world.change(maps[i], { labels }),
    );
    expect(await world.verdicts(...maps)).toEqual([DELETED, OWNED, STRAY, 'none', STRAY]);
  });

  test('a mark taken off and put back after the death is a new link', async () => {
    const world = new World();
    const map = world.orphan();
    const { labels } = map.fields;
    world.change(map, { labels: {} });
    world.change(map, { labels });
    expect(await world.verdict(map)).toBe(STRAY);
  });

  test("a link through the Namespace is witnessed by that Namespace's past", async () => {
    const world = new World({ link: { kind: APP, name: { expr: "namespaceObject.metadata.labels[?'app']" } } });
    const [, late] = [world.add('Namespace', 'early', { labels: { app: 'a' } }), world.add('Namespace', 'late')];
    const maps = ['early/map', 'late/map'].map((path) => world.add('ConfigMap', path));
    for (const path of ['early/a', 'late/a']) world.remove(world.add(APP, path));
    world.change(late, { labels: { app: 'a' } });
    expect(await world.verdicts(...maps)).toEqual([DELETED, STRAY]);
  });

  test('a new policy witnesses by the record, except where that lacks a field', async () => {
    const world = new World();
    const map = world.labelled({ other: 'a' });
    world.remove(world.add(APP, 'a', { spec: { prune: true } }));
    const link = { kind: APP, name: { label: 'other' } };
    world.adopt({ link });
    expect(await world.verdict(map)).toBe(DELETED);
    world.adopt({ link: { ...link, retainIf: '!owner.spec.?prune.orValue(true)' } });
    expect(await world.verdict(map)).toBe(STRAY);
  });

  test.each([
    ['owner', { link: { ...BY_APP, deleteUnless: 'has(owner.spec)' } }],
    ['dependent', { dependents: { where: 'has(object.data)' } }],
  ])('a live %s is not judged without a field that a new policy reads', async (_, spec) => {
    const world = new World();
    const things = [world.labelled({ app: 'a' }, { data: {} }), world.add(APP, 'a', { spec: {} })];
    world.adopt(spec);
    expect(await world.verdict(things[0])).toBe(BLIND);
    for (const thing of things) world.change(thing, {}, { via: 'list' });
    expect(await world.verdict(things[0])).toBe(OWNED);
  });

  test("a dead picker's last state is held against the dependent's present one", async () => {
    const world = new World({ link: PICKED });
    const app = world.add(APP, 'a', picking({ v: '1' }));
    const maps = ['1', '2', '2', '3'].map((v) => world.labelled({ v }));
    world.change(app, picking({ v: '2' }));
    world.remove(app);
    world.change(maps[2], { labels: {} });
    world.change(maps[3], { labels: { v: '2' } });
    expect(await world.verdicts(...maps, world.labelled({ v: '2' }))).toEqual([
      'none',
      DELETED,
      'none',
      'none',
      'none',
    ]);
  });
});

describe('whenDropped', () => {
  function given(whenDropped, selector = { v: '1' }) {
    const world = new World({ link: { ...PICKED, whenDropped } });
    return { world, app: world.add(APP, 'a', picking(selector)), map: world.labelled({ v: '1' }) };
  }

  test.each([
    ['Keep', 'none'],
    ['Collect', DROPPED],
  ])('%s, before and after the owner goes', async (whenDropped, verdict) => {
    const { world, app, map } = given(whenDropped);
    world.change(app, picking({ v: '2' }));
    expect(await world.verdicts(map, world.labelled({ v: '1' }))).toEqual([verdict, 'none']);
    world.remove(app);
    expect(await world.verdict(map)).toBe(verdict);
  });

  test('another picker, or the same one again, holds what was dropped', async () => {
    const { world, app, map } = given('Collect');
    world.change(app, picking({ v: '2' }));
    world.add(APP, 'b', picking({}));
    expect(await world.verdict(map)).toBe(OWNED);
    world.change(app, picking({ v: '1' }));
    expect(await world.verdict(map)).toBe('Owned/Shared');
  });

  test.each([
    ['an owner that never changed', []],
    ['an owner that once picked more widely', [{ v: '1' }]],
    ['an owner that dropped it and took it back', [{ v: '2' }, { v: '1' }]],
  ])('leaving %s is not being dropped', async (_, selectors) => {
    const { world, app, map } = given('Collect', selectors.length > 0 ? {} : undefined);
    for (const selector of selectors) world.change(app, picking(selector));
    world.change(map, { labels: {} });
    expect(await world.verdict(map)).toBe('none');
  });

  test("a change of the Namespace's labels drops its contents", async () => {
    const picks = 'selects(owner.spec.selector, namespaceObject.metadata.labels)';
    const world = new World({ link: { kind: APP, picks, whenDropped: 'Collect' } });
    const namespace = world.add('Namespace', 'ns', { labels: { v: '1' } });
    world.add(APP, 'a', picking({ v: '1' }));
    const map = world.labelled({});
    world.change(namespace, { labels: {} });
    expect(await world.verdicts(map, world.labelled({}))).toEqual([DROPPED, 'none']);
  });

  test('a successor that does not pick the object ends the link', async () => {
    const { world, app, map } = given('Keep');
    world.remove(app);
    const heir = world.add(APP, 'a', picking({ v: '2' }));
    expect(await world.verdict(map)).toBe('none');
    world.remove(heir);
    expect(await world.verdict(map)).toBe('none');
  });
});

describe('successors', () => {
  test('Inherit passes the object on, and the last owner decides', async () => {
    const world = new World();
    const map = world.labelled({ app: 'a' });
    world.removeOrphaning(world.add(APP, 'a'));
    expect(await world.verdict(map)).toBe(RELEASED);
    const heir = world.add(APP, 'a');
    expect(await world.verdict(map)).toBe(OWNED);
    world.remove(heir);
    expect(await world.verdict(map)).toBe(DELETED);
  });

  test('Purge takes what the predecessor had and is strictly older than the successor', async () => {
    const world = new World({ link: { ...BY_APP, successor: 'Purge' } });
    const app = world.add(APP, 'a');
    const maps = [DEATH - 1, DEATH + 100].map((at) => world.labelled({ app: 'a' }, {}, { at }));
    world.remove(app, { at: DEATH + 200 });
    world.add(APP, 'a', {}, { at: DEATH + 300 });
    expect(await world.verdicts(...maps)).toEqual(['Orphan/OwnerReplaced', OWNED]);
  });

  test('Purge leaves what came between the two, what had no predecessor, and what was released', async () => {
    const world = new World({ link: { ...BY_APP, successor: 'Purge' } });
    world.remove(world.add(APP, 'a'));
    const maps = ['a', 'b', 'c'].map((app) => world.labelled({ app }));
    world.removeOrphaning(world.add(APP, 'c'));
    for (const name of ['a', 'b', 'c']) world.add(APP, name);
    expect(await world.verdicts(...maps)).toEqual([OWNED, OWNED, RELEASED]);
  });
});

describe.each(['uid-a', 'uid-z'])('two owners of one name, seen in one instant, the second as %s', (uid) => {
  function lives(world, first, second, orphaning) {
    const x = world.labelled({ app: 'a' });
    const at = (world.now += 1000);
    for (const [which, fields] of Object.entries({ first, second })) {
      const owner = world.add(APP, 'a', fields, { at, uid: which === 'first' ? 'uid-m' : uid });
      if (which === orphaning) world.terminate(owner, { finalizers: ['orphan'] }, { at });
      world.remove(owner, { at });
    }
    return world.verdict(x);
  }

  test('a release by either keeps the object', async () => {
    expect(await lives(new World(), {}, {}, 'first')).toBe(RELEASED);
    expect(await lives(new World(), {}, {}, 'second')).toBe(RELEASED);
    const world = new World({ link: { ...BY_APP, retainIf: 'owner.spec.keep' } });
    expect(await lives(world, { spec: { keep: false } }, { spec: { keep: true } })).toBe(RELEASED);
    expect(await lives(new World(), {}, {})).toBe(DELETED);
  });

  test('one that does not pick it ends the link', async () =>
    expect(await lives(new World({ link: PICKED }), picking({ app: 'a' }), picking({ app: 'b' }))).toBe('none'));
});
