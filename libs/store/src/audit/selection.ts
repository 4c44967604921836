// Which records a filter means, for lists and counts alike.
import { type AuditFilter, type TimeRange, iso, rangeOf, timeOf } from '#contracts';
import { Conditions, foreignCursor, kindsSpelled } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { withDependents } from './with-dependents.js';

/** As for `restore`, a Namespace is in itself: its record is the only one of all that went with it. */
export const NAMESPACE = `case when record #>> '{object,kind}' = 'Namespace' then name else record #>> '{object,namespace}' end`;

const hasOwner = (field: string): string =>
  `record -> 'owners' @> jsonb_build_array(jsonb_build_object('${field}', ?::text))`;

/** `now` is the time of the first page, which cursors carry, so that `--since 1h` stays the same moment. */
export function pinned(range: TimeRange<string>, now: number): TimeRange<string> {
  const { since, until } = rangeOf(range, now);
  return { since: iso(since), until: iso(until) };
}

export async function selectionOf(sql: Sql, filter: AuditFilter, now: number): Promise<Conditions> {
  const where = new Conditions().add('plan_id = ?', filter.plan);
  if (filter.withDependents) await withDependents(sql, where, filter);
  else
    where
      .add('cluster = ?', filter.cluster)
      .add(`left(${NAMESPACE}, 253) = left(?, 253) and ${NAMESPACE} = ?`, filter.namespace)
      .add(`lower(record #>> '{object,kind}') = any(?::text[])`, await kindsSpelled(sql, filter.kind))
      .add('left(name, 253) = left(?, 253) and name = ?', filter.name);
  for (const field of ['policy', 'actor', 'approvedBy', 'action', 'outcome'] as const)
    where.add(`record ->> '${field}' = ?`, filter[field]);
  await where.ownedBy(sql, `record -> 'owners'`, filter.owner);
  // The same again, less the kind, in a form that the index can answer.
  const owner = filter.owner?.slice(filter.owner.indexOf('/') + 1);
  where.add(`(${hasOwner('name')} or ${hasOwner('uid')})`, owner);
  // Without statistics, only a range with both ends looks narrow enough for the index.
  if (filter.since !== undefined) where.always(`time < 'infinity'`);
  return where.during(sql, 'time', pinned(filter, now));
}

/** The audit trail's start, if the filter's range reaches before it. */
export function prunedBefore({ since }: AuditFilter, now: number, start: Date | undefined): string | undefined {
  return start && (since === undefined || timeOf(since, now) < start.getTime()) ? start.toISOString() : undefined;
}

/** The numbers in a cursor of this form. */
export function numbersIn(cursor: string | undefined, form: RegExp): number[] {
  if (cursor === undefined) return [];
  if (!form.test(cursor)) throw foreignCursor();
  return cursor.split(':').map(Number);
}
