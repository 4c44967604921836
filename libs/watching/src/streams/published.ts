import type { Need } from '#ownership';
import type { Context } from '../context.js';
import { Throttle } from '../throttle.js';
import { ChangeTracker } from './change-tracker.js';
import { Epoch } from './epoch.js';
import { OwnerBackups } from './owner-backups.js';
import { Progress } from './progress.js';

/** What has been published in one epoch. While nothing puts that in doubt, a relist publishes only how it differs. */
export class Published {
  readonly epoch: Epoch;
  readonly changes = new ChangeTracker();
  readonly progress: Progress;
  readonly backups?: OwnerBackups;
  readonly reminders = new Throttle();
  /** The cluster's, once the epoch's whole list has been handed to the bus. */
  fingerprint?: string;
  private readonly endsAt: number;

  constructor(context: Context, cluster: string, need: Need) {
    const { cipher, log, tuning } = context;
    this.epoch = new Epoch(context, cluster, need.kind.kind);
    this.progress = new Progress(tuning);
    this.backups = cipher && need.backups && new OwnerBackups(cipher, cluster, need, log);
    // Spread widely, since all streams start together.
    this.endsAt = performance.now() + tuning.wholeListMs * (0.5 + Math.random() / 2);
  }

  get isListed(): boolean {
    return this.fingerprint !== undefined;
  }

  /** Whether the next list may go on in this epoch. */
  get lasts(): boolean {
    return !this.epoch.hasFailed && performance.now() < this.endsAt;
  }
}
