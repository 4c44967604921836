// The records of an object together with those of the deletions that it caused.
import { type AuditFilter, UsageError } from '#contracts';
import { type Conditions, kindsSpelled } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRef } from '../db/places.js';

/**
 * Keeps the records in which the object that the filter names is the subject, an owner, or what the subject went with.
 * It goes by name, so it spans a restore and outlasts the event log. An index answers each of the three.
 */
export async function withDependents(sql: Sql, where: Conditions, filter: AuditFilter): Promise<void> {
  if (filter.name === undefined)
    throw new UsageError("name: give the object's exact name, to see the records of its dependents");
  const name = `${where.bind(filter.name)}::text`;
  const kinds = await kindsSpelled(sql, filter.kind);
  const tests = [
    `ref ->> 'name' = ${name}`,
    filter.cluster && `ref ->> 'cluster' = ${where.bind(filter.cluster)}`,
    filter.namespace && `${namespaceAt(placeOfRef('ref'))} = ${where.bind(filter.namespace)}`,
    kinds && `lower(ref ->> 'kind') = any(${where.bind(kinds)}::text[])`,
  ];
  const isAmong = (refs: string): string =>
    `exists (select from jsonb_array_elements(${refs}) ref where ${tests.filter(Boolean).join(' and ')})`;
  const own = `left(name, 253) = left(${name}, 253) and name is not null and ${isAmong(`jsonb_build_array(record -> 'object')`)}`;
  where.always(`id = any(array(
    select id from audit where ${own}
    union all
    select id from audit
    where record -> 'owners' @> jsonb_build_array(jsonb_build_object('name', ${name})) and ${isAmong(`record -> 'owners'`)}
    union all
    select id from audit
    where plan_id = any(array(select distinct plan_id from audit where ${own}))
      and ${isAmong(`jsonb_build_array(record -> 'takenWith')`)}))`);
}
