import type { Tuning } from '../tuning.js';

/** A watch that ended with a broken connection. */
export interface Cut {
  /** The connection stayed open and carried nothing, so it may have broken at any time. */
  readonly isSilent: boolean;
  /** Pings found it dead. They keep a connection busy, so the cause was no idle timeout. */
  readonly wasPinged?: boolean;
  /** How long the watch had brought nothing. */
  readonly quietMs: number;
}

/**
 * How long a stream's watches last. A load balancer cuts a connection that stays quiet, and a client cannot write to
 * a watch. So watches are shortened until the server ends them first, which also proves that nothing was missed.
 */
export class WatchLength {
  private shortened?: { ms: number; until: number };
  /** Since a watch last brought an event or ended well. */
  private cuts = 0;

  constructor(private readonly tuning: Tuning) {}

  /** Undefined for the usual length. */
  ms(now: number): number | undefined {
    return this.shortened && now < this.shortened.until ? this.shortened.ms : undefined;
  }

  worked(): void {
    this.cuts = 0;
  }

  /** Records a cut, and returns whether another watch is worth a try. */
  cut({ isSilent, wasPinged, quietMs }: Cut, now: number): boolean {
    const { mostCuts, shortestWatchMs, shortWatchesMs } = this.tuning;
    if (++this.cuts >= mostCuts) {
      [this.cuts, this.shortened] = [0, undefined];
      return false;
    }
    // A single reset may be a server that crashed, and says nothing about an idle timeout.
    if ((!isSilent || wasPinged) && this.cuts === 1) return true;
    const ms = Math.min(quietMs * (isSilent ? 1 / 4 : 2 / 3), this.ms(now) ?? Infinity);
    this.shortened = { ms: Math.max(shortestWatchMs, ms), until: now + shortWatchesMs };
    return true;
  }
}
