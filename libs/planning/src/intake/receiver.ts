import { TOPICS } from '#contracts';
import { type Log, type Metrics, retryForever, sleep } from '#runtime';
import type { Database, Sql, Watermark } from '#store';
import { type EventBatch, type Taken, isHeartbeat, takeBatches, takeEvents } from '../intake.js';
import { Lanes } from './lanes.js';

/** After a batch of middling size the next one gets time to fill, as each is judged apart. A lone event never waits. */
const LINGER = { from: 8, to: 200, ms: 150 };
/** However many watchers there are, their heartbeats cost two transactions a second. */
const HEARTBEAT_LINGER_MS = 500;

export interface ReceiverOptions {
  readonly database: Database;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly watermark?: Watermark;
  readonly signal: AbortSignal;
  /** The database turned out to be restored or emptied. */
  readonly onBehind: () => void;
  /** `clusters` are those in which something may need judging. */
  readonly onTaken: (batch: EventBatch, clusters: readonly string[]) => void;
}

function lingerMs({ messages, position }: EventBatch): number {
  if (position && position.nextOffset !== position.endOffset) return 0;
  if (position?.topic === TOPICS.heartbeats) return HEARTBEAT_LINGER_MS;
  if (messages.length < LINGER.from || messages.length >= LINGER.to) return 0;
  // One cluster's burst, and not the ordinary traffic of many.
  const isBurst = messages.every(
    ({ type, data }) => type.startsWith('dev.gleaner.object.') && data.cluster === messages[0]?.data.cluster,
  );
  return isBurst ? LINGER.ms : 0;
}

/** Takes the bus's batches into the database, through any failure. */
export class Receiver {
  private readonly lanes: Lanes;
  private readonly messages;
  /** When each batch that is not stored yet arrived, the oldest first. */
  private readonly arrivals = new Map<EventBatch, number>();

  constructor(private readonly options: ReceiverOptions) {
    this.lanes = new Lanes((batches) => options.database.transaction((sql) => takeBatches(sql, batches)));
    this.messages = options.metrics.counter(
      'planner_messages_total',
      'Messages taken in, by whether they could be read.',
      ['readable'],
    );
    // The lag in the database moves only with a stored batch, so it does not show one that cannot be stored.
    const waiting = options.metrics.gauge(
      'planner_batch_waiting_seconds',
      'How long the oldest batch of messages has been waiting to be stored.',
    );
    options.metrics.beforeScrape(() => {
      const [since] = this.arrivals.values();
      waiting.set(since === undefined ? 0 : (performance.now() - since) / 1000);
    });
  }

  /** Resolves once the batch is durable. */
  async take(batch: EventBatch): Promise<void> {
    const { log, signal, onBehind, onTaken } = this.options;
    const { position, messages, unreadable } = batch;
    let tries = 0;
    this.arrivals.set(batch, performance.now());
    // A batch that cannot be stored must not fail the others again, so a second try goes alone.
    const { isBehind, rereadFrom, clusters } = await retryForever('record events', log, signal, () =>
      tries++ === 0 && position?.topic === TOPICS.events ? this.lanes.take(batch) : this.recordAlone(batch),
    ).finally(() => this.arrivals.delete(batch));
    if (isBehind) {
      log.error(
        { partition: position?.partition, rereadFrom },
        'the database is behind Kafka, so deletions are paused; check it, and run `gleaner resume`',
      );
      onBehind();
    }
    if (rereadFrom !== undefined) return batch.reader?.seek(rereadFrom);
    this.messages.inc({ readable: 'true' }, messages.length);
    this.messages.inc({ readable: 'false' }, unreadable.length);
    if (unreadable.length > 0)
      log.warn(
        { partition: position?.partition, count: unreadable.length, first: unreadable[0] },
        'skipped messages that cannot be read',
      );
    onTaken(batch, clusters);
    const ms = lingerMs(batch);
    if (ms > 0) await sleep(ms, signal);
  }

  /** A heartbeat lets the executor act on this database, so the same transaction must check whether it was restored. */
  private async recordAlone(batch: EventBatch): Promise<Taken> {
    const { database, watermark, onBehind } = this.options;
    const work = (sql: Sql): Promise<Taken> => takeEvents(sql, batch);
    if (!watermark || !batch.messages.some(isHeartbeat)) return database.transaction(work);
    const { result, wasRestored } = await watermark.guard(database, work);
    if (wasRestored) onBehind();
    return result;
  }
}
