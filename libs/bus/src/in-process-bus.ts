import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import { type Message, type MessageOf, type Topic, TOPICS } from '#contracts';
import type { Log } from '#runtime';
import { Bus } from './bus.js';
import { handOver, MOST_OBJECTS_IN_BATCH, objectsIn } from './handlers.js';
import { Lane } from './lane.js';
import { closedError } from './waiting.js';

class InProcessTransport extends Server implements CustomTransportStrategy {
  state: 'starting' | 'listening' | 'closed' = 'starting';
  private endStart!: () => void;
  private readonly started = new Promise<void>((resolve) => (this.endStart = resolve));
  private readonly lanes = Object.fromEntries(Object.values(TOPICS).map((topic) => [topic, this.laneOf(topic)]));

  constructor(private readonly log: Log) {
    super();
  }

  private laneOf(topic: Topic): Lane<Message> {
    return new Lane({
      capacity: MOST_OBJECTS_IN_BATCH,
      weigh: objectsIn,
      deliver: async (messages, signal) => {
        const handler = this.getHandlerByPattern(topic);
        if (handler) await handOver(topic, handler, { messages, unreadable: [] }, this.log, signal);
      },
    });
  }

  async publish(topic: Topic, messages: readonly Message[]): Promise<void> {
    // Every call waits here, early or late, so none overtakes another.
    await this.started;
    if (this.state === 'closed') throw closedError();
    await this.lanes[topic]!.add(messages);
  }

  listen(callback: () => void): void {
    if (this.state === 'starting') this.state = 'listening';
    this.endStart();
    callback();
  }

  async close(): Promise<void> {
    this.state = 'closed';
    this.endStart();
    await Promise.all(Object.values(this.lanes).map((lane) => lane.close()));
  }

  on(): never {
    throw new Error('the in-process transport has no events');
  }

  unwrap(): never {
    throw new Error('the in-process transport has no client');
  }
}

/**
 * Hands messages straight to this process's handlers, as the same objects: neither side may change them. A topic
 * without a handler is dropped. A handler may publish to another topic, but must not wait for a publish to its own.
 */
export class InProcessBus extends Bus {
  private readonly transport: InProcessTransport;
  readonly strategy: CustomTransportStrategy;

  constructor(log: Log) {
    super();
    this.strategy = this.transport = new InProcessTransport(log);
  }

  publish<T extends Topic>(topic: T, messages: readonly MessageOf<T>[]): Promise<void> {
    return this.transport.publish(topic, [...messages]);
  }

  waitingFor(): string | undefined {
    return this.transport.state === 'listening' ? undefined : `the bus, which is ${this.transport.state}`;
  }

  close(): Promise<void> {
    return this.transport.close();
  }
}
