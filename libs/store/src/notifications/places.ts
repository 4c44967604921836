// The namespaces of objects, and their labels, by which receivers are chosen.
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRow } from '../db/places.js';
import { json, present } from '../db/values.js';

/** The namespace of the row `o`, where a Namespace is in itself. It is empty for any other cluster-scoped object. */
export const ITS_NAMESPACE = namespaceAt(placeOfRow('o'));

const CREATED = `(snapshot #>> '{metadata,creationTimestamp}')`;

/** What a plan has in one namespace. */
export interface PlanPlace {
  readonly plan: string;
  readonly cluster: string;
  readonly namespace: string;
  /** When the first and the last of those objects were created. */
  readonly oldest?: string;
  readonly newest?: string;
  readonly failing: boolean;
  readonly putBack: boolean;
}

export async function readPlanPlaces(sql: Sql, plans: readonly string[]): Promise<PlanPlace[]> {
  if (plans.length === 0) return [];
  const rows = await sql.rows<PlanPlace>(
    `with put_back as materialized (
       select distinct o.plan_id as plan, ${ITS_NAMESPACE} as namespace from restores r join restore_items o on o.restore_id = r.id
       where r.put_back and o.plan_id = any($1::text[]) and o.state <> 'Skipped'
     ), places as (
       select i.plan_id as plan, o.cluster, ${ITS_NAMESPACE} as namespace, min(${CREATED}) as oldest, max(${CREATED}) as newest,
         bool_or(i.state = 'Pending' and i.message is not null) as failing
       from plan_items i, lateral (select * from objects where id = i.object_id offset 0) o
       where i.plan_id = any($1::text[]) and i.state <> 'Withdrawn' group by 1, 2, 3
     )
     select *, (plan, namespace) in (table put_back) as "putBack" from places`,
    plans,
  );
  return rows.map(present);
}

export interface NamespaceLabels {
  /** Absent if the Namespace is not recorded. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Whether the cluster's Namespaces have been listed. */
  readonly listed: boolean;
}

/**
 * The last labels of the Namespace, live or gone, that had the name at `createdAt`, or that has it now. So a team that
 * takes over a name does not hear of the objects of the team before it.
 */
export async function readNamespaceLabels(
  sql: Sql,
  wanted: readonly { readonly cluster: string; readonly namespace: string; readonly createdAt?: string }[],
): Promise<NamespaceLabels[]> {
  if (wanted.length === 0) return [];
  const rows = await sql.rows<NamespaceLabels>(
    `select coalesce(s.listed, false) as listed, (
       select o.snapshot #> '{metadata,labels}' from objects o
       where s.phase <> 'stopped' and o.cluster = q.cluster and o.kind = 'Namespace' and o.namespace = ''
         and left(o.name, 253) = q.namespace and ${CREATED}::timestamptz <= coalesce(q."createdAt", 'infinity')
       order by o.id + 0 desc limit 1) as labels
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, namespace text, "createdAt" timestamptz)
     left join streams s on s.cluster = q.cluster and s.kind = 'Namespace' order by q.i`,
    json(wanted.map((each, i) => ({ ...each, i }))),
  );
  return rows.map(present);
}
