import fc from 'fast-check';
import {
  LARGEST_PAGE,
  UsageError,
  auditFilter,
  canonicalJson,
  chainQuery,
  digestOf,
  findingFilter,
  formatDuration,
  messageOf,
  parseDuration,
  planFilter,
  timeOf,
  valid,
} from '#contracts';

describe('canonicalJson', () => {
  test('its form is fixed, since audit chains depend on it', () => {
    const value = { b: [1.5, undefined, 'é"\n'], a: { 10: null, 9: true, gone: undefined }, B: {} };
    expect(canonicalJson(value)).toBe('{"B":{},"a":{"10":null,"9":true},"b":[1.5,null,"é\\"\\n"]}');
    expect(digestOf({})).toBe('44136fa355b3678a1146ad16f7e8649e');
  });

  test('a date has the text that it has once stored', () =>
    expect(canonicalJson({ at: new Date(0) })).toBe('{"at":"1970-01-01T00:00:00.000Z"}'));

  test('it writes every character as JSON does', () => {
    const texts = Array.from({ length: 0x10000 }, (_, code) => `a${String.fromCharCode(code)}`);
    expect(texts.filter((text) => canonicalJson(text) !== JSON.stringify(text))).toEqual([]);
  });

  test('it loses nothing, and ignores the order of keys', () => {
    const reverse = (_, value) =>
      value && typeof value === 'object' && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).reverse())
        : value;
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const text = JSON.stringify(value);
        expect(JSON.parse(canonicalJson(value))).toEqual(JSON.parse(text));
        expect(canonicalJson(JSON.parse(text, reverse))).toBe(canonicalJson(value));
      }),
      { seed: 1 },
    );
  });
});

describe('durations', () => {
  test.each([
    ['0s', 0],
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['7d', 604_800_000],
    ['1d1h1m1s', 90_061_000],
  ])('%s is %i ms', (text, ms) => expect(parseDuration(text)).toBe(ms));

  test.each(['', '5', 's', '-1s', '1.5h', '30m1h', '1h1h', '1H', '1ms', ' 1s', '1s\n', '99999d'])(
    '%j is none',
    (text) => expect(parseDuration(text)).toBeUndefined(),
  );

  test.each([
    [-5, '0s'],
    [999, '0s'],
    [90_000, '1m30s'],
    [3_601_000, '1h'],
    [183_840_000, '2d3h'],
  ])('%i ms shows as %s', (ms, text) => expect(formatDuration(ms)).toBe(text));
});

describe('filters', () => {
  test('names take any letter case, and numbers and flags come as text', () => {
    expect(valid(findingFilter, { verdict: 'orphan', all: 'false', limit: '20' })).toEqual({
      verdict: 'Orphan',
      all: false,
      limit: 20,
    });
    expect(valid(planFilter, { state: 'needsapproval' })).toEqual({ state: 'NeedsApproval' });
    expect(valid(auditFilter, { outcome: 'DELETED', name: "a'; --" })).toEqual({ outcome: 'Deleted', name: "a'; --" });
  });

  test.each([
    ['1h', '2026-01-31T11:00:00Z'],
    ['2026-01-30', '2026-01-30T00:00:00Z'],
    ['2026-01-31T09:00:00+02:00', '2026-01-31T07:00:00Z'],
  ])('since %s is %s', (since, time) =>
    expect(timeOf(valid(auditFilter, { since }).since, Date.parse('2026-01-31T12:00:00Z'))).toBe(Date.parse(time)),
  );

  test.each([
    [{ since: 'yesterday' }, /^--since: use a time/],
    [{ until: '2026-01-31T09:00:00' }, /^--until: use a time with its zone/],
    [{ since: '2026-02-30' }, /^--since: /],
    [{ limit: '0' }, /^--limit: the least is 1$/],
    [{ limit: LARGEST_PAGE + 1 }, /^--limit: the most is/],
    [{ limit: '1.5' }, /^--limit: use a whole number$/],
    [{ name: '' }, /^--name: it is empty$/],
    [{ name: 'a\0' }, /^--name: .*NUL/],
    [{ name: ['a', 'b'] }, /^--name: give it once$/],
    [{ verdict: 'Dead' }, /^--verdict: use one of Owned, Orphan/],
    [{ state: 'Done' }, /^--state: there is no such parameter/],
  ])('%j is wrong usage', (input, words) => {
    const parse = () => valid(findingFilter, input, (key) => `--${key}`);
    expect(parse).toThrow(UsageError);
    expect(parse).toThrow(words);
  });

  test('an anchor is a whole hash', () => {
    expect(valid(chainQuery, { anchor: 'a'.repeat(64) }).anchor).toHaveLength(64);
    expect(() => valid(chainQuery, { anchor: 'a'.repeat(63) })).toThrow(/^anchor: /);
  });
});

test('anything thrown has words', () =>
  expect([new Error('no'), { message: '', code: 'ECONNREFUSED' }, 'text', null].map(messageOf)).toEqual([
    'no',
    'ECONNREFUSED',
    'text',
    'null',
  ]));
