import type { Page, Plan, PlanFilter, PlannedObject } from '#contracts';
import type { Sql } from '../database.js';
import { Conditions, kindsSpelled, readCursor } from './conditions.js';
import { PAUSED } from './pauses.js';
import { present } from './values.js';

/** A page lists its plans' objects in full, so it is shorter than others. */
const DEFAULT_PAGE = 200;

/** A started plan that is paused shows as waiting. */
export const SHOWN_STATE = `case when p.state = 'Running' and ${PAUSED} then 'Waiting' else p.state end`;
const SHOWN_ITEM = `(i.state <> 'Withdrawn' or p.state = 'Cancelled')`;

type Row = Omit<Plan, 'objects' | 'reason' | 'createdAt' | 'dueAt' | 'finishedAt'> & {
  number: string;
  createdAt: Date;
  dueAt: Date;
  finishedAt: Date | null;
};

async function readObjects(sql: Sql, plans: readonly string[]): Promise<Map<string, PlannedObject[]>> {
  const rows = await sql.rows<PlannedObject & { plan: string }>(
    `select i.plan_id as plan, o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, i.state, i.message,
       case when i.state in ('Deleted', 'AlreadyGone') and o.lived_until is null and o.deletion is not null then
         coalesce(o.snapshot #> '{metadata,finalizers}', case when o.kind = 'Namespace' then '["kubernetes"]'::jsonb end)
       end as "stuckOn"
     from plan_items i join plans p on p.id = i.plan_id join objects o on o.id = i.object_id
     where i.plan_id = any($1::text[]) and ${SHOWN_ITEM} order by i.rank, i.object_id`,
    plans,
  );
  const objects = new Map(plans.map((id): [string, PlannedObject[]] => [id, []]));
  for (const { plan, ...object } of rows) objects.get(plan)?.push(present(object));
  return objects;
}

export async function listPlans(sql: Sql, filter: PlanFilter): Promise<Page<Plan>> {
  const where = new Conditions()
    .add('p.number > ?::bigint', readCursor(filter.cursor).id)
    .add('p.id = ?', filter.plan)
    .add('p.cluster = ?', filter.cluster)
    .add('p.policy = ?', filter.policy)
    .add(`${SHOWN_STATE} = ?`, filter.state);
  const kinds = await kindsSpelled(sql, filter.kind);
  const ofObject = [
    filter.namespace !== undefined && `o.namespace = ${where.bind(filter.namespace)}`,
    filter.name !== undefined && `o.name = ${where.bind(filter.name)}`,
    kinds && `lower(o.kind) = any(${where.bind(kinds)}::text[])`,
  ].filter(Boolean);
  if (ofObject.length > 0)
    where.always(`exists (select from plan_items i join objects o on o.id = i.object_id
      where i.plan_id = p.id and ${SHOWN_ITEM} and ${ofObject.join(' and ')})`);
  await where.ownedBy(sql, 'jsonb_build_array(p.owner)', filter.owner);
  await where.during(sql, 'p.created_at', filter);

  const limit = filter.limit ?? DEFAULT_PAGE;
  const found = await sql.rows<Row>(
    `select id, number, policy, cluster, ${SHOWN_STATE} as state, reasons, cause, owner, weight as deletions,
       state in ('Waiting', 'NeedsApproval', 'Running') and ${PAUSED} as paused, approved_by as "approvedBy", message,
       created_at as "createdAt", due_at as "dueAt", finished_at as "finishedAt"
     from plans p where ${String(where)} order by number limit ${where.bind(limit + 1)}`,
    ...where.parameters,
  );
  const rows = found.slice(0, limit);
  const objects = await readObjects(
    sql,
    rows.map(({ id }) => id),
  );
  const items = rows.map(({ number, createdAt, dueAt, finishedAt, ...row }) => ({
    ...present(row),
    reason: (row.state === 'NeedsApproval' && row.reasons[0]) || row.cause,
    createdAt: createdAt.toISOString(),
    dueAt: dueAt.toISOString(),
    finishedAt: finishedAt?.toISOString(),
    objects: objects.get(row.id) ?? [],
  }));
  return { items, next: found.length > limit ? rows.at(-1)?.number : undefined };
}
