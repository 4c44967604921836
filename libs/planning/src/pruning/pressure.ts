// Whether the embedded database is short of room, and what to tell its operator.
import { formatBytes } from '#contracts';
import type { Room, VolumeUse } from '#store';
import type { SizeLimit } from './retention.js';

/** Shares of the limit. The last eighth is for deleted rows that wait for a vacuum, and for a burst between two looks. */
const WARN_FROM = 3 / 4;
const PRUNE_FROM = 7 / 8;

export interface Pressure extends VolumeUse {
  /** How much must go, if any. */
  readonly excessBytes: number;
  /** The same, if no other files were on the disk. */
  readonly ownExcessBytes: number;
}

/** `reusableBytes` are inside the files, and hold nothing. */
export function pressureOf(
  { disk, sizeBytes, grownBytes }: Room,
  reusableBytes: number,
  { share, bytes }: SizeLimit,
): Pressure {
  const usedBytes = Math.round(grownBytes - reusableBytes);
  // On a disk that it shares, its volume is what the other files leave.
  const limitBytes = Math.round(Math.min(bytes, share * (sizeBytes + disk.freeBytes)));
  const ownLimit = Math.min(bytes, share * disk.sizeBytes);
  const excess = (limit: number): number => Math.max(0, usedBytes - PRUNE_FROM * limit);
  const use = { sizeBytes, usedBytes, limitBytes, excessBytes: excess(limitBytes), ownExcessBytes: excess(ownLimit) };
  if (usedBytes <= WARN_FROM * limitBytes) return use;

  const effect =
    use.excessBytes > 0
      ? 'so history is pruned early'
      : `and history will be pruned early from ${formatBytes(Math.round(PRUNE_FROM * limitBytes))}`;
  const fix =
    usedBytes <= WARN_FROM * ownLimit
      ? `other files leave only ${formatBytes(disk.freeBytes)} free on its disk, so free some space`
      : `${limitBytes === bytes ? 'raise --max-database-size' : 'enlarge the volume'}, shorten the retention, or move to Postgres with \`gleaner migrate\``;
  const warning = `the database needs ${formatBytes(usedBytes)} of the ${formatBytes(limitBytes)} that it may take, ${effect}; ${fix}`;
  return { ...use, warning };
}
