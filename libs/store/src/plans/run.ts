// Plans that have started. Only the executor changes their items.
import type { ApprovalReason, ItemState, OwnerRef, Reason } from '#contracts';
import { mayDeleteAt } from '#ownership';
import { isCurrent } from '../clusters/watchers.js';
import type { Sql } from '../db/database.js';
import { json, present } from '../db/values.js';
import { PAUSED } from '../pauses/pauses.js';
import { readWindows } from '../windows/windows.js';
import { finishPlans } from './write-state.js';

export interface RunningPlan {
  readonly id: string;
  readonly policy: string;
  readonly policyDigest: string;
  readonly loss: string;
  readonly owner: OwnerRef;
  readonly cause: Reason;
  readonly waived: readonly ApprovalReason[];
  readonly approvedBy?: string;
  /** The lowest rank that still has pending objects. */
  readonly rank: number;
}

/** Whether the plan `p` may delete, but for the windows. An edit of a policy cancels its plans in the same transaction. */
export const MAY_DELETE = `p.state = 'Running' and not ${PAUSED} and ${isCurrent('p.cluster')}`;

/** Those of the plans `$2` in the cluster `$1`. */
export const RUNNING = `running as materialized (
  select id, policy, policy_digest as "policyDigest", loss, owner, cause, waived, approved_by as "approvedBy",
    (select min(rank) from plan_items where plan_id = p.id and state = 'Pending') as rank
  from unnest($2::text[]) as given(plan), lateral (select * from plans where id = given.plan offset 0) p
  where p.cluster = $1 and ${MAY_DELETE})`;

export const STANDING = `clock_timestamp() as now, (select coalesce(json_agg(r), '[]') from running r) as plans,
  coalesce((select revision from window_sources), '') as windows`;

export interface StandingRow {
  readonly now: Date;
  readonly plans: RunningPlan[];
  readonly windows: string;
}

/** For a set whose revision another statement has returned. It is read only if that is not the last one's. */
export function byRevision<Set extends { readonly revision: string }>(
  read: (sql: Sql) => Promise<Set>,
): (sql: Sql, revision: string) => Promise<Set> {
  let last: Set | undefined;
  return async (sql, revision) => (last?.revision === revision ? last : (last = await read(sql)));
}
const windowsAt = byRevision(readWindows);

/** The windows are asked with the clock, so one closes on time even if no planner is running. */
export async function withinWindows(sql: Sql, cluster: string, row: StandingRow): Promise<RunningPlan[]> {
  sql.noteTime(row.now);
  const [{ windows }, now] = [await windowsAt(sql, row.windows), await sql.now()];
  return row.plans.filter(({ policy }) => mayDeleteAt(windows, { cluster, policy }, now)).map(present);
}

/** Those of the plans that may still delete. */
export async function readRunningPlans(sql: Sql, cluster: string, ids: readonly string[]): Promise<RunningPlan[]> {
  const [row] = await sql.rows<StandingRow>(`with ${RUNNING} select ${STANDING}`, cluster, ids);
  return withinWindows(sql, cluster, row!);
}

export interface ItemResult {
  readonly plan: string;
  readonly id: string;
  /** `Pending` after a failure. */
  readonly state: ItemState;
  readonly message?: string;
}

/** Returns the results that changed something, as `plan/id`: a repeated failure, or a second executor's, does not. */
export async function writeItemResults(sql: Sql, results: readonly ItemResult[]): Promise<Set<string>> {
  // The rows exist, unless the database was restored meanwhile. An upsert always finds each by its key, where an update may scan the plan for every batch.
  const rows = await sql.rows<{ key: string }>(
    `insert into plan_items as i (plan_id, object_id, state, message, rank, weight, needs, due_at)
     select distinct on (plan, id) *, 0, 0, '{}'::text[], now()
     from jsonb_to_recordset($1::text::jsonb) as r(plan text, id bigint, state text, message text)
     where exists (select from plans where id = r.plan offset 0)
     on conflict (plan_id, object_id) do update set state = excluded.state, message = excluded.message
     where (i.state = 'Pending' or (i.state = 'Refused' and excluded.state = 'Deleted'))
       and (i.state, i.message) is distinct from (excluded.state, excluded.message)
     returning plan_id || '/' || object_id as key`,
    json(results),
  );
  return new Set(rows.map(({ key }) => key));
}

/** Notes progress, which puts off sending the command again, and ends the plans that have nothing pending. */
export async function noteProgress(sql: Sql, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  // Two executors may each finish half of a plan. This locks the rows, so the later one's next statement sees the other's items.
  await sql.send('update plans set sent_at = $2 where id = any($1::text[])', ids, await sql.timestamp());
  await finishPlans(sql, ids);
}
