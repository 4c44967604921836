// Who may use the database next. Readers share the event loop with the pipeline, and in `gleaner run` the connection too.

/** `Pipeline` is also for people's decisions, except for the one that stops everything. */
export type Lane = 'Pause' | 'Pipeline' | 'Reader';

/** How many pieces of work may run at once: in each lane, and in all. */
export type Capacity = Readonly<Record<Lane | 'all', number>>;

/** While the pipeline is at work, readers get this share of the time. They are not shut out, so that `status` answers. */
const READERS_SHARE = 0.25;
/** A deletion is a chain of short steps. The pipeline counts as at work in the gaps between them. */
const QUIET_MS = 15;
/** How much time readers can save up, and how much they can owe. So none waits for its share for more than a second. */
const CREDIT_MS = { most: 25, least: -250 };

/** A read pays this in advance, so that readers with little credit do not all start together. */
const DEPOSIT_MS = 10;

/** A reader is let in before the pipeline only to have its share. */
const BY_RANK: readonly Lane[] = ['Pause', 'Reader', 'Pipeline'];

export class Turns {
  private readonly waiting = {
    Pause: new Set<() => void>(),
    Pipeline: new Set<() => void>(),
    Reader: new Set<() => void>(),
  };
  private readonly running = { Pause: 0, Pipeline: 0, Reader: 0, all: 0 };
  private workedAt = -Infinity;
  private credit = { ms: CREDIT_MS.most, at: -Infinity };
  private chargedUpTo = -Infinity;
  private timer?: NodeJS.Timeout;

  /** `meter` counts the milliseconds of whatever the pipeline has to share with readers. */
  constructor(
    readonly capacity: Capacity,
    private readonly meter: () => number,
  ) {}

  /** Work that still waits when the signal aborts is dropped. */
  async take<Result>(lane: Lane, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    await this.wait(lane, signal);
    const began = lane === 'Reader' ? this.meter() : 0;
    try {
      return await work();
    } finally {
      // What a reader does with its rows is part of its turn.
      if (lane === 'Reader') setImmediate(() => this.endReading(began));
      else {
        this.workedAt = performance.now();
        this.end(lane);
      }
    }
  }

  private wait(lane: Lane, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiting[lane].delete(start);
        reject(signal?.reason as Error);
      };
      const start = (): void => {
        signal?.removeEventListener('abort', leave);
        resolve();
      };
      signal?.addEventListener('abort', leave);
      this.waiting[lane].add(start);
      this.admit();
    });
  }

  private endReading(began: number): void {
    // Readers that ran side by side pay once for that time.
    const from = Math.max(began, this.chargedUpTo);
    this.chargedUpTo = this.meter();
    this.charge(this.chargedUpTo - from - DEPOSIT_MS);
    this.end('Reader');
  }

  private end(lane: Lane): void {
    this.running[lane]--;
    this.running.all--;
    this.admit();
  }

  private charge(ms: number): void {
    this.credit = { ms: Math.max(CREDIT_MS.least, this.creditNow() - ms), at: performance.now() };
  }

  private creditNow(): number {
    return Math.min(CREDIT_MS.most, this.credit.ms + (performance.now() - this.credit.at) * READERS_SHARE);
  }

  private admit(): void {
    const { running, capacity } = this;
    for (const lane of BY_RANK)
      for (const start of this.waiting[lane]) {
        if (running.all >= capacity.all || running[lane] >= capacity[lane]) break;
        if (lane === 'Reader' && this.holdsReaders()) break;
        if (lane === 'Reader') this.charge(DEPOSIT_MS);
        this.waiting[lane].delete(start);
        running[lane]++;
        running.all++;
        start();
      }
  }

  /** If readers have to stand back, it looks again when that may be over. */
  private holdsReaders(): boolean {
    const { Pause, Pipeline } = this.running;
    const isAtWork = Pause + Pipeline + this.waiting.Pipeline.size > 0;
    const untilQuiet = isAtWork ? Infinity : this.workedAt + QUIET_MS - performance.now();
    const waitMs = Math.min(untilQuiet, -this.creditNow() / READERS_SHARE);
    clearTimeout(this.timer);
    if (waitMs > 0) this.timer = setTimeout(() => this.admit(), Math.ceil(waitMs));
    return waitMs > 0;
  }
}
