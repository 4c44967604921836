// The queue is counted by entries, and an object can have several. Only its start is searched for those.
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { placeOfRow } from '../db/places.js';
import { Within } from '../scopes/predicates.js';
import { keptCounts } from './kept.js';

export const ENTRIES_READ = 10_000;

/** The first entries, in the clusters that the caller reaches. Run it unscoped. */
const firstEntries = (within: Within | undefined, most: number): string => `(
  select d.object_id from clusters c, lateral (select object_id from dirty where cluster = c.name order by id offset 0) d
  where ${within?.reaches('c.name') ?? 'true'} limit ${most})`;

/** The entries of each cluster that has some. */
export async function countEntries(sql: Sql): Promise<Map<string, number>> {
  const where = new Conditions();
  const rows = await sql.rows<{ cluster: string; count: number }>(
    `select cluster, sum(count)::float8 as count from ${keptCounts(sql, where, 'queue')} k group by 1`,
    ...where.parameters,
  );
  return new Map(rows.map(({ cluster, count }) => [cluster, count]));
}

/** The objects that wait to be judged. Each entry beyond the first `most` counts as one more. */
export async function countQueued(sql: Sql, most = ENTRIES_READ): Promise<number> {
  const parameters: unknown[] = [];
  const within = sql.scope && new Within(sql.scope, parameters);
  const inside =
    within && `exists (select from objects o where id = object_id and ${within.has(placeOfRow('o'))} offset 0)`;
  const [first] = await sql.unscoped.rows<{ entries: number; objects: number }>(
    `select count(*)::integer as entries, count(distinct object_id) filter (where ${inside ?? 'true'})::integer as objects
     from ${firstEntries(within, most)} first`,
    ...parameters,
  );
  if (!first || first.entries < most) return first?.objects ?? 0;
  const entries = [...(await countEntries(sql)).values()].reduce((sum, count) => sum + count, 0);
  return first.objects + Math.max(0, entries - most);
}

/** The ids of deleted objects that have findings still, as far as the start of the queue shows. No list has those. */
export async function readLeaving(sql: Sql): Promise<string[]> {
  const parameters: unknown[] = [];
  const rows = await sql.unscoped.rows<{ id: string }>(
    `select distinct object_id as id from ${firstEntries(sql.scope && new Within(sql.scope, parameters), ENTRIES_READ)} first
     where exists (select from findings where object_id = first.object_id offset 0)
       and not exists (select from objects where id = first.object_id and lived_until is null offset 0)`,
    ...parameters,
  );
  return rows.map(({ id }) => id);
}
