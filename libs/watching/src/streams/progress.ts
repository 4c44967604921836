import type { Tuning } from '../tuning.js';
import type { Draft } from './epoch.js';

const BACKOFF = 4;

const progressAt = (time: number): Draft => ({ type: 'dev.gleaner.stream.progress', time, data: {} });

/**
 * Decides when a stream publishes that nothing has happened. Most of a cluster's kinds are idle: they have no objects,
 * and no verdict counts how long they were watched. Their messages only reveal the loss of earlier ones, so they come
 * less and less often.
 */
export class Progress {
  private sentAt = 0;
  private idleWaitMs = 0;
  /** The time of the last message that the planner takes as a word from the server. */
  private published = 0;
  /** A later word, which was not published only because the stream is idle. */
  private withheld?: number;

  constructor(private readonly tuning: Tuning) {}

  /** A list that started at this time has finished. */
  listed(time: number): void {
    this.sentAt = performance.now();
    this.changed(time);
  }

  changed(time: number): void {
    [this.published, this.withheld] = [time, undefined];
    this.hurry();
  }

  /** Ends the backoff. */
  hurry(): void {
    this.idleWaitMs = 0;
  }

  /** The server said that nothing else has happened. Returns the message, if one is due. */
  heard(time: number, isIdle: boolean): Draft[] {
    const { progressMs, idleProgressMs } = this.tuning;
    const waitedMs = performance.now() - this.sentAt;
    if (waitedMs < progressMs) return [];
    this.withheld = time;
    if (isIdle && waitedMs < this.idleWaitMs) return [];
    this.idleWaitMs = isIdle ? Math.min(idleProgressMs, BACKOFF * (this.idleWaitMs || progressMs)) : 0;
    return this.flush();
  }

  /** What was withheld. Without it, the planner would take that time for a blind period. */
  flush(): Draft[] {
    if (this.withheld === undefined) return [];
    this.sentAt = performance.now();
    return [this.again()];
  }

  /** A message that claims nothing new, for the sake of its number. */
  again(): Draft {
    [this.published, this.withheld] = [this.withheld ?? this.published, undefined];
    return progressAt(this.published);
  }
}
