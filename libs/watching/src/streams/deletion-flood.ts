import type { Tuning } from '../tuning.js';
import type { Draft, Epoch } from './epoch.js';

/**
 * While a large plan runs, recording each of its deletions would take the processors and the database from the plan itself.
 * So a stream holds back a flood of deletions until it ends, within limits. They keep their order and the times at which they
 * were read, and any other message of the stream takes them along at once.
 */
export class DeletionFlood {
  /** The deletions since the last lull. */
  private count = 0;
  private lastAt = -Infinity;
  private heldSince = 0;
  private timer?: NodeJS.Timeout;
  private isPublishing = false;

  constructor(
    private readonly epoch: Epoch,
    private readonly tuning: Tuning,
    private readonly onRefusal: (error: unknown) => void,
  ) {}

  /** False if the caller must publish the drafts, and so wait for the bus. */
  holds(drafts: readonly Draft[]): boolean {
    if (drafts.length === 0 || drafts.some(({ type }) => type !== 'dev.gleaner.object.deleted')) return false;
    const [{ floodFrom, floodLullMs, floodHoldMs, mostHeld }, now] = [this.tuning, performance.now()];
    const before = now - this.lastAt > floodLullMs ? 0 : this.count;
    [this.count, this.lastAt] = [before + drafts.length, now];
    if (this.epoch.heldCount === 0) this.heldSince = now;
    const isFull = this.epoch.heldCount + drafts.length > mostHeld || now - this.heldSince >= floodHoldMs;
    if (before < floodFrom || isFull || this.isPublishing) return false;
    this.epoch.hold(drafts);
    this.timer = this.timer?.refresh() ?? setTimeout(() => void this.publish(), floodLullMs).unref();
    return true;
  }

  private async publish(): Promise<void> {
    this.isPublishing = true;
    await this.epoch.publish([]).catch(this.onRefusal);
    this.isPublishing = false;
  }
}
