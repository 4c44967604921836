/** Tells a bus that has stopped taking messages from one that is only busy. */
export class StallWatch {
  private pending = 0;
  private movedAt = 0;

  constructor(private readonly stalledMs: number) {}

  get isStalled(): boolean {
    return this.pending > 0 && performance.now() - this.movedAt > this.stalledMs;
  }

  async follow(publishing: Promise<void>): Promise<void> {
    if (this.pending++ === 0) this.movedAt = performance.now();
    try {
      await publishing;
    } finally {
      this.pending--;
      this.movedAt = performance.now();
    }
  }
}
