import {
  type Approval,
  type ApprovalReason,
  type AuditRecord,
  type ObjectRef,
  type PlanState,
  type PlanStatus,
  iso,
} from '#contracts';
import { type Hold, inOrder } from '#ownership';
import { heldBy } from '../replay/windows.js';

/** An object of a running plan that cannot be deleted. */
export interface PlanFailure {
  readonly object: ObjectRef;
  readonly message: string;
  readonly retryAt: string;
}

/** A plan's row, which says only how it is now. */
export interface PlanFacts {
  readonly id: string;
  readonly state: PlanState;
  readonly needs: readonly ApprovalReason[];
  readonly reasons: readonly ApprovalReason[];
  readonly waived: readonly ApprovalReason[];
  readonly message?: string;
  readonly createdAt: number;
  readonly dueAt: number;
  readonly startedAt?: number;
  readonly finishedAt?: number;
  /** What holds the object that was asked about. */
  readonly failure?: PlanFailure;
}

/** Format 1 did not record what each approval waived, only what all of a plan's did. */
const waivedBy = ({ waived }: AuditRecord, plan?: PlanFacts): ApprovalReason[] => inOrder(waived ?? plan?.waived ?? []);

const upTo = (records: readonly AuditRecord[], at: number): AuditRecord[] =>
  records.filter(({ time }) => Date.parse(time) <= at);

export const approvalsIn = (
  decisions: readonly AuditRecord[],
  plan: PlanFacts | undefined,
  at = Infinity,
): Approval[] =>
  upTo(decisions, at)
    .filter(({ action }) => action === 'Approve')
    .map((record) => ({
      actor: record.actor,
      time: record.time,
      reason: record.reason,
      waived: waivedBy(record, plan),
    }));

/** What an unstarted plan was waiting for is what the next approval waived, or else what it never got. */
function reasonsAt(plan: PlanFacts, decisions: readonly AuditRecord[], at: number): readonly ApprovalReason[] {
  const next = decisions.find(({ action, time }) => action === 'Approve' && Date.parse(time) > at);
  if (next) return waivedBy(next, plan);
  return plan.state === 'Cancelled' ? plan.needs.filter((need) => !plan.waived.includes(need)) : plan.reasons;
}

function stateAt(plan: PlanFacts, decisions: readonly AuditRecord[], reports: boolean, at: number): PlanState {
  if ((plan.finishedAt ?? Infinity) <= at) return plan.state;
  if (upTo(decisions, at).at(-1)?.action === 'Reject') return 'Rejected';
  if ((plan.startedAt ?? Infinity) <= at) return 'Running';
  if (reports) return 'Reported';
  return reasonsAt(plan, decisions, at).length > 0 ? 'NeedsApproval' : 'Waiting';
}

/** The plan as `plans` showed it at a time. `decisions` are all its approvals and rejections, oldest first. */
export function planStatusAt(
  plan: PlanFacts,
  decisions: readonly AuditRecord[],
  { reports, paused, hold, at }: { reports: boolean; paused: boolean; hold?: Hold; at?: number },
): PlanStatus {
  const state = at === undefined ? plan.state : stateAt(plan, decisions, reports, at);
  const by = (time?: number): string | undefined => iso((time ?? NaN) <= (at ?? Infinity) ? time : undefined);
  const canBeHeld = state === 'Waiting' || state === 'NeedsApproval' || state === 'Running';
  return {
    id: plan.id,
    state: (paused || hold) && state === 'Running' ? 'Waiting' : state,
    reasons: state === 'NeedsApproval' ? [...reasonsAt(plan, decisions, at ?? Infinity)] : [],
    paused: paused && canBeHeld,
    createdAt: new Date(plan.createdAt).toISOString(),
    dueAt: new Date(plan.dueAt).toISOString(),
    ...(canBeHeld && heldBy(hold)),
    startedAt: by(plan.startedAt),
    finishedAt: by(plan.finishedAt),
    message: by(plan.finishedAt) && plan.message,
  };
}
