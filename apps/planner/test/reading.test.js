import { setImmediate } from 'node:timers/promises';
import { Reading } from '../src/monitoring/reading.js';

function scripted() {
  const it = { time: 0, reads: [], errors: [] };
  const read = () => new Promise((resolve, reject) => it.reads.push({ resolve, reject }));
  const pace = { restMs: 50, waitMs: 1, overdueMs: 1000 };
  const reading = new Reading(
    read,
    pace,
    (error) => it.errors.push(error),
    () => it.time,
  );
  it.get = async () => (await reading.get())?.value;
  /** Asks, and settles the read that this starts. */
  it.answer = (how, result, tookMs = 0) => {
    const asked = it.get();
    it.time += tookMs;
    it.reads.at(-1)[how](result);
    return asked;
  };
  return it;
}

test('a result is reused for a while after it came', async () => {
  const it = scripted();
  expect(await it.answer('resolve', 'a', 20)).toBe('a');
  it.time += 49;
  expect([await it.get(), it.reads.length]).toEqual(['a', 1]);
  it.time += 1;
  expect(await it.answer('resolve', 'b')).toBe('b');
});

test('a read that hangs is not repeated, and the result before it serves until it is overdue', async () => {
  const it = scripted();
  await it.answer('resolve', 'a');
  it.time += 50;
  expect(await Promise.all([it.get(), it.get()])).toEqual(['a', 'a']);
  it.time += 1001;
  expect([await it.get(), it.reads.length]).toEqual([undefined, 2]);
  it.reads[1].resolve('b');
  await setImmediate();
  expect(await it.get()).toBe('b');
});

test('a failure leaves no result, and a slow one does not delay the next read', async () => {
  const it = scripted();
  await it.answer('resolve', 'a');
  it.time += 50;
  expect([await it.answer('reject', 'away', 900), it.errors]).toEqual([undefined, ['away']]);
  it.time += 50;
  expect(await it.answer('resolve', 'b')).toBe('b');
});
