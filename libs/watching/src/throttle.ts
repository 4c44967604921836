const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 300_000;

/**
 * Limits the answers to a request that the planner repeats. If it asks because it lags, the first answer is already on
 * its way, and more would only add to the lag.
 */
export class Throttle {
  private askedAt = -Infinity;
  private nextAt = -Infinity;
  private waitMs = FIRST_WAIT_MS;

  admits(now = performance.now()): boolean {
    if (now - this.askedAt > 2 * LONGEST_WAIT_MS) this.waitMs = FIRST_WAIT_MS;
    this.askedAt = now;
    if (now < this.nextAt) return false;
    this.nextAt = now + this.waitMs;
    this.waitMs = Math.min(LONGEST_WAIT_MS, 2 * this.waitMs);
    return true;
  }
}
