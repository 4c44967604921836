import { iso } from '#contracts';
import type { Log } from '#runtime';
import {
  type Database,
  pruneLog,
  pruneUnlinked,
  readHistorySize,
  readOldestBackup,
  readOldestUnpassed,
  readPosition,
  readRoom,
} from '#store';
import { type Pressure, pressureOf } from './pressure.js';
import type { Retention, SizeLimit } from './retention.js';

const HOUR_MS = 3_600_000;
/** However short room is, the last incident can still be looked into. */
const LEAST = { unlinkedMs: 600_000, linkedMs: 24 * HOUR_MS };
/** Above what a deleted object takes, so that a round prunes too little rather than too much. */
const OBJECT_BYTES = 4000;
const MOST_ROUNDS = 20;

/** Keeps the embedded database within its limit. It touches neither the audit trail nor the backups. */
export class VolumeGuard {
  private warnedAt = -Infinity;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly retention: Retention,
    private readonly folder: string,
    private readonly limit: SizeLimit,
  ) {}

  /** `neededMs` is how much of the log the policies need. */
  async keepWithin(neededMs: number, signal?: AbortSignal): Promise<void> {
    let pressure = await this.look();
    const keepMs = Math.min(LEAST.unlinkedMs, this.retention.unlinkedMs);
    let [objects, isSpent] = [0, false];
    for (let round = 0; round < MOST_ROUNDS && pressure.excessBytes > 0 && !isSpent && !signal?.aborted; round++) {
      const most = pressure.excessBytes / OBJECT_BYTES;
      const pruned = await pruneUnlinked(this.database, keepMs, { signal, most, isUrgent: true });
      [objects, isSpent] = [objects + pruned, pruned < most];
      if (pruned > 0) pressure = await this.look();
    }
    if (objects > 0) this.log.info({ objects }, 'pruned the history of unlinked objects early, for lack of room');
    // Linked history is not given up for other files on the disk, nor if all of it would be too little.
    const { ownExcessBytes, heldBytes } = pressure;
    if (isSpent && ownExcessBytes > 0 && ownExcessBytes < heldBytes)
      await this.shortenLog(ownExcessBytes / heldBytes, Math.max(LEAST.linkedMs, neededMs), signal);
  }

  /** Prunes a share of the log's time, from its start, and at most a tenth before the next look. */
  private async shortenLog(share: number, leastMs: number, signal?: AbortSignal): Promise<void> {
    const { database, retention } = this;
    const [now, oldest, { upgradedAt }, oldestBackup] = await database.read(
      async (sql) =>
        [await sql.now(), await readOldestUnpassed(sql), await readPosition(sql), await readOldestBackup(sql)] as const,
    );
    // What was stored before the upgrade keeps the time that it was promised, and it is the oldest.
    if (retention.isEventsGiven || oldest === undefined || (upgradedAt ?? -Infinity) > now - retention.eventsMs) return;
    // A restore finds the owner, and keeps the owner's backup, by the history of the deletion.
    const restorableMs = now - (oldestBackup ?? now) + HOUR_MS;
    const keepMs = Math.max(
      leastMs,
      restorableMs,
      Math.floor((now - oldest) * (1 - Math.min(0.1, Math.max(0.01, share)))),
    );
    const rows = oldest < now - keepMs ? await pruneLog(database, keepMs, signal) : 0;
    if (rows > 0) this.log.warn({ rows, before: iso(now - keepMs) }, 'pruned the event log early, for lack of room');
  }

  private async look(): Promise<Pressure & { heldBytes: number }> {
    const room = await readRoom(this.database, this.folder);
    // While even the files are small, it does not matter how full they are.
    const isSmall = pressureOf(room, 0, this.limit).warning === undefined;
    const { heldBytes, reusableBytes } = isSmall
      ? { heldBytes: 0, reusableBytes: 0 }
      : await readHistorySize(this.database);
    const pressure = pressureOf(room, reusableBytes, this.limit);
    this.database.health.volume = pressure;
    if (pressure.warning !== undefined && performance.now() - this.warnedAt >= HOUR_MS) {
      this.warnedAt = performance.now();
      this.log.warn({ warning: pressure.warning }, 'the embedded database is running out of room');
    }
    return { ...pressure, heldBytes };
  }
}
