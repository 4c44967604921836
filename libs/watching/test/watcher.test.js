import { Clusters, KubeError } from '#kube';
import { sleep, until } from '../../../test/lab/waiting.js';
import { policiesMessage, policy, shortType, startWatcher, stopWatchers } from '../../../test/support/watcher.js';
import { faultyCluster, hang, object } from './faulty-cluster.js';

afterEach(stopWatchers);

const LISTED = ['started', 'page', 'finished'];
const QUICK = { discoveryMs: 20, discoveryGapMs: 5, watchGapMs: 0, steadyMs: 50, gatherMs: 0 };
const EVERYTHING = policy(['*'], 'Aa');
const failure = (status) => new KubeError('main', `failed with ${status}`, status);
const added = (name, resourceVersion = '2', ...more) => ({
  type: 'ADDED',
  resourceVersion,
  object: object(name, ...more),
});
const soon = (check) => until(String(check), check, 5000);

function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

function start(clusters, tuning, entry = EVERYTHING) {
  const run = startWatcher(new Clusters([clusters].flat()), { ...QUICK, ...tuning });
  if (entry) run.follow(entry);
  return run;
}

async function watching(tuning) {
  const cluster = faultyCluster();
  const run = start(cluster, tuning);
  await soon(() => cluster.watching());
  return { cluster, run };
}

describe('a list', () => {
  test('is asked for only once its start is durable', async () => {
    const [cluster, answer] = [faultyCluster(), gate()];
    cluster.pages = async function* () {
      yield await answer;
    };
    const [run, durable] = [start(cluster), gate()];
    run.hold = ([first]) => shortType(first) === 'started' && durable;
    await soon(() => run.of('Aa').length === 1);
    await sleep(20);
    expect(cluster.lists).toBe(0);
    durable.open();
    await soon(() => cluster.lists === 1);
    const asked = Date.now();
    run.relist('Aa');
    await sleep(20);
    expect(run.watcher.waitingFor()).toBe('listing 1 of 1 kinds in main (0 objects so far)');
    answer.open([object('a')]);
    await soon(run.ready);
    expect(run.of('Aa').map(({ time }) => Date.parse(time) > asked)).toEqual([false, true, true]);
    expect(cluster.lists).toBe(1);
  });

  test('that is cut short is never finished', async () => {
    const cluster = faultyCluster();
    cluster.pages = async function* () {
      yield cluster.objects;
      if (cluster.lists === 1) throw failure();
      // The second is a probe, which reads one page.
      if (cluster.lists === 3) throw failure(410);
    };
    const run = start(cluster);
    await soon(() => cluster.watching());
    expect(run.types('Aa')).toEqual(['started', 'page', 'blind', 'started', 'page', ...LISTED]);
    expect(run.all('blind', 'Aa')[0].data.number).toBe(2);
  });

  test('can be asked for again while its end is being handed over', async () => {
    const cluster = faultyCluster();
    const run = start(cluster);
    run.hold = ([first]) =>
      shortType(first) === 'finished' && cluster.lists === 1 && sleep(1).then(() => run.relist('Aa'));
    await soon(() => cluster.watching());
    expect(run.types('Aa')).toEqual([...LISTED, ...LISTED]);
  });

  test.each([
    ['too big', { labels: { a: 'x'.repeat(600_000) } }, /Aa "ns\/odd" is too big/],
    ['unreadable', { creationTimestamp: 'yesterday' }, /Aa "ns\/odd" has a malformed metadata.creationTimestamp/],
  ])('with an object that is %s is blind, as is a watch', async (_, metadata, reason) => {
    const { cluster, run } = await watching();
    const event = added('odd', '2', { namespace: 'ns', ...metadata });
    cluster.objects.push(event.object);
    cluster.send([event]);
    await soon(() => cluster.lists > 2);
    expect(run.types('Aa')).toEqual([...LISTED, 'blind']);
    expect(run.of('Aa').at(-1).data.reason).toMatch(reason);
  });

  test('is repeated now and then, and sometimes whole', async () => {
    const { run } = await watching({ relistMs: 10, wholeListMs: 600 });
    await soon(() => run.all('finished', 'Aa').length === 2);
    expect(run.types('Aa').join()).toMatch(new RegExp(`^${LISTED}(,repeated)+,${LISTED}`));
  });

  test('is repeated with the catalogue, so that any stretch of the topic has both', async () => {
    const { cluster, run } = await watching({ relistMs: 30, discoveryMs: 10, discoveryGapMs: 1 });
    await soon(() => run.all('catalogue').length >= 2);
    expect(run.all('catalogue')[1].data.catalogue).toEqual(cluster.catalogue);
  });

  test('waits for a slot, but not behind stalled clusters for long', async () => {
    const kinds = ['Aa', 'Bb', 'Cc'];
    const stalled = ['one', 'two'].map((name) => faultyCluster(name, kinds));
    for (const cluster of stalled)
      cluster.pages = async function* (signal) {
        yield await hang(signal);
      };
    const healthy = faultyCluster('main', kinds);
    const run = start([...stalled, healthy], { listsPerCluster: 2, listsPerProcess: 3, processPatienceMs: 400 });
    await soon(() => stalled[1].lists > 0);
    expect([...stalled, healthy].map(({ lists }) => lists)).toEqual([2, 1, 0]);
    await soon(() => kinds.every((kind) => healthy.watching(kind)));
    expect(stalled.map(({ lists }) => lists)).toEqual([2, 2]);
    expect(run.watcher.waitingFor()).toMatch(/^listing 3 of 3 kinds in one .*; listing 3 of 3 kinds in two/);
  });
});

