import type { Extent, PartitionReader, Position } from '#bus';
import { TOPICS } from '#contracts';
import type { Offset, Partition } from '#store';

export interface Checked {
  /** The database lacks events from before the batch, so it may lack people's decisions too. It is paused. */
  readonly isBehind?: boolean;
  /** Kafka still holds some of them. The batch was not stored, and the partition must be read again from this offset. */
  readonly rereadFrom?: string;
  /** What to store, if the batch is to be taken in. */
  readonly offset?: Partition & Offset;
}

/** Compares a batch's offsets with the stored one. The caller holds the partition's lock. */
export async function checkOffset(
  stored: Offset | undefined,
  position: Position,
  reader?: PartitionReader,
): Promise<Checked> {
  const { topic, partition, firstOffset, nextOffset, endOffset } = position;
  const [expected, latest] = [BigInt(stored?.nextOffset ?? 0), Number(stored?.lastTime ?? -1)];
  // Ask Kafka while holding the lock: another planner may have read further since this batch's `endOffset` was fetched.
  const extent = async (): Promise<Extent> => (await reader?.readExtent()) ?? { start: firstOffset, end: endOffset };

  const isBehind = BigInt(firstOffset) > expected;
  // Old heartbeats would say nothing true.
  if (isBehind && reader && topic === TOPICS.events) {
    const start = BigInt((await extent()).start);
    const from = start > expected ? start : expected;
    if (from < BigInt(reader.readFrom)) return { isBehind, rereadFrom: String(from) };
  }
  const isLow = BigInt(nextOffset) <= expected;
  // A topic that was re-created has low offsets too. But it has later times, or it ends before the stored offset.
  if (isLow && position.lastTime <= latest)
    if (BigInt(endOffset) >= expected || BigInt((await extent()).end) >= expected) return {};
  const lastTime = String(isLow ? position.lastTime : Math.max(latest, position.lastTime));
  return { isBehind, offset: { topic, partition, nextOffset, endOffset, lastTime } };
}
