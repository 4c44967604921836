import type { AuditEntry, CommandMessage } from '#contracts';
import { settleAbandoned } from './abandoned.js';
import type { Means } from './batch.js';
import { recordOf } from './ledger.js';
import { MARKS_A_BATCH, markObjects } from './marker.js';
import { RestoreQueue } from './restorer.js';
import { takeTurn } from './turn.js';
import { WorkQueue } from './work-queue.js';

export const LOOK_FOR_ABANDONED_MS = 10_000;

/** The executor's work in one cluster. Whatever a failed step drops is commanded again. */
export class Lane {
  private readonly deletions = new WorkQueue();
  private readonly marks = new Set<string>();
  private readonly restores: RestoreQueue;
  /** Outcomes that are in the trail, and that no step has given yet. */
  private readonly records: AuditEntry[] = [];
  private lookedAt = -Infinity;

  constructor(
    private readonly means: Means,
    private readonly cluster: string,
    private readonly stopping?: AbortSignal,
  ) {
    this.restores = new RestoreQueue(means, cluster);
  }

  get hasWork(): boolean {
    return !this.deletions.isEmpty || !this.restores.isEmpty || this.marks.size > 0;
  }

  accept({ type, data }: CommandMessage): void {
    if (type === 'dev.gleaner.command.delete') this.deletions.add(data.plan, data.uids);
    else if (type === 'dev.gleaner.command.restore') this.restores.add(data.restore);
    else for (const uid of data.uids) this.marks.add(uid);
  }

  /** One turn of each kind of work. Gives the outcomes that it, and any failed step before it, wrote to the trail. */
  async step(): Promise<AuditEntry[]> {
    try {
      await this.work();
      return this.records.splice(0);
    } catch (error) {
      // The retry then has something to do, and so succeeds only if the database does.
      this.lookedAt = -Infinity;
      throw error;
    }
  }

  private async work(): Promise<void> {
    const { means, cluster, records } = this;
    if (means.elapsedMs() - this.lookedAt >= LOOK_FOR_ABANDONED_MS) {
      this.lookedAt = means.elapsedMs();
      records.push(...(await settleAbandoned(means, cluster)).map(recordOf));
    }
    await this.restores.takeTurn((written) => records.push(...written));
    if (!this.deletions.isEmpty)
      await takeTurn(means, cluster, this.deletions, this.stopping, (results) =>
        records.push(...results.map(recordOf)),
      );

    const uids: string[] = [];
    for (const uid of this.marks) if (this.marks.delete(uid) && uids.push(uid) >= MARKS_A_BATCH) break;
    if (uids.length > 0) records.push(...(await markObjects(means, cluster, uids)));
  }
}
