import { type ObjectRef, type OwnerReference, iso } from '#contracts';
import type { Allowance, Neighbours, Tie } from '#forensics';
import type { Sql } from '../../db/database.js';
import { hashed, json } from '../../db/values.js';
import { ownerHash } from '../../findings/write.js';
import { FINDING, type FindingRow, findingsWhere, policyTie } from './ties.js';
import { type StoredVertex, metadataAt, readVertices } from './vertices.js';

/**
 * What to ask of an owner. A finding counts if it was written by `to` and lasted beyond `findingsFrom`; an
 * ownerReference if it was there at `referencesFrom` or, without a time, is there in the end.
 */
function questionFor({ node: { object, gone }, death }: StoredVertex, i: number, at: number | undefined): object {
  const { cluster, uid = '' } = object;
  const owner = { i, cluster, uid, key: ownerHash(object), parent: hashed(uid), named: [{ cluster, uid }] };
  if (at !== undefined) return { ...owner, to: iso(at), findingsFrom: iso(at), referencesFrom: iso(at) };
  // Findings' times are cut to the millisecond. A foreground deletion takes the children before the owner.
  const [findingsFrom, referencesFrom] = death ? [iso(+death.recorded - 1), death.began] : [gone?.time, gone?.time];
  return {
    ...owner,
    to: 'infinity',
    findingsFrom: findingsFrom ?? 'infinity',
    referencesFrom: referencesFrom ?? 'infinity',
  };
}

const PAST = `q."findingsFrom" < 'infinity' and until + interval '0' > q."findingsFrom"`;
const NAMES_OWNER = `written_at <= q."to" and owners @> q.named`;

const referenceIn = (metadata: string): string =>
  `jsonb_path_query_first(${metadata}, '$.ownerReferences[*] ? (@.uid == $uid)', jsonb_build_object('uid', q.uid))`;

/** The ownerReference of the object `o` to the owner, or null. */
const REFERENCE = `case when o.cluster = q.cluster and (o.gone_at is null or o.gone_at > q."referencesFrom"
    or (q."to" = 'infinity' and o.gone_at = q."referencesFrom"))
  then coalesce(
    ${referenceIn(metadataAt('q."referencesFrom"'))},
    case when q."to" = 'infinity' then ${referenceIn(`o.snapshot -> 'metadata'`)} end
  ) end`;

interface Row extends ObjectRef {
  i: number;
  total: number;
  reference: OwnerReference | null;
  findings: FindingRow[] | null;
}

/** Counts every dependent in the database, and loads only those allowed. Each owner's first row carries its total. */
export async function readDependents(
  sql: Sql,
  level: readonly StoredVertex[],
  { each, all }: Allowance,
  at?: number,
): Promise<Neighbours<StoredVertex>[]> {
  const rows = await sql.rows<Row>(
    `with taken as materialized (
       select q.*, d.* from jsonb_to_recordset($1::text::jsonb) as q(
         i integer, cluster text, uid text, key bigint, parent bigint, named jsonb,
         "to" timestamptz, "findingsFrom" timestamptz, "referencesFrom" timestamptz),
       lateral (
         select id, (count(*) over ())::integer as total, row_number() over (order by id) as rank from (
           select object_id as id from ${findingsWhere('owner_keys @> array[q.key]', PAST)} f where ${NAMES_OWNER}
           union
           select id from (select * from objects where parents @> array[q.parent] and parents is not null offset 0) o
           where ${REFERENCE} is not null
         ) every_one order by id limit $2
       ) d
       order by d.rank, q.i limit $3
     )
     select q.i, q.total, o.cluster, o.kind, o.name, o.uid, ${REFERENCE} as reference, (
       select jsonb_agg(f) from (
         select distinct on (policy) ${FINDING} from ${findingsWhere('object_id = q.id', PAST)} f
         where ${NAMES_OWNER} order by policy, until desc, written_at desc
       ) f
     ) as findings
     from taken q, lateral (select * from objects where id = q.id offset 0) o
     order by q.rank, q.i`,
    json(level.map((vertex, i) => questionFor(vertex, i, at))),
    Math.max(each, 1),
    Math.max(all, level.length),
  );

  const vertices = await readVertices(sql, each > 0 ? rows.slice(0, all) : [], at);
  const found = level.map(() => ({ total: 0, some: [] as { vertex: StoredVertex; ties: Tie[] }[] }));
  rows.forEach(({ i, total, reference, findings }, place) => {
    const [own, vertex] = [found[i], vertices[place]];
    const ties = (findings ?? []).map((row) => policyTie(row, at !== undefined));
    if (reference) ties.push({ type: 'OwnerReference', controller: reference.controller });
    if (own) own.total = total;
    if (vertex) own?.some.push({ vertex, ties });
  });
  return found;
}
