import { messageOf } from '#contracts';
import { type Log, type Secret, watchFiles } from '#runtime';
import type { Channel, Delivery, Envelope } from '../channel.js';
import { type Audience, hearsOfCluster } from '../receivers/audience.js';
import { type Receiver, parseReceivers } from '../receivers/file.js';
import type { Endpoint } from './endpoint.js';
import { Webhook } from './webhook.js';

const POLL_MS = 2000;

export interface WebhookSources {
  /** That of GLEANER_WEBHOOK_URL, which has no name and hears of everything. */
  readonly unnamed?: Endpoint;
  /** Gives the text of the receivers file. */
  readonly file?: Secret;
  readonly consoleUrl?: URL;
}

/** All the webhooks, as one channel: one look for news serves any number of them. */
export class Webhooks implements Channel {
  readonly name = 'webhook';
  readonly mostPerMinute = 10;
  readonly lateStartMs = 0;
  private byName = new Map<string, { readonly audience: Audience; readonly webhook: Webhook }>();
  // Truly private, so that logging the channel cannot show them.
  readonly #sources: WebhookSources;
  readonly #first?: string;

  /** Throws if the file is invalid. */
  constructor(sources: WebhookSources) {
    this.#sources = sources;
    this.#first = sources.file?.();
    this.use(this.#first === undefined ? [] : parseReceivers(this.#first));
  }

  get readsNamespaceLabels(): boolean {
    return this.audiences.some(({ namespaceSelector }) => namespaceSelector);
  }

  /** Follows the file until the signal aborts. A bad edit changes nothing, since news that has no receiver is lost. */
  follow(log: Log, signal: AbortSignal, intervalMs = POLL_MS): void {
    const announce = (): void => {
      for (const [name, { webhook }] of this.byName)
        log.info({ receiver: name || undefined, host: webhook.host, format: webhook.format }, 'notifying a webhook');
    };
    announce();
    if (!this.#sources.file) return;
    if (!this.#sources.consoleUrl) log.info({}, 'notifications have no link to the console; set --console-url');
    void watchFiles({
      read: this.#sources.file,
      known: this.#first,
      onChange: (text) => {
        this.use(parseReceivers(text));
        log.info({ receivers: this.byName.size }, 'the receivers were reloaded');
        announce();
      },
      onError: (error) =>
        log.error({ error: messageOf(error) }, 'the receivers file is invalid; keeping the previous receivers'),
      intervalMs,
      signal,
    });
  }

  audiencesIn(cluster: string): Audience[] {
    return this.audiences.filter((audience) => hearsOfCluster(audience, cluster));
  }

  serves(receiver: string): boolean {
    return this.byName.has(receiver);
  }

  async send(envelope: Envelope, receiver = ''): Promise<Delivery> {
    return (await this.byName.get(receiver)?.webhook.send(envelope)) ?? { outcome: 'withheld' };
  }

  private get audiences(): Audience[] {
    return [...this.byName.values()].map(({ audience }) => audience);
  }

  private use(named: readonly Receiver[]): void {
    const { unnamed, consoleUrl } = this.#sources;
    const all = [...(unnamed ? [{ audience: { name: '' }, endpoint: unnamed }] : []), ...named];
    this.byName = new Map(
      all.map(({ audience, endpoint }) => [
        audience.name,
        { audience, webhook: new Webhook(endpoint, { consoleUrl, receiver: audience.name }) },
      ]),
    );
  }
}
