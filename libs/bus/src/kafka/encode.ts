import { gzipSync } from 'node:zlib';
import type { Message as KafkaRecord } from 'kafkajs';
import { keyOf, type Message, type Topic } from '#contracts';

/** The most in one request, and in one message once compressed: under a broker's default limit of 1 MiB. */
export const MOST_REQUEST_BYTES = 1_000_000;
/** The most JSON in one message, however well it compresses. */
export const MOST_MESSAGE_BYTES = 16 * 2 ** 20;
/** Covers a record's header and framing. */
const RECORD_OVERHEAD_BYTES = 100;

/** The structured mode of the CloudEvents binding for Kafka. */
const HEADERS = { 'content-type': 'application/cloudevents+json; charset=UTF-8' };

export interface Encoded {
  readonly topic: Topic;
  readonly record: KafkaRecord;
  readonly bytes: number;
}

/** Throws for a message that is too large. */
export function encode(topic: Topic, message: Message): Encoded {
  const [key, value] = [Buffer.from(keyOf(message)), Buffer.from(JSON.stringify(message))];
  const fits = (body: Buffer): boolean => key.length + body.length + RECORD_OVERHEAD_BYTES <= MOST_REQUEST_BYTES;
  if (!fits(value) && (value.length > MOST_MESSAGE_BYTES || !fits(gzipSync(value)))) {
    throw new Error(
      `a ${message.type} message of ${value.length} bytes is too large for Kafka: the limit is ${MOST_REQUEST_BYTES} compressed, and ${MOST_MESSAGE_BYTES} before`,
    );
  }
  return { topic, record: { key, value, headers: HEADERS }, bytes: key.length + value.length + RECORD_OVERHEAD_BYTES };
}
