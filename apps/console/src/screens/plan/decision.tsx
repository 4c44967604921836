import type { ReactNode } from 'react';
import { type LatestDecision, type PlanSummary, printable, saying, whoDecided } from '#contracts';
import { Time } from '../../parts/labels.js';
import { Notice } from '../../parts/states.js';

/** The plan itself remembers a rejection, and who approved it, after the audit trail has been pruned. */
export const decisionOf = ({ decision, rejection }: PlanSummary): LatestDecision | undefined =>
  rejection ? { action: 'Reject', ...rejection } : decision;

export function DecidedBy({ plan }: { plan: PlanSummary }): ReactNode {
  const decision = decisionOf(plan);
  if (decision)
    return (
      <>
        <strong>{whoDecided(decision, plan.snoozedUntil)}</strong> at <Time time={decision.time} />
        {saying(decision.reason)}.
      </>
    );
  if (plan.state === 'Rejected') return 'A person rejected it.';
  return plan.approvedBy && <strong>{printable(plan.approvedBy)} approved it.</strong>;
}

/** The notice of a plan's state tells of a rejection, a snooze or a revoked approval. This tells of an approval. */
export function Approval({ plan }: { plan: PlanSummary }): ReactNode {
  if (plan.approvedBy === undefined) return null;
  const stands = plan.state !== 'NeedsApproval' && plan.state !== 'Cancelled';
  return (
    <Notice tone={stands ? 'green' : 'grey'}>
      <DecidedBy plan={plan} />
      {plan.state === 'NeedsApproval' && ' It has come to need approval for another reason since.'}
    </Notice>
  );
}
