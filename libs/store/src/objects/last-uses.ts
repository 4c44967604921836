// An index over the log: when a reference to each target last began or ended. A collision only makes an object wait longer.
import { iso } from '#contracts';
import { type Answers, type Fact, type LastUseQuery, prunedTargetOf, soleObjectOf } from '#ownership';
import type { Sql } from '../db/database.js';
import { hashed, json, millis } from '../db/values.js';

const keyOf = (cluster: string, target: string): number => hashed(`${cluster}|${target}`);

export interface ChangedUses {
  readonly cluster: string;
  readonly targets: readonly string[];
  readonly at: number;
}

const UPSERT = 'on conflict (key) do update set time = excluded.time where last_uses.time < excluded.time';

export async function writeLastUses(sql: Sql, changes: readonly ChangedUses[]): Promise<void> {
  const latest = new Map<number, number>();
  for (const { cluster, targets, at } of changes)
    for (const key of targets.map((target) => keyOf(cluster, target)))
      latest.set(key, Math.max(at, latest.get(key) ?? at));
  if (latest.size === 0) return;
  // In one order, since the streams of two partitions can refer to the same targets.
  await sql.send(
    `insert into last_uses
     select * from jsonb_to_recordset($1::text::jsonb) as u(key bigint, time timestamptz) order by key ${UPSERT}`,
    json([...latest].map(([key, at]) => ({ key, time: iso(at) }))),
  );
}

export async function readLastUses(sql: Sql, queries: readonly LastUseQuery[]): Promise<Answers['lastUse'][]> {
  const keys = queries.map(({ cluster, targets }) => targets.map((target) => keyOf(cluster, target)));
  const rows = await sql.rows<{ key: string; at: string }>(
    `select key, ${millis('time')} as at from last_uses where key = any($1::text::bigint[])`,
    `{${[...new Set(keys.flat())].join()}}`,
  );
  const times = new Map(rows.map(({ key, at }) => [Number(key), Number(at)]));
  return keys.map((own) => {
    const found = own.flatMap((key) => times.get(key) ?? []);
    return found.length > 0 ? { at: Math.max(...found) } : {};
  });
}

/** Notes until when each kind's pruned objects lived, and forgets their uses of objects that no longer exist. */
export async function notePrunedUsers(
  sql: Sql,
  users: readonly { fact: Fact; goneAt: number; targets: readonly string[] }[],
): Promise<void> {
  const ends = users.map(({ fact: { cluster, kind, livedUntil }, goneAt, targets }) => {
    return { cluster, kind, targets, at: livedUntil ?? goneAt };
  });
  await writeLastUses(
    sql,
    ends.map(({ cluster, kind, at }) => ({ cluster, targets: [prunedTargetOf(kind)], at })),
  );
  const uses = ends.flatMap(({ cluster, targets, at }) =>
    targets.flatMap((target) => {
      const used = soleObjectOf(target);
      return used ? [{ ...used, cluster, key: keyOf(cluster, target), at: iso(at) }] : [];
    }),
  );
  if (uses.length === 0) return;
  // An object that gets the name later counts as unused only from its creation.
  await sql.send(
    `delete from last_uses where key = any(array(
       select l.key from jsonb_to_recordset($1::text::jsonb)
         as u(key bigint, at timestamptz, cluster text, kind text, namespace text, name text),
       lateral (
         select key from last_uses where key = u.key and time <= u.at and not exists (
           select from objects o where o.cluster = u.cluster and o.kind = u.kind and o.namespace = u.namespace
             and left(o.name, 253) = left(u.name, 253) and o.lived_until is null offset 0)
         for update skip locked) l))`,
    json(uses),
  );
}

/**
 * Makes the index again from the log. It is `changedUses` and `keyOf` in SQL. The log may lack a use from the time whose
 * unlinked objects were pruned, so such rows stay.
 */
export async function rebuildLastUses(sql: Sql): Promise<void> {
  await sql.rows(`delete from last_uses where time >= coalesce((select unlinked_before from pruning), '-infinity')`);
  await sql.rows(
    `with versions as (
       select cluster, kind, uid, id, coalesce((data ->> 'since')::timestamptz, (data ->> 'livedUntil')::timestamptz, time) as time,
         case when type <> 'object.deleted' and jsonb_typeof(data #> '{object,refersTo}') = 'array'
           then data #> '{object,refersTo}' else '[]' end as has
       from events where type like 'object.%'
     ), changes as (
       select cluster, greatest(time, lag(time) over life) as time, has, coalesce(lag(has) over life, '[]') as had
       from versions window life as (partition by uid, cluster, kind order by id)
     )
     insert into last_uses
     select ('x' || left(encode(sha256(convert_to(cluster || '|' || regexp_replace(target, '[?].*', '?'), 'UTF8')), 'hex'), 13))::bit(52)::bigint,
       max(time)
     from changes, jsonb_array_elements_text(has || had) target
     where has <> had and not (has ? target and had ? target)
     group by 1 ${UPSERT}`,
  );
}
