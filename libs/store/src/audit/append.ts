import type { AuditEntry } from '#contracts';
import type { Sql } from '../db/database.js';
import { storableCanonical } from '../db/values.js';
import { countFreed } from './freed.js';

/** The function `append_audit` puts each record's id in its place, and chains the records. */
const UNNUMBERED = -1;

/** Appends to the audit trail. It locks the head until the commit, so make it a transaction's last step. */
export async function appendAudit(sql: Sql, entries: readonly AuditEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const time = await sql.timestamp();
  const lines = entries.map((entry) => storableCanonical({ ...entry, id: UNNUMBERED, time }));
  await sql.send('select append_audit($1, $2::timestamptz)', lines.join('\n'), time);
  await countFreed(sql, entries);
}
