import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { EnabledChannels } from '#notifying';
import { createLog } from '#runtime';
import { until } from '../../../test/lab/waiting.js';
import { HIDDEN, SECRET } from '../../../test/support/webhook-receiver.js';
import { hearsOfNamespace, hearsOfPolicy } from '../src/receivers/audience.js';
import { parseReceivers } from '../src/receivers/file.js';

const URL = `https://127.0.0.1/${HIDDEN}`;
const entry = (name, more = '') => `  - { name: ${name}, url: '${URL}', format: slack, ${more} }\n`;
const good = `receivers:\n${entry('first')}`;

test('values stay as they were typed, and an anchor can share a secret', () => {
  const receivers = parseReceivers(`receivers:
  - name: 007
    url: ${URL}
    secret: &key ${SECRET}
    namespaceSelector: { matchLabels: { paid: true, code: 010, empty: '' } }
  - { name: second, url: '${URL}', secret: *key, clusters: ['*-prod'] }`);
  expect(receivers.map(({ audience }) => audience)).toEqual([
    { name: '007', namespaceSelector: { matchLabels: { paid: 'true', code: '010', empty: '' } } },
    { name: 'second', clusters: ['*-prod'] },
  ]);
  expect(receivers.map(({ endpoint }) => [endpoint.format, endpoint.keys.length])).toEqual(Array(2).fill(['json', 1]));
});

test.each([
  [entry('first'), /same name/],
  [entry(`'${URL}'`), /name is not valid/],
  [entry('a', 'namespace: [shop]'), /a receiver has an unknown field; use only .*namespaces/],
  [entry('a', `${HIDDEN}: x`), /unknown field/],
  [entry('a', 'namespaces: []'), /namespaces must be a list of 1 to/],
  [entry('a', 'namespaces: '), /namespaces must be a list/],
  [entry('a', 'clusters: prod'), /clusters must be a list/],
  [entry('a', "policies: ['a, b']"), /policies is not valid; give one name or glob in each/],
  [entry('a', `clusters: [*${HIDDEN}]`), /quote a glob/],
  [entry('a', 'namespaceSelector: {}'), /would choose every Namespace/],
  [entry('a', 'namespaceSelector: { matchLabels: {} }'), /would choose every Namespace/],
  [entry('a', 'namespaceSelector: { team: shop }'), /use only matchLabels, matchExpressions/],
  [entry('a', `namespaceSelector: { matchLabels: { ${HIDDEN}: 'shop-*' } }`), /matchLabels .*without wildcards/],
  [entry('a', `namespaceSelector: { matchLabels: { '${URL}': a } }`), /matchLabels /],
  [entry('a', 'namespaceSelector: { matchExpressions: [{ key: a, operator: NotIn }] }'), /needs values/],
  [entry('a', `secret: ${HIDDEN}`), /secret is not 24 to 64 bytes/],
  [`  - { name: a, url: '${URL}' }`, /needs secret; for Slack give format: slack/],
  [`  - { name: a, url: ${HIDDEN}, format: slack }`, /url is not an http/],
  ['  - { name: a }', /url is missing/],
  [`  - ${URL}`, /a receiver must be a map/],
  [`  - { name: a, url: @${HIDDEN} }`, /YAML/],
])('%s is refused with its line, and is not quoted', (line, cause) => {
  const parse = () => parseReceivers(good + line);
  expect(parse).toThrow(/^--receivers, line 3, column \d+: [^\n]+$/);
  expect(parse).toThrow(cause);
  expect(parse).not.toThrow(HIDDEN);
});

test.each([
  [{}, '', undefined, true],
  [{ namespaces: ['*'] }, '', undefined, false],
  [{ namespaces: ['shop-*'] }, 'shop-1', undefined, true],
  [{ namespaces: ['shop-*'], namespaceSelector: { matchLabels: { a: 'b' } } }, 'depot', { a: 'b' }, false],
  [{ namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'DoesNotExist' }] } }, 'shop', {}, true],
  [{ namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'DoesNotExist' }] } }, 'shop', undefined, false],
])('%j hears of the namespace %j with the labels %j: %s', (audience, namespace, labels, hears) =>
  expect(hearsOfNamespace(audience, namespace, labels)).toBe(hears),
);

test('news of a cluster is only for those who asked for all of it', () =>
  expect(
    [{}, { clusters: ['a'] }, { policies: ['*'] }, { namespaces: ['*'] }].map((each) => hearsOfPolicy(each, undefined)),
  ).toEqual([true, true, false, false]));

test('an edit takes effect, a bad one changes nothing, and neither shows a URL', async () => {
  const [dir, stopping, logged] = [mkdtempSync(join(tmpdir(), 'gleaner-receivers-')), new AbortController(), []];
  const receivers = join(dir, 'receivers.yaml');
  try {
    writeFileSync(receivers, good);
    const { webhook } = await EnabledChannels.open({ receivers });
    const log = createLog('info', (line) => logged.push(line));
    webhook.follow(log, stopping.signal, 5);
    writeFileSync(receivers, `${good}  - ${URL}`);
    await until('the complaint', () => logged.some((line) => line.includes('line 3')));
    expect([webhook.serves('first'), webhook.readsNamespaceLabels]).toEqual([true, false]);
    writeFileSync(receivers, `receivers:\n${entry('next', 'namespaceSelector: { matchLabels: { a: b } }')}`);
    await until('the new receiver', () => webhook.serves('next'));
    expect([webhook.serves('first'), webhook.readsNamespaceLabels]).toEqual([false, true]);
    expect(logged.join('') + inspect(webhook, { depth: 9 })).not.toContain(HIDDEN);
  } finally {
    stopping.abort();
    rmSync(dir, { recursive: true });
  }
});
