// The soak's judgement, on made-up runs. No server is started.
import { SERVICES } from './crew.js';
import { growthOf, growthsOf } from './growth.js';
import { scheduleKills, SPARED } from './kills.js';
import { judge, judgeSoFar } from './oracle.js';
import { reportOf } from './report.js';
import { judgePruning, soundBackups } from './retention.js';

const dependent = (uid, more) => ({
  ...{ cluster: 'east', kind: 'ConfigMap', namespace: 'soak', name: uid, uid, rule: 'local-ask', owner: 'east/lost' },
  ...{ createdAt: 1000, changedAt: 1000, linkedAt: 1000, ...more },
});
const trailOf = (object, outcomes) => outcomes.map((outcome) => ({ object, outcome }));
const LOST = { owner: 'east/lost', uid: 'lost', from: 0, to: 100_000 };
const BACK = { owner: 'east/lost', uid: 'back', from: 105_000, to: 150_000 };
const BRIEF = { ...BACK, to: 108_000 };
const OUTAGE = { target: 'watcher', from: 50_000, to: 60_000 };

/** A sound run, with one more object. It is collected at `goneAt`, or stays. */
function runWith({ object: fields, goneAt, trail, lives = [], putBack, by = judge, ...more } = {}) {
  const [sound, object] = [dependent('sound', { owner: 'west/lost' }), dependent('x', fields)];
  const collected = goneAt !== undefined && !object.removed;
  return by({
    dependents: [sound, object, ...(putBack ? [{ ...object, uid: 'again', putBackFor: 'x', removed: true }] : [])],
    lives: [LOST, { ...LOST, owner: 'west/lost' }, { owner: 'east/lasting', uid: 'lasting', from: 0 }, ...lives],
    outages: [OUTAGE],
    exits: [],
    vanished: new Map([
      ['sound', 101_000],
      ['x', goneAt],
    ]),
    alive: new Set(goneAt === undefined ? ['lasting', 'x'] : ['lasting']),
    records: [
      ...trailOf(sound, ['Intended', 'Deleted']),
      ...trailOf(object, trail ?? (collected ? ['Intended', 'Deleted'] : [])),
    ],
    strays: new Set(),
    backups: new Set(['sound', 'x']),
    chain: { intact: true },
    pauses: [],
    ...more,
  });
}

const NOTHING = {
  ...{ outages: [], records: [], lives: [], dependents: [], growths: [] },
  histories: { linked: [], unlinked: [] },
};
const goneAt = 101_000;
const owned = { owner: 'east/lasting' };
const strays = new Set(['x']);
const unseen = { linkedAt: 55_000 };

test.each([
  ['an orphan that went', { goneAt }, { collected: 2, returned: 0 }],
  ['a second try', { goneAt, trail: ['Intended', 'Refused', 'Intended', 'Failed', 'AlreadyGone'] }, { collected: 2 }],
  [
    'a put-back for an owner that returned just before',
    { goneAt: 107_000, lives: [BACK], putBack: true },
    { returned: 1, back: 1 },
  ],
  ['an owner that returned just before, and went again', { goneAt: 107_000, lives: [BRIEF] }, { returned: 1, back: 0 }],
  ['an owner that returned afterwards', { goneAt, lives: [BACK] }, { returned: 0 }],
  ['an old stray that went', { goneAt, object: { rule: 'local-collect', owner: 'east/nobody' } }, { collected: 2 }],
  ['an owned object that stayed', { object: owned, trail: ['Intended', 'Refused'] }, { wanted: 1 }],
  ['a protected orphan that stayed', { object: { kept: true } }, { wanted: 1 }],
  ['a stray linked during an outage', { object: unseen, strays, outages: [{ ...OUTAGE, to: 70_000 }] }, { strays: 1 }],
  ['a swept stray', { goneAt, object: { linkedAt: 95_000, removed: true, swept: true } }, { strays: 1 }],
  ['a stray linked just before the loss', { object: { linkedAt: 95_000 }, strays }, { strays: 1 }],
  [
    "the soak's own deletion",
    { goneAt, object: { ...owned, removed: true }, trail: ['AlreadyGone'] },
    { collected: 1 },
  ],
])('%s passes', (_, run, counts) => {
  expect(runWith(run)).toMatchObject({ failures: [], counts });
});

