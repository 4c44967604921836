import { randomUUID } from 'node:crypto';
import { type StreamMessage, type Typed, message } from '#contracts';
import type { Context } from '../context.js';

type Place = 'cluster' | 'watcher' | 'kind' | 'epoch' | 'number';

/** A stream's message, before it has an epoch and a number. */
export type Draft = {
  [Type in StreamMessage['type']]: { type: Type; time: number; data: Omit<Typed<Type>['data'], Place> };
}[StreamMessage['type']];

/** Numbers and publishes the messages of one epoch. */
export class Epoch {
  id: string = randomUUID();
  /** A publish was refused, so it is unknown what the planner has. */
  hasFailed = false;
  private next = 0;
  private waiting: readonly Draft[] = [];
  private held: Draft[] = [];

  constructor(
    private readonly context: Context,
    private readonly cluster: string,
    private readonly kind: string,
  ) {}

  /** For messages that a later call can replace. They go with other streams', or ahead of this epoch's next ones. */
  publishSoon(drafts: readonly Draft[]): void {
    if (drafts.length === 0) return;
    this.waiting = drafts;
    this.context.gatherer.add(this);
  }

  /** Keeps messages for the next `publish`. */
  hold(drafts: readonly Draft[]): void {
    for (const draft of [...this.waiting, ...drafts]) this.held.push(draft);
    this.waiting = [];
  }

  get heldCount(): number {
    return this.held.length;
  }

  /** Drops what `publishSoon` has not sent. What is held is sent, unless the bus refuses it, which the planner finds out. */
  cancel(): void {
    this.waiting = [];
    this.publish([]).catch(() => undefined);
  }

  /** Numbers the messages and hands them to the bus before the first `await`, so that concurrent calls keep their order. */
  async publish(drafts: readonly Draft[]): Promise<void> {
    const all = [...this.held, ...this.waiting, ...drafts];
    [this.held, this.waiting] = [[], []];
    if (all.length === 0) return;
    const place = { cluster: this.cluster, watcher: this.context.watcher, kind: this.kind, epoch: this.id };
    const messages = all.map(({ type, time, data }) => message(type, time, { ...place, number: this.next++, ...data }));
    try {
      await this.context.publish(messages);
    } catch (error) {
      // Some of them may have arrived, so the next number is unknown. A new id keeps the planner from missing the gap.
      [this.id, this.next, this.hasFailed] = [randomUUID(), 0, true];
      throw error;
    }
  }
}
