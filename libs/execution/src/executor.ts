import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { AuditEntry, CommandMessage } from '#contracts';
import { Clusters } from '#kube';
import { BackupCipher, Log, Metrics, WakeSignal, repeat, sleep } from '#runtime';
import { Database, readClustersWithIntents } from '#store';
import { BackupLife, keepBackups } from './backups/upkeep.js';
import { ABANDONED_CHECK_MS, ClusterWorker } from './cluster-worker.js';
import type { ExecutorContext } from './context.js';
import { Ledger } from './deleting/ledger.js';

const UPKEEP_EVERY_MS = 3_600_000;

/** Their counters start at zero, or Prometheus would miss the first of each. */
const OUTCOMES = {
  Delete: ['Deleted', 'AlreadyGone', 'Refused', 'Failed'],
  Mark: ['Done', 'Failed'],
  Restore: ['Done', 'Refused', 'Failed'],
  Unstick: ['Done', 'Refused', 'Failed'],
};

/** One loop for each cluster, so that one that is down delays no other. */
@Injectable()
export class Executor implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly context: ExecutorContext;
  private readonly workers = new Map<
    string,
    { worker: ClusterWorker; wakeSignal: WakeSignal; leaving: AbortController }
  >();
  private readonly outcomes;
  private readonly loops = new Set<Promise<void>>();

  constructor(
    clusters: Clusters,
    private readonly database: Database,
    cipher: BackupCipher,
    private readonly log: Log,
    metrics: Metrics,
    private readonly life: BackupLife,
  ) {
    this.context = {
      clusters,
      database: database.routine,
      cipher,
      ledger: new Ledger(database.routine),
      elapsedMs: () => performance.now(),
    };
    this.outcomes = metrics.counter('executor_records_total', 'Outcomes written to the audit trail.', [
      'cluster',
      'action',
      'outcome',
    ]);
    metrics.followClusters(clusters);
  }

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    const { cipher } = this.context;
    const { database } = this;
    // The embedded database has no other executor.
    const clusters = (): string[] | undefined =>
      database.folder ? undefined : this.context.clusters.all.map(({ name }) => name);
    const upkeep = (): Promise<void> => keepBackups(database, cipher, this.life, this.log, { clusters: clusters() });
    this.track(repeat('expire and re-encrypt backups', this.log, signal, upkeep, () => sleep(UPKEEP_EVERY_MS, signal)));
    this.context.clusters.follow(() => this.syncClusters(), signal);
    const look = (): Promise<void> => this.lookAtIntents();
    this.track(
      repeat('look for unfinished deletions', this.log, signal, look, () => sleep(ABANDONED_CHECK_MS, signal)),
    );
  }

  /** Waits for the batches in flight, so that their outcomes are recorded. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.loops);
  }

  /**
   * Returns at once, so Kafka's offset is committed before the work is done. That is safe because the planner repeats a
   * command until it has an outcome. Commands for other clusters are for other executors.
   */
  accept(commands: readonly CommandMessage[]): void {
    for (const command of commands) {
      const { worker, wakeSignal } = this.workers.get(command.data.cluster) ?? {};
      worker?.accept(command);
      wakeSignal?.wake();
    }
  }

  /** One statement for all its clusters, so that a quiet one costs nothing. */
  private async lookAtIntents(): Promise<void> {
    for (const name of await this.context.database.read((sql) =>
      readClustersWithIntents(sql, [...this.workers.keys()]),
    )) {
      const { worker, wakeSignal } = this.workers.get(name) ?? {};
      worker?.lookAtIntents();
      wakeSignal?.wake();
    }
  }

  /** If a cluster leaves and returns, its old worker may still be finishing a batch. The intents handle that as they do a second executor. */
  private syncClusters(): void {
    const { clusters } = this.context;
    for (const [name, { leaving }] of this.workers)
      if (!clusters.get(name) && this.workers.delete(name)) leaving.abort();
    for (const { name } of clusters.all.filter((each) => !this.workers.has(each.name))) {
      const [wakeSignal, leaving] = [new WakeSignal(), new AbortController()];
      const signal = AbortSignal.any([this.stopping.signal, leaving.signal]);
      const worker = new ClusterWorker(this.context, name, signal);
      this.workers.set(name, { worker, wakeSignal, leaving });
      for (const [action, outcomes] of Object.entries(OUTCOMES))
        for (const outcome of outcomes) this.outcomes.inc({ cluster: name, action, outcome }, 0);
      const step = async (): Promise<boolean> => {
        this.report(await worker.step());
        return worker.hasWork;
      };
      this.track(
        repeat(`execute plans in ${name}`, this.log, signal, step, () => wakeSignal.wait(worker.idleMs, signal)),
      );
    }
  }

  private track(loop: Promise<void>): void {
    this.loops.add(loop);
    void loop.then(() => this.loops.delete(loop));
  }

  /** One line for each plan and outcome. */
  private report(records: readonly AuditEntry[]): void {
    const groups = new Map<string, { first: AuditEntry; count: number }>();
    for (const record of records) {
      const key = [record.action, record.outcome, record.plan ?? record.policy].join();
      groups.set(key, { first: groups.get(key)?.first ?? record, count: (groups.get(key)?.count ?? 0) + 1 });
    }
    for (const { first, count } of groups.values()) {
      const { action, outcome, cluster, plan, policy, message } = first;
      this.outcomes.inc({ cluster: cluster ?? '', action, outcome }, count);
      this.log[outcome === 'Failed' ? 'warn' : 'info'](
        { cluster, plan, policy, count, why: message },
        `${action}: ${outcome}`,
      );
    }
  }
}
