import { HistoryTable } from '../src/commands/history/output.js';
import { whyText } from '../src/commands/why/output.js';

const at = (second) => `2026-01-01T00:00:0${second}.000Z`;
const object = (uid) => ({ cluster: 'main', kind: 'ConfigMap', namespace: 'a', name: 'x', uid });
const event = (second, type, incarnation, more) => ({
  time: at(second),
  type,
  via: 'watch',
  incarnation,
  object: object(`u${incarnation}`),
  diff: [],
  ...more,
});

test('a history puts blind periods where they fall, across pages, and parts the incarnations', () => {
  const spells = [
    { since: at(1), until: at(3), reason: 'its watcher was away' },
    { since: at(6), reason: 'the server answers 403' },
  ];
  const table = new HistoryTable(spells, false);
  const diff = [
    { field: 'label', key: 'team', change: 'changed', before: 'red', after: '\u001b[2J' },
    { field: 'annotation', key: 'token', change: 'changed', digestOnly: true },
  ];
  const deletion = { by: 'Other', certain: true };
  const text =
    table.render([event(1, 'relabeled', 1, { diff })]) +
    table.render([event(4, 'deleted', 1, { via: 'list', goneAfter: at(1), deletion }), event(5, 'created', 2)]) +
    table.end();
  expect(text.split('\n')).toEqual([
    'ConfigMap a/x in cluster main, incarnation 1 (u1)',
    'TIME                  EVENT      SEEN   WHAT',
    '2026-01-01T00:00:01Z  relabeled  watch  ~ label team: red -> \\u001b[2J',
    '                                        ~ annotation token changed (its value is not recorded)',
    '2026-01-01T00:00:01Z  (blind)    -      until 2026-01-01T00:00:03Z: its watcher was away',
    '2026-01-01T00:00:04Z  deleted    list   not by Gleaner',
    '                                        between 2026-01-01T00:00:01Z and 2026-01-01T00:00:04Z',
    '',
    'ConfigMap a/x in cluster main, incarnation 2 (u2)',
    'TIME                  EVENT      SEEN   WHAT',
    '2026-01-01T00:00:05Z  created    watch',
    '2026-01-01T00:00:06Z  (blind)    -      not over: the server answers 403',
    '',
  ]);
});

test('newest first, the blind periods fall between the same events', () => {
  const spells = [
    { since: at(1), until: at(3), reason: 'away' },
    { since: at(6), reason: 'refused' },
  ];
  const table = new HistoryTable(spells, false, true);
  const text = table.render([event(4, 'deleted', 1)]) + table.render([event(1, 'relabeled', 1)]) + table.end();
  expect(text.match(/away|refused|deleted|relabeled/g)).toEqual(['refused', 'deleted', 'away', 'relabeled']);
});

const LISTS = 'otherFindings ownerLifecycles approvals obstacles silences trail otherIncarnations blindSpells notes';
const answer = (more) => ({
  summary: 'It went.',
  ...Object.fromEntries(LISTS.split(' ').map((key) => [key, []])),
  ...more,
});
const plain = { wide: false, connection: [] };

test('an answer leads with its summary, folds words, and keeps each word of a command whole and quoted', () => {
  const name = `ClusterRole/it's ${'long'.repeat(30)}`;
  const text = whyText(
    answer({
      restore: { message: 'It has a backup.', command: ['gleaner', 'restore', 'p-1', '--only', name] },
      approvals: [{ actor: 'ada', waived: [], reason: `\u001b[2J${' word'.repeat(60)}` }],
    }),
    { wide: false, connection: ['--data-dir', 'my data'] },
  );
  const lines = text.split('\n');
  expect(lines[0]).toBe('It went.');
  expect(lines.filter((line) => line.length > 100).map((line) => line.trim())).toEqual([
    `'ClusterRole/it'\\''s ${'long'.repeat(30)}' \\`,
  ]);
  expect(text).toContain('by ada: "\\u001b[2J word');
});

test('policies about other kinds share a line, unless the output is wide', () => {
  const silences = ['a', 'b', 'c'].map((policy) => ({ policy, reason: 'Kind', message: 'not among its kinds' }));
  expect(whyText(answer({ silences }), plain)).toBe(
    'It went.\n\nNot applied   these policies do not cover its kind: a, b, c\n',
  );
  expect(whyText(answer({ silences }), { ...plain, wide: true }).match(/not among/g)).toHaveLength(3);
});

test('a lifetime says where it comes from, and policies that find none share a line', () => {
  const lifetime = { text: '3d', label: 'ttl', countsFrom: 'Creation' };
  const rule = { policy: 'previews', digest: 'abc', expire: { after: { label: 'ttl' } } };
  expect(whyText(answer({ evidence: { lifetime }, rule }), plain).split('\n')).toEqual([
    'It went.',
    '',
    'Lifetime      The label ttl gives it the lifetime 3d, counted from its creation',
    'Policy        previews, digest abc',
    '              expire: { "after": { "label": "ttl" } }',
    '',
  ]);
  const silences = ['a', 'b', 'c'].map((policy) => ({ policy, reason: 'NoLifetime', message: 'it has no lifetime' }));
  expect(whyText(answer({ silences }), plain)).toContain('it has no lifetime under these policies: a, b, c\n');
});
