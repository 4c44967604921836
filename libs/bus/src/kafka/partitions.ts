import type { Consumer, EachBatchPayload, KafkaMessage } from 'kafkajs';
import { type Topic, messageOf } from '#contracts';
import { type Log, WakeSignal } from '#runtime';
import type { Batch, Extent } from '../bus.js';
import { firstBatchOf } from './decode.js';
import type { KafkaAccess } from './options.js';
import { Session } from './session.js';

/** How much of a partition may wait for the handler. It resumes early, as that takes effect only with the next fetch. */
const WAITING_BYTES = { pause: 4 * 2 ** 20, resume: 3 * 2 ** 20 };

/** It has a session of its own, since a batch can outlast the one that fetched it. */
async function readExtent(access: KafkaAccess, topic: string, partition: number): Promise<Extent> {
  const session = new Session(access);
  try {
    const admin = session.kafka.admin();
    await admin.connect();
    const found = (await admin.fetchTopicOffsets(topic)).find((each) => each.partition === partition);
    if (!found) throw new Error(`the topic ${topic} has no partition ${partition}`);
    return { start: found.low, end: found.high };
  } finally {
    session.end();
  }
}

/** The least time between two commits. What is handled meanwhile shares the next one. */
const REST_MS = 500;

/** Commits the offsets of handled batches, without holding up the next ones. */
export class Commits {
  private readonly handled = new Map<string, { payload: EachBatchPayload; offset: string }>();
  private readonly hurry = new WakeSignal();
  private readonly never = new AbortController().signal;
  private running?: Promise<void>;
  private sending?: Promise<void>;

  constructor(private readonly log: Log) {}

  add(payload: EachBatchPayload, offset: string): void {
    const name = `${payload.batch.topic}/${payload.batch.partition}`;
    // The last one is then of the newest consumer, and `send` commits through that.
    this.handled.delete(name);
    this.handled.set(name, { payload, offset });
    this.running ??= this.run();
  }

  /** Commits at once whatever is waiting. */
  async flush(): Promise<void> {
    await this.sending;
    await this.send();
    this.hurry.wake();
  }

  private async run(): Promise<void> {
    do {
      await (this.sending = this.send());
      await this.hurry.wait(REST_MS, this.never);
    } while (this.handled.size > 0);
    this.running = undefined;
  }

  /** After a failure, as in a rebalance, the messages are delivered again or a later commit covers them. */
  private async send(): Promise<void> {
    const all = [...this.handled.values()];
    this.handled.clear();
    const topics = [...new Set(all.map(({ payload }) => payload.batch.topic))].map((topic) => ({
      topic,
      partitions: all
        .filter(({ payload }) => payload.batch.topic === topic)
        .map(({ payload, offset }) => ({ partition: payload.batch.partition, offset })),
    }));
    try {
      await all.at(-1)?.payload.commitOffsetsIfNecessary({ topics });
    } catch (error) {
      this.log.debug({ error: messageOf(error) }, 'could not commit offsets');
    }
  }
}

type Handle = (batch: Batch<Topic>) => Promise<void>;

/** Records that one consumer has fetched, without a gap. `payload` is that of the last fetch. */
interface Fetched {
  readonly consumer: Consumer;
  readonly handle: Handle;
  readonly records: KafkaMessage[];
  payload: EachBatchPayload;
  readFrom: string;
}

const bytesOf = (records: readonly KafkaMessage[]): number =>
  records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);

const follows = (later: KafkaMessage | undefined, earlier: KafkaMessage | undefined): boolean =>
  later !== undefined && earlier !== undefined && BigInt(later.offset) === BigInt(earlier.offset) + 1n;

/**
 * Delivers one partition's batches in order. After a reconnect or a rebalance, a new consumer can fetch it while the
 * handler still has a batch from the old one, so each batch waits for the one before it.
 */
class Partition {
  delivering?: Promise<void>;
  private waiting: Fetched[] = [];
  private bytes = 0;
  private readonly resumes: (() => void)[] = [];

