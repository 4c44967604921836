// The only statements that write a plan's state. Each takes its states from `PLAN_TRANSITIONS`, and leaves a plan alone
// if the event cannot happen in the state that the row has by then. So when two writers race, such as a person who
// rejects a plan and the executor that finishes it, the second one changes nothing.
import { type OwnerRef, type Reason, type Rejection, iso } from '#contracts';
import { type FirstState, PLAN_TRANSITIONS, type PlanEvent, type PlanStep } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

/** SQL for the state to which an event leads. */
const after = (event: PlanEvent): string => `'${PLAN_TRANSITIONS[event].to}'`;

/** SQL for whether an event can happen to the plan `p`. The `|| ''` makes Postgres find the plan by its id instead. */
const allows = (event: PlanEvent): string => `p.state || '' in ('${PLAN_TRANSITIONS[event].from.join(`', '`)}')`;

export interface NewPlan {
  readonly id: string;
  readonly policy: string;
  readonly policyDigest: string;
  readonly cluster: string;
  readonly loss: string;
  readonly owner: OwnerRef;
  readonly ownerKey: string;
  readonly cause: Reason;
  readonly state: FirstState;
  readonly message?: string;
}

/** Inserts new plans with the totals of their first items. Both arguments name parameters. */
export const insertPlans = (plans: string, now: string): string =>
  `insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, message,
     weight, object_count, needs, due_at, created_at)
   select *, ${now}::timestamptz from jsonb_to_recordset(${plans}::text::jsonb) as p(
     id text, policy text, "policyDigest" text, cluster text, loss text, owner jsonb, "ownerKey" text, cause text, state text,
     message text, weight integer, objects integer, needs text[], "dueAt" timestamptz)`;

/**
 * Sums plans up from their pending items, as `planTotals` does, and cancels those that have none. The planner
 * then looks at them again. Objects have just joined the `joined` plans, which must be inspected again.
 */
export async function sumUpPlans(sql: Sql, ids: readonly string[], joined: readonly string[]): Promise<void> {
  await sql.send(
    `update plans p set
       checked = false,
       inspected = p.inspected and p.id <> all($3::text[]),
       inspect_at = case when p.id = any($3::text[]) then '-infinity' else p.inspect_at end,
       (weight, object_count, due_at, needs, horizon, state, reasons, message, finished_at) = (
         select coalesce(sums.weight, 0), sums.object_count, coalesce(sums.due_at, p.due_at), sums.needs,
           case when p.state = 'NeedsApproval' and p.needs <> sums.needs then null else p.horizon end,
           case when sums.weight is null then ${after('empty')} else p.state end,
           case when sums.weight is null then '{}' else p.reasons end,
           case when sums.weight is null then 'none of its objects is deletable any more' else p.message end,
           case when sums.weight is null then $2::timestamptz end
         from (
           select sum(weight) as weight, count(*) as object_count, max(due_at) as due_at,
             array(select distinct unnest(needs) from plan_items where plan_id = p.id and state = 'Pending' order by 1) as needs
           from plan_items where plan_id = p.id and state = 'Pending'
         ) sums)
     where p.id = any($1::text[]) and ${allows('empty')}`,
    ids,
    await sql.timestamp(),
    joined,
  );
}

/** Stores what `advancePlans` decided, under the clusters' claims. Each step seals its plan: no more objects can join it. */
export async function writeSteps(sql: Sql, steps: readonly PlanStep[]): Promise<void> {
  if (steps.length === 0) return;
  await sql.send(
    `update plans p set state = s."to", reasons = s.reasons, sealed = true, checked = true,
       started_at = case when s."to" = ${after('start')} then $2::timestamptz end
     from jsonb_to_recordset($1::text::jsonb) as s(id text, reasons text[], "from" text[], "to" text)
     where p.id = s.id and p.id = any($3::text[]) and p.state || '' = any(s."from")`,
    json(steps.map(({ id, reasons, event }) => ({ id, reasons, ...PLAN_TRANSITIONS[event] }))),
    await sql.timestamp(),
    steps.map(({ id }) => id),
  );
}

/** Ends those of the running plans that have nothing pending. What was refused is not charged to the budget. */
export async function finishPlans(sql: Sql, ids: readonly string[]): Promise<void> {
  await sql.send(
    `update plans p set finished_at = $2, (weight, object_count, state, message) = (
       select coalesce(sum(weight), 0), count(*),
         case when sum(weight) is null then ${after('refuseAll')} else ${after('finish')} end,
         case when sum(weight) is null then 'the live check refused all of its objects' end
       from plan_items where plan_id = p.id and state in ('Deleted', 'AlreadyGone'))
     where p.id = any($1::text[]) and ${allows('finish')}
       and not exists (select from plan_items where plan_id = p.id and state = 'Pending' offset 0)`,
    ids,
    await sql.timestamp(),
  );
}

/** Waives the reasons that each plan shows. One that `writeUndoneRejection` has just moved keeps that state. */
export async function writeApprovals(sql: Sql, ids: readonly string[], actor: string): Promise<void> {
  await sql.rows(
    `update plans p set waived = waived || reasons, reasons = '{}', sealed = true, checked = false, approved_by = $2, rejection = null,
       state = case when ${allows('approve')} then ${after('approve')} else state end,
       message = case when not ${allows('approve')} then message end
     where id = any($1::text[])`,
    ids,
    actor,
  );
}

export async function writeRejections(sql: Sql, ids: readonly string[], rejection: Rejection): Promise<void> {
  await sql.rows(
    `update plans p set state = ${after('reject')}, finished_at = $2, rejection = $3::text::jsonb
     where id = any($1::text[]) and ${allows('reject')}`,
    ids,
    rejection.time,
    json(rejection),
  );
}

export async function writeUndoneRejection(
  sql: Sql,
  id: string,
  event: Extract<PlanEvent, 'reopen' | 'reopenInAudit' | 'discard'>,
  { weight, dueAt }: { weight: number; dueAt: number },
): Promise<void> {
  await sql.rows(
    `update plans p set state = ${after(event)}, weight = $2, due_at = $3, horizon = null, started_at = null, sent_at = null,
       object_count = (select count(*) from plan_items where plan_id = $1 and state = 'Pending'), weighed = null,
       finished_at = case when $4 then finished_at end, message = case when $4 then 'its rejection was taken back' end
     where id = $1 and ${allows(event)}`,
    id,
    weight,
    iso(dueAt),
    event === 'discard',
  );
}

/** A plan that is snoozed already keeps its state, and gets the new end. */
export async function writeSnoozes(sql: Sql, ids: readonly string[], until: number, message: string): Promise<void> {
  await sql.rows(
    `update plans p set state = ${after('snooze')}, reasons = '{}', finished_at = coalesce(finished_at, $2),
       snoozed_until = $3, message = $4
     where id = any($1::text[]) and (${allows('snooze')} or snoozed_until is not null)`,
    ids,
    await sql.timestamp(),
    iso(until),
    message,
  );
}

/** Cancels the unfinished plans of some policies, of one cluster, or all. Needs `lockJudging`. Returns how many. */
export async function cancelPlans(
  sql: Sql,
  { policies, cluster }: { policies?: readonly string[]; cluster?: string },
  message: string,
): Promise<number> {
  const cancelled = await sql.rows(
    `update plans p set state = ${after('cancel')}, reasons = '{}', finished_at = $3, message = $4
     where ($1::text[] is null or policy = any($1::text[])) and ($2::text is null or cluster = $2) and ${allows('cancel')}
     returning true`,
    policies ?? null,
    cluster ?? null,
    await sql.timestamp(),
    message,
  );
  return cancelled.length;
}
