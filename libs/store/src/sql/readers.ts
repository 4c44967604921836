import type { Sql } from '../database.js';
import { hashed, iso, json } from './values.js';

export interface Reader {
  readonly id: string;
  readonly keys: ReadonlySet<string>;
  readonly recheckAt?: number;
}

/** Brings the index of keys read up to date, writing only what differs. */
export async function writeReaders(sql: Sql, readers: readonly Reader[]): Promise<void> {
  const rows = await sql.rows<{ id: string; keys: string[]; recheck_at: Date | null }>(
    'select object_id as id, keys::text[], recheck_at from readers where object_id = any($1::bigint[])',
    readers.map(({ id }) => id),
  );
  const stored = new Map(rows.map((row) => [row.id, row]));
  const hashes = new Map<string, string>();
  const hashOf = (key: string): string => hashes.get(key) ?? hashes.set(key, String(hashed(key))).get(key) ?? '';

  const changes = readers.flatMap(({ id, keys, recheckAt }) => {
    const [before, after] = [new Set(stored.get(id)?.keys), new Set([...keys].map(hashOf))];
    const added = [...after].filter((key) => !before.has(key));
    const removed = [...before].filter((key) => !after.has(key));
    const same = added.length + removed.length === 0 && stored.get(id)?.recheck_at?.getTime() === recheckAt;
    return same ? [] : [{ id, keys: [...after], added, removed, recheck_at: iso(recheckAt) }];
  });
  if (changes.length === 0) return;
  await sql.rows(
    `with given as (
       select *, cardinality(keys) > 0 or recheck_at is not null as reads_any
       from jsonb_to_recordset($1::text::jsonb) as g(id bigint, keys bigint[], added bigint[], removed bigint[], recheck_at timestamptz)
     ), unread as (
       delete from reads where ctid = any(array(
         select r.ctid from given, unnest(removed) as old(key),
           lateral (select ctid from reads where key = old.key and object_id = given.id offset 0) r))
     ), newly_read as (
       insert into reads select unnest(added), id from given
     ), gone as (
       delete from readers where object_id = any(array(select id from given where not reads_any))
     )
     insert into readers select id, keys, recheck_at from given where reads_any
     on conflict (object_id) do update set keys = excluded.keys, recheck_at = excluded.recheck_at`,
    json(changes),
  );
}
