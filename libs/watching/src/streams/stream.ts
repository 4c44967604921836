import { digestOf, messageOf } from '#contracts';
import { KubeError } from '#kube';
import type { Need } from '#ownership';
import { WakeSignal, backoffMs } from '#runtime';
import type { Context } from '../context.js';
import { Attempt, Relist, type Source } from './attempt.js';
import { type Draft, Epoch } from './epoch.js';
import { Published } from './published.js';
import { WatchLength } from './watch-length.js';

/** If this changes, the stream must list again. */
const listKeyOf = ({ kind: { version, plural, namespaced, watchable }, reads, backups = [] }: Need): string =>
  digestOf([version, plural, namespaced, watchable, reads, [...new Set(backups.map(({ source }) => source))].sort()]);

/** One kind in one cluster: attempt after attempt, until it is stopped. */
export class Stream {
  /** It has published a whole list, or that it is blind. */
  settled = false;
  private attempt?: Attempt;
  /** Of the running attempt, or what the next one goes on from. */
  private published?: Published;
  /** Cuts short the wait before the next attempt. */
  private retry = new WakeSignal();
  private readonly length: WatchLength;
  private readonly closing = new AbortController();
  private failures = 0;
  /** The last `stream.blind` that was published, unless a list has started since. */
  private reportedBlind?: { reason: string; at: number };
  private loggedBlind = false;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
    private need: Need,
  ) {
    this.length = new WatchLength(context.tuning);
  }

  get listed(): number {
    return this.attempt?.listed ?? 0;
  }

  start(): void {
    void this.run();
  }

  /** Lists again if the policies now need other fields, or the kind has changed. */
  follow(need: Need): void {
    const same = listKeyOf(need) === listKeyOf(this.need);
    this.need = need;
    if (!same) this.restart('the kind, or the fields that policies read, changed');
    else if (this.attempt) this.attempt.need = need;
  }

  /**
   * The planner has lost track of the stream. A whole list that is still running will do, but blindness must be published
   * again. If the planner has not seen this epoch, it may only lag. Otherwise one more message shows it the loss.
   */
  relist(seen?: readonly string[]): void {
    const { published } = this;
    this.reportedBlind = undefined;
    if (published && !published.isListed) return;
    if (!published || !seen || seen.includes(published.epoch.id)) this.restart('the planner asked');
    else if (published.reminders.admits()) this.tell(published, [published.progress.again()]);
  }

  /** Has an idle stream publish its next word from the server. */
  hurry(): void {
    this.published?.progress.hurry();
  }

  /** Starts a new epoch. */
  restart(why: string): void {
    const { published } = this;
    if (published && !this.closing.signal.aborted) this.leave(published);
    this.attempt?.end(new Relist(why));
    this.retry.wake();
  }

  /** Ends the attempt as if it had met this failure itself. */
  fail(error: unknown): void {
    this.attempt?.end(error);
  }

  /** Ends the stream, and publishes that it is no longer watched. */
  stop(): Promise<void> {
    this.close();
    const epoch = this.attempt?.published.epoch ?? this.freshEpoch();
    return epoch.publish([{ type: 'dev.gleaner.stream.stopped', time: this.context.now(), data: {} }]);
  }

  /** Ends the stream without a message, since the policies still need the kind. */
  close(): void {
    this.closing.abort();
    this.published?.epoch.cancel();
    this.restart('it was closed');
  }

  private async run(): Promise<void> {
    while (!this.closing.signal.aborted) {
      // This attempt serves any restart that was requested so far, which must not also cut its backoff short.
      this.retry = new WakeSignal();
      const { kind, watchable } = this.need.kind;
      if (watchable) {
        await this.attemptOnce();
      } else {
        await this.reportBlind(
          this.freshEpoch(),
          `${kind} can be listed but not watched; leave it out of the policies`,
        );
        await this.retry.wait(this.context.tuning.blindRepeatMs, this.closing.signal);
      }
    }
  }

  private async attemptOnce(): Promise<void> {
    const { tuning, log, counters } = this.context;
    const published = (this.published ??= new Published(this.context, this.source.cluster.name, this.need));
    const attempt = (this.attempt = new Attempt(
      this.context,
      this.source,
      this.need,
      published,
      this.length,
      this.reportedBlind !== undefined,
    ));
    const timers: NodeJS.Timeout[] = [];
    const cause = await attempt
      .run(() => {
        this.settled = true;
        this.reportedBlind = undefined;
        timers.push(
          // The stream has not recovered until its watch has lasted a while: that may be what fails.
          setTimeout(() => this.recovered(), tuning.steadyMs),
          setTimeout(
            () => attempt.end(new Relist('the periodic relist is due')),
            tuning.relistMs * (0.75 + Math.random() / 2),
          ),
        );
      })
      .catch((error: unknown) => error);
    timers.forEach(clearTimeout);
    this.attempt = undefined;
    if (attempt.started) this.reportedBlind = undefined;
    if (this.closing.signal.aborted) return;
    const status = cause instanceof KubeError ? cause.status : undefined;
    const goesOn = (cause instanceof Relist || status === 410) && attempt.hasListed && published.lasts;
    if (!goesOn) this.leave(published);
    if (cause instanceof Relist) return log.debug({ ...this.fields(), why: cause.message }, 'listing again');

    if (status === 404) this.source.rediscover();
    // 410 only means that the resourceVersion has expired, which the next list fixes.
    if (status !== 410) {
      counters.failures.inc({ cluster: this.source.cluster.name });
      await this.reportBlind(published.epoch, messageOf(cause));
    }
    await this.retry.wait(backoffMs(this.failures++), this.closing.signal);
  }

  /** The next attempt will open a new epoch. */
  private leave(published: Published): void {
    if (this.published !== published) return;
    this.published = undefined;
    if (published.epoch.hasFailed) published.epoch.cancel();
    else this.tell(published, published.progress.flush());
  }

  /** After a refusal the epoch does not last, and the planner finds the gap. */
  private tell({ epoch }: Published, drafts: readonly Draft[]): void {
    epoch.publish(drafts).catch(() => undefined);
  }

  private async reportBlind(epoch: Epoch, reason: string): Promise<void> {
    const { log, tuning, now } = this.context;
    if (!this.loggedBlind) log.warn({ ...this.fields(), reason }, 'stream is blind');
    this.loggedBlind = true;
    if (this.reportedBlind?.reason === reason && performance.now() - this.reportedBlind.at < tuning.blindRepeatMs)
      return;
    this.reportedBlind = { reason, at: performance.now() };
    try {
      await epoch.publish([{ type: 'dev.gleaner.stream.blind', time: now(), data: { reason } }]);
      this.settled = true;
    } catch {
      // The next failure publishes it again.
      this.reportedBlind = undefined;
    }
  }

  private recovered(): void {
    if (this.loggedBlind) this.context.log.info(this.fields(), 'stream has recovered');
    this.loggedBlind = false;
    this.failures = 0;
  }

  private freshEpoch(): Epoch {
    return new Epoch(this.context, this.source.cluster.name, this.need.kind.kind);
  }

  private fields(): { cluster: string; kind: string } {
    return { cluster: this.source.cluster.name, kind: this.need.kind.kind };
  }
}
