// Elects one process for a job. The lease is a row and not a session's lock, so it works behind a connection pooler.
import { randomUUID } from 'node:crypto';
import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import { iso } from '#contracts';
import { type Log, repeat, sleep } from '#runtime';
import type { Database, Sql } from './database.js';

const LEASE_MS = 30_000;
const RENEW_EVERY_MS = 10_000;

/** Takes or renews a lease. One that ends too far ahead was written before the clock stepped back, and is void. */
async function takeLease(sql: Sql, job: string, holder: string): Promise<boolean> {
  const length = `interval '${LEASE_MS} ms'`;
  const taken = await sql.count(
    `insert into leases as l values ($1, $2, coalesce($3::timestamptz, clock_timestamp()) + ${length})
     on conflict (job) do update set holder = excluded.holder, expires_at = excluded.expires_at
     where l.holder = excluded.holder or l.expires_at not between excluded.expires_at - ${length} and excluded.expires_at + ${length}`,
    job,
    holder,
    iso(sql.knownTime) ?? null,
  );
  return taken > 0;
}

/**
 * Background work that one planner does for all. A process that was suspended may finish its step after another has
 * taken over, so a step must be safe beside a second one: the election only saves work.
 */
export abstract class ElectedJob implements OnApplicationBootstrap, OnModuleDestroy {
  protected readonly renewEveryMs: number = RENEW_EVERY_MS;
  private readonly holder = randomUUID();
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  /** `job` names the lease, and ends the log's sentence "cannot ...". */
  constructor(
    protected readonly database: Database,
    protected readonly log: Log,
    private readonly job: string,
    private readonly everyMs: number,
  ) {}

  /** Runs upon election, and then after each wait of `everyMs`. True skips the wait. The signal aborts when the term ends. */
  protected abstract step(signal: AbortSignal): Promise<boolean | void>;

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    // The lock on its folder leaves an embedded database to one process.
    this.running = this.database.folder ? this.work(signal) : this.stand(signal);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private work(signal: AbortSignal): Promise<void> {
    const wait = (): Promise<void> => sleep(this.everyMs, signal);
    return repeat(this.job, this.log, signal, () => this.step(signal), wait);
  }

  private async stand(signal: AbortSignal): Promise<void> {
    const { database, job, holder } = this;
    // The services report an outage of the database. Here it only ends the term.
    const isElected = (): Promise<boolean> => database.read((sql) => takeLease(sql, job, holder)).catch(() => false);
    for (; !signal.aborted; await sleep(this.renewEveryMs, signal)) {
      if (!(await isElected())) continue;
      this.log.debug({ job }, 'this process was elected for a job');
      const term = new AbortController();
      const working = this.work(term.signal);
      do await sleep(this.renewEveryMs, signal);
      while (!signal.aborted && (await isElected()));
      term.abort();
      await working;
      if (signal.aborted)
        await database
          .read((sql) => sql.rows('delete from leases where job = $1 and holder = $2', job, holder))
          .catch(() => undefined);
    }
  }
}
