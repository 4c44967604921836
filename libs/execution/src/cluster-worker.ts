import type { AuditEntry, CommandMessage } from '#contracts';
import { Inspector } from './cascades/inspector.js';
import type { ExecutorContext } from './context.js';
import { settleAbandoned } from './deleting/abandoned.js';
import { followUp } from './deleting/follow-up.js';
import { type Result, recordOf } from './deleting/ledger.js';
import { runBatches } from './deleting/run-batches.js';
import { WorkQueue } from './deleting/work-queue.js';
import { MARKS_PER_BATCH, markObjects } from './marks.js';
import { RestoreQueue, restoreObjects } from './restore/pass.js';
import { unstickObject } from './unstick.js';

export const ABANDONED_CHECK_MS = 10_000;
const LONGEST_IDLE_MS = 3_600_000;

/**
 * The executor's work in one cluster. `accept` only queues, and may be called during a step. Steps never overlap.
 * Whatever a failed step drops, the planner sends again.
 */
export class ClusterWorker {
  private readonly deletions = new WorkQueue();
  private readonly marks = new Set<string>();
  private readonly unsticks = new Set<string>();
  private readonly restores: RestoreQueue;
  private readonly inspector: Inspector;
  /** Audit records that are committed, and that no step has returned yet. */
  private readonly records: AuditEntry[] = [];
  private readonly putBacks: Promise<void>[] = [];
  private lookedAt = -Infinity;
  private followUpAt = Infinity;

  constructor(
    private readonly context: ExecutorContext,
    private readonly cluster: string,
    private readonly stopping?: AbortSignal,
  ) {
    this.restores = new RestoreQueue(context, cluster);
    this.inspector = new Inspector(context, cluster);
  }

  get hasWork(): boolean {
    return (
      !this.deletions.isEmpty ||
      !this.restores.isEmpty ||
      !this.inspector.isEmpty ||
      this.marks.size + this.unsticks.size > 0
    );
  }

  /** How long it may wait for a command, or for `lookAtIntents`, before its next step. */
  get idleMs(): number {
    return Math.max(0, Math.min(LONGEST_IDLE_MS, this.followUpAt - this.context.elapsedMs()));
  }

  accept({ type, data }: CommandMessage): void {
    if (type === 'dev.gleaner.command.delete') this.deletions.add(data.plan, data.uids);
    else if (type === 'dev.gleaner.command.restore') this.restores.add(data.restore);
    else if (type === 'dev.gleaner.command.inspect') this.inspector.add(data.plan);
    else if (type === 'dev.gleaner.command.unstick') this.unsticks.add(data.unstick);
    else for (const uid of data.uids) this.marks.add(uid);
  }

  /** Makes the next step begin with the intents that no command will come for. */
  lookAtIntents(): void {
    this.lookedAt = -Infinity;
  }

  /** Does some of each kind of work. Returns the audit records that it, and any failed step before it, wrote. */
  async step(): Promise<AuditEntry[]> {
    try {
      await this.work();
      return this.records.splice(0);
    } catch (error) {
      // This makes the retry use the database. With nothing to do, it would report a recovery while the database is still down.
      this.lookedAt = -Infinity;
      throw error;
    }
  }

  private readonly report = (records: readonly AuditEntry[]): void => {
    for (const record of records) this.records.push(record);
  };

  private readonly onSettled = (results: readonly Result[]): void => {
    this.report(results.map(recordOf));
    for (const id of new Set(results.flatMap(({ putBack }) => putBack ?? []))) this.putBack(id);
    if (results.some(({ outcome }) => outcome === 'Deleted' || outcome === 'AlreadyGone')) this.followUpAt = -Infinity;
  };

  /** An owner is missing its object, so this starts at once, alongside the batches in flight. If it fails, it is queued like any restore. */
  private putBack(id: string): void {
    this.putBacks.push(restoreObjects(this.context, this.cluster, id).then(this.report, () => this.restores.add(id)));
  }

  private async settleAbandoned(): Promise<void> {
    [this.lookedAt, this.followUpAt] = [this.context.elapsedMs(), -Infinity];
    this.onSettled(await settleAbandoned(this.context, this.cluster));
  }

  private async work(): Promise<void> {
    const { context, cluster } = this;
    // First, or the steps below would find these objects missing, and record this executor's own deletions as `AlreadyGone`.
    this.onSettled(await context.ledger.settleAgain(cluster));
    if (this.lookedAt === -Infinity) await this.settleAbandoned();
    for (const id of [...this.unsticks]) {
      this.unsticks.delete(id);
      this.report(await unstickObject(context, cluster, id));
    }
    if (!this.deletions.isEmpty) await runBatches(context, cluster, this.deletions, this.stopping, this.onSettled);
    // After the deletions, so that the first one in a quiet cluster does not wait for it.
    if (context.elapsedMs() - this.lookedAt >= ABANDONED_CHECK_MS) await this.settleAbandoned();
    if (context.elapsedMs() >= this.followUpAt) {
      const { records, putBacks, inMs } = await followUp(context, cluster);
      this.report(records);
      for (const id of putBacks) this.putBack(id);
      this.followUpAt = context.elapsedMs() + inMs;
    }
    await Promise.all(this.putBacks.splice(0));
    await this.restores.step(this.report);
    if (!this.inspector.isEmpty) await this.inspector.step();

    const uids: string[] = [];
    for (const uid of this.marks) if (this.marks.delete(uid) && uids.push(uid) >= MARKS_PER_BATCH) break;
    if (uids.length > 0) this.report(await markObjects(context, cluster, uids));
  }
}
