import fc from 'fast-check';
import { linkTo, objectLink } from '../src/links.js';
import { placeOf } from '../src/location.js';
import { lastPosition, positionOf, stopBeside, stopsOf, timeAt } from '../src/screens/object/moments.js';
import { periodsOf, RANGES, startOf } from '../src/screens/overview/periods.js';

const iso = (ms) => new Date(ms).toISOString();
const event = (type, ms) => ({ type, time: iso(ms) });
const gone = (name, ms) => ({ id: name, object: { kind: 'Team.example.com', name }, gone: { time: iso(ms) } });
const EVENTS = [event('created', 1000), event('relabeled', 5000), event('deleted', 9000)];
const TREE = { root: 'self', time: iso(1e9), nodes: [gone('self', 9000), gone('red', 7000), gone('blue', 7500)] };
const STOPS = stopsOf(EVENTS, TREE);

test('the slider stops just before each change, and once for a burst', () => {
  expect(STOPS).toEqual([
    { ms: 1000, words: 'First seen' },
    { ms: 4999, words: 'Just before it was relabelled' },
    { ms: 6999, words: 'Just before Team red and 1 more were deleted' },
    { ms: 8999, words: 'Just before it was deleted' },
    { ms: 1e9, words: 'Now' },
  ]);
});

test('it never reaches into what was pruned, and is absent without a record', () => {
  const pruned = stopsOf(EVENTS, { ...TREE, prunedBefore: iso(8000) });
  expect(pruned.map(({ ms }) => ms)).toEqual([8000, 8999, 1e9]);
  expect(stopsOf([], TREE)).toEqual([]);
});

test('each position is a time that gives that position again, and the last is the present', () => {
  for (let at = 0; at <= lastPosition(STOPS); at++) expect(positionOf(STOPS, timeAt(STOPS, at))).toBe(at);
  expect(timeAt(STOPS, lastPosition(STOPS))).toBeUndefined();
});

test.each([
  [undefined, -1, 8999],
  [6000, -1, 4999],
  [1000, -1, 1000],
  [4999, 1, 6999],
  [8999, 1, undefined],
  [undefined, 1, undefined],
])('from %s a step of %d leads to %s', (from, direction, to) => expect(stopBeside(STOPS, from, direction)).toBe(to));

test('the chart has every period up to the present one', () => {
  const [hours, week] = RANGES;
  const now = Date.parse('2026-03-01T09:30:00Z');
  const byHour = periodsOf(hours, startOf(hours, now), [{ hour: '2026-03-01T09:00:00Z', count: 3 }]);
  expect(byHour.at(-1)).toEqual({ since: '2026-03-01T09:00:00.000Z', until: '2026-03-01T09:59:59.999Z', count: 3 });
  const byDay = periodsOf(week, startOf(week, now), [{ day: '2026-02-23', count: 2 }]);
  expect(byDay.map(({ count }) => count)).toEqual([2, 0, 0, 0, 0, 0, 0]);
});

test('any name survives a link', () => {
  const survives = (name) => {
    expect(placeOf(linkTo('object', { name }))).toEqual({ path: 'object', parameters: { name } });
  };
  fc.assert(fc.property(fc.string({ minLength: 1, unit: 'binary' }), survives), { seed: 1 });
  survives('a?b#c&d=e+f %41');
  expect(objectLink({ cluster: 'a', kind: 'Team', name: 'red' })).toBe('#/findings?owner=Team%2Fred');
});
