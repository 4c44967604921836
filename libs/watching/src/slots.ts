/** A fair cap on work in progress. Unlike p-limit's, a slot can be given back early and a wait can be aborted. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(
    private free: number,
    /** How long a holder may wait for a server. */
    readonly patienceMs: number,
  ) {}

  async take(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.free > 0) return void this.free--;
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(enter);
        reject(signal.reason as Error);
      };
      const enter = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      signal.addEventListener('abort', leave, { once: true });
      this.waiting.add(enter);
    });
  }

  give(): void {
    const [next] = this.waiting;
    if (!next) return void this.free++;
    this.waiting.delete(next);
    next();
  }
}

/** One list's slots. */
export class Turn {
  private readonly held = new Set<Slots>();

  constructor(private readonly signal: AbortSignal) {}

  /** Takes those that it does not hold, in order. */
  async take(...wanted: Slots[]): Promise<void> {
    for (const slots of wanted) {
      if (this.held.has(slots)) continue;
      await slots.take(this.signal);
      this.held.add(slots);
    }
  }

  /** Waits for a server. One that is slow to answer costs the slots, so that it cannot starve the others. */
  async waitFor<T>(answer: Promise<T>): Promise<T> {
    const timers = [...this.held].map((slots) => setTimeout(() => this.giveBack(slots), slots.patienceMs));
    try {
      return await answer;
    } finally {
      timers.forEach(clearTimeout);
    }
  }

  end(): void {
    for (const slots of this.held) this.giveBack(slots);
  }

  private giveBack(slots: Slots): void {
    if (this.held.delete(slots)) slots.give();
  }
}
