import fc from 'fast-check';
import { VERDICT_OF, loggedEvent } from '#contracts';
import { ReplayState } from '#forensics';
import { judgeAll } from '#ownership';
import { compilePolicy } from '#policy';
import {
  acceptCluster,
  approvePlans,
  foldCounts,
  openInMemory,
  pruneLog,
  rebuild,
  rejectPlans,
  retireCluster,
  snoozePlans,
  verifyLog,
} from '#store';
import { SLOTS, SPECS, history } from '../../../test/support/histories.js';
import { expectExactCounts } from '../../../test/support/plain-counts.js';
import { ScriptedFleet, linesOf } from '../../../test/support/scripted-fleet.js';
import { APP, KINDS, picking, referenceTo } from '../../../test/support/world.js';

const RUNS = { seed: Number(process.env.SEED ?? 6), numRuns: Number(process.env.RUNS ?? 10), endOnFailure: true };

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

async function decideOnAPlan(fleet, act, states, more) {
  await fleet.plan();
  const plans = await fleet.sql('select id from plans where state = any($1::text[]) order by number limit 1', states);
  if (plans.length > 0) await fleet.decide(act, { plans, ...more });
}

/** What happens besides the objects' own changes. */
const UPSETS = {
  judge: (fleet) => fleet.plan(),
  reject: (fleet) => decideOnAPlan(fleet, rejectPlans, ['Waiting', 'NeedsApproval']),
  snooze: (fleet) => decideOnAPlan(fleet, snoozePlans, ['Waiting', 'NeedsApproval'], { for: '1w' }),
  takeBack: (fleet) => decideOnAPlan(fleet, approvePlans, ['Rejected'], { undoRejection: true }),
  blind: (fleet) => (fleet.tell('home', APP, 'stream.blind', { reason: '403' }), fleet.list('home', APP)),
  unserve: (fleet) =>
    fleet.serve(
      'home',
      KINDS.filter(({ kind }) => kind !== APP),
    ),
  serve: (fleet) => fleet.serve('home', KINDS),
  retire: (fleet) => fleet.decide(retireCluster, { cluster: 'hub' }),
  async accept(fleet) {
    await fleet.decide(retireCluster, { cluster: 'hub' });
    await fleet.decide(acceptCluster, { cluster: 'hub' });
    fleet.serve('hub', KINDS);
    fleet.follow('hub', true);
  },
  edit: (fleet, n) => fleet.adopt(SPECS[n % SPECS.length], SPECS[(n * 7 + 1) % SPECS.length]),
};

const scripts = (upsets) =>
  fc.tuple(history, fc.array(fc.tuple(fc.nat(49), fc.constantFrom(...upsets)), { minLength: 5, maxLength: 12 }));

async function play([{ specs, steps }, upsets], more = {}) {
  const fleet = await ScriptedFleet.start(database, ...specs);
  const things = new Map();
  for (const [i, { slot, end, labels, selector, wants, retains = false, parent }] of steps.entries()) {
    fleet.now += 400;
    const [kind, path, cluster] = SLOTS[slot];
    const [known, owner] = [things.get(slot), things.get(parent)];
    const fields = {
      labels,
      spec: { ...picking(selector).spec, wants, retains },
      ownerReferences: owner && [referenceTo(owner)],
    };
    if (!known) things.set(slot, fleet.add(kind, path, fields, cluster));
    else if (!end) fleet.change(known, fields);
    else if (things.delete(slot)) fleet.remove(known, end);
    for (const [at, upset] of upsets) if (at % steps.length === i) await { ...UPSETS, ...more }[upset](fleet, at);
  }
  await fleet.plan();
  await foldCounts(database);
  return fleet;
}

async function replayed(events, now) {
  const past = new ReplayState();
  for (const event of events) past.take(loggedEvent.parse(event));
  const judgements = await judgeAll(
    past.source.liveFacts(),
    past.policies.policies.map(compilePolicy),
    past.source,
    now,
  );
  return linesOf(judgements.flatMap(({ rulings }) => rulings.map(({ finding }) => finding)));
}

const isDeletable = (line) => ['Orphan', 'Stray'].includes(VERDICT_OF[line.split(' ')[2]]);

async function differences() {
  const found = [];
  for (let cursor, more = true; more; more = cursor !== undefined) {
    const { items, next } = await verifyLog(database, { cursor, limit: 15 });
    found.push(...items);
    cursor = next;
  }
  return found;
}

test('replay gives the stored verdicts, from the whole log or from a snapshot, and so does a rebuild', async () => {
  const reasons = new Set();
  await fc.assert(
    fc.asyncProperty(scripts(Object.keys(UPSETS)), fc.nat(15_000), async (script, ago) => {
      const fleet = await play(script);
      const stored = await fleet.verdicts();
      for (const line of stored) reasons.add(line.split(' ')[2]);
      expect(await replayed((await fleet.log()).events, fleet.now)).toEqual(stored);
      const since = new Date(fleet.now - ago).toISOString();
      expect(await replayed((await fleet.log({ since })).events, fleet.now)).toEqual(stored);
      expect(await differences()).toEqual([]);

      await fleet.sql('delete from objects where id % 3 = 0');
      await fleet.sql(`update objects set lived_until = since, rejected_in = 'p' where id % 3 = 1`);
      expect(await differences()).not.toEqual([]);
      await fleet.decide(rebuild, {});
      await fleet.plan();
      expect([await fleet.verdicts(), await differences()]).toEqual([stored, []]);
      await expectExactCounts(database);
    }),
    RUNS,
  );
  expect(reasons.size).toBeGreaterThan(5);
});

test('pruning changes no verdict, and makes nothing deletable later', async () => {
  let pruned = 0;
  const upsets = [...Object.keys(UPSETS).filter((name) => name !== 'edit'), ...Array(8).fill('prune')];
  await fc.assert(
    fc.asyncProperty(scripts(upsets), async (script) => {
      const whole = new Map();
      const keep = async (fleet) => (await fleet.log({}, 1000)).events.forEach((event) => whole.set(event.id, event));
      async function prune(fleet) {
        await fleet.plan();
        await keep(fleet);
        fleet.now += 10;
        pruned += await pruneLog(database, 1);
        expect(await differences()).toEqual([]);
      }
      const fleet = await play(script, { prune });
      await prune(fleet);
      await expectExactCounts(database);
      const stored = await fleet.verdicts();
      expect(await replayed((await fleet.log()).events, fleet.now)).toEqual(stored);
      const deletable = (lines) => lines.filter(isDeletable).map((line) => line.split(' ', 2).join(' '));
      const unpruned = await replayed(
        [...whole.values()].sort((a, b) => a.id - b.id),
        fleet.now,
      );
      expect(deletable(unpruned)).toEqual(expect.arrayContaining(deletable(stored)));
    }),
    RUNS,
  );
  expect(pruned).toBeGreaterThan(RUNS.numRuns * 10);
});
