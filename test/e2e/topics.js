// Reads and writes Kafka with the plain client, which shares no code with Gleaner's bus.
import { randomUUID } from 'node:crypto';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { until } from '../lab/index.js';

const clientOf = ({ address }) => new Kafka({ brokers: [address], logLevel: logLevel.NOTHING });

async function using(client, work) {
  await client.connect();
  try {
    return await work(client);
  } finally {
    await client.disconnect();
  }
}

/** At least all that the topics hold now, as `{topic, key, value, contentType}`, in each partition's order. */
export async function readTopics(kafka, topics) {
  const client = clientOf(kafka);
  const unread = new Map();
  await using(client.admin(), async (admin) => {
    for (const topic of topics)
      for (const { partition, low, high } of await admin.fetchTopicOffsets(topic))
        if (low !== high) unread.set(`${topic}/${partition}`, Number(high) - 1);
  });
  const records = [];
  await using(client.consumer({ groupId: randomUUID(), maxWaitTimeInMs: 100 }), async (consumer) => {
    await consumer.subscribe({ topics, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachMessage: async ({ topic, partition, message: { key, value, headers, offset } }) => {
        records.push({ topic, key: String(key), value: String(value), contentType: String(headers['content-type']) });
        if (Number(offset) >= unread.get(`${topic}/${partition}`)) unread.delete(`${topic}/${partition}`);
      },
    });
    await until('the ends of the topics', () => unread.size === 0);
  });
  return records;
}

export const publish = (kafka, topic, messages) =>
  using(clientOf(kafka).producer({ createPartitioner: Partitioners.DefaultPartitioner }), (producer) =>
    producer.send({ topic, messages }),
  );

export const endOffsets = (kafka, topic) => using(clientOf(kafka).admin(), (admin) => admin.fetchTopicOffsets(topic));

export const committedOffsets = (kafka, groupId, topic) =>
  using(clientOf(kafka).admin(), (admin) => admin.fetchOffsets({ groupId, topics: [topic] }));
