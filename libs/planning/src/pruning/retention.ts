import { UsageError, parseBytes, parseDuration } from '#contracts';
import { KEEPS_RETURNING } from '#ownership';

const MINUTE_MS = 60_000;
/** An empty database and its write-ahead log take half of this. */
const LEAST_SIZE_BYTES = 256 * 2 ** 20;

export interface RetentionSettings {
  readonly keepEvents?: string;
  readonly keepUnlinked?: string;
  readonly keepAudit?: string;
  readonly maxDatabaseSize?: string;
}

/** The most that the embedded database may take: a share of its volume, or a size. */
export interface SizeLimit {
  readonly share: number;
  readonly bytes: number;
}

/** The least for the log and the trail is the hour over which `KeepsReturning` counts. */
function lifeOf(flag: string, setting: string, [leastMs, least] = [KEEPS_RETURNING.withinMs, '1h']): number {
  const ms = setting === 'forever' ? Infinity : (parseDuration(setting) ?? 0);
  if (ms < leastMs) throw new UsageError(`${flag} takes a duration of at least ${least}, such as 90d, or forever`);
  return ms;
}

function limitOf(setting: string): SizeLimit {
  const [percent, bytes] = [Number(/^(\d+(?:\.\d+)?) ?%$/.exec(setting.trim())?.[1]), parseBytes(setting.trim()) ?? 0];
  if (percent > 0 && percent <= 100) return { share: percent / 100, bytes: Infinity };
  if (bytes >= LEAST_SIZE_BYTES) return { share: 1, bytes };
  throw new UsageError(
    '--max-database-size takes a share of the volume, such as 80%, or a size of at least 256Mi, such as 8Gi',
  );
}

/** How long the log and the audit trail are kept, and how much room they may take. */
export class Retention {
  readonly eventsMs: number;
  /** Somebody asked for `eventsMs`, so a lack of room does not shorten it. */
  readonly isEventsGiven: boolean;
  /** For the deleted objects that no policy ever linked. */
  readonly unlinkedMs: number;
  readonly auditMs: number;
  readonly limit?: SizeLimit;

  constructor({ keepEvents, keepUnlinked, keepAudit, maxDatabaseSize }: RetentionSettings) {
    this.eventsMs = lifeOf('--keep-events', keepEvents ?? '90d');
    this.isEventsGiven = keepEvents !== undefined;
    this.unlinkedMs = lifeOf('--keep-unlinked', keepUnlinked ?? keepEvents ?? '3h', [MINUTE_MS, '1m']);
    if (this.unlinkedMs > this.eventsMs)
      throw new UsageError(
        `--keep-unlinked cannot be longer than --keep-events, which is ${keepEvents ?? '90d'}; raise that too`,
      );
    this.auditMs = lifeOf('--keep-audit', keepAudit ?? 'forever');
    this.limit = maxDatabaseSize === undefined ? undefined : limitOf(maxDatabaseSize);
  }
}
