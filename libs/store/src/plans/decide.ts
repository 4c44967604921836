import {
  type ApprovalDecision,
  type AuditEntry,
  type Decided,
  type PlanDecision,
  type Rejection,
  UserError,
  counted,
  iso,
  rejectionInWords,
} from '#contracts';
import { afterUndoneRejection, approvalWords, graceEndsAt } from '#ownership';
import { appendAudit } from '../audit/append.js';
import type { Sql } from '../db/database.js';
import { appendEvents } from '../log/events.js';
import { readPolicies } from '../policies/policies.js';
import { type LockedPlan, auditEntryOf, lockPlans, refuseUnless, rejudge } from './deciding.js';
import { writeApprovals, writeRejections, writeUndoneRejection } from './write-state.js';

const MOST_REJECTIONS_SHOWN = 10;

async function record(
  sql: Sql,
  action: 'Approve' | 'Reject',
  done: readonly { plan: LockedPlan; uids?: string[]; message: string }[],
  actor: string,
  reason?: string,
): Promise<Decided> {
  const [time, type] = [await sql.now(), action === 'Approve' ? 'plan.approved' : 'plan.rejected'] as const;
  await appendEvents(
    sql,
    done.map(({ plan, uids }) => ({
      type,
      time,
      cluster: plan.cluster,
      data: { plan: plan.id, reasons: plan.reasons, uids, actor, reason },
    })),
  );
  await appendAudit(
    sql,
    done.map(({ plan, message }): AuditEntry => ({
      ...auditEntryOf(plan, { action, actor, reason, message }),
      ...(action === 'Approve' && { waived: plan.reasons }),
    })),
  );
  return { changed: true, messages: done.map(({ plan, message }) => `${plan.id}: ${message}`) };
}

/** Puts the objects back into the plan, with a new grace period, unless its policy has changed since. */
async function undoRejectionOf(sql: Sql, plan: LockedPlan): Promise<{ uids: string[]; reopened: boolean }> {
  const freed = await sql.rows<{ id: string }>(
    `update objects o set rejected_in = (
       select p.id from plans p join plan_items i on i.plan_id = p.id and i.object_id = o.id
       where p.state = 'Rejected' and p.id <> $1 and i.state = 'Pending' limit 1)
     where id = any(array(select object_id from plan_items where plan_id = $1)) and rejected_in = $1 returning id`,
    plan.id,
  );
  const policy = (await readPolicies(sql)).policies.find(
    ({ name, digest }) => name === plan.policy && digest === plan.policyDigest,
  );
  const dueAt = graceEndsAt(policy ?? { graceMs: 0 }, await sql.now());
  const [left] = await sql.rows<{ weight: number | null }>(
    `with back as (
       update findings set plan_id = $1, digest = '' where $4 and policy = $2 and object_id = any($3::bigint[]) returning object_id
     ), items as (
       update plan_items set due_at = $5, state = case when object_id in (select object_id from back) then 'Pending' else 'Withdrawn' end
       where plan_id = $1 and state = 'Pending' returning state, weight
     )
     select sum(weight)::integer as weight from items where state = 'Pending'`,
    plan.id,
    plan.policy,
    freed.map(({ id }) => id),
    policy !== undefined,
    iso(dueAt),
  );
  const weight = left?.weight ?? 0;
  const event = afterUndoneRejection(policy, weight);
  await writeUndoneRejection(sql, plan.id, event, { weight, dueAt });
  return { uids: await rejudge(sql, plan.cluster, freed), reopened: event !== 'discard' };
}

/** Approving a rejected plan needs `undoRejection`, and fails if the plan was rejected again since the person saw it. */
function checkRejections(rows: readonly LockedPlan[], { plans, undoRejection }: ApprovalDecision): void {
  const shown = new Map(plans.map(({ id, rejectedAt }) => [id, rejectedAt]));
  const standing = rows.filter(({ id, state, rejection }) => {
    const rejectedAt = shown.get(id);
    return state === 'Rejected' && (!undoRejection || (rejectedAt !== undefined && rejectedAt !== rejection?.time));
  });
  if (standing.length === 0) return;
  const listed = standing.slice(0, MOST_REJECTIONS_SHOWN);
  const lines = listed.map(({ id, rejection }) => `plan ${id} was ${rejectionInWords(rejection ?? undefined)}`);
  if (standing.length > listed.length) lines.push(`so were ${counted(standing.length - listed.length, 'more plan')}`);
  const advice = undoRejection
    ? 'that is not the rejection that you were shown, so look again'
    : `to overrule that, run \`gleaner approve ${listed.map(({ id }) => id).join(' ')} --undo-rejection\``;
  throw new UserError([...lines, `nothing was changed; ${advice}`].join(lines.length > 1 ? '\n' : '; '));
}

/** A plan can grow between the moment that a person reads it and their approval. */
function checkRevisions(rows: readonly LockedPlan[], { plans }: ApprovalDecision): void {
  const shown = new Map(plans.map(({ id, revision }) => [id, revision]));
  const grown = rows.find(({ id, revision }) => revision > (shown.get(id) ?? Infinity))?.id;
  if (grown !== undefined)
    throw new UserError(
      `plan ${grown} would now delete more than when you saw it; look again with \`gleaner plans --plan ${grown}\``,
    );
}

/** Waives the reasons that each plan shows, and no others. The planner then moves it on. */
export async function approvePlans(sql: Sql, decision: ApprovalDecision, actor: string): Promise<Decided> {
  const plans = await lockPlans(sql, decision, refuseUnless(['approve', 'reopen'], 'and needs no approval'));
  checkRejections(plans, decision);
  checkRevisions(plans, decision);
  const done = [];
  for (const plan of plans) {
    const approved = plan.reasons.length > 0 ? `approved; ${approvalWords(plan.reasons, plan.cause)}` : 'approved';
    const back = plan.state === 'Rejected' ? await undoRejectionOf(sql, plan) : undefined;
    const message = back
      ? `the rejection is taken back, and ${back.reopened ? `the plan is ${approved}` : 'its objects are judged again'}`
      : approved;
    done.push({ plan, uids: back?.uids, message });
  }
  await writeApprovals(
    sql,
    plans.map(({ id }) => id),
    actor,
  );
  return record(sql, 'Approve', done, actor, decision.reason);
}

/** Keeps what the plans have not deleted yet. No policy proposes those objects again. */
export async function rejectPlans(sql: Sql, decision: PlanDecision, actor: string): Promise<Decided> {
  const plans = await lockPlans(sql, decision, refuseUnless(['reject'], 'and it is too late to reject it'));
  const rejection: Rejection = { actor, time: await sql.timestamp(), reason: decision.reason };
  await writeRejections(
    sql,
    plans.map(({ id }) => id),
    rejection,
  );
  const done = [];
  for (const plan of plans) {
    const kept = await sql.rows<{ id: string }>(
      `update objects set rejected_in = coalesce(rejected_in, $1)
       where id = any(array(select object_id from plan_items where plan_id = $1 and state = 'Pending')) returning id`,
      plan.id,
    );
    const message = `rejected; ${kept.length === 1 ? 'its object is' : `its ${kept.length} objects are`} kept`;
    done.push({ plan, uids: await rejudge(sql, plan.cluster, kept), message });
  }
  return record(sql, 'Reject', done, actor, decision.reason);
}