test.each([
  ['wrong deletion', 'of an owned object', { goneAt, object: owned }],
  ['wrong deletion', 'before the loss', { goneAt: 99_000 }],
  ['wrong deletion', 'of a decoy', { goneAt, object: { decoy: 'stray' } }],
  ['wrong deletion', 'of a protected orphan', { goneAt, object: { kept: true } }],
  ['wrong deletion', 'after the window', { goneAt: 108_000, lives: [BACK] }],
  [
    'wrong deletion',
    'of what changed in the window',
    { goneAt: 107_000, lives: [BACK], object: { changedAt: 106_000 } },
  ],
  ['wrong deletion', 'of a young stray', { goneAt: 3000, object: { rule: 'local-collect', owner: 'east/nobody' } }],
  ['wrong deletion', 'of an owner', { goneAt, alive: new Set() }],
  ['wrong deletion', 'that the watch missed', { goneAt, vanished: new Map([['sound', goneAt]]) }],
  ['not put back', 'though its owner returned', { goneAt: 107_000, lives: [BACK] }],
  ['wrong put-back', 'without an owner', { goneAt: 107_000, putBack: true }],
  ['leak', 'under Collect', { object: { rule: 'remote-collect', linkedAt: 95_000 }, strays }],
  ['leak', 'that passes for a stray', { strays }],
  ['leak', 'linked in an outage, long before the loss', { object: unseen, strays }],
  ['leak', 'that was swept as a stray', { goneAt, object: { removed: true, swept: true } }],
  ['leak', 'of what Gleaner had shown as owned', { object: { linkedAt: 95_000, witnessed: true }, strays }],
  ['leak', 'that is not shown', { object: { linkedAt: 95_000 } }],
  ['missing record', 'of everything', { goneAt, trail: [] }],
  ['missing record', 'of the intent', { goneAt, trail: ['Deleted'] }],
  ['missing record', 'of the intent before the end', { goneAt, trail: ['Deleted', 'Intended'] }],
  ['missing record', 'of the end', { goneAt, trail: ['Intended', 'Refused'] }],
  ['missing record', "of a survivor's intent", { object: owned, trail: ['Intended', 'Failed'] }],
  ['doubled record', 'of the end', { goneAt, trail: ['Intended', 'Deleted', 'AlreadyGone'] }],
  ['false record', 'of a live object', { object: owned, trail: ['Intended', 'AlreadyGone'] }],
  ['false record', "of the soak's deletion", { goneAt, object: { removed: true }, trail: ['Intended', 'Deleted'] }],
  ['false record', 'of an unknown object', { goneAt, dependents: [dependent('x')] }],
  ['missing backup', 'of an orphan', { goneAt, backups: new Set(['sound']) }],
  ['broken chain', 'in the trail', { goneAt, chain: { intact: false, problem: { message: 'record 7' } } }],
  ['stoppage', 'by an exit', { goneAt, exits: ['the planner ended'] }],
  ['stoppage', 'by a pause', { goneAt, pauses: [{ reason: 'behind Kafka' }] }],
  ['idle run', 'without kills', { goneAt, outages: [] }],
  ['idle run', 'amid many kills', { goneAt, outages: Array(10).fill(OUTAGE) }],
  ['idle run', 'without deletions', { dependents: [], records: [] }],
])('%s %s: caught and reported', (kind, _, run) => {
  const result = runWith(run);
  expect(result.failures.map((failure) => failure.kind)).toEqual([kind]);
  const report = reportOf({}, { ...result, ...NOTHING });
  expect(report).toContain(`1  ${kind}\n`);
  expect(report).toContain(result.failures[0].words);
  expect(report).toContain('FAILED');
});

describe('while the run goes on', () => {
  const kindsAt = (time, run) => runWith({ ...run, by: (all) => judgeSoFar(all, time) }).map(({ kind }) => kind);

  test('a wrong deletion is caught once the replies are in', () => {
    expect(kindsAt(goneAt + 1000, { goneAt, object: owned })).toEqual([]);
    expect(kindsAt(goneAt + 20_000, { goneAt, object: owned })).toEqual(['wrong deletion']);
  });

  test('an orphan and a record may still come', () => {
    expect(kindsAt(200_000, { trail: ['Intended'] })).toEqual([]);
    expect(kindsAt(200_000, { goneAt, trail: ['Intended'] })).toEqual([]);
  });
});

