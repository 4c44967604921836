import { Injectable } from '@nestjs/common';
import { UserError } from '#contracts';
import { Log } from '#runtime';
import {
  Database,
  ElectedJob,
  pruneAudit,
  pruneExpiryWarnings,
  pruneKubeRequests,
  pruneLog,
  pruneSearchIndex,
  pruneUnlinked,
  readPolicies,
  readPosition,
} from '#store';
import { Retention } from './retention.js';
import { VolumeGuard } from './volume-guard.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const LONGEST_WAIT_MS = 30 * MINUTE_MS;

/** Prunes unlinked history every minute, and the rest every hour. Both happen more often under a short retention. */
@Injectable()
export class Pruner extends ElectedJob {
  private readonly guard?: VolumeGuard;
  /** In the lane of the readers, so that deletions come first. */
  private readonly patient: Database;
  private readonly heard = new Map<string, number>();
  private restDueAt = -Infinity;

  constructor(
    database: Database,
    log: Log,
    private readonly retention: Retention,
  ) {
    super(database, log, 'prune', Math.min(MINUTE_MS, retention.unlinkedMs / 4));
    this.patient = database.inLane('Reader');
    const [{ folder }, { limit }] = [database, retention];
    this.guard = folder && limit ? new VolumeGuard(this.patient, log, retention, folder, limit) : undefined;
  }

  protected async step(signal: AbortSignal): Promise<void> {
    const { eventsMs, unlinkedMs, auditMs } = this.retention;
    // Time before the log's start does not count towards `unusedFor`. Twice that leaves room for blind time.
    const { policies } = await this.patient.read(readPolicies);
    const neededMs = Math.max(0, ...policies.map(({ unusedForMs = 0 }) => 2 * unusedForMs));
    const objects =
      unlinkedMs < eventsMs ? await pruneUnlinked(this.patient, unlinkedMs, { signal, heard: this.heard }) : 0;
    if (objects > 0) this.log.debug({ objects }, 'pruned the history of unlinked objects');
    if (await this.isRestDue()) {
      await this.pruneTheRest(Math.max(eventsMs, neededMs), signal);
      if (!signal.aborted) this.restDueAt = performance.now() + Math.min(HOUR_MS, eventsMs / 12, auditMs / 12);
    }
    await this.guard?.keepWithin(neededMs, signal);
  }

  /** Pruning the log fails an export that is under way, so it waits for one, but not for long. */
  private async isRestDue(): Promise<boolean> {
    const lateMs = performance.now() - this.restDueAt;
    return lateMs >= 0 && (lateMs > LONGEST_WAIT_MS || (await this.patient.read(readPosition)).heldSince === null);
  }

  private async pruneTheRest(eventsMs: number, signal: AbortSignal): Promise<void> {
    const { auditMs } = this.retention;
    await this.patient.read(pruneExpiryWarnings);
    const records = auditMs < Infinity ? await this.pruneTrail(auditMs) : 0;
    const rows = eventsMs < Infinity ? await pruneLog(this.patient, eventsMs, signal) : 0;
    await this.patient.transaction(pruneSearchIndex);
    await pruneKubeRequests(this.patient, signal);
    if (records + rows > 0) this.log.info({ rows, records }, 'pruned the event log and the audit trail');
  }

  /** A chain that was tampered with is evidence, and trying again at once would not fix it. */
  private pruneTrail(keepMs: number): Promise<number> {
    return pruneAudit(this.patient, keepMs).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.log.error({ error: error.message }, 'the audit trail is not pruned');
      return 0;
    });
  }
}
