import type { Counter } from 'prom-client';
import { digestOf, formatDuration, messageOf } from '#contracts';
import { type Log, type Metrics, repeat, sleep } from '#runtime';
import {
  type ClaimedNotification,
  type Database,
  claimNotification,
  holdReceiver,
  pruneNotifications,
  readDueReceivers,
  settleNotification,
} from '#store';
import type { Channel, Delivery } from './channel.js';
import { enqueueNotifications } from './enqueue.js';
import { enqueueExpiryWarnings } from './expiries/enqueue.js';

const POLL_MS = 3000;
const PRUNE_EVERY_MS = 3_600_000;
/** Longer than an attempt, after which another replica may take the message. */
const LEASE_MS = 120_000;
const RETRY_MS = { first: 5000, longest: 300_000 };
export const GIVE_UP_AFTER_MS = 6 * 3_600_000;
/** How long a shutdown waits for the attempt in flight, whose message might otherwise be sent twice. */
const STOP_TIMEOUT_MS = 3000;

const STATES = { sent: 'Sent', failed: 'Pending', dropped: 'Dropped', withheld: 'Withheld' } as const;

const retryMs = (attempts: number): number =>
  Math.min(RETRY_MS.longest, RETRY_MS.first * 2 ** (attempts - 1)) * (0.75 + Math.random() / 4);

/** Sends one channel's notifications. Its state is in the database, so replicas can share the work. No deletion waits for it. */
export class Dispatcher {
  private readonly stopping = new AbortController();
  private readonly outcomes: Counter<'channel' | 'outcome'>;
  /** By receiver, so that one that is down delays no other. */
  private readonly rounds = new Map<string, Promise<void>>();
  /** By receiver: the last failure that was logged. */
  private readonly failures = new Map<string, string>();
  private loops: Promise<void>[] = [];

  constructor(
    private readonly channel: Channel,
    private readonly database: Database,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.outcomes = metrics.counter('notifications_total', 'Messages sent or given up, and attempts that failed.', [
      'channel',
      'outcome',
    ]);
    // A series that starts at 1 shows no increase.
    for (const outcome of ['sent', 'failed', 'dropped']) this.outcomes.inc({ channel: channel.name, outcome }, 0);
  }

  start(): void {
    const { signal } = this.stopping;
    const every = (ms: number, what: string, step: () => Promise<void>): Promise<void> =>
      repeat(`${what} ${this.channel.name} notifications`, this.log, signal, step, () => sleep(ms, signal));
    this.loops = [
      every(POLL_MS, 'look for', () => this.poll()),
      every(PRUNE_EVERY_MS, 'prune', async () => void (await this.database.read(pruneNotifications))),
    ];
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.loops);
    const waiting = new AbortController();
    await Promise.race([this.delivered(), sleep(STOP_TIMEOUT_MS, waiting.signal)]);
    waiting.abort();
  }

  /** Queues what is new, and starts to send what is due. */
  async poll(): Promise<void> {
    await enqueueNotifications(this.database, this.channel);
    // A fault in judging for a warning must not hold up the news of plans.
    await enqueueExpiryWarnings(this.database, this.channel).finally(() => this.startRounds());
  }

  private async startRounds(): Promise<void> {
    const due = await this.database.read((sql) => readDueReceivers(sql, this.channel.name, this.channel.clusters?.()));
    for (const receiver of due.filter((each) => this.serves(each) && !this.rounds.has(each)))
      this.rounds.set(
        receiver,
        this.deliver(receiver)
          .catch((error: unknown) => this.logFailure(receiver, messageOf(error)))
          .finally(() => this.rounds.delete(receiver)),
      );
  }

  /** Resolves when the sending that has started is over. */
  async delivered(): Promise<void> {
    await Promise.all(this.rounds.values());
  }

  private serves(receiver: string): boolean {
    return !this.stopping.signal.aborted && this.channel.serves(receiver);
  }

  /** A failure ends the round, so that a receiver in trouble gets one attempt for each poll. */
  private async deliver(receiver: string): Promise<void> {
    const { name } = this.channel;
    while (this.serves(receiver)) {
      // The claim is a lease, not a lock, so no transaction stays open during the send. If this process crashes after the
      // send, another repeats it with the same id.
      const claimed = await this.database.read((sql) => claimNotification(sql, name, receiver, LEASE_MS));
      if (!claimed) return;
      const delivery = await this.attempt(claimed, receiver);
      this.report(receiver, delivery);
      await this.database.transaction(async (sql) => {
        const dueInMs = delivery.outcome === 'failed' ? retryMs(claimed.attempts) : 0;
        await settleNotification(sql, name, claimed.key, STATES[delivery.outcome], dueInMs);
        if ('cause' in delivery && delivery.retryAfterMs)
          await holdReceiver(sql, name, receiver, delivery.retryAfterMs);
      });
      if (delivery.outcome === 'failed') return;
    }
  }

  private async attempt(
    { key, notification, createdAt, ageMs }: ClaimedNotification,
    receiver: string,
  ): Promise<Delivery> {
    if (ageMs > GIVE_UP_AFTER_MS)
      return { outcome: 'dropped', cause: `gave up after ${formatDuration(GIVE_UP_AFTER_MS)}` };
    return this.channel.send({ id: `msg_${digestOf(key)}`, time: createdAt, notification }, receiver);
  }

  private report(receiver: string, delivery: Delivery): void {
    if (delivery.outcome === 'withheld') return;
    this.outcomes.inc({ channel: this.channel.name, outcome: delivery.outcome });
    if ('cause' in delivery) this.logFailure(receiver, delivery.cause);
    else if (this.failures.delete(receiver)) this.log.info(this.fieldsOf(receiver), 'able to send notifications again');
  }

  /** Each new cause is logged once. */
  private logFailure(receiver: string, error: string): void {
    if (this.failures.get(receiver) === error) return;
    this.failures.set(receiver, error);
    this.log.warn({ ...this.fieldsOf(receiver), error }, 'cannot send a notification');
  }

  private fieldsOf(receiver: string): Record<string, unknown> {
    return { channel: this.channel.name, [this.channel.clusters ? 'cluster' : 'receiver']: receiver || undefined };
  }
}
