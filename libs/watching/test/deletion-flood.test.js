import { Clusters } from '#kube';
import { sleep, until } from '../../../test/lab/waiting.js';
import { policy, startWatcher, stopWatchers } from '../../../test/support/watcher.js';
import { faultyCluster, object } from './faulty-cluster.js';

afterEach(stopWatchers);

const NEVER = 600_000;
const event = (type, name) => ({ type, resourceVersion: '2', object: object(name) });

/** Bb owns Aa. It has seen the two deletions that make a flood, in both kinds. */
async function flooded(tuning) {
  const cluster = faultyCluster('main', ['Aa', 'Bb']);
  const run = startWatcher(new Clusters([cluster]), {
    floodFrom: 2,
    floodLullMs: NEVER,
    floodHoldMs: NEVER,
    ...tuning,
  });
  const entry = policy(['Aa'], 'Bb');
  entry.document.spec.mode = 'Enforce';
  run.follow(entry);
  await until('the watches', () => cluster.watching('Aa') && cluster.watching('Bb'));
  async function remove(names, kind = 'Aa') {
    cluster.send(
      [...names].map((name) => event('DELETED', name)),
      kind,
    );
    await sleep(20);
  }
  const gone = (kind = 'Aa') =>
    run
      .all('deleted', kind)
      .map(({ data }) => data.object.metadata.name)
      .join('');
  await Promise.all([remove('12'), remove('12', 'Bb')]);
  expect([gone(), gone('Bb')]).toEqual(['12', '12']);
  return { cluster, run, remove, gone };
}

test("a flood of deletions is held back, but not an owner's, and any other event takes it along with its times", async () => {
  const { cluster, run, remove, gone } = await flooded();
  await Promise.all([remove('34'), remove('34', 'Bb')]);
  expect([gone(), gone('Bb')]).toEqual(['12', '1234']);
  const before = Date.now();
  cluster.send([event('ADDED', '3')]);
  await until('the creation', () => run.types('Aa').at(-1) === 'created');
  expect(gone()).toBe('1234');
  expect(Date.parse(run.all('deleted', 'Aa').at(-1).time)).toBeLessThan(before);
});

test.each([
  ['a lull', { floodLullMs: 300 }, () => undefined],
  ['too many', { mostHeld: 2 }, ({ remove }) => remove('5')],
  ['too long', { floodHoldMs: 1 }, ({ remove }) => remove('5')],
  ['a broken watch', {}, ({ cluster }) => cluster.send(new Error('it broke'))],
  ['a relist', {}, ({ run }) => run.relist('Aa')],
  ['a shutdown', {}, ({ run }) => run.watcher.stop()],
])('it is published after %s', async (_, tuning, act) => {
  const stream = await flooded(tuning);
  await stream.remove('34');
  await act(stream);
  await until('the held deletions', () => stream.gone().startsWith('1234'), 5000);
});

test('nothing more is held while the bus has not taken the last', async () => {
  const { run, remove, gone } = await flooded({ floodFrom: 0, floodLullMs: 1 });
  let release;
  const stalled = new Promise((resolve) => (release = resolve));
  run.hold = () => stalled;
  for (const name of '345') await remove(name);
  // The reader now waits for the bus, which bounds the watcher's memory.
  const published = gone();
  release();
  expect(published).toBe('1234');
});
