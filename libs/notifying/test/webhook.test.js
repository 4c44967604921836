import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { EnabledChannels, Webhook, signatureOf, wordingOf } from '#notifying';
import { HIDDEN, SECRET, startReceiver } from '../../../test/support/webhook-receiver.js';
import { eventsOf } from '../src/events/format.js';

const envelopeAbout = (text, more) => ({
  id: 'msg_0123456789abcdef',
  time: new Date(0),
  notification: {
    occasion: 'plan.waiting',
    plan: {
      id: 'p-1',
      policy: 'teams',
      cluster: 'main',
      state: 'Waiting',
      cause: 'OwnerDeleted',
      owner: { cluster: 'main', kind: 'Team', name: text },
      reasons: [],
      pauses: [],
      deletions: 5,
      dueAt: '2026-01-01T00:00:00.000Z',
      counts: { pending: 5, failing: 0, deleted: 0, alreadyGone: 0, refused: 0, stuck: 0 },
      objects: Array(5).fill({ kind: 'Role', namespace: 'a', name: text, state: 'Pending', message: text }),
      ...more,
    },
  },
});
const envelope = envelopeAbout('red');

let receiver;
beforeEach(async () => (receiver = await startReceiver()));
afterEach(() => receiver.close());

const open = (more) =>
  EnabledChannels.open({ webhookUrl: receiver.url, webhookSecret: SECRET, webhookFormat: 'json', ...more });
const send = async (more, sent = envelope) => (await open(more)).webhook.send(sent);

test.each([
  [{ webhookUrl: HIDDEN }, 'GLEANER_WEBHOOK_URL'],
  [{ webhookUrl: `ftp://127.0.0.1/${HIDDEN}` }, 'GLEANER_WEBHOOK_URL'],
  [{ webhookUrl: `http://127.0.0.1/${HIDDEN}\nmore` }, 'GLEANER_WEBHOOK_URL'],
  [{ webhookUrl: `http://a:%${HIDDEN}@127.0.0.1/` }, 'GLEANER_WEBHOOK_URL'],
  [{ webhookSecret: undefined }, 'GLEANER_WEBHOOK_SECRET'],
  [{ webhookSecret: 'whsec_c2hvcnQ=' }, 'GLEANER_WEBHOOK_SECRET'],
  [{ webhookSecret: HIDDEN.repeat(2) }, 'GLEANER_WEBHOOK_SECRET'],
])('%j is refused by its name, without being repeated', async (settings, name) => {
  const error = await open(settings).catch((each) => each);
  expect(error).toMatchObject({ exitStatus: 2, message: expect.stringContaining(name) });
  expect(error.message).not.toContain(HIDDEN);
});

test('a command without the flags has no channel, whatever secrets it is given', async () => {
  expect(await open({ webhookFormat: undefined })).toEqual({ webhook: undefined, events: false });
});

