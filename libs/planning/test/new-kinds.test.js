import { approvePlans, openInMemory, readCommanded, verifyLog } from '#store';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { BY_TENANT, HOUR, KINDS, TENANT, kindInfo } from '../../../test/support/world.js';

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

const plans = (fleet) => fleet.sql('select id, state, reasons from plans order by number');
const states = async (fleet) => (await plans(fleet)).map(({ state, reasons }) => [state, ...reasons].join('/'));
const reasons = async (fleet) => (await fleet.verdicts()).map((line) => line.split(' ')[2]);

async function loseTenant(fleet, name) {
  const tenant = fleet.add(TENANT, name);
  const namespace = fleet.add('Namespace', name, { labels: { tenant: name } });
  await fleet.plan();
  fleet.remove(tenant);
  await fleet.plan();
  return namespace;
}

/** The planner hears of a new kind, and judges, before the first list of that kind arrives. */
async function installCrd(fleet, meanwhile) {
  fleet.serve('home', [...KINDS, kindInfo('Widget.example.com')]);
  const list = fleet.outbox.splice(1);
  await fleet.plan();
  await meanwhile();
  fleet.outbox.push(...list);
  await fleet.plan();
}

const start = (spec) => ScriptedFleet.start(database, { kinds: ['Namespace'], link: BY_TENANT, grace: '0s', ...spec });

test('a new kind does not release a plan for a Namespace that the budget holds', async () => {
  const fleet = await start({ budget: { owners: 1, per: '1h' } });
  fleet.remove(await loseTenant(fleet, 'first'));
  await fleet.sql(`update plans set state = 'Done', finished_at = $1`, fleet.time());
  await loseTenant(fleet, 'second');
  fleet.now += 2 * HOUR;
  await installCrd(fleet, async () => expect(await reasons(fleet)).toEqual(['Blind']));
  expect([await states(fleet), await reasons(fleet)]).toEqual([['Done', 'NeedsApproval/Budget'], ['OwnerDeleted']]);
  expect((await verifyLog(database, {})).items).toEqual([]);
});

test('a running plan gives its Namespace up to a new plan, which needs an approval of its own', async () => {
  const fleet = await start({ mode: 'Approve' });
  const { uid } = await loseTenant(fleet, 'first');
  const [{ id }] = await plans(fleet);
  await fleet.decide(approvePlans, { plans: [{ id }] });
  await fleet.plan();
  await installCrd(fleet, async () => expect(await states(fleet)).toEqual(['Running']));
  expect(await states(fleet)).toEqual(['Running', 'NeedsApproval/Mode']);
  const { items } = await database.read((sql) => readCommanded(sql, 'home', new Map([[id, [uid]]])));
  expect(items).toMatchObject([{ wanted: false }]);
});
