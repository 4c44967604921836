import {
  Injectable,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  type OnModuleInit,
  Optional,
} from '@nestjs/common';
import type { CommandMessage } from '#contracts';
import { Clusters } from '#kube';
import { Bell, Log, Metrics, repeat } from '#runtime';
import { Database } from '#store';
import { settleAbandoned } from './abandoned.js';
import type { Means } from './batch.js';
import { Journal } from './journal.js';
import { Ledger, type Result } from './ledger.js';
import { takeTurn } from './turn.js';
import { Vault } from './vault.js';
import { WorkQueue } from './work-queue.js';

const LOOK_FOR_ABANDONED_MS = 10_000;

/** One loop for each cluster, so that a dead one delays no other. */
@Injectable()
export class Executor implements OnModuleInit, OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly means: Means;
  private readonly lanes: Map<string, { queue: WorkQueue; bell: Bell; lookedAt: number }>;
  private readonly outcomes;
  private loops: Promise<unknown> = Promise.resolve();

  constructor(
    clusters: Clusters,
    database: Database,
    vault: Vault,
    private readonly log: Log,
    metrics: Metrics,
    @Optional() journal?: Journal,
  ) {
    this.means = {
      clusters,
      database,
      vault,
      ledger: new Ledger(database, journal),
      elapsedMs: () => performance.now(),
    };
    this.lanes = new Map(
      clusters.all.map(({ name }) => [name, { queue: new WorkQueue(), bell: new Bell(), lookedAt: -Infinity }]),
    );
    this.outcomes = metrics.counter('executor_deletions_total', 'Delete records written, by outcome.', ['outcome']);
  }

  async onModuleInit(): Promise<void> {
    const intents = await this.means.ledger.recover();
    if (intents > 0) this.log.warn({ intents }, 'took intents and backups that the database lacked from the journal');
  }

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    this.loops = Promise.all(
      [...this.lanes].map(([cluster, lane]) => {
        const step = async (): Promise<boolean> => {
          if (performance.now() - lane.lookedAt >= LOOK_FOR_ABANDONED_MS) {
            lane.lookedAt = performance.now();
            this.report(cluster, await settleAbandoned(this.means, cluster));
          }
          if (!lane.queue.isEmpty) this.report(cluster, await takeTurn(this.means, cluster, lane.queue));
          return !lane.queue.isEmpty;
        };
        return repeat(`execute plans in ${cluster}`, this.log, signal, step, () =>
          lane.bell.wait(LOOK_FOR_ABANDONED_MS, signal),
        );
      }),
    );
  }

  /** The batch in hand is finished, so that its outcomes are recorded. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.loops;
  }

  /** Returns at once. Commands for other clusters are for other executors. */
  accept(commands: readonly CommandMessage[]): void {
    for (const { data } of commands) {
      const lane = this.lanes.get(data.cluster);
      lane?.queue.add(data.plan, data.uids);
      lane?.bell.ring();
    }
  }

  private report(cluster: string, results: readonly Result[]): void {
    const groups = new Map<string, { first: Result; count: number }>();
    for (const result of results) {
      const key = `${result.entry.plan}/${result.outcome}`;
      groups.set(key, { first: groups.get(key)?.first ?? result, count: (groups.get(key)?.count ?? 0) + 1 });
    }
    for (const {
      first: { entry, outcome },
      count,
    } of groups.values()) {
      this.outcomes.inc({ outcome }, count);
      const fields = { cluster, plan: entry.plan, policy: entry.policy, count, why: entry.message };
      this.log[outcome === 'Failed' ? 'warn' : 'info'](fields, outcome);
    }
  }
}
