import type { Sql } from '../database.js';
import { OffsetRow } from '../entities.js';
import { json } from './values.js';

export const readOffset = (sql: Sql, topic: string, partition: number): Promise<OffsetRow | null> =>
  sql.manager.findOneBy(OffsetRow, { topic, partition });

export async function writeOffset(sql: Sql, row: OffsetRow): Promise<void> {
  await sql.manager.upsert(OffsetRow, row, ['topic', 'partition']);
}

/** Notes where unreadable messages lie. Their content stays in Kafka. */
export async function setAside(
  sql: Sql,
  topic: string,
  partition: number,
  messages: readonly { offset: string; error: string }[],
): Promise<void> {
  if (messages.length === 0) return;
  await sql.rows(
    `insert into unreadable_messages
     select $1, $2, *, $4::timestamptz from jsonb_to_recordset($3::text::jsonb) as m("offset" bigint, error text)
     on conflict do nothing`,
    topic,
    partition,
    json(messages),
    await sql.timestamp(),
  );
}
