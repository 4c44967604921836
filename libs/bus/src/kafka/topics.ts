import type { Admin, ITopicConfig } from 'kafkajs';
import { type Topic, TOPICS } from '#contracts';
import { sleep } from '#runtime';
import type { Session } from './session.js';

/** Fixed: with another count, a stream's key would move to another partition and lose its order. */
const PARTITIONS = 12;
const COMMANDS_KEPT_MS = 24 * 60 * 60 * 1000;
const LEADER_POLLS = 40;
const LEADER_POLL_MS = 50;

const define = (topic: Topic, numPartitions: number, settings: Record<string, string>): ITopicConfig => ({
  topic,
  numPartitions,
  // The broker's default.
  replicationFactor: -1,
  // kafkajs reads only gzip, so the broker must not compress with a codec of its own.
  configEntries: Object.entries({ 'compression.type': 'producer', ...settings }).map(([name, value]) => ({
    name,
    value,
  })),
});

const DEFINITIONS = [
  define(TOPICS.events, PARTITIONS, { 'cleanup.policy': 'delete' }),
  define(TOPICS.commands, PARTITIONS, { 'cleanup.policy': 'delete', 'retention.ms': String(COMMANDS_KEPT_MS) }),
  define(TOPICS.control, 1, { 'cleanup.policy': 'compact' }),
];

/** Leaders take up new partitions a moment later. A request sent before that is stored in part, and then repeated. */
async function untilServed(admin: Admin, topics: ITopicConfig[], signal: AbortSignal): Promise<void> {
  for (let polls = 1; ; polls++) {
    try {
      for (const { topic } of topics) await admin.fetchTopicOffsets(topic);
      return;
    } catch (error) {
      if (polls === LEADER_POLLS || signal.aborted) throw error;
      await sleep(LEADER_POLL_MS, signal);
    }
  }
}

/** Creates the topics that are missing, and leaves the others as they are. Another service may be doing the same. */
export async function ensureTopics(session: Session): Promise<void> {
  const admin = session.kafka.admin();
  await admin.connect();
  const present = await admin.listTopics();
  const topics = DEFINITIONS.filter(({ topic }) => !present.includes(topic));
  if (topics.length > 0) {
    // "Already exists" is no error to kafkajs, but its own wait for leaders fails on a topic not yet known.
    await admin.createTopics({ topics, waitForLeaders: false });
    await untilServed(admin, topics, session.signal);
  }
  await admin.disconnect();
}
