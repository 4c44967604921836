import { sleep } from '#runtime';

interface Waiting {
  publish(drafts: readonly never[]): Promise<void>;
}

/** Has many epochs publish what can wait in the same instant. A request to the bus costs far more than a message in it. */
export class Gatherer {
  private readonly waiting = new Set<Waiting>();
  private isRunning = false;

  constructor(
    private readonly ms: number,
    private readonly stopping: AbortSignal,
  ) {}

  add(epoch: Waiting): void {
    this.waiting.add(epoch);
    if (!this.isRunning) void this.run();
  }

  /** It waits for the bus between two rounds, so nothing piles up in an outage. */
  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.waiting.size > 0) {
      await sleep(this.ms, this.stopping);
      if (this.stopping.aborted) return;
      const epochs = [...this.waiting];
      this.waiting.clear();
      // An epoch remembers a refusal, and the planner finds the gap.
      await Promise.allSettled(epochs.map((epoch) => epoch.publish([])));
    }
    this.isRunning = false;
  }
}
