import { jest } from '@jest/globals';
import { Clusters, KubeError } from '#kube';
import { sleep, until } from '../../../test/lab/waiting.js';
import { policy, shortType, startWatcher, stopWatchers } from '../../../test/support/watcher.js';
import { Progress } from '../src/streams/progress.js';
import { Throttle } from '../src/throttle.js';
import { TUNING } from '../src/tuning.js';
import { faultyCluster, object } from './faulty-cluster.js';

afterEach(stopWatchers);

const LISTED = ['started', 'page', 'finished'];
const EXPIRED = new KubeError('main', 'too old', 410);
const many = (count) => Array.from({ length: count }, (_, i) => object(`o${i}`));

async function watching(objects, tuning, entry = policy(['*'], 'Aa')) {
  const cluster = Object.assign(faultyCluster(), { objects });
  const run = startWatcher(new Clusters([cluster]), { watchGapMs: 0, gatherMs: 0, steadyMs: 0, ...tuning });
  run.follow(entry);
  await until('the watch', () => cluster.watching());
  /** Ends the watch with an error, or cleanly, and gives the types of the messages until the next one. */
  async function end(error) {
    const [{ length }, before] = [cluster.watches, run.of('Aa').length];
    cluster.send(error);
    await until('the next watch', () => cluster.watches.length > length);
    return run.types('Aa').slice(before);
  }
  return { cluster, run, end };
}

describe('a relist', () => {
  test('publishes what differs from the last list and the events since, and nothing else', async () => {
    const { cluster, run, end } = await watching(['a', 'b', 'c'].map((name) => object(name)));
    cluster.send([{ type: 'ADDED', resourceVersion: '2', object: object('d') }]);
    cluster.objects = [object('a'), object('c', { labels: { new: 'label' } }), object('d'), object('e')];
    expect(await end(EXPIRED)).toEqual(['created', 'repeated']);
    expect(await end(EXPIRED)).toEqual(['repeated']);
    const [changed, unchanged] = run.all('repeated', 'Aa').map(({ data }) => data);
    expect([changed.objects.map(({ metadata }) => metadata.uid), changed.gone]).toEqual([['c', 'e'], ['b']]);
    expect(unchanged).toMatchObject({ objects: [], gone: [], digest: changed.digest });
  });

  test.each([
    ['new', 1, 502],
    ['gone', 502, 1],
  ])('is whole if too many objects are %s', async (_, before, after) => {
    const { cluster, run, end } = await watching(many(before));
    cluster.objects = many(after);
    expect(await end(EXPIRED)).not.toContain('repeated');
    expect(run.all('finished', 'Aa').map(({ data }) => data.count)).toEqual([before, after]);
  });

  test('that is cut short says nothing, and the next is whole', async () => {
    const { cluster, end } = await watching(many(2));
    cluster.pages = async function* () {
      yield [object('o0'), object('new')];
      if (cluster.lists === 2) throw EXPIRED;
    };
    expect(await end(EXPIRED)).toEqual(LISTED);
  });

  test('is whole if the planner asks while it runs', async () => {
    const { cluster, run, end } = await watching(many(2));
    cluster.pages = async function* () {
      if (cluster.lists === 2) run.relist('Aa');
      yield cluster.objects;
    };
    expect(await end(EXPIRED)).toEqual(LISTED);
  });

  test('is whole after the bus refused a message that nothing waited for', async () => {
    const { run, end } = await watching(many(1), { progressMs: 0 });
    const refusals = [];
    run.hold = ([first]) => {
      if (shortType(first) === 'progress' && refusals.push(first)) throw new Error('refused');
    };
    await end();
    await until('the refusal', () => refusals.length > 0);
    expect(await end(EXPIRED)).toEqual(LISTED);
  });

  test('of a kind without objects publishes nothing, unless the time that it was watched counts', async () => {
    const idle = await watching([]);
    expect(await idle.end(EXPIRED)).toEqual([]);
    idle.cluster.objects = many(1);
    expect(await idle.end(EXPIRED)).toEqual(['repeated']);

    const { document } = policy(['Aa'], 'Aa');
    const spec = {
      dependents: document.spec.dependents,
      unusedFor: '1h',
      keepIfUsedBy: [{ kind: 'Aa', picks: 'true' }],
    };
    const timed = await watching([], {}, { implied: false, document: { ...document, spec } });
    expect(await timed.end(EXPIRED)).toEqual(['repeated']);
  });
});

describe('progress', () => {
  afterEach(() => jest.restoreAllMocks());

  /** The minutes at which it is published, with a word from the server in each. */
  function minutes(isIdle, count) {
    let minute = 0;
    jest.spyOn(performance, 'now').mockImplementation(() => minute * 60_000);
    const [progress, sent] = [new Progress(TUNING), []];
    progress.listed(0);
    while (++minute <= count) sent.push(...progress.heard(minute, isIdle).map(({ time }) => time));
    return { sent, withheld: progress.flush().map(({ time }) => time) };
  }

  test('comes less and less often from an idle stream', () => {
    expect(minutes(false, 3)).toEqual({ sent: [1, 2, 3], withheld: [] });
    expect(minutes(true, 300)).toEqual({ sent: [1, 3, 11, 43, 163, 283], withheld: [300] });
  });

  test('that waits for other streams goes ahead of the next event and the next epoch', async () => {
    const { cluster, run, end } = await watching(many(1), { progressMs: 0, gatherMs: 60_000 });
    expect(await end()).toEqual([]);
    cluster.send([{ type: 'ADDED', resourceVersion: '2', object: object('b') }]);
    expect(await end()).toEqual(['progress', 'created']);
    run.relist('Aa');
    await until('the list', () => run.all('finished', 'Aa').length === 2);
    expect(run.types('Aa').slice(5)).toEqual(['progress', ...LISTED]);
  });

  test('is not published after a stop', async () => {
    const { run, end } = await watching(many(1), { progressMs: 0, gatherMs: 30 });
    await end();
    run.watcher.stop();
    const { length } = run.messages;
    await sleep(60);
    expect(run.messages).toHaveLength(length);
  });
});

test('a request that is repeated every ten seconds is answered less and less often', () => {
  const throttle = new Throttle();
  const seconds = Array.from({ length: 40 }, (_, i) => 10 * i);
  expect(seconds.filter((second) => throttle.admits(second * 1000))).toEqual([0, 10, 20, 40, 80, 160, 320]);
  expect([2000, 2010].map((second) => throttle.admits(second * 1000))).toEqual([true, true]);
});
