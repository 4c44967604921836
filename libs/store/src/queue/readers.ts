import { iso } from '#contracts';
import { clusterOfKey, isWideKey } from '#ownership';
import type { Sql } from '../db/database.js';
import { hashing, json } from '../db/values.js';

/**
 * A row of `readers`. A wide key, one that most objects of a kind read, is stored negated and indexed by kind instead
 * of by object. `queueReaders` looks for each key with both signs, so the choice affects only speed.
 */
export interface Read {
  readonly keys: readonly number[];
  readonly recheckAt?: number;
}

export interface Reader {
  readonly id: string;
  readonly cluster: string;
  readonly kind: string;
  readonly keys: ReadonlySet<string>;
  readonly recheckAt?: number;
  readonly before?: Read;
}

const WRITE = `
  with given as (
    select *, cardinality(keys) > 0 or recheck_at is not null as reads_any
    from jsonb_to_recordset($1::text::jsonb)
      as g(id bigint, known boolean, keys bigint[], added bigint[], removed bigint[], recheck_at timestamptz, cluster text)
  ), unread as (
    delete from reads where ctid = any(array(
      select r.ctid from given, unnest(removed) as old(key),
        lateral (select ctid from reads where key = old.key and object_id = given.id offset 0) r))
  ), newly_read as (
    insert into reads select unnest(added), id from given
  ), widely_read as (
    insert into wide_reads select * from jsonb_to_recordset($2::text::jsonb) as w(key bigint, cluster text, kind text)
    on conflict do nothing
  ), sources as (
    insert into cluster_sources select * from jsonb_to_recordset($3::text::jsonb) as s(cluster text, source text)
    on conflict do nothing
  ), gone as (
    delete from readers where object_id = any(array(select id from given where not reads_any))
  ), first as (
    insert into readers select id, keys, recheck_at, cluster from given where reads_any and not known
  )
  insert into readers select id, keys, recheck_at, cluster from given where reads_any and known
  on conflict (object_id) do update set keys = excluded.keys, recheck_at = excluded.recheck_at, cluster = excluded.cluster`;

/** As text, which Postgres reads much faster than an array of JSON numbers. */
const literal = (keys: Iterable<number>): string => `{${[...keys].join()}}`;

/**
 * Brings the index of keys read up to date, writing only what differs. Returns the readers of a key that is new to them
 * and about a cluster that is not `claimed`. Another planner may spread that key before it can see these rows.
 */
export async function writeReaders(
  sql: Sql,
  readers: readonly Reader[],
  claimed: readonly string[],
): Promise<Reader[]> {
  const hashOf = hashing();
  const changes: object[] = [];
  const [wide, sources, exposed] = [new Map<string, object>(), new Map<string, object>(), new Set<Reader>()];
  for (const reader of readers) {
    const { id, cluster, kind, keys, recheckAt, before } = reader;
    const [had, has] = [new Set(before?.keys), new Set<number>()];
    const added: number[] = [];
    for (const key of keys) {
      const hash = isWideKey(key) ? -hashOf(key) : hashOf(key);
      if (has.has(hash)) continue;
      has.add(hash);
      const source = clusterOfKey(key);
      // Also for a key that it had, since format 1 noted no sources.
      if (source !== cluster) sources.set(`${cluster}\n${source}`, { cluster, source });
      if (had.has(hash)) continue;
      if (hash < 0) wide.set(`${hash}/${cluster}/${kind}`, { key: hash, cluster, kind });
      else added.push(hash);
      if (source !== cluster && !claimed.includes(source)) exposed.add(reader);
    }
    const removed = before?.keys.filter((key) => !has.has(key)) ?? [];
    if (removed.length === 0 && has.size === had.size && before?.recheckAt === recheckAt) continue;
    const unread = removed.filter((key) => key >= 0);
    changes.push({
      id,
      known: before !== undefined,
      keys: literal(has),
      added: literal(added),
      removed: unread.length > 0 ? literal(unread) : undefined,
      ...(recheckAt !== undefined && { recheck_at: iso(recheckAt), cluster }),
    });
  }
  if (changes.length + sources.size > 0)
    await sql.send(WRITE, json(changes), json([...wide.values()]), json([...sources.values()]));
  return [...exposed];
}
