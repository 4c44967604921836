import { createHmac } from 'node:crypto';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { codeOf } from '#contracts';
import type { Delivery, Envelope } from '../channel.js';
import type { Endpoint, WebhookFormat } from './endpoint.js';
import { cloudEventOf, slackMessageOf } from './formats.js';

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 900_000;
/** These refuse the message itself. Any other answer may change once the receiver is fixed. */
const FINAL_STATUSES = [400, 410, 413, 415, 422];

const FORMATS = {
  json: { type: 'application/cloudevents+json', of: cloudEventOf },
  slack: { type: 'application/json', of: slackMessageOf },
};

/** The value of `webhook-signature`, as Standard Webhooks defines it. */
export const signatureOf = (keys: readonly Buffer[], id: string, timestamp: number, body: string): string =>
  keys.map((key) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`).join(' ');

function retryAfterOf({ headers: { 'retry-after': value = '' } }: IncomingMessage): number | undefined {
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Where a receiver is set up, for messages. */
const SETTINGS = {
  unnamed: { url: 'GLEANER_WEBHOOK_URL', all: 'GLEANER_WEBHOOK_URL, GLEANER_WEBHOOK_SECRET and --webhook-format' },
  named: { url: 'its url in the receivers file', all: 'and its url, secret and format in the receivers file' },
};

interface WebhookOptions {
  readonly receiver?: string;
  readonly consoleUrl?: URL;
  readonly timeoutMs?: number;
}

/** Posts to one receiver. */
export class Webhook {
  /** All of the URL that may be shown. */
  readonly host: string;
  readonly format: WebhookFormat;
  private readonly settings: (typeof SETTINGS)['named'];
  private readonly consoleUrl?: URL;
  private readonly timeoutMs: number;
  // Truly private, so that logging a webhook cannot show them.
  readonly #url: URL;
  readonly #keys: readonly Buffer[];

  constructor({ url, format, keys }: Endpoint, { receiver, consoleUrl, timeoutMs = TIMEOUT_MS }: WebhookOptions) {
    this.host = url.host;
    this.format = format;
    this.settings = receiver ? SETTINGS.named : SETTINGS.unnamed;
    this.consoleUrl = consoleUrl;
    this.timeoutMs = timeoutMs;
    this.#url = url;
    this.#keys = keys;
  }

  async send(envelope: Envelope): Promise<Delivery> {
    const format = FORMATS[this.format];
    const [body, timestamp] = [JSON.stringify(format.of(envelope, this.consoleUrl)), Math.floor(Date.now() / 1000)];
    const headers = {
      'content-type': `${format.type}; charset=utf-8`,
      'user-agent': 'gleaner',
      'webhook-id': envelope.id,
      'webhook-timestamp': timestamp,
      ...(this.#keys.length > 0 && { 'webhook-signature': signatureOf(this.#keys, envelope.id, timestamp, body) }),
    };
    try {
      return this.judge(await this.post(headers, body));
    } catch (error) {
      // Only the code: a message might quote the URL.
      const why = codeOf(error) === 'ABORT_ERR' ? `no answer in ${this.timeoutMs / 1000}s` : codeOf(error);
      return {
        outcome: 'failed',
        cause: `cannot reach ${this.host} (${why ?? 'no answer'}); check the receiver and ${this.settings.url}`,
      };
    }
  }

  private judge(reply: IncomingMessage): Delivery {
    const status = reply.statusCode ?? 0;
    if (status >= 200 && status < 300) return { outcome: 'sent' };
    const fix =
      status < 400
        ? `redirects are not followed, so put the final address in ${this.settings.url}`
        : `check the receiver, ${this.settings.all}`;
    return {
      outcome: FINAL_STATUSES.includes(status) ? 'dropped' : 'failed',
      cause: `${this.host} answered ${status}; ${fix}`,
      retryAfterMs: retryAfterOf(reply),
    };
  }

  /** The reply's body is never read: it could be endless, or repeat the URL. */
  private post(headers: OutgoingHttpHeaders, body: string): Promise<IncomingMessage> {
    const { request } = this.#url.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      const options = { method: 'POST', headers, agent: false, signal: AbortSignal.timeout(this.timeoutMs) };
      request(this.#url, options, (reply) => resolve(reply.destroy()))
        .on('error', reject)
        .on('close', () => reject(new Error('closed without an answer')))
        .end(body);
    });
  }
}
