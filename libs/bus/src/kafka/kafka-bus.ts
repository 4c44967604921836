import { type MessageOf, TOPICS, type Topic } from '#contracts';
import { Bus } from '../bus.js';
import { type KafkaBusOptions, checkBrokers } from './options.js';
import { Publisher } from './publisher.js';
import { BatchingServerKafka } from './strategy.js';

export type { KafkaBusOptions };

export class KafkaBus extends Bus {
  readonly strategy: BatchingServerKafka;
  private readonly publisher: Publisher;
  /** It has its own queue and connections, where no list is ahead. It connects at its first message. */
  private readonly heartbeats: Publisher;

  constructor(options: KafkaBusOptions) {
    super();
    checkBrokers(options.brokers);
    this.strategy = new BatchingServerKafka(options);
    this.publisher = new Publisher(options);
    this.heartbeats = new Publisher(options);
  }

  publish<T extends Topic>(topic: T, messages: readonly MessageOf<T>[]): Promise<void> {
    return (topic === TOPICS.heartbeats ? this.heartbeats : this.publisher).publish(topic, messages);
  }

  /** Leaves its consumer group for another. */
  regroup(id: string): void {
    this.strategy.regroup(id);
  }

  waitingFor(): string | undefined {
    return this.strategy.waitingFor() ?? this.publisher.waitingFor() ?? this.heartbeats.waitingFor();
  }

  async close(): Promise<void> {
    await Promise.all([this.strategy.close(), this.publisher.close(), this.heartbeats.close()]);
  }
}
