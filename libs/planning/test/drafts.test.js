// What a draft would delete, checked against what the planner does once the draft is in force.
import { abridged, mergeDraft, withOwnEffect } from '#forensics';
import { compilePolicy, compileWindow } from '#policy';
import { approvePlans, openInMemory, previewDraft, readPolicies } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, BY_TENANT, HOUR, TENANT, iso, policy } from '../../../test/support/world.js';

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

const freeze = (until) => ({ name: 'freeze', source: 'file', spec: { deny: [{ from: '2020-01-01', until }] } });
const merge = async (specs) =>
  mergeDraft(
    (await database.read(readPolicies)).policies,
    specs.map((spec) => policy({ name: 'p0', ...spec })),
  );
const LIMITS = { objects: Infinity, ms: Infinity, breathe() {} };
const preview = async (specs, windows = []) =>
  (await previewDraft(database, await merge(specs), LIMITS, windows.map(compileWindow))).deletions;
const lines = (items) => items.map(({ object, outcome, needs }) => `${object.name} ${outcome} ${needs}`.trim()).sort();

/** The App of `a` and `b` has gone. `stray` and `young` never had one, and `alive` has one. */
async function leaks(...specs) {
  const fleet = await ScriptedFleet.start(database, ...specs);
  const [gone] = [fleet.add(APP, 'ns/gone'), fleet.add(APP, 'ns/here'), fleet.add(TENANT, 't')];
  const add = (name, labels) => fleet.add('ConfigMap', `ns/${name}`, { labels });
  add('a', { app: 'gone', tenant: 't' });
  for (const [name, app] of Object.entries({ b: 'gone', stray: 'never', alive: 'here' })) add(name, { app });
  await fleet.plan();
  fleet.now += 2 * HOUR;
  add('young', { app: 'never' });
  fleet.remove(gone);
  await fleet.plan();
  return fleet;
}
const BASE = { grace: '5m', strayMinAge: '1h' };

describe('a preview', () => {
  test.each([
    [{ mode: 'Enforce' }, 'Goes', 'NeedsApproval Stray'],
    [{ mode: 'Enforce', strays: 'Collect' }, 'Goes', 'Goes'],
    [{ mode: 'Audit', strays: 'Collect' }, 'Reported', 'Reported'],
    [{ mode: 'Approve' }, 'NeedsApproval Mode', 'NeedsApproval Stray,Mode'],
    [{ strays: 'Collect', budget: { deletions: 2 } }, 'NeedsApproval Budget', 'NeedsApproval Budget'],
    [{ budget: { percent: 40 } }, 'Goes', 'NeedsApproval Stray'],
    [{ budget: { percent: 39 } }, 'NeedsApproval Budget', 'NeedsApproval Stray'],
  ])('of %j names the plans that the planner then makes', async (edit, orphans, stray) => {
    const fleet = await leaks({ ...BASE, mode: 'Audit' });
    const expected = [`a ${orphans}`, `b ${orphans}`, `stray ${stray}`, 'young NotYet'];
    const supposed = await preview([{ ...BASE, ...edit }]);
    expect([lines(supposed.items), supposed.items.filter(({ plan }) => plan)]).toEqual([expected, []]);
    // An unchanged draft shows the plans that exist.
    await fleet.adopt({ ...BASE, ...edit });
    const real = await preview([{ ...BASE, ...edit }]);
    expect([lines(real.items), real.items.filter(({ plan }) => plan).length]).toEqual([expected, 3]);
  });

  test('counts what was spent, forgets the approvals that an edit cancels, and says what is spared', async () => {
    const spec = { ...BASE, grace: '0s', budget: { deletions: 2 } };
    const fleet = await leaks(spec);
    expect(lines((await preview([{ ...spec, strays: 'Collect' }])).items)).toContain('stray NeedsApproval Budget');
    await fleet.decide(approvePlans, { plans: await fleet.sql(`select id from plans where state = 'NeedsApproval'`) });
    expect(lines((await preview([spec])).items)).toContain('stray Goes');
    expect(lines((await preview([{ ...BASE, grace: '1m' }])).items)).toContain('stray NeedsApproval Stray');
    const { spared, totals } = await preview([{ ...spec, mode: 'Audit' }]);
    expect(totals).toEqual({ goes: 0, needsApproval: 0, reported: 3, notYet: 1, spared: 3 });
    expect(spared[0].message).toBe('the policy would only report it');
  });

  test("has another policy's deletions only where the draft frees, spares or holds them", async () => {
    const guard = { name: 'p1', mode: 'Audit', link: BY_TENANT };
    const fleet = await leaks(BASE, guard);
    expect(await preview([{ ...guard, grace: '1h' }])).toMatchObject({ items: [], spared: [] });
    const freed = await preview([{ ...guard, keepFromOtherPolicies: false }]);
    expect(freed.items).toMatchObject([{ object: { name: 'a' }, policy: 'p0', outcome: 'Goes', graceSeconds: 300 }]);
    const keeping = await preview([{ ...guard, link: { kind: TENANT, name: 't' } }]);
    expect(keeping.spared.map(({ object }) => object.name)).toEqual(['b', 'stray']);
    const opensAt = iso(fleet.now + HOUR);
    const held = { closedWindows: ['freeze'], opensAt };
    expect((await preview([], [freeze(opensAt)])).items).toMatchObject([held, held]);
  });

  test('deletes nothing that rests on a blind stream', async () => {
    const fleet = await leaks({ ...BASE, mode: 'Audit' });
    await fleet.sql(`update streams set blind = 'it is away' where kind = $1`, APP);
    expect((await preview([{ ...BASE, strays: 'Collect' }])).items).toEqual([]);
  });
});

describe("a draft's replay", () => {
  async function rerun(fleet, specs, windows) {
    const [{ events, range }, { inForce, merged, drafted }] = [await fleet.log(), await merge(specs)];
    const run = (more) => replay(events, { range, compile: compilePolicy, compileWindow, ...more });
    const names = drafted.map(({ name }) => name);
    return abridged(withOwnEffect(await run({ policies: merged, windows }), names, await run({ policies: inForce })));
  }
  const NOTHING = { items: 0, more: 0, spared: 0, waiting: 0, plans: 0 };

  test("tells its own effect from the other policies', and what each plan waits for", async () => {
    const fleet = await leaks(BASE);
    fleet.now += 10 * 60_000;
    const idle = await rerun(fleet, [{ name: 'idle', dependents: { namespaces: ['nowhere'] } }]);
    expect([idle.ownTotals, idle.totals]).toEqual([NOTHING, { ...NOTHING, items: 2, more: 2, waiting: 1, plans: 2 }]);

    const { plans } = await rerun(fleet, [{ ...BASE, budget: { deletions: 1 } }]);
    expect(plans).toMatchObject([
      { own: true, owner: { name: 'never' }, deleted: 0, waiting: 1, needs: ['Stray'] },
      { own: true, owner: { name: 'gone' }, deleted: 2, waiting: 0, needs: ['Budget'], graceSeconds: 300 },
    ]);

    const opensAt = iso(fleet.now - 60_000);
    const frozen = await rerun(fleet, [], [freeze(opensAt)]);
    expect(frozen.ownTotals).toEqual({ ...NOTHING, items: 2, more: 2, plans: 1 });
    expect(frozen.plans[0]).toMatchObject({ own: true, closedWindows: ['freeze'], opensAt });
  });
});
