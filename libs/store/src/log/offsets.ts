import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

export interface Partition {
  readonly topic: string;
  readonly partition: number;
}

/** A partition's place in Kafka. Numbers are decimal text, as they can pass 2^53. */
export interface Offset {
  readonly nextOffset: string;
  readonly endOffset: string;
  /** The latest timestamp of all messages so far. */
  readonly lastTime: string;
}

/** Stores the offsets of unreadable messages. Their content stays in Kafka. */
export async function setAside(
  sql: Sql,
  topic: string,
  partition: number,
  messages: readonly { offset: string; error: string }[],
): Promise<void> {
  if (messages.length === 0) return;
  await sql.send(
    `insert into unreadable_messages
     select $1, $2, *, $4::timestamptz from jsonb_to_recordset($3::text::jsonb) as m("offset" bigint, error text)
     on conflict do nothing`,
    topic,
    partition,
    json(messages),
    await sql.timestamp(),
  );
}
