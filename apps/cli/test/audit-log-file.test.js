import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { auditEvent } from '../../../test/support/kube-audit.js';
import { readEvents } from '../src/commands/kube-audit/log-file.js';

const dir = mkdtempSync(join(tmpdir(), 'gleaner-audit-log-'));
afterAll(() => rmSync(dir, { recursive: true }));

const EVENTS = ['ada', 'zoë'].map((user) => auditEvent(user, 'delete', { resource: 'pods', name: 'x' }, 0));
const LINES = EVENTS.map((event) => JSON.stringify(event));
const each = (change) => LINES.map((line) => `${change(line)}\n`).join('');
const LOG = each((line) => line);

async function read(content) {
  const [path, events, skipped] = [join(dir, 'audit.log'), [], { count: 0 }];
  writeFileSync(path, content);
  for await (const event of readEvents(path, skipped)) events.push(event);
  return { events, ...skipped };
}

test.each([
  ['as it was written', LOG],
  ['gzipped', gzipSync(LOG)],
  ['in gzipped parts that were joined', Buffer.concat(LINES.map((line) => gzipSync(`${line}\n`)))],
  ['saved by PowerShell', Buffer.from(`\ufeff${LOG.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['with a prefix on each line', each((line) => `[pod/apiserver] 2026-01-01T00:00:00Z stdout F ${line}`)],
  ['indented', EVENTS.map((event) => JSON.stringify(event, null, 2)).join('\n')],
  ['as an array', JSON.stringify(EVENTS)],
  ['as an indented array', JSON.stringify(EVENTS, null, 2)],
  ['as an EventList', JSON.stringify({ kind: 'EventList', items: EVENTS })],
  ['from CloudWatch', JSON.stringify({ events: LINES.map((message) => ({ message })) }, null, 4)],
  ['from Azure Monitor', each((log) => JSON.stringify({ category: 'kube-audit', properties: { log } }))],
])('a log is read %s', async (_, content) => expect(await read(content)).toEqual({ events: EVENTS, count: 0 }));

test.each([
  ['at the end', `${LOG}${LINES[0].slice(0, 90)}`, 3],
  ['at the start', `${LINES[0].slice(90)}\n${LOG}`, 1],
  [
    'in an indented log',
    `{\n  "kind": "Event",\n${EVENTS.map((event) => JSON.stringify(event, null, 2)).join('\n')}`,
    1,
  ],
])('an event that is cut short %s is counted, and costs no other', async (_, content, line) =>
  expect(await read(content)).toEqual({ events: EVENTS, count: 1, first: `${join(dir, 'audit.log')}:${line}` }),
);

test.each([
  [
    'kind: Secret\npassword: hunter2\n',
    /:1: no audit event was found in this file; give the JSON lines .* --audit-log-path$/,
  ],
  ['2026-01-01T00:00:00Z AUDIT: id="1" stage="ResponseComplete"\n', /legacy format/],
  ['{"protoPayload": {}}\n', /Google Cloud/],
  [gzipSync(LOG).subarray(0, -30), /the gzip data is damaged or cut short/],
])('another file is refused with the cause (%#)', (content, message) => expect(read(content)).rejects.toThrow(message));
