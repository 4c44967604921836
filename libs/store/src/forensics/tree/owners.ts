import { type Catalogue, type OwnerRef, iso } from '#contracts';
import { type Allowance, type Neighbours, type Tie, inTurns, treeNodeId } from '#forensics';
import { kindNamed, qualifiedKind } from '#ownership';
import type { Sql } from '../../db/database.js';
import { json } from '../../db/values.js';
import { FINDING, type FindingRow, findingsWhere, policyTie } from './ties.js';
import { type StoredVertex, readVertices } from './vertices.js';

/** The findings of each node: those valid at the time, or else the present ones, or those that its deletion ended. */
async function readOwnFindings(sql: Sql, level: readonly StoredVertex[], at?: number): Promise<FindingRow[][]> {
  const past = 'case when q.at is null then final and q.dead else until > q.at end';
  const rows = await sql.rows<FindingRow & { i: number }>(
    `select q.i, f.* from jsonb_to_recordset($1::text::jsonb) as q(i integer, id bigint, dead boolean, at timestamptz),
     lateral (
       select distinct on (policy) ${FINDING}, owners from ${findingsWhere('object_id = q.id', past)} f
       where written_at <= coalesce(q.at, 'infinity') order by policy, until desc, written_at desc
     ) f`,
    json(level.map(({ row, death }, i) => ({ i, id: row, dead: death !== undefined, at: iso(at) }))),
  );
  const findings = level.map((): FindingRow[] => []);
  for (const row of rows) findings[row.i]?.push(row);
  return findings;
}

/** A node's findings that name no owner. */
export async function readOwnerless(sql: Sql, vertex: StoredVertex, at?: number): Promise<Tie[]> {
  const [findings = []] = await readOwnFindings(sql, [vertex], at);
  return findings.filter(({ owners }) => !owners?.length).map((row) => policyTie(row, at !== undefined));
}

function referencedBy({ node, references }: StoredVertex, catalogue: Catalogue | undefined): [OwnerRef, Tie][] {
  const { cluster, namespace } = node.object;
  return references.map((reference) => {
    const { name, uid, controller } = reference;
    const kind = qualifiedKind(reference);
    const local = namespace !== undefined && catalogue && kindNamed(catalogue, kind)?.namespaced;
    return [
      { cluster, kind, ...(local && { namespace }), name, uid },
      { type: 'OwnerReference', controller },
    ];
  });
}

export async function readOwners(
  sql: Sql,
  level: readonly StoredVertex[],
  allowance: Allowance,
  catalogues: ReadonlyMap<string, Catalogue>,
  at?: number,
): Promise<Neighbours<StoredVertex>[]> {
  const findings = await readOwnFindings(sql, level, at);
  const lists = level.map((vertex, i) => {
    const { state, object } = vertex.node;
    if (at !== undefined && (state === 'Gone' || state === 'Forgotten')) return [];
    const linked = (findings[i] ?? []).flatMap((row) =>
      (row.owners ?? []).map((ref): [OwnerRef, Tie] => [ref, policyTie(row, at !== undefined)]),
    );
    const owners = new Map<string, { ref: OwnerRef; ties: Tie[] }>();
    for (const [ref, tie] of [...linked, ...referencedBy(vertex, catalogues.get(object.cluster))]) {
      const id = treeNodeId(ref);
      (owners.get(id) ?? owners.set(id, { ref, ties: [] }).get(id))?.ties.push(tie);
    }
    return [...owners.values()];
  });

  const taken = inTurns(lists, allowance);
  const refs = new Map(taken.map(([, { ref }]) => [treeNodeId(ref), ref]));
  const vertices = new Map((await readVertices(sql, [...refs.values()], at)).map((each) => [each.node.id, each]));
  const found = lists.map((list) => ({ total: list.length, some: [] as { vertex: StoredVertex; ties: Tie[] }[] }));
  for (const [i, { ref, ties }] of taken) {
    const vertex = vertices.get(treeNodeId(ref));
    if (vertex) found[i]?.some.push({ vertex, ties });
  }
  return found;
}