  constructor(
    private readonly access: KafkaAccess,
    private readonly commits?: Commits,
  ) {}

  add(consumer: Consumer, payload: EachBatchPayload, handle: Handle): void {
    const { messages } = payload.batch;
    const last = this.waiting.at(-1);
    if (last?.consumer === consumer && follows(messages[0], last.records.at(-1))) {
      for (const record of messages) last.records.push(record);
      last.payload = payload;
    } else {
      // kafkajs's types leave it out.
      const readFrom = String((payload.batch as unknown as { fetchedOffset: unknown }).fetchedOffset);
      this.waiting.push({ consumer, handle, records: [...messages], payload, readFrom });
    }
    this.bytes += bytesOf(messages);
    if (this.bytes > WAITING_BYTES.pause) this.resumes.push(payload.pause());
    this.delivering ??= this.deliver();
  }

  private async deliver(): Promise<void> {
    for (let fetched = this.waiting[0]; fetched; fetched = this.waiting[0]) {
      const { consumer } = fetched;
      // A handler fails only once its consumer has stopped. Nothing more is committed, so the next one fetches the rest.
      const goesOn = await this.deliverFirst(fetched).catch(() => false);
      if (!goesOn) this.waiting = this.waiting.filter((each) => each.consumer !== consumer);
      else if (fetched.records.length === 0) this.waiting.shift();
      this.bytes = this.waiting.reduce((sum, { records }) => sum + bytesOf(records), 0);
      if (this.bytes <= WAITING_BYTES.resume) this.resume();
    }
    this.delivering = undefined;
  }

  private resume(): void {
    for (const resume of this.resumes.splice(0))
      try {
        resume();
      } catch {
        // A consumer that has stopped meanwhile refuses to resume.
      }
  }

  /** False if the handler asked to read from another offset. */
  private async deliverFirst(fetched: Fetched): Promise<boolean> {
    const { consumer, payload, records, readFrom } = fetched;
    const { topic, partition, highWatermark } = payload.batch;
    const batch = firstBatchOf({ topic, partition, highWatermark, messages: records });
    let sought: string | undefined;
    await fetched.handle({
      ...batch,
      reader: {
        readFrom,
        readExtent: () => readExtent(this.access, topic, partition),
        seek: (offset) => void (sought = offset),
      },
    });
    if (sought !== undefined) {
      consumer.seek({ topic, partition, offset: sought });
      return false;
    }
    records.splice(0, batch.messages.length + batch.unreadable.length);
    fetched.readFrom = batch.position.nextOffset;
    this.commits?.add(payload, fetched.readFrom);
    return true;
  }
}

/**
 * kafkajs fetches from a broker again only when it has handed over all of its last fetch. So the records wait here, and a
 * partition that is slow to handle delays no other.
 */
export class Partitions {
  private readonly byName = new Map<string, Partition>();
  private readonly commits?: Commits;

  constructor(
    private readonly access: KafkaAccess,
    commits: boolean,
  ) {
    if (commits) this.commits = new Commits(access.log);
  }

  take(consumer: Consumer, payload: EachBatchPayload, handle: Handle): Promise<void> {
    const { topic, partition, messages } = payload.batch;
    const [name, last] = [`${topic}/${partition}`, messages.at(-1)];
    if (!last || payload.isStale()) return Promise.resolve();
    const known = this.byName.get(name) ?? new Partition(this.access, this.commits);
    this.byName.set(name, known);
    // This only moves the next fetch on. An offset is committed once it is handled.
    payload.resolveOffset(last.offset);
    known.add(consumer, payload, handle);
    return Promise.resolve();
  }

  /** Resolves once all that has been taken is handled and committed. */
  async idle(): Promise<void> {
    await Promise.all([...this.byName.values()].flatMap(({ delivering }) => delivering ?? []));
    await this.commits?.flush();
  }
}
