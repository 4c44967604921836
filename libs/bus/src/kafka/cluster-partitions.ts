// A cluster's commands go to the partition of its number, so that an executor fetches only those of its own clusters.
// If the topic has fewer partitions than the fleet has clusters, the numbers wrap around, and some clusters share one.
import type { Cluster, ICustomPartitioner, Message, PartitionAssigner } from 'kafkajs';
import { TOPICS, messageOf } from '#contracts';
import { kafkajs, rootCause } from './kafkajs.js';
import { nameIn } from './options.js';
import type { Session } from './session.js';

const PARTITIONS = { step: 32, most: 2048 };
/** How soon the planner, and an executor whose numbers wrap around, notice that the topic has more partitions. */
export const NOTICE_GROWTH_MS = 10_000;
/** The broker's answer if another executor has just added them. */
const HAS_ENOUGH = 'INVALID_PARTITIONS';

export type NumberedRecord = Message & { readonly clusterNumber?: number };

/** Any other record goes by its key. */
export const byClusterNumber: ICustomPartitioner = () => {
  const byKey = kafkajs().Partitioners.DefaultPartitioner();
  return (given) => {
    const { clusterNumber } = given.message as NumberedRecord;
    return clusterNumber === undefined ? byKey(given) : clusterNumber % given.partitionMetadata.length;
  };
};

/** Divides the partitions of these clusters among the members of a group, and leaves the rest unread. */
export const assignerOf =
  (numbers: readonly number[]): PartitionAssigner =>
  (given) => {
    const findTopicPartitionMetadata: Cluster['findTopicPartitionMetadata'] = (topic) => {
      const all = given.cluster.findTopicPartitionMetadata(topic);
      const wanted = new Set(numbers.map((number) => number % all.length));
      return all.filter(({ partitionId }) => wanted.has(partitionId));
    };
    return kafkajs().PartitionAssigners.roundRobin({ ...given, cluster: { findTopicPartitionMetadata } as Cluster });
  };

/** True if each of the numbers has its own partition already. Otherwise it adds some, if it may. Commands need no order, so that is safe. */
export async function ensurePartitions(session: Session, numbers: readonly number[]): Promise<boolean> {
  const [admin, topic] = [session.kafka.admin(), nameIn(session.access, TOPICS.commands)];
  await admin.connect();
  const present = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions.length ?? 0;
  const needed = Math.max(-1, ...numbers) + 1;
  const count = Math.min(PARTITIONS.most, Math.ceil(needed / PARTITIONS.step) * PARTITIONS.step);
  if (present < needed && present < count)
    try {
      await admin.createPartitions({ topicPartitions: [{ topic, count }] });
      session.access.log.info({}, `${topic} now has ${count} partitions, so that each cluster has its own`);
    } catch (error) {
      const cause = rootCause(error);
      if (cause.type === undefined) throw error;
      if (cause.type !== HAS_ENOUGH)
        session.access.log.info(
          { error: messageOf(cause) },
          `this executor also fetches other clusters' commands; to avoid that, give ${topic} ${count} partitions, or grant Alter on it`,
        );
    }
  await admin.disconnect();
  return present >= needed;
}
