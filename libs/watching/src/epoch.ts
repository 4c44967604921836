import { randomUUID } from 'node:crypto';
import { type StreamMessage, type Typed, message } from '#contracts';
import type { Context } from './context.js';

type Place = 'cluster' | 'watcher' | 'kind' | 'epoch' | 'number';

/** A stream's message before it has its place in an epoch. */
export type Draft = {
  [Type in StreamMessage['type']]: { type: Type; time: number; data: Omit<Typed<Type>['data'], Place> };
}[StreamMessage['type']];

/** Numbers and publishes the messages of one attempt. */
export class Epoch {
  private id = randomUUID();
  private next = 0;

  constructor(
    private readonly context: Context,
    private readonly cluster: string,
    private readonly kind: string,
  ) {}

  /** The messages take their numbers, and their place on the bus, before this returns. */
  async publish(drafts: readonly Draft[]): Promise<void> {
    const place = { cluster: this.cluster, watcher: this.context.watcher, kind: this.kind, epoch: this.id };
    const messages = drafts.map(({ type, time, data }) =>
      message(type, time, { ...place, number: this.next++, ...data }),
    );
    try {
      await this.context.publish(messages);
    } catch (error) {
      // Some may have arrived, so no number is sure to be the next one.
      [this.id, this.next] = [randomUUID(), 0];
      throw error;
    }
  }
}
