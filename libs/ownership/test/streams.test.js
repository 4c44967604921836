import fc from 'fast-check';
import { message } from '#contracts';
import { follow } from '#ownership';

const DATA = {
  'list.started': { fingerprint: 'print', paths: ['/spec'] },
  'list.page': { objects: [{}, {}] },
  'list.finished': { count: 2, paths: ['/spec'] },
  'stream.blind': { reason: '403' },
};
const LIST = ['list.started', 'list.page', 'list.finished'];

/** One epoch's messages, a millisecond apart. */
const epochOf = (epoch, start, steps) =>
  steps.map((step, number) => {
    const [type, more] = [step].flat();
    const place = { cluster: 'home', kind: 'Pod', watcher: 'w', epoch, number };
    return message(`dev.gleaner.${type}`, start + number, { ...place, ...DATA[type], ...more });
  });

function run(messages, from) {
  let stream = from;
  const taken = messages.filter((each) => {
    const step = follow(stream, each, 'print');
    stream = step.stream;
    return step.take;
  });
  return { stream, taken: taken.map(({ id }) => id) };
}

const first = epochOf('a', 100, [...LIST, 'object.created', 'stream.progress']);
const watching = run(first).stream;

test('a stream says nothing until its list has finished, and then speaks as of the start of that list', () => {
  expect(run(first.slice(0, 2)).stream).toMatchObject({ phase: 'listing', listed: false });
  expect(run(first.slice(0, 3)).stream).toMatchObject({
    phase: 'watching',
    listed: true,
    heardAt: 100,
    paths: ['/spec'],
  });
  expect(run(first)).toMatchObject({ stream: { heardAt: 104 }, taken: first.map(({ id }) => id) });
});

test('a list in progress is not a word from the server', () =>
  expect(run(epochOf('b', 200, LIST).slice(0, 2), watching).stream).toMatchObject({ listed: true, heardAt: 104 }));

test.each([0, 1, 2, 3])('nothing is taken after the loss of message %i', (lost) => {
  const { stream, taken } = run(first.toSpliced(lost, 1));
  expect(stream).toMatchObject({ phase: 'broken', blind: expect.stringContaining('lost'), listed: lost > 2 });
  expect(taken).toHaveLength(lost);
});

test.each([
  ['a count that does not fit', ['list.started', 'list.finished']],
  ['an event before the end of the list', ['list.started', 'object.deleted']],
  ['a page without a list', ['list.page']],
  ['a second start', ['list.started', 'list.started']],
])('%s breaks the stream', (_, steps) =>
  expect(run(epochOf('a', 0, steps)).stream).toMatchObject({ phase: 'broken', listed: false }),
);

test('only a finished list ends blindness', () => {
  const blind = run(epochOf('b', 200, ['stream.blind']), watching).stream;
  const list = epochOf('c', 300, LIST);
  expect(run(list.slice(0, 2), blind).stream).toMatchObject({ blind: '403', heardAt: 104 });
  expect(run(list, blind).stream).toMatchObject({ blind: undefined, phase: 'watching' });
});

test('of two watchers, the last to start an epoch is followed', () => {
  const second = epochOf('b', 200, LIST);
  const { taken } = run([first[0], second[0], first[1], second[1], first[2], second[2], first[3]]);
  expect(taken).toEqual(['a:0', 'b:0', 'b:1', 'b:2']);
});

test('nothing is taken from another cluster under the same name, and no relist is asked for', () => {
  const foreign = epochOf('b', 200, [['list.started', { fingerprint: 'other' }], ...LIST.slice(1), 'object.deleted']);
  const { stream, taken } = run(foreign, watching);
  expect([taken, stream.phase, stream.blind]).toEqual([[], 'ended', expect.stringContaining('another cluster')]);
  expect(run(epochOf('c', 300, LIST), stream).stream.blind).toBeUndefined();
});

test('a stopped stream must be listed again', () =>
  expect(run(epochOf('b', 200, ['stream.stopped']), watching).stream).toMatchObject({
    phase: 'stopped',
    listed: false,
  }));

test('repeats of any earlier messages change nothing', () => {
  const log = [...first, ...epochOf('b', 200, ['stream.blind']), ...epochOf('c', 300, [...LIST, 'object.deleted'])];
  const repeats = fc.array(fc.array(fc.nat(), { maxLength: 4 }), { minLength: log.length, maxLength: log.length });
  fc.assert(
    fc.property(repeats, (picks) => {
      expect(run(log.flatMap((each, i) => [each, ...picks[i].map((n) => log[n % (i + 1)])]))).toEqual(run(log));
    }),
    { seed: 1 },
  );
});
