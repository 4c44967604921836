import { readFileSync } from 'node:fs';
import { MESSAGES, TOPICS, isStreamMessage, keyOf, message } from '#contracts';

// Such messages lie in people's topics. Add lines to this file, and never change or remove one.
const GOLDEN = readFileSync(new URL('version-1.ndjson', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

describe.each(GOLDEN)('$value.type', ({ topic, key, value }) => {
  test('parses whole, on its own topic only, and keeps its key', () => {
    expect(MESSAGES[topic].parse(value)).toEqual(value);
    const topics = /\.(heartbeat$|policies\.|windows\.)/.test(value.type)
      ? [TOPICS.events, TOPICS.heartbeats]
      : [topic];
    expect(Object.values(TOPICS).filter((each) => MESSAGES[each].safeParse(value).success)).toEqual(topics);
    expect(keyOf(value)).toBe(key);
  });

  test('may gain fields, but not another version', () => {
    expect(MESSAGES[topic].parse({ ...value, more: 1, data: { ...value.data, more: 1 } })).toMatchObject(value);
    expect(MESSAGES[topic].safeParse({ ...value, gleanerversion: 2 }).success).toBe(false);
  });

  test('is what is still written', () => {
    const id = isStreamMessage(value) ? value.id : expect.any(String);
    expect(message(value.type, Date.parse(value.time), value.data)).toEqual({ ...value, id });
  });
});

test('every type of message has an example', () => {
  const types = Object.values(MESSAGES).flatMap(({ options }) => options.map(({ shape }) => shape.type.value));
  expect(new Set(GOLDEN.map(({ value }) => value.type))).toEqual(new Set(types));
});

test.each([
  { cluster: '' },
  { cluster: 'a\0' },
  { kind: '\ud800' },
  { epoch: 'x'.repeat(1025) },
  { number: -1 },
  { number: 0.5 },
])('what could not be stored or ordered is unreadable (case %#)', (wrong) => {
  const [{ topic, value }] = GOLDEN;
  expect(MESSAGES[topic].safeParse({ ...value, data: { ...value.data, ...wrong } }).success).toBe(false);
});
