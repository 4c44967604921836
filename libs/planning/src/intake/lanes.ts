import { objectsIn } from '#bus';
import type { EventMessage } from '#contracts';
import type { EventBatch, Taken } from '../intake.js';

/** A batch with this many objects gets a transaction of its own. */
const LARGE = 200;
/** More would only take the processor and connections from the small ones. */
const LARGE_AT_ONCE = 2;
/** A transaction that takes longer no longer counts against its lane. It may be waiting for a lock. */
const PATIENCE_MS = { small: 250, large: 5000 };

/** The end of a whole list reads the UIDs of all its objects. */
const workOf = (message: EventMessage): number =>
  message.type === 'dev.gleaner.list.finished' ? 1 + message.data.count / 10 : objectsIn(message);

interface Call {
  readonly batch: EventBatch;
  readonly settle: (outcome: Promise<Taken>) => void;
}

type Store = (batches: readonly EventBatch[]) => Promise<Taken[]>;

class Lane {
  private readonly waiting: Call[] = [];

  constructor(
    private readonly store: Store,
    private readonly limits: { free: number; readonly batches: number; readonly patienceMs: number },
  ) {}

  take(batch: EventBatch): Promise<Taken> {
    return new Promise((settle) => {
      this.waiting.push({ batch, settle });
      // The other partitions of the same fetch come before this runs.
      if (this.waiting.length === 1) setImmediate(() => this.start());
    });
  }

  private start(): void {
    const { limits, waiting } = this;
    while (limits.free > 0 && waiting.length > 0) {
      limits.free--;
      const calls = waiting.splice(0, limits.batches);
      const stored = this.store(calls.map(({ batch }) => batch));
      calls.forEach(({ settle }, i) => settle(stored.then((all) => all[i] as Taken)));
      void this.freeAfter(stored);
    }
  }

  private async freeAfter(work: Promise<unknown>): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, this.limits.patienceMs)));
    await Promise.race([Promise.allSettled([work]), late]);
    clearTimeout(timer);
    this.limits.free++;
    // Those that were just stored hand in their partitions' next batches first.
    setImmediate(() => this.start());
  }
}

/**
 * Decides which partitions' batches share a transaction. A transaction costs much more than an event in it, so small
 * batches that arrive during one go together into the next. They never wait for a large one.
 */
export class Lanes {
  private readonly small: Lane;
  private readonly large: Lane;

  constructor(store: Store) {
    this.small = new Lane(store, { free: 1, batches: Infinity, patienceMs: PATIENCE_MS.small });
    this.large = new Lane(store, { free: LARGE_AT_ONCE, batches: 1, patienceMs: PATIENCE_MS.large });
  }

  take(batch: EventBatch): Promise<Taken> {
    const work = batch.messages.reduce((sum, message) => sum + workOf(message), 0);
    return (work < LARGE ? this.small : this.large).take(batch);
  }
}
