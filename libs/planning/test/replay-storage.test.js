import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { ReplayState } from '#forensics';
import { judgeAll } from '#ownership';
import { compilePolicy } from '#policy';
import { openInMemory, withRecording } from '#store';
import { generatedLog } from '../../../test/bench/generated-log.js';
import { closeAll, tempDir } from '../../../test/lab/index.js';
import { SLOTS, history } from '../../../test/support/histories.js';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet, linesOf } from '../../../test/support/scripted-fleet.js';
import { BY_TENANT, HOUR, KINDS, TENANT, kindInfo, picking, policy, referenceTo } from '../../../test/support/world.js';

const compile = compilePolicy;
let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => Promise.all([database.close(), closeAll()]));

async function play({ specs, steps }) {
  const [fleet, things] = [await ScriptedFleet.start(database, ...specs), new Map()];
  for (const { slot, end, labels, selector, wants, retains = false, parent } of steps) {
    fleet.now += 400;
    const [[kind, path, cluster], known, owner] = [SLOTS[slot], things.get(slot), things.get(parent)];
    const spec = { ...picking(selector).spec, wants, retains };
    const fields = { labels, spec, ownerReferences: owner && [referenceTo(owner)] };
    if (!known) things.set(slot, fleet.add(kind, path, fields, cluster));
    else if (!end) fleet.change(known, fields);
    else if (things.delete(slot)) fleet.remove(known, end);
  }
  fleet.now += 3 * HOUR;
  await fleet.plan();
  return fleet.log({}, 1000);
}

test('a replay that keeps no object in memory ends as a judgement of everything in memory does', async () => {
  let compared = 0;
  const property = fc.asyncProperty(history, async (script) => {
    const { events: all, range } = await play(script);
    // With these, the replay deletes nothing, and lists all that it could.
    const policies = script.specs.map((spec, i) => policy({ name: `p${i}`, ...spec, mode: 'Approve' }));
    for (const share of [0.6, 0.7, 0.8, 0.9, 1]) {
      const [events, past] = [all.slice(0, share * all.length), new ReplayState()];
      for (const event of events) past.take(event);
      const facts = past.source.liveFacts().filter(({ cluster, kind }) => past.source.isListed(cluster, kind));
      const judgements = await judgeAll(facts, policies, past.source, Date.parse(range.until));
      const proposed = judgements.flatMap(({ rulings }) => rulings.filter(({ proposal }) => proposal));

      const { waiting } = await replay(events, { range, policies, compile, cacheBytes: 0 });
      const judged = waiting.filter(({ reason }) => reason !== 'Blind');
      expect(linesOf(judged)).toEqual(linesOf(proposed.map(({ finding }) => finding)));
      compared += proposed.length;
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 8, endOnFailure: true });
  expect(compared).toBeGreaterThan(5);
});

test('an object keeps its place in a plan that needs approval while it cannot be judged, as in the planner', async () => {
  const fleet = await ScriptedFleet.start(database, { kinds: ['Namespace'], link: BY_TENANT, mode: 'Approve' });
  const tenant = fleet.add(TENANT, 'red');
  fleet.add('Namespace', 'red', { labels: { tenant: 'red' } });
  await fleet.plan();
  fleet.remove(tenant);
  async function replayedLater() {
    await fleet.plan();
    fleet.now += HOUR;
    const { events, range } = await fleet.log();
    const { plans, waiting } = await replay(events, { range, compile });
    expect(await fleet.sql('select state from plans')).toEqual([{ state: 'NeedsApproval' }]);
    return { plans, waiting };
  }
  const before = await replayedLater();
  expect(before).toMatchObject({ plans: [{ number: 1, needs: ['Mode'] }], waiting: [{ reason: 'OwnerDeleted' }] });

  fleet.serve('home', [...KINDS, kindInfo('Widget.example.com')]);
  const list = fleet.outbox.splice(1);
  expect(await replayedLater()).toMatchObject({
    plans: [{ number: 1, blind: expect.stringContaining('Widget') }],
    waiting: [{ reason: 'Blind', dueAt: before.waiting[0].dueAt }],
  });
  fleet.outbox.push(...list.map((each) => ({ ...each, time: fleet.time() })));
  expect(await replayedLater()).toEqual(before);
});

describe('a recording', () => {
  const replayOf = (options) => (recording) => recording.replay({ compile, ...options });

  test('can be replayed twice, gives way meanwhile, and has no file that could be left behind', async () => {
    const folder = (process.env.TMPDIR = tempDir());
    let turns = 0;
    const pace = { isTurnUp: false, giveWay: async () => void turns++ };
    const [files, first, second] = await withRecording(
      generatedLog(1200, false),
      async (recording) => [readdirSync(folder), await replayOf()(recording), await replayOf()(recording)],
      { pace },
    );
    expect([files, first.items.length, second]).toEqual([[], 500, first]);
    expect(turns).toBeGreaterThan(2 * 1200);
  });

  test('names the limit that it has reached', async () => {
    await expect(withRecording(generatedLog(600, false), replayOf(), { mostBytes: 2 ** 19 })).rejects.toThrow(
      /^the replay needs more than 0 MiB in .*; give a later `since`/,
    );
    await expect(withRecording(generatedLog(600, false), replayOf({ mostListed: 499 }))).rejects.toThrow(
      'the replay would list more than 499 objects; narrow its range or its policies',
    );
    process.env.TMPDIR = `${tempDir()}/missing`;
    await expect(withRecording([], replayOf())).rejects.toThrow(/cannot keep its temporary files in .*missing.*TMPDIR/);
  });
});
