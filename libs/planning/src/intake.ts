import type { Batch, Position } from '#bus';
import {
  type AuditEntry,
  type ClusterMessage,
  GLEANER_ACTOR,
  type TOPICS,
  isPolicyMessage,
  isStreamMessage,
} from '#contracts';
import {
  type Sql,
  addPause,
  appendAudit,
  breakStreams,
  lockPartition,
  readOffset,
  setAside,
  shareIntake,
  writeOffset,
} from '#store';
import { meet, takeClusterMessages } from './cluster-intake.js';
import { takePolicyMessages } from './policy-intake.js';
import { StreamIntake } from './stream-intake.js';

export type EventBatch = Batch<typeof TOPICS.events>;

/** Kafka has moved past what the database holds, so people's decisions may be lost too. */
async function recoverFromRestore(sql: Sql): Promise<AuditEntry[]> {
  const reason = 'the database is behind Kafka: it was restored or emptied, or events expired unread';
  await breakStreams(sql, reason);
  return addPause(sql, { reason }, GLEANER_ACTOR);
}

/** Records the batch's place in Kafka, and says how it lies against what was recorded before. */
async function advanceOffset(sql: Sql, position: Position): Promise<'next' | 'repeat' | 'ahead'> {
  const { topic, partition, firstOffset, nextOffset, endOffset, lastTime } = position;
  await lockPartition(sql, partition);
  const stored = await readOffset(sql, topic, partition);
  const expected = BigInt(stored?.nextOffset ?? 0);
  // A topic that was made anew has low offsets too, but later times.
  if (stored && BigInt(nextOffset) <= expected && lastTime <= Number(stored.lastTime)) return 'repeat';
  await writeOffset(sql, topic, partition, { nextOffset, endOffset, lastTime: String(lastTime) });
  return BigInt(firstOffset) > expected ? 'ahead' : 'next';
}

/** One transaction: append to the log, update the lifecycles, and note what needs judging. True if the database has lost events. */
export async function takeEvents(sql: Sql, { messages, unreadable, position }: EventBatch): Promise<boolean> {
  const trail: AuditEntry[] = [];
  await shareIntake(sql);
  const place = position && (await advanceOffset(sql, position));
  if (place === 'repeat') return false;
  if (place === 'ahead') trail.push(...(await recoverFromRestore(sql)));
  if (position) await setAside(sql, position.topic, position.partition, unreadable);
  const clusters = await meet(sql, messages);
  // Before any cluster's row is written, since a change of policies locks in that order too.
  await takePolicyMessages(sql, messages.filter(isPolicyMessage), clusters);
  trail.push(
    ...(await takeClusterMessages(
      sql,
      messages.filter((each): each is ClusterMessage => !isStreamMessage(each) && !isPolicyMessage(each)),
    )),
  );
  await new StreamIntake(sql, clusters).take(messages.filter(isStreamMessage));
  await appendAudit(sql, trail);
  return place === 'ahead';
}
