import type { ObjectRef, OwnerRef, OwnerReference, Scope, TreeNode } from '#contracts';
import { type Vertex, treeNodeId } from '#forensics';
import { CRD, NAMESPACE, isInScope, mayNameContainer } from '#ownership';
import type { Sql } from '../../db/database.js';
import { json, present } from '../../db/values.js';

export interface StoredVertex extends Vertex {
  /** Its row in `objects`. */
  readonly row?: string;
  /** At the graph's time, or its last ones. */
  readonly references: readonly OwnerReference[];
  /** For one that is gone: when its deletion began, and when its end was recorded. */
  readonly death?: { readonly began: Date; readonly recorded: Date };
}

/** The events of the object `o`. */
const OWN_EVENTS = `events e where e.uid = o.uid and e.cluster = o.cluster and e.kind = o.kind`;

/** The metadata that the object `o` had at a time, or its last. Null before it was first seen. */
export const metadataAt = (time: string): string => `case when o.since <= ${time} then o.snapshot -> 'metadata' else (
  select e.data #> '{object,metadata}' from ${OWN_EVENTS}
    and e.type like 'object.%' and e.type <> 'object.deleted' and (e.data ->> 'since')::timestamptz <= ${time}
  order by e.id desc limit 1) end`;

/** The Namespace that was being deleted when `o` went. Once backups have expired, only this ties the two. */
const ENDING_NAMESPACE = `select uid from objects n
  where n.cluster = o.cluster and n.kind = '${NAMESPACE}' and n.namespace = '' and left(n.name, 253) = o.namespace
    and (n.snapshot #>> '{metadata,deletionTimestamp}')::timestamptz <= o.gone_at
    and o.since <= coalesce(n.gone_at, 'infinity') offset 0`;

interface Row extends Partial<ObjectRef> {
  row?: string;
  seen: boolean;
  terminating: boolean;
  references?: OwnerReference[];
  forgotten?: boolean;
  goneAt?: Date;
  livedUntil?: Date;
  began?: Date;
  recorded?: Date;
  watched: boolean;
  intent?: { state: string; time: string; plan: string; policy?: string; object: ObjectRef };
}

function goneOf(
  { goneAt, livedUntil, forgotten, recorded, intent, row }: Row,
  uid: string | undefined,
): TreeNode['gone'] {
  // A pruned object is known by its intent alone.
  const pruned = row === undefined && intent && intent.state !== 'Open';
  const time = pruned ? new Date(intent.time) : goneAt;
  // Forgetting a cluster sets `gone_at` on all of its objects, but only those that were deleted have an event for it.
  if (!time || (forgotten && !recorded && intent?.state !== 'Deleted')) return undefined;
  return {
    time: time.toISOString(),
    ...(livedUntil && livedUntil < time && { lastSeen: livedUntil.toISOString() }),
    by: !intent ? 'Other' : intent.state === 'Deleted' ? 'Gleaner' : 'PerhapsGleaner',
    ...(intent && { plan: intent.plan, policy: intent.policy }),
    ...(intent && intent.object.uid !== uid && { container: intent.object }),
  };
}

function stateOf(row: Row, gone: TreeNode['gone'], at: number): TreeNode['state'] {
  if (gone && Date.parse(gone.time) <= at) return 'Gone';
  if (row.row === undefined) return gone ? 'NotYetSeen' : row.watched ? 'NeverSeen' : 'Unwatched';
  if (row.goneAt && +row.goneAt <= at) return 'Forgotten';
  return !row.seen ? 'NotYetSeen' : row.terminating ? 'Terminating' : 'Live';
}

function toVertex(row: Row, asked: OwnerRef, at: number): StoredVertex {
  const { cluster = '', kind = '', namespace, name, uid, goneAt, livedUntil, began, recorded } = row;
  const object = row.row === undefined ? asked : { cluster, kind, ...(namespace && { namespace }), name, uid };
  const gone = goneOf(row, object.uid);
  return {
    node: { id: treeNodeId(object), object, state: stateOf(row, gone, at), ...(gone && { gone }) },
    row: row.row,
    references: row.references ?? [],
    death: goneAt && { began: began ?? livedUntil ?? goneAt, recorded: recorded ?? goneAt },
  };
}

