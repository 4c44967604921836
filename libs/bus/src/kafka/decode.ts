import type { Batch as Fetched, KafkaMessage } from 'kafkajs';
import { type Message, MESSAGE_VERSION, MESSAGES, type Topic } from '#contracts';
import type { Batch, Position, Unreadable } from '../bus.js';
import { MOST_OBJECTS_IN_BATCH, objectsIn } from '../handlers.js';
import { logicalTopic } from './options.js';

/** A batch ends once it has this much JSON, which bounds how long parsing blocks the event loop. */
const MOST_BATCH_BYTES = 8 * 2 ** 20;

/** The message, or why it cannot be read, without quoting it. */
function decode(topic: Topic, value: Buffer | null): Message | string {
  if (value === null) return 'it has no value';
  let json: unknown;
  try {
    json = JSON.parse(value.toString());
  } catch {
    return 'it is not JSON';
  }
  const result = MESSAGES[topic].safeParse(json);
  if (result.success) return result.data;

  const version = (json as { gleanerversion?: unknown } | null)?.gleanerversion;
  if (version === undefined) return 'it is not a Gleaner message';
  if (version !== MESSAGE_VERSION)
    return `its gleanerversion is not ${MESSAGE_VERSION}, the one that this service reads`;
  // The first two keys of a path come from the schema. Deeper ones can come from the message, so they are left out.
  const field = result.error.issues[0]?.path.slice(0, 2).join('.');
  return field === 'type' ? `its type is not known on ${topic}` : `its field ${field} is invalid`;
}

type Records = Pick<Fetched, 'topic' | 'partition' | 'messages' | 'highWatermark'>;
type Decoded = Batch<Topic> & { position: Position };

/** Decodes a bounded batch from the start of one partition's records. There must be at least one. */
export function firstBatchOf(fetched: Records): Decoded {
  const { partition, messages: records, highWatermark: endOffset } = fetched;
  const topic = logicalTopic(fetched.topic);
  const messages: Message[] = [];
  const unreadable: Unreadable[] = [];
  let [next, objects, bytes, lastTime] = [0, 0, 0, -1];
  let record: KafkaMessage;
  do {
    record = records[next++]!;
    const message = decode(topic, record.value);
    if (typeof message === 'string') unreadable.push({ offset: record.offset, error: message });
    else messages.push(message);
    objects += typeof message === 'string' ? 1 : objectsIn(message);
    bytes += record.value?.length ?? 0;
    lastTime = Math.max(lastTime, Number(record.timestamp));
  } while (next < records.length && objects < MOST_OBJECTS_IN_BATCH && bytes < MOST_BATCH_BYTES);

  const [firstOffset, nextOffset] = [records[0]!.offset, String(BigInt(record.offset) + 1n)];
  return { messages, unreadable, position: { topic, partition, firstOffset, nextOffset, endOffset, lastTime } };
}

/** Decodes what was fetched from one partition, a bounded batch at a time, each with its last offset. */
export function* batchesOf({ topic, partition, messages, highWatermark }: Records): Generator<[Decoded, string]> {
  for (let next = 0; next < messages.length;) {
    const batch = firstBatchOf({ topic, partition, highWatermark, messages: messages.slice(next) });
    next += batch.messages.length + batch.unreadable.length;
    yield [batch, messages[next - 1]!.offset];
  }
}