describe('a watch', () => {
  test('resumes from its last version, and reports progress sparingly', async () => {
    const { cluster, run } = await watching({ progressMs: 500 });
    await sleep(510);
    cluster.send([added('b', '7'), { type: 'BOOKMARK', resourceVersion: '8' }]);
    cluster.send([{ type: 'BOOKMARK', resourceVersion: '9' }]);
    cluster.send();
    await soon(() => cluster.watches.length === 2 && run.of('Aa').length > 4);
    expect(run.types('Aa')).toEqual([...LISTED, 'created', 'progress']);
    await sleep(510);
    cluster.send();
    await soon(() => cluster.watches.length === 3 && run.of('Aa').length > 5);
    expect(run.types('Aa')).toEqual([...LISTED, 'created', 'progress', 'progress']);
    expect(cluster.watches).toEqual(['1', '9', '9']);
  });

  test.each([
    ['is behind it', '10', '9', ['repeated'], '1'],
    ['is behind it by one in 2^53', '9007199254740993', '9007199254740992', ['repeated'], '1'],
    ['does not say where it is', '10', failure(503), ['blind', ...LISTED], '1'],
    ['is level with it', '10', '10', [], '10'],
    ['is ahead of it', '9', '10', [], '9'],
    ['has versions without an order', 'b', 'a', [], 'b'],
  ])('that ends early on a server that %s', async (_, resourceVersion, present, types, resumedFrom) => {
    const { cluster, run } = await watching();
    cluster.version = present;
    cluster.send([{ type: 'BOOKMARK', resourceVersion }]);
    cluster.send();
    await soon(() => cluster.watches.length === 2);
    expect([run.types('Aa'), cluster.watches[1]]).toEqual([[...LISTED, ...types], resumedFrom]);
  });

  test('that ends on time is resumed with no other call', async () => {
    const { cluster } = await watching({ wholeWatchMs: 10, unwatchedMs: 60_000 });
    await sleep(20);
    cluster.send();
    await soon(() => cluster.watches.length === 2);
    expect([cluster.lists, cluster.versionChecks]).toEqual([1, 0]);
  });

  test('that the bus held up does not start from a version that the server has lost', async () => {
    const cluster = Object.assign(faultyCluster(), { version: '0' });
    const run = start(cluster, { unwatchedMs: 10 });
    run.hold = ([first]) => ['finished', 'repeated'].includes(shortType(first)) && sleep(20);
    await soon(() => cluster.lists > 1);
    expect(cluster.watches).toEqual([]);
  });

  test('that has expired lists again without going blind', async () => {
    const { cluster, run } = await watching();
    cluster.send(failure(410));
    await soon(() => cluster.watches.length === 2);
    expect([run.types('Aa'), run.logs]).toEqual([[...LISTED, 'repeated'], []]);
  });

  test('that keeps failing is blind after each list, and logged once', async () => {
    const { cluster, run } = await watching({ steadyMs: 500 });
    for (const watches of [2, 3]) {
      cluster.send(failure(403));
      await soon(() => cluster.watches.length === watches);
    }
    expect(run.types('Aa')).toEqual([...LISTED, 'blind', ...LISTED, 'blind', ...LISTED]);
    await soon(() => run.logs.length === 2);
    expect(run.logs.map(({ msg }) => msg)).toEqual(['stream is blind', 'stream has recovered']);
  });

  test('that is impossible is blind, and says so again when asked', async () => {
    const cluster = faultyCluster();
    cluster.catalogue.kinds[0].watchable = false;
    const run = start(cluster, {}, policy(['Aa'], 'Aa'));
    await soon(run.ready);
    run.relist('Aa');
    await soon(() => run.of('Aa').length === 2);
    expect([run.types('Aa'), cluster.lists]).toEqual([['blind', 'blind'], 0]);
    expect(run.of('Aa')[0].data.reason).toMatch(/not watched/);
  });
});

