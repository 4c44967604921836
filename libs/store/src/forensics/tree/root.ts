import { type ObjectQuery, UserError } from '#contracts';
import { describe } from '#ownership';
import { kindsSpelled } from '../../db/conditions.js';
import type { Sql } from '../../db/database.js';
import { readPruned } from '../../log/log-start.js';
import { incarnationAt, locate } from '../../objects/locate.js';
import { type StoredVertex, readVertices } from './vertices.js';

async function notOnRecord(sql: Sql, { kind, name, cluster, namespace, uid }: ObjectQuery): Promise<UserError> {
  const [stream] = await sql.rows<{ listed: boolean }>(
    `select listed from streams where lower(kind) = any($1::text[]) and cluster = coalesce($2, cluster) and phase <> 'stopped'
     order by listed desc limit 1`,
    await kindsSpelled(sql, kind),
    cluster ?? null,
  );
  const { prunedBefore, unlinkedPrunedBefore } = await readPruned(sql);
  const pruned = [
    prunedBefore && `what went before ${prunedBefore} was pruned`,
    unlinkedPrunedBefore && `what no policy linked was pruned if it went before ${unlinkedPrunedBefore}`,
  ].filter(Boolean);
  const what = [
    `${kind}/${name}`,
    uid && `with UID ${uid}`,
    namespace && `in namespace ${namespace}`,
    cluster && `in cluster ${cluster}`,
  ];
  const why = !stream
    ? 'its kind is not watched; Gleaner watches what its policies name, and `gleaner status` lists that'
    : !stream.listed
      ? 'its kind is watched but has not been listed yet; `gleaner status` says why'
      : `its kind is watched; check the name, -n and --cluster${pruned.length > 0 ? ` (${pruned.join(', and ')})` : ''}`;
  return new UserError(
    `${what.filter(Boolean).join(' ')} ${unlinkedPrunedBefore ? 'is not on record' : 'has not been recorded'}, and ${why}`,
  );
}

/** The object that had the name at the time, or else the last before it. */
export async function readRoot(sql: Sql, query: ObjectQuery, at?: number): Promise<StoredVertex> {
  const all = await locate(sql, query);
  const [first] = all;
  if (!first) throw await notOnRecord(sql, query);
  // For one that only the audit trail knows, the creation time is unknown.
  const found = incarnationAt(all, at) ?? (first.id === undefined ? first : undefined);
  if (!found)
    throw new UserError(
      `${describe(first)} did not exist yet: it was created at ${first.bornAt.toISOString()}; ask about a later time`,
    );
  const { id, bornAt, goneAt, ...ref } = found;
  const [root] = await readVertices(sql, [ref], at);
  if (!root) throw await notOnRecord(sql, query);
  if (id !== undefined || root.node.gone || !goneAt) return root;
  const gone = { time: goneAt.toISOString(), by: 'PerhapsGleaner' } as const;
  return { ...root, node: { ...root.node, state: +goneAt <= (at ?? Infinity) ? 'Gone' : 'NotYetSeen', gone } };
}
