import { Clusters, KubeError, WatchCut } from '#kube';
import { sleep, until } from '../../../test/lab/waiting.js';
import { policy, startWatcher, stopWatchers } from '../../../test/support/watcher.js';
import { WatchLength } from '../src/streams/watch-length.js';
import { TUNING } from '../src/tuning.js';
import { faultyCluster, object } from './faulty-cluster.js';

afterEach(stopWatchers);

const LISTED = ['started', 'page', 'finished'];
const [RESET, SILENCE] = [false, true].map((isSilent) => new WatchCut('main', 'a watch was cut', isSilent));
const event = (type, name, resourceVersion, metadata) => ({ type, resourceVersion, object: object(name, metadata) });

async function watching(tuning) {
  const cluster = faultyCluster();
  const run = startWatcher(new Clusters([cluster]), { watchGapMs: 0, gatherMs: 0, unwatchedMs: 60_000, ...tuning });
  run.follow(policy(['*'], 'Aa'));
  await until('the watch', () => cluster.watching());
  async function end(...last) {
    const { length } = cluster.watches;
    for (const each of last) cluster.send(each);
    await until('the next watch', () => cluster.watches.length > length);
  }
  return { cluster, run, end };
}

test.each([
  ['reset', RESET, 0],
  ['silent', SILENCE, 1],
])('a watch that is %s goes on from its last event, and claims no progress', async (_, cut, versionChecks) => {
  const { cluster, run, end } = await watching({ progressMs: 0 });
  await end([event('ADDED', 'b', '7')], cut);
  expect([run.types('Aa'), cluster.watches, run.logs]).toEqual([[...LISTED, 'created'], ['1', '7'], []]);
  expect(cluster).toMatchObject({ lists: 1, versionChecks });
});

test.each([
  ['another cluster answers', RESET, { uid: 'second' }, LISTED],
  ['the cluster has gone back in time', SILENCE, { version: '0' }, ['repeated']],
  [
    'a server that was slow to answer has gone back in time',
    RESET,
    { version: '0', fingerprint: () => sleep(60).then(() => 'first') },
    ['repeated'],
  ],
])('it lists again if %s', async (_, cut, change, types) => {
  const { cluster, run } = await watching({ unwatchedMs: 50 });
  Object.assign(cluster, change).send(cut);
  await until('a list', () => run.of('Aa').length >= 3 + types.length);
  expect(run.types('Aa').slice(0, 3 + types.length)).toEqual([...LISTED, ...types]);
});

test('it is blind if the server does not answer after the cut', async () => {
  const { cluster, run } = await watching();
  cluster.fingerprint = () => Promise.reject(new KubeError('main', 'cannot reach it'));
  cluster.send(RESET);
  await until('blindness', () => run.types('Aa').includes('blind'));
  expect(cluster.watches).toEqual(['1']);
});

test('it is blind if every watch is cut with nothing gained', async () => {
  const { run, end } = await watching({ mostCuts: 3 });
  for (const last of [[RESET], [RESET], [[event('ADDED', 'b', '2')], RESET], [RESET]]) await end(...last);
  expect(run.types('Aa')).toEqual([...LISTED, 'created']);
  await end(RESET);
  expect(run.types('Aa')).toEqual([...LISTED, 'created', 'blind', ...LISTED]);
});

test.each([0, 1])('what ended in a long silence is dated from its start, after %i empty watches', async (empty) => {
  const { cluster, run, end } = await watching({ longestHoldMs: 100 });
  const lastWord = Date.now() + 5;
  await sleep(150);
  cluster.version = '5';
  await end(SILENCE);
  if (empty > 0) await end(undefined);
  const terminating = { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['orphan'] };
  cluster.send([
    event('MODIFIED', 'a', '2', { labels: { last: 'change' } }),
    event('ADDED', 'late', '3'),
    event('MODIFIED', 'a', '4', terminating),
    event('DELETED', 'a', '5', terminating),
    event('DELETED', 'late', '6'),
  ]);
  await until('the events', () => run.of('Aa').length === 8);
  const areEarly = run.of('Aa').map(({ time }) => Date.parse(time) <= lastWord);
  expect(areEarly.slice(3)).toEqual([true, false, true, true, false]);
});

test('watches are shortened to less than the quiet that is cut, for a while', () => {
  const length = new WatchLength(TUNING);
  const after = (isSilent, quietMs) => length.cut({ isSilent, quietMs }, 0) && length.ms(0);
  expect([after(false, 30_000), after(false, 30_000), after(true, 30_000), after(false, 10)]).toEqual([
    undefined,
    20_000,
    7500,
    3000,
  ]);
  expect(length.ms(TUNING.shortWatchesMs)).toBeUndefined();
});

test('a connection that pings found dead does not shorten the watches', () => {
  const length = new WatchLength(TUNING);
  expect([length.cut({ isSilent: true, wasPinged: true, quietMs: 30_000 }, 0), length.ms(0)]).toEqual([
    true,
    undefined,
  ]);
});
