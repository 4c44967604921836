import type { NotifiedPlan } from '#contracts';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { readPausesOver } from '../forensics/why/records.js';
import { SHOWN_APPROVER, SHOWN_STATE } from '../plans/selection.js';
import { stuckOn } from '../plans/stuck.js';
import { heldFields, readWindows } from '../windows/windows.js';
import { ITS_NAMESPACE } from './places.js';

const MOST_OBJECTS_NAMED = 5;

type Row = Omit<NotifiedPlan, 'pauses' | 'createdAt' | 'dueAt' | 'finishedAt'> & {
  createdAt: Date;
  dueAt: Date;
  finishedAt: Date | null;
};

/** With `namespaces`, it names and counts only the objects in those. */
export async function readNotifiedPlan(
  sql: Sql,
  id: string,
  namespaces?: readonly string[],
): Promise<NotifiedPlan | undefined> {
  const [row] = await sql.rows<Row>(
    `with every_item as materialized (
       select i.*, $3::text[] is null or (select ${ITS_NAMESPACE} = any($3::text[]) from objects o where o.id = i.object_id) as told
       from plan_items i where i.plan_id = $1 and i.state <> 'Withdrawn'
     ), items as materialized (
       select i.object_id, i.rank, i.state, i.message, i.weight, case when i.state in ('Deleted', 'AlreadyGone') then (
         select ${stuckOn('$2')} from objects o where o.id = i.object_id) end as stuck_on
       from every_item i where told
     ), named as (
       select *, row_number() over (
         order by (state = 'Pending' and message is not null) desc, stuck_on is null, state <> 'Refused', rank desc, object_id) as place
       from items order by place limit ${MOST_OBJECTS_NAMED}
     )
     select id, policy, cluster, ${SHOWN_STATE} as state, reasons, cause, owner, nullif(partial, false) as partial,
       case when partial then (select coalesce(sum(weight), 0)::integer from items) else p.weight end as deletions,
       ${SHOWN_APPROVER} as "approvedBy", message, created_at as "createdAt", due_at as "dueAt", finished_at as "finishedAt",
       (select jsonb_build_object(
           'pending', count(*) filter (where state = 'Pending'),
           'failing', count(*) filter (where state = 'Pending' and message is not null),
           'deleted', count(*) filter (where state = 'Deleted'),
           'alreadyGone', count(*) filter (where state = 'AlreadyGone'),
           'refused', count(*) filter (where state = 'Refused'),
           'stuck', count(stuck_on)) from items) as counts,
       (select coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
           'cluster', o.cluster, 'kind', o.kind, 'namespace', nullif(o.namespace, ''), 'name', o.name, 'uid', o.uid,
           'state', n.state, 'message', n.message, 'stuckOn', n.stuck_on)) order by n.place), '[]')
         from named n, lateral (select * from objects where id = n.object_id offset 0) o) as objects
     from plans p, lateral (select exists (select from every_item where not told) as partial) x where id = $1`,
    id,
    await sql.timestamp(),
    namespaces ?? null,
  );
  if (!row) return undefined;
  const startsAt = Math.max(await sql.now(), row.dueAt.getTime());
  const waits = row.state === 'Waiting' || row.state === 'NeedsApproval';
  return {
    ...present(row),
    ...(waits && heldFields((await readWindows(sql)).windows, row, startsAt)),
    pauses: row.finishedAt ? [] : await readPausesOver(sql, row.cluster, row.policy),
    createdAt: row.createdAt.toISOString(),
    dueAt: row.dueAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString(),
  };
}
