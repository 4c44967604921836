import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { messageOf } from '#contracts';
import { Log, Metrics } from '#runtime';
import { Database, readVitals } from '#store';
import { Gauges } from './gauges.js';
import { type Pace, Reading } from './reading.js';

const PACE: Pace = { restMs: 5000, waitMs: 1000, overdueMs: 10_000 };

/** Fills the gauges from the database when they are scraped. Without scrapes it does nothing. */
@Injectable()
export class Monitor implements OnModuleDestroy {
  /** The clock by which readings age. */
  now = (): number => performance.now();
  private readonly stopping = new AbortController();

  constructor(
    database: Database,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    const gauges = new Gauges(metrics);
    const vitals = this.reading(() => database.inLane('Reader').snapshot(readVitals), PACE);
    metrics.beforeScrape(async () => gauges.show(await vitals.get()));
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  /** Logs each new cause of failure once. */
  private reading<Value>(read: () => Promise<Value>, pace: Pace): Reading<Value> {
    let cause: string | undefined;
    const attempt = async (): Promise<Value> => {
      const value = await read();
      cause = undefined;
      return value;
    };
    const failed = (error: unknown): void => {
      if (!this.stopping.signal.aborted && cause !== messageOf(error))
        this.log.warn({ error: (cause = messageOf(error)) }, 'cannot read metrics from the database');
    };
    return new Reading(attempt, pace, failed, () => this.now());
  }
}
