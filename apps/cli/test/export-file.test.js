import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { exportText, readExport } from '../src/commands/export/file.js';

const folder = mkdtempSync(join(tmpdir(), 'gleaner-export-'));
const path = join(folder, 'log.ndjson');
afterAll(() => rmSync(folder, { recursive: true }));

const time = '2026-01-01T00:00:00.000Z';
const range = { since: time, until: time };
const blind = (id, more) => ({
  id,
  time,
  type: 'stream.blind',
  cluster: 'é',
  kind: 'Pod',
  data: { reason: `\u2028\n${id}` },
  ...more,
});
const EVENTS = [blind(1), blind(2), blind(3)];

async function textOf(events) {
  let text = '';
  for await (const part of exportText([
    { ...range, items: events.slice(0, 1) },
    { ...range, items: events.slice(1) },
  ]))
    text += part;
  return text;
}

async function read(content) {
  writeFileSync(path, content);
  const whole = { events: [] };
  for await (const { items, ...range } of readExport(path)) Object.assign(whole, { range }).events.push(...items);
  return whole;
}

test.each([
  ['as it was written', (text) => text],
  ['with CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['in UTF-16, as PowerShell redirects it', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with blank lines and no last line end', (text) => text.replaceAll('\n', '\n\n').trim()],
  ['with its keys in another order', (text) => text.replace(/\{("id":\d),(.*)\}/g, '{$2, $1}')],
])('an export reads back %s', async (_, resave) =>
  expect(await read(resave(await textOf(EVENTS)))).toEqual({ range, events: EVENTS }),
);

test.each([
  ['a changed value', (lines) => lines.with(2, lines[2].replace('Pod', 'Job')), ':3: the line was changed'],
  ['a missing line', (lines) => lines.toSpliced(1, 1), ':2: the line was changed, or the one before it is missing'],
  ['a repeated line', (lines) => lines.toSpliced(1, 0, lines[1]), ':3: the line was changed'],
  [
    'a cut inside a line',
    (lines) => [...lines.slice(0, 2), lines[2].slice(0, 20)],
    ':3: the line is not a JSON object',
  ],
  ['a cut between lines', (lines) => lines.slice(0, 4), ':4: the export is cut short'],
  ['zeroed bytes', (lines) => lines.with(3, '\0'.repeat(9)), ':4: the file is binary'],
  ['endless nesting', (lines) => lines.with(1, '['.repeat(1e5) + ']'.repeat(1e5)), ':2: the line is not a JSON object'],
  ['no header', (lines) => lines.slice(1), ':1: this is not the start of an export'],
  [
    'a later format',
    (lines) => lines.with(0, lines[0].replace('"format":1', '"format":2')),
    ':1: it was written by a newer',
  ],
  ['two exports', (lines) => [...lines, ...lines], ':7: more follows the end'],
  ['nothing', () => [], ':1: the export is empty'],
])('%s is named with its line', async (_, damage, message) =>
  expect(read(damage((await textOf(EVENTS)).split('\n')).join('\n'))).rejects.toThrow(path + message),
);

test('an invalid event is named by its field, and an unknown type is passed over', async () => {
  await expect(read(await textOf([blind(1, { data: {} })]))).rejects.toThrow(':2: its field data.reason is invalid');
  expect((await read(await textOf([blind(1, { type: 'later.kind' }), blind(2)]))).events).toEqual([blind(2)]);
});

test('a compressed or missing file gets its remedy', async () => {
  await expect(read(gzipSync(await textOf(EVENTS)))).rejects.toThrow('unpack it with gunzip');
  await expect(readExport(join(folder, 'none')).next()).rejects.toThrow('there is no such file');
});
