import type { Fact } from '#ownership';
import type { Sql } from '../database.js';
import { hashed, iso, json } from './values.js';

export interface ObjectWrite {
  readonly fact: Fact;
  /** For a dead one: the time of the event that ended it. */
  readonly goneAt?: number;
  /** False during a stream's first list, whose objects are judged together at its end. */
  readonly judge: boolean;
}

function toRow({ fact, goneAt, judge }: ObjectWrite): object {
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
    gone_at: iso(goneAt),
    parents: ownerReferences?.map((reference) => hashed(reference.uid)),
    judge,
  };
}

/** Stores each object, at most once in a call, and queues it to be judged. `parents` keeps the earlier ones too. */
export async function writeObjects(sql: Sql, writes: readonly ObjectWrite[]): Promise<void> {
  if (writes.length === 0) return;
  await sql.rows(
    `with given as (
       select * from jsonb_to_recordset($1::text::jsonb) as g(
         cluster text, kind text, uid text, namespace text, name text, snapshot jsonb, paths text[], since timestamptz,
         revised boolean, deletion jsonb, lived_until timestamptz, gone_at timestamptz, parents bigint[], judge boolean)
     ), written as (
       insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, gone_at, parents)
       select cluster, kind, uid, namespace, name, snapshot, paths, since, revised, deletion, lived_until, gone_at, parents from given
       on conflict (uid, cluster, kind) do update set
         snapshot = excluded.snapshot, paths = excluded.paths, since = excluded.since, revised = excluded.revised,
         deletion = excluded.deletion, lived_until = excluded.lived_until, gone_at = excluded.gone_at, forgotten = false,
         parents = case when objects.parents is null or objects.parents <@ excluded.parents then excluded.parents
           else array(select distinct unnest(objects.parents || excluded.parents)) end
       returning id, cluster, uid
     )
     insert into dirty (cluster, object_id)
     select cluster, id from written where uid not in (select uid from given where not judge)`,
    json(writes.map(toRow)),
  );
}
