import type { Snapshot } from '#contracts';
import { type ChildrenQuery, type Deletion, type Fact, type ObjectsQuery, matches } from '#ownership';
import type { Sql } from '../db/database.js';
import { hashed, json, millis } from '../db/values.js';

export interface StoredFact extends Fact {
  readonly id: string;
}

export interface FactRow {
  id: string;
  cluster: string;
  kind: string;
  snapshot: Snapshot;
  paths: string[];
  since: Date;
  revised: boolean;
  deletion: Deletion | null;
  lived_until: Date | null;
  rejected_in: string | null;
  snoozes: Fact['snoozes'] | null;
}

export const FACT_COLUMNS =
  'o.id, o.cluster, o.kind, o.snapshot, o.paths, o.since, o.revised, o.deletion, o.lived_until, o.rejected_in, o.snoozes';

export const toFact = (row: FactRow): StoredFact => ({
  id: row.id,
  cluster: row.cluster,
  kind: row.kind,
  object: row.snapshot,
  paths: row.paths,
  since: row.since.getTime(),
  revised: row.revised,
  deletion: row.deletion ?? undefined,
  livedUntil: row.lived_until?.getTime(),
  rejectedIn: row.rejected_in ?? undefined,
  snoozes: row.snoozes ?? undefined,
});

/** The same as one value, which a driver reads several times faster than the columns. */
export const FACT_JSON = `json_build_array(o.id::text, o.cluster, o.kind, o.snapshot, o.paths, ${millis('o.since')}, o.revised,
  o.deletion, ${millis('o.lived_until')}, o.rejected_in, o.snoozes)`;
export type FactJson = [
  string,
  string,
  string,
  Snapshot,
  string[],
  number,
  boolean,
  Deletion | null,
  number | null,
  string | null,
  Fact['snoozes'] | null,
];

export function fromJson(row: FactJson): StoredFact {
  const [id, cluster, kind, object, paths, since, revised, deletion, livedUntil, rejectedIn, snoozes] = row;
  return {
    id,
    cluster,
    kind,
    object,
    paths,
    since,
    revised,
    deletion: deletion ?? undefined,
    livedUntil: livedUntil ?? undefined,
    rejectedIn: rejectedIn ?? undefined,
    snoozes: snoozes ?? undefined,
  };
}

/** `offset 0` keeps the look-up a nested loop over an index, whatever the statistics say. */
async function lookUp(
  sql: Sql,
  queries: readonly object[],
  condition: string,
): Promise<{ i: number; fact: StoredFact }[]> {
  if (queries.length === 0) return [];
  const rows = await sql.rows<{ i: number; row: FactJson }>(
    `select q.i, o.row
     from jsonb_to_recordset($1::text::jsonb) as q(
       i integer, id bigint, cluster text, kind text, namespace text, name text, uid text, labels jsonb, dead boolean, parent bigint),
     lateral (select o.id, ${FACT_JSON} as row from objects o where ${condition} offset 0) o
     order by o.id`,
    json(queries),
  );
  return rows.map(({ i, row }) => ({ i, fact: fromJson(row) }));
}

export async function readFactsById(sql: Sql, ids: readonly string[]): Promise<StoredFact[]> {
  return (
    await lookUp(
      sql,
      ids.map((id) => ({ id })),
      'o.id = q.id',
    )
  ).map(({ fact }) => fact);
}

/**
 * `|| ''` hides a column from the indexes. With no statistics, as in a new database, Postgres would otherwise walk a
 * whole kind by place for each look-up by UID or by name. `|| '/'` is as `objects_by_name` has it.
 */
export function conditionOf({ uid, namespace, name, labels }: ObjectsQuery): string {
  const byPlace = uid === undefined && (namespace !== undefined || name === undefined);
  const byOther = uid === undefined ? `o.cluster || '/' = q.cluster || '/'` : `o.cluster || '' = q.cluster`;
  return [
    byPlace ? 'o.cluster = q.cluster' : byOther,
    'o.kind = q.kind and not o.forgotten and (q.dead or o.lived_until is null)',
    ...(uid !== undefined
      ? ['o.uid = q.uid']
      : [
          namespace !== undefined && 'o.namespace = q.namespace',
          name !== undefined && 'left(o.name, 253) = left(q.name, 253)',
          labels !== undefined && "o.snapshot #> '{metadata,labels}' @> q.labels",
        ]),
  ]
    .filter(Boolean)
    .join(' and ');
}

/** The recorded objects that match each query, whether or not their stream has been listed. */
export async function readFacts(sql: Sql, queries: readonly ObjectsQuery[]): Promise<StoredFact[][]> {
  const answers = queries.map((): StoredFact[] => []);
  const shapes = new Map<string, object[]>();
  queries.forEach((query, i) => {
    const condition = conditionOf(query);
    (shapes.get(condition) ?? shapes.set(condition, []).get(condition))?.push({ ...query, i });
  });
  for (const [condition, alike] of shapes)
    for (const { i, fact } of await lookUp(sql, alike, condition)) {
      const query = queries[i];
      if (query && matches(query, fact)) answers[i]?.push(fact);
    }
  return answers;
}

export async function readChildren(sql: Sql, queries: readonly ChildrenQuery[]): Promise<StoredFact[][]> {
  const answers = queries.map((): StoredFact[] => []);
  const rows = await lookUp(
    sql,
    queries.map(({ cluster, uid }, i) => ({ i, cluster, parent: hashed(uid) })),
    `o.parents @> array[q.parent] and o.parents is not null and o.cluster || '' = q.cluster and o.lived_until is null
     and exists (select from streams s where s.cluster = o.cluster and s.kind = o.kind and s.listed offset 0)`,
  );
  for (const { i, fact } of rows)
    if (fact.object.metadata.ownerReferences?.some(({ uid }) => uid === queries[i]?.uid)) answers[i]?.push(fact);
  return answers;
}
