import { TOPICS } from '#contracts';
import { keptCounts } from '../counts/kept.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';

/** The messages that wait in Kafka, and those that could not be read. */
export async function readMessageCounts(sql: Sql): Promise<{ messages: number; unreadable: number }> {
  const where = new Conditions();
  const [row] = await sql.rows<{ messages: number; unreadable: number }>(
    `select (select coalesce(sum(greatest(end_offset - next_offset, 0)), 0)::float8 from offsets where topic = '${TOPICS.events}') as messages,
       (select coalesce(sum(count), 0)::float8 from ${keptCounts(sql, where, 'unreadable')} k) as unreadable`,
    ...where.parameters,
  );
  return row ?? { messages: 0, unreadable: 0 };
}

/** `touched` has a row for a batch, not for a key. */
export async function countTouchedKeys(sql: Sql): Promise<number> {
  const [row] = await sql.rows<{ keys: number }>(
    'select coalesce(sum(cardinality(keys) + cardinality(clusters)), 0)::float8 as keys from touched',
  );
  return row?.keys ?? 0;
}
