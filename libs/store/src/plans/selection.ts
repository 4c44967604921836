// Which plans a filter means, and how they and their items are shown.
import { type Page, type Plan, type PlanFilter, UserError } from '#contracts';
import { Conditions, kindsSpelled, readCursor } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRow } from '../db/places.js';
import { present } from '../db/values.js';
import { PAUSED } from '../pauses/pauses.js';
import { WINDOW_CLOSED, heldFields, readWindows } from '../windows/windows.js';
import { readPlanFailures } from './failures.js';
import { readLatestDecisions } from './latest-decisions.js';

/** Whether a pause or a closed window holds the plan `p`. */
export const HELD = `(${PAUSED} or ${WINDOW_CLOSED})`;

/** A started plan that is held shows as waiting. */
export const SHOWN_STATE = `case when p.state = 'Running' and ${HELD} then 'Waiting' else p.state end`;
/** A rejection or a snooze overrules an approval. The column stays, since the budget reads it. */
export const SHOWN_APPROVER = `case when p.state <> 'Rejected' and p.snoozed_until is null then p.approved_by end`;
export const SHOWN_ITEM = `(i.state <> 'Withdrawn' or p.state = 'Cancelled')`;

/** Whether the plan `p` waits long enough to be inspected. For one that starts at once, the live check does that. */
export const waits = (now: string): string => `p.state in ('Waiting', 'NeedsApproval')
  and (p.state = 'NeedsApproval' or p.horizon is not null and (p.due_at > ${now} or ${HELD}))`;

/** A `PlannedObject`, from the plan `p`, the item `i` and its object `o`. */
export const PLANNED_OBJECT = `o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, i.state, i.message,
  case when i.state = 'Pending' and p.state = 'Running' then to_char(i.retry_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') end as "retryAt"`;

export type BarePlan = Omit<Plan, 'objects' | 'contents' | 'knockOn'>;

type Row = Omit<BarePlan, 'reason' | 'createdAt' | 'dueAt' | 'finishedAt' | 'snoozedUntil'> & {
  number: string;
  createdAt: Date;
  dueAt: Date;
  finishedAt: Date | null;
  snoozedUntil: Date | null;
};

/** Whether the item `i` with its object `o` is in a namespace. A Namespace is in itself, and a CRD may take along what is in it. */
function inNamespace(namespace: string, withContents: boolean): string {
  const takes = ` or i.takes @> jsonb_build_array(jsonb_build_object('namespace', ${namespace}::text))`;
  return `(${namespace}::text = ${namespaceAt(placeOfRow('o'))}${withContents ? takes : ''})`;
}

export async function selectPlans(
  sql: Sql,
  filter: PlanFilter,
  limit: number,
  first: 'oldest' | 'newest',
): Promise<Page<BarePlan>> {
  const where = new Conditions()
    .add(`p.number ${first === 'oldest' ? '>' : '<'} ?::bigint`, readCursor(filter.cursor).id)
    .add('p.id = ?', filter.plan)
    .add('p.cluster = ?', filter.cluster)
    .add('p.policy = ?', filter.policy)
    .add(`${SHOWN_STATE} = ?`, filter.state)
    // The same again, in a form that an index can answer.
    .add(
      'p.state = any(?::text[])',
      filter.state && (filter.state === 'Waiting' ? ['Waiting', 'Running'] : [filter.state]),
    );
  const kinds = await kindsSpelled(sql, filter.kind);
  const ofObject = [
    filter.namespace !== undefined && inNamespace(where.bind(filter.namespace), !kinds && filter.name === undefined),
    filter.name !== undefined && `o.name = ${where.bind(filter.name)}`,
    kinds && `lower(o.kind) = any(${where.bind(kinds)}::text[])`,
  ].filter(Boolean);
  if (ofObject.length > 0)
    where.always(`exists (select from plan_items i join objects o on o.id = i.object_id
      where i.plan_id = p.id and ${SHOWN_ITEM} and ${ofObject.join(' and ')})`);
  await where.ownedBy(sql, 'jsonb_build_array(p.owner)', filter.owner);
  await where.during(sql, 'p.created_at', filter);
  const failing = filter.failing === undefined ? undefined : await readPlanFailures(sql);
  where.add(`p.id ${filter.failing ? '= any' : '<> all'}(?::text[])`, failing && [...failing.keys()]);

  const found = await sql.rows<Row>(
    `select id, number, policy, cluster, ${SHOWN_STATE} as state, reasons, cause, owner, weight as deletions, revision,
       state in ('Waiting', 'NeedsApproval', 'Running') and ${PAUSED} as paused, ${SHOWN_APPROVER} as "approvedBy", message,
       created_at as "createdAt", due_at as "dueAt", finished_at as "finishedAt", rejection,
       snoozed_until as "snoozedUntil"
     from plans p where ${String(where)} order by number ${first === 'oldest' ? 'asc' : 'desc'} limit ${where.bind(limit + 1)}`,
    ...where.parameters,
  );
  const rows = found.slice(0, limit);
  const [{ windows }, now] = await Promise.all([readWindows(sql), sql.now()]);
  const ids = rows.map(({ id }) => id);
  const open = rows.filter(({ finishedAt }) => !finishedAt).map(({ id }) => id);
  const [decisions, failures] = [await readLatestDecisions(sql, ids), failing ?? (await readPlanFailures(sql, open))];
  const items = rows.map(({ number, createdAt, dueAt, finishedAt, snoozedUntil, ...row }) => ({
    ...present(row),
    reason: (row.state === 'NeedsApproval' && row.reasons[0]) || row.cause,
    createdAt: createdAt.toISOString(),
    dueAt: dueAt.toISOString(),
    ...(['Waiting', 'NeedsApproval'].includes(row.state) && heldFields(windows, row, Math.max(now, dueAt.getTime()))),
    finishedAt: finishedAt?.toISOString(),
    snoozedUntil: snoozedUntil?.toISOString(),
    decision: decisions.get(row.id),
    failure: failures.get(row.id),
  }));
  return { items, next: found.length > limit ? rows.at(-1)?.number : undefined };
}

export const noSuchPlan = (id: string): UserError =>
  new UserError(`there is no plan ${id}; \`gleaner plans\` lists them`);
