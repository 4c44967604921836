import type { Producer } from 'kafkajs';
import { type CommandMessage, type Message, TOPICS, type Topic, messageOf } from '#contracts';
import { BatchQueue } from '../batch-queue.js';
import { closedError } from '../waiting.js';
import { NOTICE_GROWTH_MS, type NumberedRecord, byClusterNumber } from './cluster-partitions.js';
import { type Encoded, MOST_REQUEST_BYTES, encode } from './encode.js';
import { kafkajs, rootCause } from './kafkajs.js';
import { type KafkaBusOptions, nameIn, timeoutsOf } from './options.js';
import { Outage } from './outage.js';
import { Session } from './session.js';
import { ensureTopics } from './topics.js';

const ALL_REPLICAS = -1;
/**
 * Compressing a smaller request saves little, and would delay a single event in the producer, the broker and the
 * consumer.
 */
const LEAST_COMPRESSED_BYTES = 2048;
/**
 * The broker's own wait for its replicas ends this much sooner than the request, so that its answer says what is wrong.
 */
const REPLICATION_MARGIN_MS = 2000;
/** Answers about the records themselves, which no retry changes. */
const REFUSALS = new Set<string | undefined>(['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_RECORD']);

/** Sends one request at a time, since kafkajs reorders concurrent ones. */
export class Publisher {
  private readonly outage: Outage;
  private readonly queue = new BatchQueue<Encoded>({
    capacity: MOST_REQUEST_BYTES,
    weigh: ({ bytes }) => bytes,
    deliver: (records, signal) => this.deliver(records, signal),
  });
  private current?: { session: Session; producer: Promise<Producer>; ensured: Set<Topic> };

  constructor(private readonly options: KafkaBusOptions) {
    this.outage = new Outage('publish to', options);
  }

  async publish(topic: Topic, messages: readonly Message[]): Promise<void> {
    const encoded = messages.map((message) => encode(topic, message));
    const { numberClusters } = this.options;
    if (topic !== TOPICS.commands || !numberClusters) return this.queue.add(encoded);
    const clusters = (messages as readonly CommandMessage[]).map(({ data }) => data.cluster);
    const numbers = await numberClusters([...new Set(clusters)]);
    const numbered = ({ record }: Encoded, i: number): NumberedRecord => ({
      ...record,
      clusterNumber: numbers.get(clusters[i]!),
    });
    await this.queue.add(encoded.map((each, i) => ({ ...each, record: numbered(each, i) })));
  }

  waitingFor(): string | undefined {
    return this.outage.waitingFor();
  }

  async close(): Promise<void> {
    await this.queue.close();
    this.discardProducer();
  }

  private async deliver(records: Encoded[], signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      try {
        await this.send(records);
        return this.outage.worked();
      } catch (error) {
        // kafkajs may still have the failed request queued. Without its sockets it cannot send that after the retry.
        this.discardProducer();
        signal.throwIfAborted();
        const cause = rootCause(error);
        if (REFUSALS.has(cause.type)) {
          this.outage.worked();
          throw new Error(
            `Kafka refused a message for ${nameIn(this.options, records[0]!.topic)}: ${messageOf(cause)}`,
          );
        }
        await this.outage.failed(error, signal);
      }
    }
  }

  private async send(records: Encoded[]): Promise<void> {
    if (!this.current) {
      const session = new Session(this.options);
      this.current = { session, producer: connectProducer(session, this.options), ensured: new Set() };
    }
    const { session, producer, ensured } = this.current;
    const connected = await session.within(producer);
    const topics = Object.values(TOPICS).filter((topic) => records.some((each) => each.topic === topic));
    if (topics.some((topic) => !ensured.has(topic))) await session.within(ensureTopics(session, topics));
    for (const topic of topics) ensured.add(topic);
    const topicMessages = topics.map((topic) => ({
      topic: nameIn(this.options, topic),
      messages: records.filter((each) => each.topic === topic).map(({ record }) => record),
    }));
    const { GZIP, None } = kafkajs().CompressionTypes;
    const compression = records.reduce((all, { bytes }) => all + bytes, 0) < LEAST_COMPRESSED_BYTES ? None : GZIP;
    const timeout = timeoutsOf(this.options).requestMs - REPLICATION_MARGIN_MS;
    const request = { topicMessages, compression, acks: ALL_REPLICAS, timeout };
    await session.within(connected.sendBatch(request));
  }

  private discardProducer(): void {
    this.current?.session.end(closedError());
    this.current = undefined;
  }
}

async function connectProducer(session: Session, { numberClusters }: KafkaBusOptions): Promise<Producer> {
  const producer = session.kafka.producer({
    // Not idempotent: after a lost reply kafkajs reuses the sequence numbers, and the broker then acknowledges the
    // next messages without storing them. A repeat does no harm, and all retries are ours.
    idempotent: false,
    retry: { retries: 0 },
    allowAutoTopicCreation: false,
    createPartitioner: byClusterNumber,
    ...(numberClusters && { metadataMaxAge: NOTICE_GROWTH_MS }),
  });
  await producer.connect();
  return producer;
}