describe('pruning', () => {
  const MINUTE = 60_000;
  const object = dependent('x');
  const recordOf = (id, minute) => ({ id, object, time: new Date(minute * MINUTE).toISOString() });
  const sound = {
    ...{ records: [recordOf(1, 30), recordOf(2, 100)], trail: new Set([2]), date: 120 * MINUTE, differences: [] },
    histories: { linked: [{ ...object, knows: true }], unlinked: [{ ...object, knows: false }] },
  };

  test.each([
    [[], {}],
    [['pruned early'], { trail: new Set() }],
    [['pruned early'], { histories: { linked: [object], unlinked: [] } }],
    [['not pruned'], { histories: { linked: [], unlinked: [{ ...object, knows: true }] } }],
    [['not from the log'], { differences: ['a verdict differs'] }],
  ])('gives %j', (kinds, change) => {
    const failures = judgePruning({ ...sound, ...change });
    expect(failures.map(({ kind }) => kind)).toEqual(kinds);
    for (const kind of kinds) expect(reportOf({}, { ...NOTHING, counts: {}, failures })).toContain(`1  ${kind}\n`);
  });

  test('a backup may be gone only if it is old, and was seen where that was possible', () => {
    const vanished = new Map(Object.entries({ seen: 0, unseen: 0, young: 100 * MINUTE, left: 100 * MINUTE }));
    const run = { left: ['left'], vanished, endedAt: 120 * MINUTE };
    expect([...soundBackups({ ...run, seen: new Set(['seen', 'young']) })]).toEqual(['left', 'seen']);
    expect([...soundBackups(run)]).toEqual(['left', 'seen', 'unseen']);
  });
});

describe('disk', () => {
  const excessive = (minutes, keptOf) =>
    growthsOf(
      Array.from({ length: minutes }, (_, i) => ({
        time: i * 60_000,
        // Every seventh sample meets an outage.
        ...(i % 7 > 0 && { disk: { Postgres: 10 + 3 * keptOf(i) }, rows: { events: 900 * keptOf(i), leases: 1 } }),
      })),
    ).flatMap(({ name, excessive }) => (excessive ? name : []));

  test('that grows for two hours fails, and so does its table', () => {
    expect(excessive(120, (minute) => minute)).toEqual(['Postgres', 'events']);
  });

  test('that is pruned every five minutes from the first hour on does not', () => {
    expect(excessive(120, (minute) => Math.min(minute, 60 + (minute % 5)))).toEqual([]);
  });

  test('is not judged before it can have filled', () => {
    expect(excessive(80, (minute) => minute)).toEqual([]);
  });
});

describe('memory', () => {
  const over = (minutes, mibAt) =>
    growthOf(
      'memory',
      Array.from({ length: minutes * 30 }, (_, i) => ({ time: i * 2000, value: mibAt(i / 30) })),
    );

  test('steady growth fails, with its slope', () => {
    expect(over(10, (minute) => 100 + 30 * minute)).toMatchObject({ excessive: true, slope: expect.closeTo(30) });
  });

  test('over an hour, slower growth fails too', () => {
    expect(over(60, (minute) => 150 + 2 * minute).excessive).toBe(true);
  });

  test('warming up and a spike do not', () => {
    const mibAt = (minute) => (minute === 9 ? 900 : Math.min(200, 50 + 60 * minute));
    expect(over(10, mibAt)).toMatchObject({ excessive: false, judged: true, early: 200, late: 200, peak: 900 });
  });

  test('a short life is not judged', () => {
    expect(over(2, (minute) => 100 + 900 * minute)).toMatchObject({ excessive: false, judged: false });
    expect(growthOf('memory', [])).toBeUndefined();
  });
});

test.each([1, 20])(
  'the kills of %i min follow the seed, hit everything, and spare the services at first',
  (minutes) => {
    const runMs = minutes * 60_000;
    const kills = scheduleKills(1, runMs);
    expect(scheduleKills(1, runMs)).toEqual(kills);
    expect(scheduleKills(2, runMs)).not.toEqual(kills);
    expect(new Set(kills.map(({ target }) => target))).toEqual(new Set([...SERVICES.fleet, 'kafka', 'postgres']));
    expect(
      kills.filter(({ target, at }) => at >= runMs || (SERVICES.fleet.includes(target) && at < runMs * SPARED)),
    ).toEqual([]);
  },
);

test.each([
  ['its other replica gives as much up', { 'planner-2': -45 }, []],
  ['its other replica stays level', { 'planner-2': 0 }, ['planner']],
  ['its other replica gives up only a little', { 'planner-2': -5 }, ['planner']],
  ['its other replica grows too', { 'planner-2': 45 }, ['planner', 'planner-2']],
  ['another service gives as much up', { executor: -45 }, ['planner']],
])('a planner takes 45 MiB more while %s', (_, others, failing) => {
  const steps = Object.entries({ planner: 45, ...others });
  const samples = Array.from({ length: 61 }, (_, minute) => ({
    time: minute * 60_000,
    memory: Object.fromEntries(steps.map(([name, step]) => [name, minute < 40 ? 150 : 150 + step])),
  }));
  expect(growthsOf(samples).flatMap(({ name, excessive }) => (excessive ? [name] : []))).toEqual(failing);
});
