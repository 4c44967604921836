import type { MessageHandler } from '@nestjs/microservices';
import { isObservable, lastValueFrom } from 'rxjs';
import type { Message, Topic } from '#contracts';
import { type Log, retryForever } from '#runtime';
import type { Batch } from './bus.js';

/** A batch ends once it has this many objects. The planner takes a batch in one transaction. */
export const MOST_OBJECTS_IN_BATCH = 2000;

export function objectsIn({ type, data }: Message): number {
  if (type === 'dev.gleaner.list.repeated') return Math.max(1, data.objects.length + data.gone.length);
  return type === 'dev.gleaner.list.page' ? Math.max(1, data.objects.length) : 1;
}

/** Calls the handler with the same batch until it succeeds. Rejects only when the signal aborts. */
export const handleWithRetries = (
  topic: Topic,
  handler: MessageHandler,
  batch: Batch<Topic>,
  log: Log,
  signal: AbortSignal,
): Promise<void> =>
  retryForever(`handle a batch of ${topic}`, log, signal, async () => {
    // Nest turns a handler's throw into an Observable that fails, so awaiting the call alone would lose the batch.
    const result: unknown = await handler(batch);
    if (isObservable(result)) await lastValueFrom(result, { defaultValue: undefined });
  });
