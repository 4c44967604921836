import {
  type AuditCount,
  type AuditCounts,
  type CountField,
  type CountQuery,
  UserError,
  countFields,
  rangeOf,
} from '#contracts';
import { countDeletions } from '../counts/deletions.js';
import { DEFAULT_PAGE } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { readBounds } from './bounds.js';
import { NAMESPACE, numbersIn, prunedBefore, selectionOf } from './selection.js';

const period = (form: string): string => `to_char(time at time zone 'UTC', '${form}')`;
const PERIODS = { hour: period('YYYY-MM-DD"T"HH24":00:00Z"'), day: period('YYYY-MM-DD'), month: period('YYYY-MM') };

const VALUE_OF: Record<CountField, string> = {
  cluster: 'cluster',
  namespace: NAMESPACE,
  kind: `record #>> '{object,kind}'`,
  name: 'name',
  policy: `record ->> 'policy'`,
  owner: 'owners.owner',
  actor: `record ->> 'actor'`,
  approvedBy: `record ->> 'approvedBy'`,
  action: `record ->> 'action'`,
  outcome: `record ->> 'outcome'`,
  reason: `record ->> 'reason'`,
  plan: 'plan_id',
  ...PERIODS,
};

/** In the form that `--owner` takes. One that is known only by its labels has just its kind. */
const OWNERS = `left join lateral (
  select distinct concat_ws('/', o ->> 'kind', coalesce(o ->> 'name', o ->> 'uid')) as owner
  from jsonb_array_elements(record -> 'owners') o) owners on true`;

/** The groups given so far; and the time, base and head of the first page, so that every page counts the same records. */
const CURSOR = /^\d{1,15}:\d{1,14}:\d{1,15}:\d{1,15}$/;

/** Deletions by time, which the console's chart asks for again and again, are counted as they are recorded. */
async function readKept(
  sql: Sql,
  query: CountQuery,
  fields: CountField[],
  now: number,
): Promise<AuditCount[] | undefined> {
  const { countBy, outcome, since, limit, ...narrower } = query;
  const [by, another] = fields;
  const fits = outcome === 'Deleted' && by && !another && Object.values(narrower).every((value) => value === undefined);
  return fits ? countDeletions(sql, by, rangeOf({ since }, now).since) : undefined;
}

/** Call it in a snapshot. */
export async function countAudit(sql: Sql, query: CountQuery): Promise<AuditCounts> {
  const bounds = await readBounds(sql);
  const [given = 0, now = await sql.now(), base = bounds.base.id, head = bounds.head.id] = numbersIn(
    query.cursor,
    CURSOR,
  );
  const pruned = prunedBefore(query, now, bounds.start);
  if (pruned && base !== bounds.base.id)
    throw new UserError('the audit trail was pruned between two pages of this count; ask again from its first page');

  const fields = countFields(query.countBy) ?? [];
  const limit = query.limit ?? DEFAULT_PAGE;
  const kept = await readKept(sql, query, fields, now);
  if (kept && kept.length <= limit) return { items: kept, prunedBefore: pruned };

  const names = fields.map((field) => `"${field}"`);
  const order = [...names.filter((_, i) => (fields[i] ?? '') in PERIODS), 'count desc', ...names];
  const where = (await selectionOf(sql, query, now)).add('id + 0 <= ?::bigint', head);
  const rows = await sql.rows<AuditCount>(
    `select *, count(*)::float8 as count from (
       select ${fields.map((field) => `(${VALUE_OF[field]}) collate "C" as "${field}"`).join(', ')}
       from audit ${fields.includes('owner') ? OWNERS : ''} where ${String(where)}
     ) records
     group by ${names.join(', ')} order by ${order.join(', ')} limit ${where.bind(limit + 1)} offset ${where.bind(given)}`,
    ...where.parameters,
  );
  return {
    items: rows.slice(0, limit).map(present),
    next: rows.length > limit ? [given + limit, now, base, head].join(':') : undefined,
    prunedBefore: pruned,
  };
}