/** The graph ends at an owner outside the caller's scope. */
function vertexWithin(scope: Scope | undefined, vertex: StoredVertex): StoredVertex {
  const { node } = vertex;
  if (!scope || isInScope(scope, node.object)) return vertex;
  const { gone } = node;
  const hidesContainer = gone?.container && !mayNameContainer(scope, node.object, gone.container);
  return {
    ...vertex,
    references: [],
    node: hidesContainer ? { ...node, gone: { ...gone, container: undefined } } : node,
  };
}

/** A node for each reference, recorded or not, as it was at a time or is now. */
export async function readVertices(sql: Sql, refs: readonly OwnerRef[], at?: number): Promise<StoredVertex[]> {
  if (refs.length === 0) return [];
  // An owner outside the caller's scope must not look as if it had never been seen.
  const rows = await sql.unscoped.rows<Row>(
    `select o.id as row, o.cluster, o.kind, o.namespace, o.name, o.uid, o.forgotten, o.gone_at as "goneAt",
       o.lived_until as "livedUntil", v.metadata is not null as seen, v.metadata -> 'ownerReferences' as "references",
       v.metadata -> 'deletionTimestamp' is not null as terminating, d.began, d.recorded, i.intent,
       exists (select from streams s where s.cluster = q.cluster and s.kind = q.kind and s.listed offset 0) as watched
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, name text, uid text)
     left join lateral (
       select * from objects where uid = q.uid and cluster || '' = q.cluster order by kind = q.kind desc limit 1
     ) o on true
     cross join lateral (select ${metadataAt('$2::timestamptz')} as metadata offset 0) v
     left join lateral (
       select min(e.time) filter (where e.type <> 'object.deleted' and e.data #> '{object,metadata,deletionTimestamp}' is not null) as began,
         max(e.recorded_at) filter (where e.type = 'object.deleted') as recorded
       from ${OWN_EVENTS} and o.gone_at is not null
     ) d on true
     left join lateral (
       select jsonb_build_object('state', state, 'time', time, 'plan', plan_id, 'policy', entry -> 'policy',
         'object', coalesce(entry -> 'takenWith', entry -> 'object')) as intent
       from (
         select state, time, plan_id, entry, version, 0 as rank from intents where uid = q.uid and cluster || '' = q.cluster
         union all
         select i.state, i.time, i.plan_id, i.entry, i.version, 1 from (
           select * from backups where left(name, 253) = left(q.name, 253) and uid <> target_uid
             and not exists (select from intents where uid = q.uid and cluster || '' = q.cluster and state = 'Deleted' offset 0)
           offset 0
         ) b, lateral (select * from intents where uid = b.target_uid and cluster || '' = b.cluster and plan_id || '' = b.plan_id offset 0) i
         where b.uid = q.uid and b.cluster = q.cluster and i.entry #>> '{object,kind}' in ('${NAMESPACE}', '${CRD}')
         union all
         select 'AlreadyGone', i.time, i.plan_id, i.entry, i.version, 2 from (${ENDING_NAMESPACE}) n,
           lateral (select * from intents where uid = n.uid and cluster || '' = o.cluster offset 0) i
       ) own
       where (o.id is null or o.gone_at is not null) and state <> 'Refused' and (version is not null or state = 'Deleted' or entry ? 'takenWith')
       order by state = 'Deleted' desc, rank limit 1
     ) i on true
     order by q.i`,
    json(refs.map(({ cluster, kind, name, uid }, i) => ({ i, cluster, kind, name, uid }))),
    at === undefined ? 'infinity' : new Date(at).toISOString(),
  );
  return refs
    .flatMap((ref, i) => (rows[i] ? [toVertex(present(rows[i]), ref, at ?? Infinity)] : []))
    .map((vertex) => vertexWithin(sql.scope, vertex));
}
