import type { Fact } from '#ownership';
import type { Sql } from '../database.js';
import { hashed, iso, json } from './values.js';

export interface ObjectWrite {
  readonly fact: Fact;
  /** False during a stream's first list, whose objects are judged together at its end. */
  readonly judge: boolean;
}

function toRow({ fact, judge }: ObjectWrite): object {
  const { name, namespace = '', uid, ownerReferences } = fact.object.metadata;
  return {
    cluster: fact.cluster,
    kind: fact.kind,
    uid,
    namespace,
    name,
    snapshot: fact.object,
    paths: fact.paths,
    since: iso(fact.since),
    revised: fact.revised,
    deletion: fact.deletion,
    lived_until: iso(fact.livedUntil),
    parents: ownerReferences?.map((reference) => hashed(reference.uid)),
    judge,
  };
}

/** Stores each object, at most once in a call, and queues it to be judged. */
export async function writeObjects(sql: Sql, writes: readonly ObjectWrite[]): Promise<void> {
  if (writes.length === 0) return;
  await sql.rows(
    `with given as (
       select * from jsonb_to_recordset($1::text::jsonb) as g(
         cluster text, kind text, uid text, namespace text, name text, snapshot jsonb, paths text[], since timestamptz,
         revised boolean, deletion jsonb, lived_until timestamptz, parents bigint[], judge boolean)
     ), written as (
       insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, parents)
       select cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, parents from given
       on conflict (uid, cluster, kind) do update set
         snapshot = excluded.snapshot, paths = excluded.paths, since = excluded.since, revised = excluded.revised,
         deletion = excluded.deletion, lived_until = excluded.lived_until, parents = excluded.parents, forgotten = false
       returning id, cluster, uid
     )
     insert into dirty (cluster, object_id)
     select cluster, id from written where uid not in (select uid from given where not judge)`,
    json(writes.map(toRow)),
  );
}
