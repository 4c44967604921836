/** Tells a bus that has stopped taking messages from one that is only busy. */
export class StallWatch {
  private readonly pending = new Set<Promise<void>>();
  private movedAt = 0;

  constructor(private readonly stalledMs: number) {}

  get isStalled(): boolean {
    return this.pending.size > 0 && performance.now() - this.movedAt > this.stalledMs;
  }

  /** Resolves once the bus has taken or refused all that it has been given so far. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.pending);
  }

  async follow(publishing: Promise<void>): Promise<void> {
    if (this.pending.size === 0) this.movedAt = performance.now();
    this.pending.add(publishing);
    try {
      await publishing;
    } finally {
      this.pending.delete(publishing);
      this.movedAt = performance.now();
    }
  }
}