describe('when the bus', () => {
  test('is away, nothing piles up, and a stream that was held too long lists again', async () => {
    const { cluster, run } = await watching({ heartbeatMs: 10, longestHoldMs: 100 });
    const [back, before] = [gate(), run.messages.length];
    run.hold = () => back;
    for (const name of ['b', 'c', 'd']) cluster.send([added(name)]);
    await sleep(200);
    expect(run.messages.slice(before).map(shortType).sort()).toEqual(['created', 'heartbeat']);
    back.open();
    await soon(() => cluster.watches.length === 2);
    expect(run.types('Aa')).toEqual([...LISTED, 'created', 'repeated']);
  });

  test('takes heartbeats but no events, the heartbeats stop too', async () => {
    const { cluster, run } = await watching({ heartbeatMs: 5, stalledMs: 50 });
    const back = gate();
    run.hold = ([first]) => shortType(first) !== 'heartbeat' && back;
    cluster.send([added('b')]);
    await soon(() => run.all('created', 'Aa').length === 1);
    await sleep(60);
    const { length } = run.all('heartbeat');
    await sleep(40);
    expect(run.all('heartbeat')).toHaveLength(length);
    back.open();
    await soon(() => run.all('heartbeat').length > length);
  });

  test('has not taken the catalogue, no stream starts', async () => {
    const [cluster, back] = [faultyCluster(), gate()];
    const run = start(cluster);
    run.hold = ([first]) => shortType(first) === 'catalogue' && back;
    await sleep(50);
    expect([cluster.lists, run.watcher.waitingFor()]).toEqual([0, 'discovering the kinds in main']);
    back.open();
    await soon(run.ready);
  });

  test('refuses a message, blindness leaves no gap', async () => {
    const { cluster, run } = await watching();
    run.hold = ([first]) => {
      if (shortType(first) === 'created') throw new Error('refused');
    };
    cluster.send([added('b')]);
    await soon(() => cluster.watches.length === 2);
    expect(run.types('Aa')).toEqual([...LISTED, 'blind', ...LISTED]);
  });
});

