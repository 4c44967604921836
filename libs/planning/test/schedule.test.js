import { createLog } from '#runtime';
import { Schedule } from '../src/schedule.js';
import { Workers } from '../src/workers.js';

const named = (count, prefix) => Array.from({ length: count }, (_, i) => `${prefix}${i}`);
const clustersOf = (limits) => [...limits.keys()].filter((name) => name !== '');

function withBacklogs(lengths) {
  const schedule = new Schedule();
  for (const [name, length] of lengths) {
    schedule.hear(name);
    schedule.finish(schedule.nextShared(), new Map([[name, length]]));
  }
  return schedule;
}

test('a cluster that was just heard from passes a whole fleet that a poll found, and both get on', () => {
  const schedule = new Schedule();
  for (const name of named(1000, 'found')) schedule.find(name);
  for (const name of named(100, 'heard')) schedule.hear(name);
  expect(clustersOf(schedule.nextShared())).toEqual([...named(24, 'heard'), ...named(8, 'found')]);
});

test('no cluster is in two turns, and what is heard during its turn gets another', () => {
  const schedule = new Schedule();
  schedule.hear('a');
  const first = schedule.nextShared();
  schedule.hear('a');
  expect(schedule.nextShared()).toBeUndefined();
  schedule.finish(first, new Map());
  expect(clustersOf(schedule.nextShared())).toEqual(['a']);
});

test("a short backlog passes a fleet's first sync, and the longest is not starved", () => {
  const schedule = withBacklogs([['long', 9000], ...named(1000, 'c').map((name) => [name, 2000]), ['cascade', 300]]);
  expect([schedule.nextBacklog(), schedule.nextBacklog()].flatMap(clustersOf)).toEqual(['cascade', 'long']);
});

test('a backlog that is heard from all the time is judged all the same', () => {
  const schedule = withBacklogs([['hub', 5000]]);
  schedule.hear('hub');
  const spreading = schedule.nextShared();
  schedule.hear('hub');
  schedule.finish(spreading, new Map());
  expect([schedule.nextShared(), schedule.nextBacklog()]).toEqual([undefined, new Map([['hub', 1000]])]);
});

test('after a failure, keys are spread in a turn that judges nothing', () => {
  const schedule = withBacklogs([['hub', 5000]]);
  schedule.fail(schedule.nextBacklog());
  schedule.hear('hub');
  const spreading = schedule.nextBacklog();
  schedule.finish(spreading, new Map());
  expect([spreading.get('hub'), schedule.nextBacklog().get('hub')]).toEqual([0, 1000]);
});

test("a backlog's keys are spread in a shared turn, which judges none of it", () => {
  const schedule = withBacklogs([['hub', 5000]]);
  schedule.hear('hub');
  const limits = schedule.nextShared();
  schedule.finish(limits, new Map());
  expect([limits.get('hub'), ...schedule.nextBacklog()]).toEqual([0, ['hub', 1000]]);
});

describe('the workers', () => {
  const DONE = { left: new Map(), others: [], blocked: [] };

  /** Runs them until each of the `wanted` clusters has had a turn that claimed it. */
  async function run(heard, wanted, takeTurn) {
    const [stopping, left] = [new AbortController(), new Set(wanted)];
    const workers = new Workers({
      log: createLog('silent'),
      signal: stopping.signal,
      isReady: () => true,
      async takeTurn(limits) {
        const names = clustersOf(limits);
        const turn = { ...DONE, claimed: names, ...(await takeTurn(names, workers, stopping.signal)) };
        for (const name of turn.claimed) left.delete(name);
        if (left.size === 0) stopping.abort();
        return turn;
      },
    });
    workers.hear(heard);
    await workers.run(false);
    return [...left];
  }

  test('go on with other clusters while one turn hangs', async () => {
    const hang = (names, workers, signal) => {
      if (!names.includes('stuck')) return undefined;
      workers.hear(['other']);
      return new Promise((resolve) => signal.addEventListener('abort', () => resolve({ claimed: [] })));
    };
    expect(await run(['stuck'], ['other'], hang)).toEqual([]);
  });

  test('part a cluster whose turns fail from those that shared one with it', async () => {
    const fail = (names) => (names.includes('bad') ? Promise.reject(new Error('no')) : undefined);
    expect(await run(['a', 'bad', 'b'], ['a', 'b'], fail)).toEqual([]);
  });

  test('try again where another planner was, and go on to the clusters in which a turn queued objects', async () => {
    let turns = 0;
    expect(await run(['hub'], ['hub', 'spoke'], () => (++turns < 3 ? { claimed: [] } : { others: ['spoke'] }))).toEqual(
      [],
    );
  });
});
