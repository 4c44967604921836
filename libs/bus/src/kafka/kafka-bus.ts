import { type MessageOf, type Topic, UsageError } from '#contracts';
import { Bus } from '../bus.js';
import type { KafkaBusOptions } from './options.js';
import { Publisher } from './publisher.js';
import { BatchingServerKafka } from './strategy.js';

export type { KafkaBusOptions };

/** kafkajs splits an address at its first colon, so an IPv6 address needs a name. */
function checkBrokers(brokers: readonly string[]): void {
  const ports = brokers.map((broker) => Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]));
  // The address is not repeated: a URL given by mistake may hold a password.
  if (ports.length === 0 || !ports.every((port) => port > 0 && port < 2 ** 16)) {
    throw new UsageError('--brokers takes HOST:PORT, with a host name or an IPv4 address, such as kafka:9092');
  }
}

export class KafkaBus extends Bus {
  readonly strategy: BatchingServerKafka;
  private readonly publisher: Publisher;

  constructor(options: KafkaBusOptions) {
    super();
    checkBrokers(options.brokers);
    this.strategy = new BatchingServerKafka(options);
    this.publisher = new Publisher(options);
  }

  publish<T extends Topic>(topic: T, messages: readonly MessageOf<T>[]): Promise<void> {
    return this.publisher.publish(topic, messages);
  }

  waitingFor(): string | undefined {
    return this.strategy.waitingFor() ?? this.publisher.waitingFor();
  }

  async close(): Promise<void> {
    await Promise.all([this.strategy.close(), this.publisher.close()]);
  }
}
