import type { PolicyEntry } from '#contracts';

/** Where the planner's policies come from. */
export abstract class PolicyFeed {
  /** Calls back with the present set at once, and with each later valid one until the signal aborts. */
  abstract follow(changed: (entries: readonly PolicyEntry[]) => void, signal: AbortSignal): void;
}
