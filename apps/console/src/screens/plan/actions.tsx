import { useIsMutating } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { type PlanDetail, printable } from '#contracts';
import { freesWords } from '#ownership';
import { call } from '../../api/client.js';
import { useLive, useMay } from '../../api/live.js';
import { counted } from '../../format.js';
import { type Closable, Decision, Dialog } from '../../parts/dialog.js';
import { Notice } from '../../parts/states.js';
import { HeldBy } from '../../parts/windows.js';
import { DecidedBy, decisionOf } from './decision.js';
import { RestorePlan } from './restores.js';
import { EndSnooze, Snooze } from './snooze.js';
import { StateBadges, isHeld, isSnoozed } from './summary.js';
import { DataLoss, ReasonList, isOpen, isWhollySeen } from './state.js';

type Props = Closable & { readonly plan: PlanDetail };

const pendingIn = ({ counts }: PlanDetail): string => counted(counts.Pending ?? 0, 'object');

const MEANWHILE = { Approve: 'approved', Reject: 'rejected', Snooze: 'snoozed', Revoke: 'changed' };

/** A colleague, or Gleaner, got there while the dialog was open. */
function Overtaken({ plan, seen, onClose }: Props & { seen: PlanDetail }): ReactNode {
  const decision = decisionOf(plan);
  const news = decision?.time === decisionOf(seen)?.time ? undefined : decision;
  return (
    <Dialog title={`This plan has just ${news ? `been ${MEANWHILE[news.action]}` : 'changed'}`} onClose={onClose}>
      <Notice tone="violet" alert>
        {news && <DecidedBy plan={plan} />} It is now <StateBadges plan={plan} now={plan.now} />
        <p>
          You have approved nothing.
          {plan.state === 'Rejected' && ' To overrule that, close this and choose “Take the rejection back”.'}
        </p>
      </Notice>
      <div className="row end">
        <button onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}

function Approve({ plan, onClose }: Props): ReactNode {
  const { id, reasons, revision, cluster, state, rejection, contents } = plan;
  const undoRejection = state === 'Rejected';
  // The plan as it is now, which the screen behind the dialog keeps current.
  const latest = useLive('getPlan', { id }).data;
  // Their own approval may show in the plan before its answer has come.
  const sending = useIsMutating() > 0;
  if (latest && !sending && (latest.state !== state || latest.rejection?.time !== rejection?.time))
    return <Overtaken plan={latest} seen={plan} onClose={onClose} />;
  return (
    <Dialog title={`Delete ${pendingIn(plan)} in ${printable(cluster)}?`} onClose={onClose}>
      <Decision
        verb="Approve"
        danger
        onClose={onClose}
        // With what was shown, the server refuses if the plan has since grown, come to need another reason, or been rejected.
        decide={(reason) =>
          call('approvePlans', {
            plans: [{ id, reasons, revision, rejectedAt: rejection?.time }],
            undoRejection,
            reason,
          })
        }
      >
        {contents.count > 0 && <p>Kubernetes takes {counted(contents.count, 'more object')} along.</p>}
        {plan.frees && <p>This {freesWords(plan.frees)}.</p>}
        {isHeld(plan) && (
          <p>
            <HeldBy {...plan} /> An approval does not change that.
          </p>
        )}
        {undoRejection && (
          <p>
            <DecidedBy plan={plan} /> This takes the rejection back, and starts a new grace period.
          </p>
        )}
        {reasons.length > 0 && (
          <div>
            You accept that:
            <ReasonList reasons={reasons} cause={plan.cause} />
          </div>
        )}
        <DataLoss plan={plan} />
        <p className="muted">
          The grace period still applies, and each object is backed up and checked against the live cluster first.
        </p>
      </Decision>
    </Dialog>
  );
}

const Reject = ({ plan, onClose }: Props): ReactNode => (
  <Dialog title={`Keep ${pendingIn(plan)}?`} onClose={onClose}>
    <Decision
      verb="Reject"
      onClose={onClose}
      decide={(reason) => call('rejectPlans', { plans: [{ id: plan.id }], reason })}
    >
      <p>They are kept under every policy, until someone takes the rejection back.</p>
    </Decision>
  </Dialog>
);

export function PlanActions({ plan }: { plan: PlanDetail }): ReactNode {
  // The plan as it was when the person asked: it must not change while they decide.
  const [open, setOpen] = useState<{ Ask: (props: Props) => ReactNode; plan: PlanDetail }>();
  if (!useMay('approver') || !isWhollySeen(plan)) return null;
  const approve = (): void => setOpen({ Ask: Approve, plan });
  return (
    <>
      {isOpen(plan) && <button onClick={() => setOpen({ Ask: Snooze, plan })}>Snooze</button>}
      {isSnoozed(plan, plan.now) && (
        <>
          <button onClick={() => setOpen({ Ask: Snooze, plan })}>Change the snooze</button>
          <button onClick={() => setOpen({ Ask: EndSnooze, plan })}>End the snooze</button>
        </>
      )}
      {isOpen(plan) && <button onClick={() => setOpen({ Ask: Reject, plan })}>Reject</button>}
      {plan.state === 'Rejected' && <button onClick={approve}>Take the rejection back</button>}
      {plan.state === 'NeedsApproval' && (
        <button className="primary" onClick={approve}>
          Approve
        </button>
      )}
      <RestorePlan plan={plan} />
      {open && <open.Ask plan={open.plan} onClose={() => setOpen(undefined)} />}
    </>
  );
}
