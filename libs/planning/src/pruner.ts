import { Injectable, Optional } from '@nestjs/common';
import { UsageError, UserError, parseDuration } from '#contracts';
import { KEEPS_RETURNING } from '#ownership';
import { Log } from '#runtime';
import {
  Database,
  ElectedJob,
  pruneAudit,
  pruneExpiryWarnings,
  pruneKubeRequests,
  pruneLog,
  pruneSearchIndex,
  readPolicies,
} from '#store';

const HOUR_MS = 3_600_000;

export interface RetentionSettings {
  readonly keepEvents?: string;
  readonly keepAudit?: string;
}

/** At least the hour over which `KeepsReturning` counts. */
function lifeOf(flag: string, setting = 'forever'): number {
  const ms = setting === 'forever' ? Infinity : (parseDuration(setting) ?? 0);
  if (ms < KEEPS_RETURNING.withinMs)
    throw new UsageError(`${flag} takes a duration of at least 1h, such as 90d, or forever`);
  return ms;
}

/** How long the log and the audit trail are kept. */
export class Retention {
  readonly eventsMs: number;
  readonly auditMs: number;

  constructor({ keepEvents, keepAudit }: RetentionSettings) {
    this.eventsMs = lifeOf('--keep-events', keepEvents);
    this.auditMs = lifeOf('--keep-audit', keepAudit);
  }
}

/** Prunes at the start and every hour. Without a `Retention` it keeps everything. */
@Injectable()
export class Pruner extends ElectedJob {
  constructor(
    database: Database,
    log: Log,
    @Optional() private readonly retention?: Retention,
  ) {
    super(database, log, 'prune', HOUR_MS);
  }

  protected async step(signal: AbortSignal): Promise<void> {
    const { eventsMs = Infinity, auditMs = Infinity } = this.retention ?? {};
    await this.database.read(pruneExpiryWarnings);
    const records = auditMs < Infinity ? await this.pruneTrail(auditMs) : 0;
    const rows = eventsMs < Infinity ? await pruneLog(this.database, await this.neededMs(eventsMs), signal) : 0;
    await this.database.transaction(pruneSearchIndex);
    await pruneKubeRequests(this.database, signal);
    if (records + rows > 0) this.log.info({ rows, records }, 'pruned the event log and the audit trail');
  }

  /** Time before the log's start does not count towards `unusedFor`. Twice that leaves room for blind time. */
  private async neededMs(keepMs: number): Promise<number> {
    const { policies } = await this.database.read(readPolicies);
    return Math.max(keepMs, ...policies.map(({ unusedForMs = 0 }) => 2 * unusedForMs));
  }

  /** A chain that was tampered with is evidence, and trying again at once would not fix it. */
  private pruneTrail(keepMs: number): Promise<number> {
    return pruneAudit(this.database, keepMs).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.log.error({ error: error.message }, 'the audit trail is not pruned');
      return 0;
    });
  }
}
