import { jest } from '@jest/globals';
import { Turns } from '../src/db/turns.js';

const ONE = { Pause: 1, Pipeline: 1, Reader: 1, all: 1 };
const SERVER = { Pause: 1, Pipeline: 2, Reader: 3, all: 6 };

let begun;
beforeEach(() => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
  begun = [];
});
const settle = setImmediate;
async function pass(ms) {
  for (let left = ms; left >= 0; left--) {
    await new Promise(settle);
    jest.advanceTimersByTime(Math.min(left, 1));
  }
}
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const turnsOf = (capacity) => new Turns(capacity, () => performance.now());
const work = (turns, lane, ms, signal) => turns.take(lane, () => (begun.push(lane), wait(ms)), signal);
const many = (count, start) => Array.from({ length: count }, start);
const countOf = (lane) => begun.filter((each) => each === lane).length;

test('with one connection, a pause and then the pipeline wait only for the read that has begun', async () => {
  const turns = turnsOf(ONE);
  many(200, () => work(turns, 'Reader', 40));
  await pass(100);
  begun = [];
  for (const lane of ['Pipeline', 'Pipeline', 'Pause']) void work(turns, lane, 2);
  await pass(40);
  expect(begun).toEqual(['Pause', 'Pipeline', 'Pipeline']);
});

test('readers stay out of the gaps between the steps of a deletion, and go on once it is over', async () => {
  const turns = turnsOf(ONE);
  many(200, () => work(turns, 'Reader', 40));
  await pass(1000);
  begun = [];
  void (async () => {
    for (let step = 0; step < 10; step++) await work(turns, 'Pipeline', 2).then(() => wait(5));
  })();
  await pass(200);
  expect(begun.slice(0, 11)).toEqual([...Array(10).fill('Pipeline'), 'Reader']);
});

test('beside a pipeline that never rests, readers have a quarter of the time', async () => {
  const turns = turnsOf(ONE);
  many(500, () => [work(turns, 'Pipeline', 10), work(turns, 'Reader', 10)]);
  await pass(4000);
  expect(countOf('Reader') / begun.length).toBeCloseTo(0.25, 1);
});

test('on a server, each lane has its own connections and no more', async () => {
  const turns = turnsOf(SERVER);
  for (const lane of ['Reader', 'Pipeline', 'Pause']) many(50, () => work(turns, lane, 1000));
  await pass(500);
  expect(['Reader', 'Pipeline', 'Pause'].map(countOf)).toEqual([3, 2, 1]);
});

test('work that nobody wants any more is dropped, and a failure frees its turn', async () => {
  const [turns, leaving] = [turnsOf(ONE), new AbortController()];
  const outcomes = Promise.allSettled([
    turns.take('Reader', () => wait(5).then(() => Promise.reject(new Error('failed')))),
    work(turns, 'Reader', 5, leaving.signal),
    work(turns, 'Pipeline', 5),
  ]);
  leaving.abort(new Error('left'));
  await pass(20);
  expect([(await outcomes).map(({ reason }) => reason?.message), begun]).toEqual([
    ['failed', 'left', undefined],
    ['Pipeline'],
  ]);
});
