// Stage 1, intake: stores batches of the watchers' messages.
import type { Batch } from '#bus';
import {
  type AuditEntry,
  type ClusterMessage,
  type EventMessage,
  TOPICS,
  isPolicyMessage,
  isStreamMessage,
  isWindowMessage,
} from '#contracts';
import {
  type Sql,
  appendAudit,
  lockBatch,
  pauseRestored,
  readKnown,
  setAside,
  touchKeys,
  writePositions,
} from '#store';
import { registerClusters, takeClusterMessages } from './intake/clusters.js';
import { type Checked, checkOffset } from './intake/offsets.js';
import { takePolicyMessages } from './intake/policies.js';
import { StreamIntake, namedIn } from './intake/streams.js';
import { takeWindowMessages } from './intake/windows.js';

export type EventBatch = Batch<typeof TOPICS.events>;

const BEHIND = 'the database is behind Kafka: it was restored or emptied, or events expired unread';

export interface Taken extends Pick<Checked, 'isBehind' | 'rereadFrom'> {
  /** The batch's clusters in which something may need judging. */
  readonly clusters: readonly string[];
}

export const isHeartbeat = ({ type }: EventMessage): boolean => type === 'dev.gleaner.cluster.heartbeat';

const isUrgent = (each: EventMessage): boolean => isHeartbeat(each) || isPolicyMessage(each) || isWindowMessage(each);

const isClusterMessage = (each: EventMessage): each is ClusterMessage => each.type.startsWith('dev.gleaner.cluster.');

/**
 * One transaction for batches of different partitions: append to the log, update the lifecycles, and note what needs
 * judging.
 */
export async function takeBatches(sql: Sql, batches: readonly EventBatch[]): Promise<Taken[]> {
  const offered = batches.flatMap(({ messages }) => messages);
  const named = {
    partitions: batches.flatMap(({ position }) => position ?? []),
    clusters: [...new Set(offered.map(({ data }) => data.cluster))],
    streams: namedIn(offered.filter(isStreamMessage)),
  };
  // The heartbeats' topic waits for no rebuild, and for no batch that one is waiting for.
  await lockBatch(sql, named.partitions, !offered.every(isUrgent));
  let known = await readKnown(sql, named);

  const checked: Checked[] = [];
  for (const { position, reader } of batches) {
    const stored = known.offsets.find(
      (each) => each.topic === position?.topic && each.partition === position.partition,
    );
    checked.push(position ? await checkOffset(stored, position, reader) : {});
  }
  const trail: AuditEntry[] = [];
  if (checked.some(({ isBehind }) => isBehind)) {
    // This also has every stream listed again, which reveals lost events in partitions that are quiet.
    trail.push(...(await pauseRestored(sql, BEHIND)));
    known = await readKnown(sql, named);
  }

  const taken = batches.filter(({ position }, i) => !position || checked[i]?.offset);
  for (const { position, unreadable } of taken)
    if (position) await setAside(sql, position.topic, position.partition, unreadable);
  // A heartbeat lets the executor act, and the offsets of a new topic cannot show that the database is an old copy.
  const messages = taken.flatMap((batch) =>
    batch.position?.topic === TOPICS.heartbeats && known.isUnchecked
      ? batch.messages.filter((each) => !isHeartbeat(each))
      : batch.messages,
  );
  const clusters = await registerClusters(sql, messages, known.clusters);
  // A change of policies locks `policy_sources` before any cluster's row. The same order here avoids a deadlock.
  await takePolicyMessages(sql, messages.filter(isPolicyMessage), clusters);
  trail.push(
    ...(await takeWindowMessages(sql, messages.filter(isWindowMessage), clusters)),
    ...(await takeClusterMessages(sql, messages.filter(isClusterMessage))),
  );
  const moved = await new StreamIntake(sql, { ...known, clusters }).take(messages.filter(isStreamMessage));
  const offsets = checked.flatMap(({ offset }) => offset ?? []);
  await writePositions(sql, offsets, moved.streams);
  await touchKeys(sql, moved.keys);
  await appendAudit(sql, trail);

  const others = messages.filter((each) => !isStreamMessage(each) && !isHeartbeat(each));
  const changed = new Set([...moved.clusters, ...others.map(({ data }) => data.cluster)]);
  return batches.map((batch, i) => ({
    isBehind: checked[i]?.isBehind,
    rereadFrom: checked[i]?.rereadFrom,
    clusters: [...new Set(batch.messages.map(({ data }) => data.cluster))].filter((name) => changed.has(name)),
  }));
}

export const takeEvents = async (sql: Sql, batch: EventBatch): Promise<Taken> =>
  (await takeBatches(sql, [batch]))[0] as Taken;