describe('a cluster', () => {
  test('with another fingerprint is published and listed again', async () => {
    const { cluster, run } = await watching();
    cluster.uid = 'second';
    await soon(() => cluster.watches.length === 2);
    for (const messages of [run.all('catalogue'), run.all('started', 'Aa')])
      expect(messages.map(({ data }) => data.fingerprint)).toEqual(['first', 'second']);
  });

  test('keeps the streams of a stale group, and lists a new version again', async () => {
    const cluster = faultyCluster('main', ['Aa', 'Bb.x.test']);
    const run = start(cluster);
    await soon(run.ready);
    cluster.catalogue = { kinds: [{ ...cluster.catalogue.kinds[0], version: 'v2' }], staleGroups: ['x.test'] };
    await soon(() => run.of('Aa').length === 6);
    expect(run.all('page', 'Aa')[1].data.objects[0].apiVersion).toBe('v2');
    expect(run.all('catalogue')[1].data.catalogue).toEqual(cluster.catalogue);
    expect(run.types('Bb.x.test')).toEqual(LISTED);
  });

  test.each([
    ['an error leaves its watches alone', 503, LISTED],
    ['silence ends its watches', undefined, [...LISTED, 'blind']],
  ])('is blind while discovery fails, and %s', async (_, status, types) => {
    const { cluster, run } = await watching();
    let failures = 0;
    cluster.fingerprint = () => Promise.reject(failure(status, failures++));
    await soon(() => failures > 4);
    expect(run.all('heartbeat').at(-1).data.blind).toBe(failure(status).message);
    expect(run.types('Aa')).toEqual(types);
    cluster.fingerprint = async () => cluster.uid;
    await soon(() => run.all('heartbeat').at(-1).data.blind === undefined);
    expect(run.logs.filter(({ kind }) => !kind).map(({ msg }) => msg)).toEqual([
      'cluster is blind',
      'cluster has recovered',
    ]);
  });
});

describe('control', () => {
  test('nothing is listed, or called stopped, before the policies', async () => {
    const cluster = faultyCluster();
    const run = start(cluster, {}, null);
    run.relist('Aa');
    run.relist('Zz');
    await soon(() => run.all('catalogue').length === 1);
    expect([cluster.lists, run.of('Zz'), run.watcher.waitingFor()]).toEqual([0, [], 'the policies from the planner']);
    run.follow(EVERYTHING);
    await soon(run.ready);
    expect([run.types('Aa'), run.types('Zz')]).toEqual([LISTED, ['stopped']]);
  });

  test('the newest policies that compile are followed', async () => {
    const run = start(faultyCluster('main', ['Aa', 'Bb']), {}, null);
    const good = policiesMessage(policy(['Aa'], 'Aa'));
    const bad = policiesMessage(EVERYTHING, { implied: false, document: {} });
    run.watcher.control([policiesMessage(EVERYTHING), good, bad]);
    await soon(run.ready);
    run.watcher.control([bad]);
    await sleep(50);
    expect([run.types('Aa'), run.types('Bb')]).toEqual([LISTED, []]);
    expect(run.all('heartbeat').at(-1).data.policies).toBe(good.data.revision);
    expect(run.logs).toMatchObject([{ level: 'error', revision: bad.data.revision }]);
  });

  test('a stream that is dropped and wanted again in mid-list keeps its epochs apart', async () => {
    const [cluster, back] = [faultyCluster(), gate()];
    const run = start(cluster);
    run.hold = ([first]) => shortType(first) === 'started' && back;
    await soon(() => run.of('Aa').length === 1);
    run.follow();
    run.follow(EVERYTHING);
    back.open();
    await soon(run.ready);
    expect(run.types('Aa')).toEqual(['started', 'stopped', ...LISTED]);
  });

  test('after a stop nothing is read or published', async () => {
    const { cluster, run } = await watching({ heartbeatMs: 5 });
    run.watcher.stop();
    const before = run.messages.length;
    run.relist('Zz');
    await sleep(50);
    expect([run.messages.length, cluster.watching()]).toEqual([before, false]);
  });
});

test('a watcher that leaves waits for its events to be stored before it says so', async () => {
  const [run, durable] = [start(faultyCluster()), gate()];
  run.hold = ([first]) => shortType(first) === 'started' && durable;
  await soon(() => run.of('Aa').length === 1);
  const hasLeft = () => run.messages.some(({ data }) => data.leaving);
  const leaving = run.watcher.leave();
  await sleep(20);
  expect(hasLeft()).toBe(false);
  durable.open();
  await leaving;
  expect(hasLeft()).toBe(true);
});