test("signs the example of Standard Webhooks as its libraries' tests do", () => {
  const key = Buffer.from('MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'base64');
  expect(signatureOf([key], 'msg_p5jXN8AQM9LWM0D4loKWxJek', 1614265330, '{"test": 2432232314}')).toBe(
    'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  );
});

test("the docs' check passes under either of two secrets, and under no other secret or body", async () => {
  const [, source] = /```js\nimport .*\n([^]*?)```/.exec(readFileSync('docs/guides/notifications.md', 'utf8'));
  const { timingSafeEqual } = await import('node:crypto');
  const verify = new Function('createHmac', 'timingSafeEqual', `${source}; return verify`)(createHmac, timingSafeEqual);
  const [second, third] = ['b', 'c'].map((fill) => Buffer.alloc(24, fill).toString('base64'));
  expect(await send({ webhookSecret: `${SECRET} ${second}\n` }, envelopeAbout('röd'))).toEqual({ outcome: 'sent' });
  const [{ headers, body, json }] = receiver.requests;
  expect([SECRET, second, third].map((secret) => verify(secret, headers, body))).toEqual([true, true, false]);
  expect(verify(SECRET, headers, `${body} `)).toBe(false);
  expect(json).toMatchObject({ specversion: '1.0', gleanerversion: 1, id: headers['webhook-id'], subject: 'p-1' });
});

test("users' text cannot mention, link or start a line in Slack's form", async () => {
  const text = '<!channel> @here [a](https://example.com)\ngleaner approve &';
  await send({ webhookFormat: 'slack', webhookSecret: undefined }, envelopeAbout(text));
  const [{ json, headers }] = receiver.requests;
  expect(headers['webhook-signature']).toBeUndefined();
  expect(json.text).not.toMatch(/[<>]|@here|\]\(|:\/\/|example\.com|^gleaner approve/m);
  expect(json.blocks.map((block) => block.text.type)).toEqual(Array(3).fill('plain_text'));
  expect(json.blocks[1].text.text).toContain('&lt;!channel&gt; @here');
  expect(json.blocks[2].text.text).toBe('gleaner plans --plan p-1\ngleaner snooze p-1 --for 3d\ngleaner reject p-1');
});

test("Slack's form has one live link, which users' text cannot leave", async () => {
  const settings = { webhookFormat: 'slack', consoleUrl: 'https://gleaner.example.com/tools' };
  const object = { cluster: 'a&b', kind: 'Role', name: '>|<!here>', uid: 'u', expiresAt: '2027-01-01', needs: [] };
  const expiring = { policy: 'ttl', cluster: 'a&b', count: 1, objects: [object] };
  await send(settings);
  await send(settings, { ...envelope, notification: { occasion: 'object.expiring', expiring } });
  expect(receiver.requests.map(({ json }) => json.blocks.at(-1).text.text)).toEqual([
    '<https://gleaner.example.com/tools/#/plan?id=p-1|Open the plan in the console>',
    '<https://gleaner.example.com/tools/#/object?cluster=a%26b&amp;kind=Role&amp;name=%3E%7C%3C%21here%3E&amp;uid=u|Open the object in the console>',
  ]);
});

test('long text stays within the limits of Slack and of an Event, and leaves the commands', async () => {
  const long = envelopeAbout('&'.repeat(9000));
  await send({ webhookFormat: 'slack' }, long);
  for (const { text } of receiver.requests[0].json.blocks) expect(text.text.length).toBeLessThanOrEqual(3000);
  const [{ message }] = eventsOf(long);
  expect(message.length).toBeLessThanOrEqual(1024);
  expect(message).toMatch(/gleaner reject p-1$/);
});

test('a notification says in sentences what was left, and why that needs approval', () => {
  const owner = { cluster: 'hub', kind: 'Secret', displayName: 'Helm release shop/lost' };
  const { plan } = envelopeAbout('red', { owner, reasons: ['Stray', 'Mode'] }).notification;
  const { title, details } = wordingOf({ occasion: 'plan.needs-approval', plan });
  expect([title, details[0]]).toEqual([
    'Plan p-1 in cluster main needs approval to delete 5 objects; its owner was never seen and the policy requires approval',
    'Policy teams: Helm release shop/lost in cluster hub no longer exists; it left 5 objects',
  ]);
});

test('a plan that a window holds promises no deletion at the end of its grace period', () => {
  const held = { closedWindows: ['year-end'], opensAt: '2027-01-05T00:00:00.000Z' };
  expect(wordingOf(envelopeAbout('red', held).notification).title).toBe(
    'Plan p-1 in cluster main waits to delete 5 objects; the window year-end holds it until 2027-01-05T00:00:00Z',
  );
});

test('a command quotes a name for the shell', () => {
  const { commands } = wordingOf(envelopeAbout('red', { pauses: [{ cluster: "it's $HOME" }] }).notification);
  expect(commands).toContain(`gleaner resume --cluster 'it'\\''s $HOME'`);
});

test.each([
  [[500], { outcome: 'failed' }],
  [[401], { outcome: 'failed' }],
  [[400], { outcome: 'dropped' }],
  [[307, { location: '/elsewhere' }], { outcome: 'failed', cause: expect.stringContaining('redirects') }],
  [[429, { 'retry-after': '7' }], { outcome: 'failed', retryAfterMs: 7000 }],
  [[503, { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }], { outcome: 'failed', retryAfterMs: 900_000 }],
  [[503, { 'retry-after': 'soon' }], { outcome: 'failed', retryAfterMs: undefined }],
])('the answer %j takes one request', async (answer, expected) => {
  receiver.answers.push(answer);
  const delivery = await send();
  expect([delivery, receiver.requests.length]).toMatchObject([expected, 1]);
  expect(delivery.cause).not.toContain(HIDDEN);
});

test('a reply without end is not waited for, and neither is silence', async () => {
  receiver.answers.push(
    (reply) => reply.writeHead(200).write('and so on'),
    () => undefined,
  );
  expect(await send()).toEqual({ outcome: 'sent' });
  const hasty = new Webhook({ url: new URL(receiver.url), format: 'slack', keys: [] }, { timeoutMs: 100 });
  expect(await hasty.send(envelope)).toMatchObject({ outcome: 'failed', cause: expect.stringContaining('in 0.1s') });
});

test('a broken connection names only the host, as does the webhook itself', async () => {
  receiver.answers.push((reply) => reply.destroy());
  const { cause } = await send();
  expect(cause).toContain(`${new URL(receiver.url).host} (ECONNRESET)`);
  expect(cause + inspect(await open(), { depth: 9 })).not.toContain(HIDDEN);
});
