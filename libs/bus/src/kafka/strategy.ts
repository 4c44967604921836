import { type CustomTransportStrategy, ServerKafka } from '@nestjs/microservices';
import type { Consumer, ConsumerConfig, EachBatchPayload } from 'kafkajs';
import { TOPICS } from '#contracts';
import { handleWithRetries } from '../handlers.js';
import { waitAtMost, closedError, unlessAborted } from '../waiting.js';
import { NOTICE_GROWTH_MS, assignerOf, ensurePartitions } from './cluster-partitions.js';
import { type KafkaBusOptions, logicalTopic, nameIn, timeoutsOf } from './options.js';
import { Outage } from './outage.js';
import { Partitions } from './partitions.js';
import { QUICK_RETRIES, Session } from './session.js';
import { ensureTopics } from './topics.js';

const HEARTBEAT_MS = 1000;
/** A fetch returns as soon as there is a message, so this costs no latency. Leaving the group waits for it. */
const FETCH_WAIT_MS = 500;
/** Compressed, so a tenth or less of what they take in memory. A larger record batch still arrives. */
const FETCH_BYTES = { maxBytesPerPartition: 128 * 1024, maxBytes: 2 ** 20 };
/** The longest wait for leaving the group, and again for kafkajs's last retries. */
const CLOSING_MS = 1000;
/** The longest wait for the batches in hand to be handled and committed. The next reader repeats what is not. */
const LAST_COMMIT_MS = 500;

/** Nest's Kafka transport, changed to deliver batches and to outlast any outage. */
export class BatchingServerKafka extends ServerKafka implements CustomTransportStrategy {
  private readonly outage: Outage;
  private readonly stopping = new AbortController();
  private readonly partitions: Partitions;
  private regrouping = new AbortController();
  private clusterNumbers?: readonly number[];
  private running?: Promise<void>;
  private current?: { session: Session; consumer?: Consumer; isWorking: () => boolean };

  constructor(private readonly bus: KafkaBusOptions) {
    super({
      client: { brokers: [...bus.brokers], clientId: bus.clientId },
      consumer: { groupId: nameIn(bus, bus.group.id) },
      postfixId: '',
    });
    this.partitions = new Partitions(bus, bus.group.commit);
    this.outage = new Outage('read from', bus);
  }

  /** Returns at once, so that a service answers its probes while Kafka is away. */
  override listen(callback: () => void): Promise<void> {
    this.running ??= this.run();
    callback();
    return Promise.resolve();
  }

  regroup(id: string): void {
    const groupId = nameIn(this.bus, id);
    if (groupId === this.groupId) return;
    this.groupId = groupId;
    this.regrouping.abort();
  }

  /** Reads only the commands of the clusters with these numbers. All members of its group must give the same. */
  readCommandsOf(numbers: Iterable<number>): void {
    const sorted = [...numbers].sort((a, b) => a - b);
    if (sorted.join() === this.clusterNumbers?.join()) return;
    this.clusterNumbers = sorted;
    this.regrouping.abort();
  }

  waitingFor(): string | undefined {
    if (this.current?.isWorking()) return undefined;
    return this.outage.waitingFor() ?? `Kafka at ${this.bus.brokers.join(', ')}: not in the group ${this.groupId}`;
  }

