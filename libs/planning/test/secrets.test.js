import { sha256 } from '#contracts';
import { WITHHELD, digestAnnotation } from '#ownership';
import { compilePolicy } from '#policy';
import { openInMemory, verifyLog } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, iso, picking } from '../../../test/support/world.js';
import { SECRETS } from '../../store/src/migrations/1798502400000/secrets.js';

const PINS = ['1234', '5678'];

let database;
beforeAll(async () => (database = await openInMemory()));
afterAll(() => database.close());

/** Each of `fleet`'s Secrets is published with `disguise` of its pin, as format 1 did with a digest. */
function publishPins(fleet, disguise) {
  fleet.snapshotOf = (thing) => {
    const object = ScriptedFleet.prototype.snapshotOf.call(fleet, thing);
    const pin = thing.raw.metadata.annotations?.pin;
    if (object && pin && disguise) object.metadata.annotations.pin = disguise(pin);
    return object;
  };
}

/** Intake lets no digest in, so they are written afterwards, over stand-ins. */
async function storeAsFormatOne(fleet, play) {
  publishPins(fleet, (pin) => `stand-in-${pin}`);
  await play();
  await fleet.plan();
  const columns = [
    ['events', 'data'],
    ['objects', 'snapshot'],
    ['objects', 'deletion'],
  ];
  for (const pin of PINS)
    for (const [table, column] of columns)
      await fleet.sql(
        `update ${table} set ${column} = replace(${column}::text, $1, $2)::jsonb where kind = 'Secret'`,
        `stand-in-${pin}`,
        digestAnnotation(pin),
      );
  publishPins(fleet, undefined);
}

const migrate = (fleet) => fleet.sql(SECRETS);
const objectEvents = async (fleet) => (await fleet.log()).events.filter(({ type }) => type.startsWith('object.'));
async function guessesConfirmed(fleet) {
  const stored = JSON.stringify([await fleet.sql('select * from events'), await fleet.sql('select * from objects')]);
  return PINS.filter((pin) => stored.includes(sha256(pin)));
}

test('the migration takes the digests out, and the log still verifies, replays and witnesses', async () => {
  const fleet = await ScriptedFleet.start(database, { kinds: ['Secret', 'ConfigMap'] });
  const long = 'x'.repeat(300);
  let rotated;
  await storeAsFormatOne(fleet, () => {
    const [app, labels] = [fleet.add(APP, 'ns/a'), { app: 'a' }];
    const secret = (name) =>
      fleet.add('Secret', `ns/${name}`, { labels, annotations: { pin: PINS[0], 'kor/used': 'no' } });
    rotated = secret('rotated');
    fleet.change(secret('ending'), { deletionTimestamp: iso(fleet.now), finalizers: ['example.com/hold'] });
    fleet.remove(secret('gone'));
    fleet.add('ConfigMap', 'ns/map', { annotations: { long } });
    fleet.remove(app);
    fleet.change(rotated, { annotations: { pin: PINS[1], 'kor/used': 'no' } });
  });
  const [verdicts, { length }] = [await fleet.verdicts(), await objectEvents(fleet)];
  expect(await guessesConfirmed(fleet)).toEqual(PINS);
  expect(verdicts.join()).toContain(`${rotated.uid} p0 OwnerDeleted`);

  await migrate(fleet);
  expect(await guessesConfirmed(fleet)).toEqual([]);
  expect(await verifyLog(database, {})).toMatchObject({ items: [], unsettled: 0 });
  fleet.follow('home', true);
  await fleet.plan();
  const events = await objectEvents(fleet);
  expect([await fleet.verdicts(), events.length]).toEqual([verdicts, length]);
  const annotationsOf = (name) =>
    events.findLast(({ data }) => data.object.metadata.name === name).data.object.metadata.annotations;
  expect(['rotated', 'map'].map(annotationsOf)).toEqual([
    { pin: WITHHELD, 'kor/used': 'no' },
    { long: digestAnnotation(long) },
  ]);

  fleet.now += 3_600_000;
  await fleet.plan();
  const log = await fleet.log();
  const { items } = await replay(log.events, { range: log.range, compile: compilePolicy });
  expect(items.map(({ object }) => object.name)).toEqual(['rotated']);
});

test('a finding that rested on a digest is judged again after the migration', async () => {
  const link = { kind: APP, picks: 'selects(owner.spec.selector, object.metadata.annotations)' };
  const fleet = await ScriptedFleet.start(database, { kinds: ['Secret'], link });
  await storeAsFormatOne(fleet, () => {
    const app = fleet.add(APP, 'ns/a', picking({ pin: `stand-in-${PINS[0]}` }));
    fleet.add('Secret', 'ns/s', { annotations: { pin: PINS[0] } });
    fleet.remove(app);
  });
  expect((await fleet.verdicts()).join()).toContain('OwnerDeleted');
  await migrate(fleet);
  await fleet.plan();
  expect((await fleet.verdicts()).join()).toContain('ExpressionFailed');
  expect((await verifyLog(database, {})).items).toEqual([]);
});

test('the digests in messages of format 1 are not stored', async () => {
  const fleet = await ScriptedFleet.start(database, { kinds: ['Secret'] });
  publishPins(fleet, digestAnnotation);
  const secret = fleet.add('Secret', 'ns/s', { annotations: { pin: PINS[0] } });
  fleet.change(secret, { annotations: { pin: PINS[1] } });
  fleet.list('home', 'Secret');
  fleet.remove(secret);
  await fleet.plan();
  expect((await objectEvents(fleet)).map(({ type }) => type)).toEqual(['object.created', 'object.deleted']);
  expect(await guessesConfirmed(fleet)).toEqual([]);
});
