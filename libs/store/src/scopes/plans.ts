// Whether plans lie wholly inside a scope. Each function takes a limited caller's `Sql`.
import { type Scope, ScopeError, limitsInWords } from '#contracts';
import type { Sql } from '../db/database.js';
import { placeOfRef, placeOfRow } from '../db/places.js';
import { SHOWN_ITEM } from '../plans/selection.js';
import { Within } from './predicates.js';

/**
 * By plan, how many objects are outside: of its own, of what they take along, and of what it has backups of, since
 * those outlast the others. A plan with none is left out.
 */
export async function countOutside(sql: Sql, scope: Scope, plans: readonly string[]): Promise<Map<string, number>> {
  const parameters: unknown[] = [plans];
  const within = new Within(scope, parameters);
  const rows = await sql.unscoped.rows<{ plan: string; count: number }>(
    `with items as (
       select p.id as plan, o.cluster, o.kind, o.namespace, o.name, o.uid, i.takes
       from plans p, lateral (select * from plan_items where plan_id = p.id offset 0) i,
         lateral (select * from objects where id = i.object_id offset 0) o
       where p.id = any($1::text[]) and not ${within.covers('p.cluster')} and ${SHOWN_ITEM}
     )
     select plan, count(*)::integer as count from (
       select plan, uid from items i where not ${within.has(placeOfRow('i'))}
       union
       select plan, x ->> 'uid' from items i, jsonb_array_elements(i.takes) x where not ${within.has(placeOfRef('x', 'i.cluster'))}
       union
       select plan_id, uid from backups b where plan_id = any($1::text[]) and not ${within.has(placeOfRow('b'))}
     ) outside group by plan`,
    ...parameters,
  );
  return new Map(rows.map(({ plan, count }) => [plan, count]));
}

/** Fails unless each of the plans that exist is wholly inside. `doing` is a verb, such as `approve`. */
export async function requirePlansInside(
  sql: Sql,
  scope: Scope,
  plans: readonly string[],
  doing: string,
): Promise<void> {
  const idsIn = async (seen: Sql): Promise<string[]> =>
    (await seen.rows<{ id: string }>('select id from plans where id = any($1::text[])', plans)).map(({ id }) => id);
  const [existing, seen] = [new Set(await idsIn(sql.unscoped)), new Set(await idsIn(sql))];
  const outside = await countOutside(sql, scope, plans);
  const refused = plans.find((id) => outside.has(id) || (existing.has(id) && !seen.has(id)));
  if (refused === undefined) return;
  const count = outside.get(refused);
  const how = seen.has(refused) ? `has ${count === 1 ? '1 object' : `${count} objects`}` : 'is';
  throw new ScopeError(
    `plan ${refused} ${how} outside the scope in which you may ${doing} (${limitsInWords(scope)}), so nothing was changed; ask someone whose scope holds all of it`,
  );
}

/** For a restore that this transaction has just recorded. It may include an owner, which is in no plan. */
export async function requireRestoreInside(sql: Sql, scope: Scope, id: string): Promise<void> {
  const parameters: unknown[] = [id];
  const within = new Within(scope, parameters);
  const rows = await sql.unscoped.rows<{ plan: string; inside: boolean }>(
    `select plan_id as plan, bool_and(${within.has(placeOfRow('i'))}) as inside from restore_items i where restore_id = $1 group by 1`,
    ...parameters,
  );
  await requirePlansInside(
    sql,
    scope,
    rows.map(({ plan }) => plan),
    'restore',
  );
  if (rows.some(({ inside }) => !inside))
    throw new ScopeError(
      `an owner is outside the scope in which you may restore (${limitsInWords(scope)}), so nothing was changed; leave out --with-owner, or ask someone whose scope holds it`,
    );
}
