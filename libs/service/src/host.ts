import type { Log } from '#runtime';

/** What a service is given by whatever hosts it. */
export interface Host {
  readonly log: Log;
  /** Aborts when it must stop. */
  readonly signal: AbortSignal;
  /** Has something closed at the end, the last opened first. */
  defer(close: () => unknown): void;
}
