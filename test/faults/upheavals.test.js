// Rollouts of Gleaner itself, and losses too large or too odd to act on without a person.
import { jest } from '@jest/globals';
import { TOPICS, message } from '#contracts';
import { ClusterWorker } from '#execution';
import { compilePolicy, revisionOf } from '#policy';
import { Metrics, createLog } from '#runtime';
import { approvePlans, takeRelists } from '#store';
import { Watcher } from '#watching';
import { exists, until } from '../lab/index.js';
import { makeMany } from '../support/fixtures.js';
import { useRigs } from '../support/rig.js';
import { PATIENCE_MS, becomes, finalsOf, goes, witnessedPair } from './steps.js';

const newRig = useRigs();

describe('two watchers during a rollout', () => {
  const started = [];
  afterEach(() => started.splice(0).forEach((watcher) => watcher.stop()));

  async function startAnother(rig) {
    const publish = async (topic, messages) => void (topic === TOPICS.events && rig.undelivered.push(...messages));
    const parts = { bus: { publish }, compile: compilePolicy, log: createLog('silent'), metrics: new Metrics() };
    const watcher = new Watcher({ clusters: rig.clusters, ...parts });
    const policies = [{ document: rig.policy(), implied: false }];
    started.push(watcher);
    watcher.start();
    watcher.control([
      message('dev.gleaner.control.policies', Date.now(), { revision: revisionOf(policies), policies }),
    ]);
    await until('its first lists', () => watcher.waitingFor() === undefined);
    await rig.plan();
    return watcher;
  }

  async function rollout() {
    const rig = await newRig();
    await rig.start();
    const [[red, x], [blue, y]] = [await witnessedPair(rig), await witnessedPair(rig, 'blue', 'y')];
    return { rig, red, blue, x, y, old: rig.watcher, fresh: await startAnother(rig) };
  }

  test('record each change once, and nothing is listed again when the old one leaves', async () => {
    const { rig, red, blue, x, y, old, fresh } = await rollout();
    rig.watcher = fresh;
    await rig.remove(red);
    await goes(rig, x);
    expect(await rig.sql('select type from events where uid = $1 order by type', red.uid)).toEqual([
      { type: 'object.created' },
      { type: 'object.deleted' },
    ]);

    old.stop();
    await rig.plan();
    await rig.pass(60_000);
    expect([await rig.database.read(takeRelists), await rig.verdict(y)]).toEqual([[], 'Owned/OwnerAlive']);
    await rig.remove(blue);
    await goes(rig, y);
  });

  test('the old one takes over again when the new one leaves, and finds what happened meanwhile', async () => {
    const { rig, red, x, y, fresh } = await rollout();
    fresh.stop();
    await rig.remove(red);
    await rig.plan();
    await rig.pass(60_000);
    expect(await rig.verdict(x)).toBe('Unknown/Blind');
    await rig.sender.sendControl();
    await goes(rig, x);
    await becomes(rig, y, 'Owned/OwnerAlive');
  });
});

test('an executor that wakes after another has done its work harms no successor, and adds no final record', async () => {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x')];
  await rig.start();
  await rig.remove(owner);
  await rig.plan();
  let successor;
  rig.before.delete = async () => {
    delete rig.before.delete;
    const other = new ClusterWorker(rig.context, rig.k.name);
    const [{ id: plan }] = await rig.plans();
    other.accept(message('dev.gleaner.command.delete', Date.now(), { cluster: rig.k.name, plan, uids: [x.uid] }));
    while (other.hasWork) await other.step();
    await rig.owner();
    successor = await rig.dependent('x');
  };
  await rig.execute();
  expect([await exists(successor), await finalsOf(rig, x)]).toEqual([true, ['Deleted']]);
});

describe("an owner's CRD that is removed", () => {
  async function removed(kind, { isNoticed = true } = {}) {
    const rig = await newRig();
    const crd = await rig.k.define(kind, 'Cluster');
    const [, x] = [await rig.k.make(kind, `${rig.name}-red`), await rig.dependent('x')];
    await rig.start(rig.policy({}, { kind }));
    expect(await rig.verdict(x)).toBe('Owned/OwnerAlive');
    if (!isNoticed) {
      const cluster = rig.clusters.get('main');
      jest.spyOn(cluster, 'discover').mockResolvedValue(await cluster.discover());
    }
    await rig.k.remove(crd);
    await until('the CRD to go', async () => (await rig.k.call('GET', crd.url)).status === 404);
    const isHeld = async () => {
      await rig.plan();
      await rig.execute();
      return (await rig.states()).includes('NeedsApproval/OwnerKindMissing');
    };
    await until('the plan to wait for a person', isHeld, PATIENCE_MS);
    await becomes(rig, x, 'Unknown/OwnerKindMissing');
    expect(await exists(x)).toBe(true);
    return { rig, x };
  }

  test('holds the dependents until a person approves', async () => {
    const { rig, x } = await removed('Guild.example.com');
    const [{ id }] = await rig.plans({ state: 'NeedsApproval' });
    await rig.decide(approvePlans, { plans: [{ id }] });
    await goes(rig, x);
  });

  test.each([
    ['after the watcher has stopped its stream', 'Crew.example.com', true],
    ['before discovery shows that it was gone', 'Band.example.com', false],
  ])('still holds them when it is installed again %s, until their owner is back', async (_, kind, isNoticed) => {
    const { rig, x } = await removed(kind, { isNoticed });
    async function hasStopped() {
      await rig.plan();
      return (await rig.sql(`select from streams where kind = $1 and phase = 'stopped'`, kind)).length > 0;
    }
    if (isNoticed) await until('the stream to stop', hasStopped, PATIENCE_MS);
    const crd = await rig.k.define(kind, 'Cluster');
    // A relist that finds nothing new is silent, so only an object shows that the stream follows the new kind.
    const other = await rig.k.make(kind, `${rig.name}-blue`);
    const isPublished = ({ uid }) => JSON.stringify(rig.undelivered).includes(uid);
    await until('the new CRD and an owner of its kind', () => [crd, other].every(isPublished), PATIENCE_MS);
    await becomes(rig, x, 'Unknown/OwnerKindMissing');
    await rig.execute();
    expect(await exists(x)).toBe(true);
    await rig.k.make(kind, `${rig.name}-red`);
    await becomes(rig, x, 'Owned/OwnerAlive');
  });
});

test('400 owners that vanish at once are held by the default budget', async () => {
  const [rig, owners] = [await newRig(), []];
  await makeMany(400, async (i) => {
    owners.push(await rig.owner(`o${i}`));
    await rig.dependent(`x${i}`, { owner: `o${i}` });
  });
  await rig.start();
  await makeMany(400, (i) => rig.remove(owners[i]));
  await rig.plan();
  await rig.execute();
  expect(await rig.states()).toEqual(Array(400).fill('NeedsApproval/Budget'));
  expect(await rig.audit({ action: 'Delete' })).toEqual([]);
});
