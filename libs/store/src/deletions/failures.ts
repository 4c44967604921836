// What the executor cannot do, and has yet to do, for `status` and `why`.
import type { ObjectRef, Status } from '#contracts';
import type { PlanFailure } from '#forensics';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { BLIND_PLANS, blindnessParameter } from '../plans/failures.js';
import { waits } from '../plans/selection.js';
import { UNFINISHED } from './intents.js';

const MOST_SHOWN = 20;
/** The built-in collector usually follows within this time. Where it does not, nobody should wait for it. */
const COLLECTED_WITHIN_MS = 5000;

export const readFailures = async (sql: Sql): Promise<Status['failures']> =>
  sql.rows(
    `with blind as (${BLIND_PLANS})
     select cluster, policy, count(*)::integer as objects, message from (
       select b.cluster, b.policy, b.message from blind b, lateral (select from plan_items where plan_id = b.id and state = 'Pending' offset 0) i
       union all
       select p.cluster, p.policy, i.message from plan_items i join plans p on p.id = i.plan_id
       where i.state = 'Pending' and i.retry_at is not null and i.message is not null and p.state = 'Running'
         and p.id not in (select id from blind)
       union all
       select p.cluster, p.policy, x.problem from inspections x join findings f using (object_id) join plans p on p.id = f.plan_id
       where x.problem is not null and p.state in ('Waiting', 'NeedsApproval')
     ) failing group by cluster, policy, message order by 3 desc, 1, 2, 4 limit ${MOST_SHOWN}`,
    await blindnessParameter(sql),
  );

/** The failure that holds an object of a running plan: its own, or that of one which must go first. */
export async function readFailureBefore(sql: Sql, plan: string, { uid }: ObjectRef): Promise<PlanFailure | undefined> {
  const [row] = await sql.rows<ObjectRef & { message: string; retryAt: Date }>(
    `select o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, i.message, i.retry_at as "retryAt"
     from plan_items i join plans p on p.id = i.plan_id join objects o on o.id = i.object_id
     where i.plan_id = $1 and i.state = 'Pending' and i.retry_at is not null and i.message is not null and p.state = 'Running'
       and (o.uid = $2 or i.rank < (
         select min(rank) from plan_items where plan_id = $1 and state = 'Pending' and object_id in (select id from objects where uid = $2)))
     order by i.rank, i.object_id limit 1`,
    plan,
    uid,
  );
  if (!row) return undefined;
  const { message, retryAt, ...object } = row;
  return { object: present(object), message, retryAt: retryAt.toISOString() };
}

/** Until a later restore has dealt with the object, or its backup has expired. */
export async function readFailedPutBacks(sql: Sql): Promise<Status['failedPutBacks']> {
  const rows = await sql.rows<Status['failedPutBacks'][number]>(
    `select i.cluster, i.kind, nullif(i.namespace, '') as namespace, i.name, i.uid, i.plan_id as plan, i.message
     from restores r join restore_items i on i.restore_id = r.id
     where r.put_back and i.state = 'Failed'
       and exists (select from backups where plan_id = i.plan_id and target_uid = i.target_uid and uid = i.uid)
       and not exists (
         select from restores later join restore_items again on again.restore_id = later.id
         where later.created_at >= r.created_at and not later.dry_run and again.cluster = i.cluster and again.uid = i.uid
           and again.state in ('Restored', 'Exists'))
     order by r.created_at desc, i.uid <> i.target_uid, i.name limit ${MOST_SHOWN}`,
  );
  return rows.map(present);
}

export async function countUnreadCascades(sql: Sql): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `select ((select count(*) from plans p where not inspected and ${waits('$1::timestamptz')})
       + (select count(*) from intents where ${UNFINISHED} and time > $2::timestamptz))::integer as count`,
    await sql.timestamp(),
    await sql.timestamp(-COLLECTED_WITHIN_MS),
  );
  return row?.count ?? 0;
}
