import { type AuditFilter, type AuditPage, type AuditRecord, auditRecord } from '#contracts';
import { DEFAULT_PAGE } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { readBounds, readTrailStart } from './bounds.js';
import { numbersIn, pinned, prunedBefore, selectionOf } from './selection.js';

const FIELDS = Object.keys(auditRecord.shape);
/** The last record seen, and the time of the first page. */
const CURSOR = /^\d{1,15}(:\d{1,14})?$/;
/** Without it, Postgres may walk the whole trail in the order of ids to find its last hour. */
const FROM_FIRST_SINCE = "id >= (select min(id + 0) from audit where time between ?::timestamptz and 'infinity')";

export async function listAudit(sql: Sql, filter: AuditFilter): Promise<AuditPage> {
  const [after = 0, now = await sql.now()] = numbersIn(filter.cursor, CURSOR);
  const where = await selectionOf(sql, filter, now);
  const newest = filter.order === 'newest';
  if (filter.cursor !== undefined) where.add(`id ${newest ? '<' : '>'} ?::bigint`, after);
  if ((newest || filter.cursor === undefined) && filter.name === undefined && filter.plan === undefined)
    where.add(FROM_FIRST_SINCE, pinned(filter, now).since);
  // Records commit in the order of their ids. Reading the head before the rows, and the start after them, means
  // that a record which is appended or pruned meanwhile is not skipped unnoticed.
  const { head } = await readBounds(sql);
  const limit = filter.limit ?? DEFAULT_PAGE;
  const rows = await sql.rows<{ id: string; record: Omit<AuditRecord, 'hash'>; hash: string }>(
    `select id, record, hash from audit where ${String(where)} order by id ${newest ? 'desc' : 'asc'} limit ${where.bind(limit + 1)}`,
    ...where.parameters,
  );
  const start = await readTrailStart(sql);

  // Postgres sorts the keys by length; give them back in the order in which people read them.
  const inOrder = Object.fromEntries(FIELDS.map((field) => [field, undefined]));
  const items = rows.slice(0, limit).map(({ record, hash }) => ({ ...inOrder, ...record, hash }));
  const last = Number(rows[items.length - 1]?.id ?? after);
  return {
    items,
    ...(rows.length > limit ? { next: `${last}:${now}` } : !newest && { resume: `${Math.max(last, head.id)}:${now}` }),
    prunedBefore: prunedBefore(filter, now, start),
  };
}
