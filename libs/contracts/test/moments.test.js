import { UsageError, pauseDecision, rangeOf, spanOf, timeAhead } from '#contracts';

const NOW = Date.parse('2026-01-31T12:00:00Z');
const read = (since, until) =>
  Object.values(rangeOf({ since, until }, NOW)).map((time) => new Date(time).toISOString().slice(0, -1));

test.each([
  ['2026-01-31', '2026-01-31T00:00:00.000', '2026-01-31T23:59:59.999'],
  ['2028-02', '2028-02-01T00:00:00.000', '2028-02-29T23:59:59.999'],
  ['2026-12', '2026-12-01T00:00:00.000', '2026-12-31T23:59:59.999'],
  ['2026-01-31T09:00Z', '2026-01-31T09:00:00.000', '2026-01-31T09:00:59.999'],
  ['2026-01-31T09:00:05Z', '2026-01-31T09:00:05.000', '2026-01-31T09:00:05.999'],
  [' 2026-01-31 09:00:05 UTC\n', '2026-01-31T09:00:05.000', '2026-01-31T09:00:05.999'],
  ['2026-01-31 09:00:05.250 UTC', '2026-01-31T09:00:05.250', '2026-01-31T09:00:05.250'],
  ['2026-01-31T09:00:05.000Z', '2026-01-31T09:00:05.000', '2026-01-31T09:00:05.000'],
  ['2026-01-31 09:00:05.250917+02', '2026-01-31T07:00:05.250', '2026-01-31T07:00:05.250'],
  ['2026-01-31T09:00:05-05:30', '2026-01-31T14:30:05.000', '2026-01-31T14:30:05.999'],
  ['1h30m', '2026-01-31T10:30:00.000', '2026-01-31T10:30:00.000'],
  ['2d3h ago', '2026-01-29T09:00:00.000', '2026-01-29T09:00:00.000'],
])('since and until %j run from %s to %s', (text, first, last) => expect(read(text, text)).toEqual([first, last]));

test('a range stays within the years that Postgres can be given', () =>
  expect(read('0001-01-01T00:00:00Z', '9999-12-31T23:00:00-05:00')).toEqual([
    '1970-01-01T00:00:00.000',
    '9999-12-31T23:59:59.000',
  ]));

test.each(['2026-01-31 09:00:05', '2026-02-30', '2026-13', '2026', '2026-01-31T25:00Z', '2026-01-31 09:00 CET', 'ago'])(
  '%j is no time',
  (text) => expect(spanOf(text, NOW)).toBeUndefined(),
);

test.each([
  ['2026-01-31', '2026-01-30'],
  ['1h', '2h'],
  ['1h', '2026-01-31 10:59:59 UTC'],
])('since %s until %s is reversed', (since, until) => {
  expect(() => read(since, until)).toThrow(UsageError);
  expect(() => read(since, until)).toThrow(`${since} is after ${until}`);
});

test('a pause ends at a printed time, or as a date begins, and never "ago"', () => {
  const ends = (until) => pauseDecision.safeParse({ until }).success && timeAhead(until, NOW) - NOW;
  expect(['2026-01-31 13:00:00 UTC', '2026-02-01', '1h', '1h ago'].map(ends)).toEqual([36e5, 432e5, 36e5, false]);
});
