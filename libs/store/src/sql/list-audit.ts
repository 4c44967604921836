import { type AuditFilter, type AuditRecord, type Page, auditRecord } from '#contracts';
import type { Sql } from '../database.js';
import { Conditions, DEFAULT_PAGE, kindsSpelled, readCursor } from './conditions.js';

const FIELDS = Object.keys(auditRecord.shape);

export async function listAudit(sql: Sql, filter: AuditFilter): Promise<Page<AuditRecord>> {
  const where = new Conditions()
    .add('id > ?::bigint', readCursor(filter.cursor).id)
    .add('cluster = ?', filter.cluster)
    .add(`record #>> '{object,namespace}' = ?`, filter.namespace)
    .add(`lower(record #>> '{object,kind}') = any(?::text[])`, await kindsSpelled(sql, filter.kind))
    .add('left(name, 253) = left(?, 253) and name = ?', filter.name)
    .add('plan_id = ?', filter.plan);
  for (const field of ['policy', 'actor', 'action', 'outcome'] as const)
    where.add(`record ->> '${field}' = ?`, filter[field]);
  await where.ownedBy(sql, `record -> 'owners'`, filter.owner);
  await where.during(sql, 'time', filter);

  const limit = filter.limit ?? DEFAULT_PAGE;
  const rows = await sql.rows<{ record: Omit<AuditRecord, 'hash'>; hash: string }>(
    `select record, hash from audit where ${String(where)} order by id limit ${where.bind(limit + 1)}`,
    ...where.parameters,
  );
  // Postgres sorts the keys by length; give them back in the order in which people read them.
  const inOrder = Object.fromEntries(FIELDS.map((field) => [field, undefined]));
  const items = rows.slice(0, limit).map(({ record, hash }) => ({ ...inOrder, ...record, hash }));
  return { items, next: rows.length > limit ? String(items.at(-1)?.id) : undefined };
}