  override async close(): Promise<void> {
    this.stopping.abort(closedError());
    const { session, consumer } = this.current ?? {};
    // Leaving the group lets another replica take the partitions without waiting for the session timeout.
    if (consumer) {
      await waitAtMost(LAST_COMMIT_MS, this.partitions.idle());
      await waitAtMost(CLOSING_MS, consumer.disconnect());
    }
    session?.end(closedError());
    if (this.running) await waitAtMost(CLOSING_MS, this.running);
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const session = new Session(this.bus);
      this.current = { session, isWorking: () => false };
      try {
        await session.within(this.startConsuming(session));
        await this.untilRegrouped(session);
      } catch (error) {
        // Stops the fetchers that have not failed by themselves.
        const stopped = waitAtMost(CLOSING_MS, Promise.resolve(this.current.consumer?.disconnect()));
        this.current = undefined;
        session.end(error);
        if (!signal.aborted) await this.outage.failed(error, signal);
        await stopped;
      }
    }
  }

  /** Finishes and commits the batches in progress, and leaves the group. Rejects if the session ends first. */
  private async untilRegrouped(session: Session): Promise<void> {
    await unlessAborted(session.ended(), this.regrouping.signal).catch(() => session.signal.throwIfAborted());
    const left = session.within(this.partitions.idle().then(() => this.current?.consumer?.disconnect()));
    // After the session timeout the old group has dropped this member anyway, so a longer wait gains nothing.
    await waitAtMost(timeoutsOf(this.bus).sessionMs, left);
    session.end(new Error('it joins another group'));
  }

  private async startConsuming(session: Session): Promise<void> {
    const topics = Object.values(TOPICS).filter((topic) => this.getHandlerByPattern(topic));
    await ensureTopics(session, topics);
    session.signal.throwIfAborted();
    // The group's id and the clusters are read after this, so a change is either applied here or aborts the new signal.
    this.regrouping = new AbortController();
    if (topics.length === 0) {
      this.outage.worked();
      this.current = { session, isWorking: () => true };
      return;
    }

    const consumer = this.consumerFor(session, await this.choosePartitions(session));
    const interrupted = AbortSignal.any([session.signal, this.stopping.signal]);
    await consumer.connect();
    await consumer.subscribe({ topics: topics.map((topic) => nameIn(this.bus, topic)), fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      eachBatch: (payload) => this.take(consumer, payload, interrupted),
    });
  }

  private async choosePartitions(session: Session): Promise<Partial<ConsumerConfig>> {
    const numbers = this.clusterNumbers;
    if (!numbers) return {};
    const isSettled = await ensurePartitions(session, numbers);
    session.signal.throwIfAborted();
    // kafkajs joins the group again when it sees new partitions.
    return { partitionAssigners: [assignerOf(numbers)], ...(!isSettled && { metadataMaxAge: NOTICE_GROWTH_MS }) };
  }

  private consumerFor(session: Session, choice: Partial<ConsumerConfig>): Consumer {
    const { sessionMs } = timeoutsOf(this.bus);
    const consumer = session.kafka.consumer({
      groupId: this.groupId,
      sessionTimeout: sessionMs,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      ...FETCH_BYTES,
      ...choice,
      allowAutoTopicCreation: false,
      // kafkajs restarts after some crashes only, and never makes the topics again.
      retry: { ...QUICK_RETRIES, restartOnFailure: () => Promise.resolve(false) },
    });
    let heardAt = -Infinity;
    let hasFetched = false;
    const { CRASH, FETCH, GROUP_JOIN, HEARTBEAT, REQUEST_TIMEOUT } = consumer.events;
    consumer.on(GROUP_JOIN, () => (heardAt = performance.now()));
    consumer.on(HEARTBEAT, () => (heardAt = performance.now()));
    // Joining proves too little: a consumer that cannot read its partitions joins again and again.
    consumer.on(FETCH, () => {
      if (!hasFetched && !session.signal.aborted) this.outage.worked();
      hasFetched = true;
    });
    consumer.on(CRASH, ({ payload }) => session.end(payload.error));
    // kafkajs would try the same half-open connection again.
    consumer.on(REQUEST_TIMEOUT, () => session.end(new Error('the broker does not answer')));
    const isWorking = (): boolean => hasFetched && performance.now() - heardAt < sessionMs;
    this.current = { session, consumer, isWorking };
    return consumer;
  }

  private take(consumer: Consumer, payload: EachBatchPayload, interrupted: AbortSignal): Promise<void> {
    const topic = logicalTopic(payload.batch.topic);
    const handler = this.getHandlerByPattern(topic)!;
    return this.partitions.take(consumer, payload, (batch) =>
      handleWithRetries(topic, handler, batch, this.bus.log, interrupted),
    );
  }
}
