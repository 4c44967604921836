import { compilePolicy } from '#policy';
import { approvePlans, listAudit, openInMemory, pruneLog, rebuild, snoozePlans, verifyLog } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, HOUR } from '../../../test/support/world.js';

const DAY = 24 * HOUR;

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

const plans = (fleet) => fleet.sql('select id, state, reasons, message from plans order by number');
const states = async (fleet) => (await plans(fleet)).map(({ state, reasons }) => [state, ...reasons].join('/'));
const reasons = async (fleet) => (await fleet.verdicts()).map((line) => line.split(' ')[2]);
const snooze = (fleet, id, length, reason) => fleet.decide(snoozePlans, { plans: [{ id }], for: length, reason });

async function pass(fleet, ms) {
  fleet.now += ms;
  await fleet.plan();
}

/** Each App has one ConfigMap, and goes. */
async function lose(specs, apps = ['a']) {
  const fleet = await ScriptedFleet.start(database, ...specs);
  const owners = apps.map((app) => fleet.add(APP, `ns/${app}`));
  for (const app of apps) fleet.add('ConfigMap', `ns/${app}`, { labels: { app } });
  await fleet.plan();
  fleet.now += 60_000;
  for (const owner of owners) fleet.remove(owner);
  await fleet.plan();
  return { fleet, id: (await plans(fleet))[0].id };
}

test('a snooze keeps the objects under every policy, and a timer ends it with new plans', async () => {
  const { fleet, id } = await lose([{ grace: '1h' }, { grace: '2h' }]);
  await snooze(fleet, id, '3d', 'the demo');
  const end = fleet.now + 3 * DAY;
  await fleet.plan();
  await pass(fleet, end - fleet.now - 1000);
  expect([await reasons(fleet), await states(fleet)]).toEqual([
    ['Snoozed', 'Snoozed'],
    ['Cancelled', 'Cancelled'],
  ]);
  expect((await plans(fleet))[0].message).toMatch(/^snoozed by ada until 2026-01-04T\S+Z, saying "the demo"$/);
  expect((await database.read((sql) => listAudit(sql, { plan: id }))).items).toMatchObject([
    { action: 'Snooze', actor: 'ada', reason: 'the demo', message: expect.stringContaining('kept until 2026-01-04') },
  ]);
  await pass(fleet, 1000);
  expect(await states(fleet)).toEqual(['Cancelled', 'Cancelled', 'Waiting', 'Waiting']);

  await pass(fleet, DAY);
  const { events, range } = await fleet.log();
  const { items } = await replay(events, { range, compile: compilePolicy });
  expect(items.map(({ time }) => Date.parse(time))).toEqual([end + HOUR]);
});

test('it follows from the log, through pruning and a rebuild', async () => {
  const { fleet, id } = await lose([{ grace: '1h' }]);
  await snooze(fleet, id, '3d');
  await pass(fleet, DAY);
  await pruneLog(database, HOUR);
  expect((await verifyLog(database, {})).items).toEqual([]);
  await fleet.sql('update objects set snoozes = null');
  expect((await verifyLog(database, {})).items[0].message).toBe('its stored snooze does not follow from its events');
  await fleet.decide(rebuild, {});
  await fleet.plan();
  expect([await reasons(fleet), (await verifyLog(database, {})).items]).toEqual([['Snoozed'], []]);
  // Pruning has kept the plan, by which a person ends the snooze.
  await snooze(fleet, id, '0s');
  await fleet.plan();
  expect([await reasons(fleet), (await verifyLog(database, {})).items]).toEqual([['OwnerDeleted'], []]);
});

test('its end can be moved until it has passed, and only a snoozed plan takes 0s', async () => {
  const { fleet, id } = await lose([{ grace: '1h' }]);
  await expect(snooze(fleet, id, '0s')).rejects.toThrow('there is no snooze to end');
  await snooze(fleet, id, '30w');
  await snooze(fleet, id, '2h');
  await pass(fleet, HOUR);
  expect(await reasons(fleet)).toEqual(['Snoozed']);
  await pass(fleet, HOUR);
  expect(await reasons(fleet)).toEqual(['OwnerDeleted']);
  await expect(snooze(fleet, id, '1d')).rejects.toThrow('which has passed');
});

test('an approval does not outlast it', async () => {
  const { fleet, id } = await lose([{ mode: 'Approve', grace: '1h' }]);
  await fleet.decide(approvePlans, { plans: [{ id }] });
  await snooze(fleet, id, '1d');
  await fleet.plan();
  await pass(fleet, DAY);
  expect(await states(fleet)).toEqual(['Cancelled', 'NeedsApproval/Mode']);
});

test('it does not release a plan that the budget held', async () => {
  const { fleet, id } = await lose([{ grace: '0s', budget: { owners: 1 } }], ['a', 'b']);
  await fleet.decide(approvePlans, { plans: [{ id: (await plans(fleet))[1].id }] });
  await snooze(fleet, id, '1d');
  await snooze(fleet, id, '2d');
  await fleet.plan();
  await pass(fleet, 2 * DAY);
  expect(await states(fleet)).toEqual(['Cancelled', 'Running', 'NeedsApproval/Budget']);
  expect((await verifyLog(database, {})).items).toEqual([]);
});
