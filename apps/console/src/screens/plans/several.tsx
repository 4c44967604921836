// The dialogs that decide several plans in one request: all of them, or none.
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type PlanDetail, type PlanItem, type PlanSummary, printable } from '#contracts';
import { freesWords } from '#ownership';
import { call } from '../../api/client.js';
import { counted, number, sum } from '../../format.js';
import { type Closable, Decision, Dialog } from '../../parts/dialog.js';
import { ObjectName, PlanName, useNow } from '../../parts/labels.js';
import { Loaded, Notice } from '../../parts/states.js';
import { HeldBy } from '../../parts/windows.js';
import { DecidedBy } from '../plan/decision.js';
import { SnoozeDialog } from '../plan/snooze.js';
import { DataLoss, ReasonList } from '../plan/state.js';
import { StateBadges, isHeld } from '../plan/summary.js';

const MOST_NAMED = 5;

export interface SeveralProps extends Closable {
  readonly plans: readonly PlanSummary[];
  readonly onDone: () => void;
}

const pendingIn = (plans: readonly PlanSummary[]): number => sum(plans.map(({ counts }) => counts.Pending ?? 0));

const Heading = ({ plan }: { plan: PlanSummary }): ReactNode => (
  <p>
    <strong>
      <ObjectName object={plan.owner} from={plan.cluster} />
    </strong>{' '}
    <span className="muted">
      · {counted(pendingIn([plan]), 'object')} in {printable(plan.cluster)} · {plan.policy} ·
    </span>{' '}
    <PlanName id={plan.id} />
  </p>
);

const Listed = ({ plans }: Pick<SeveralProps, 'plans'>): ReactNode => (
  <ol className="several">
    {plans.map((plan) => (
      <li key={plan.id}>
        <Heading plan={plan} />
      </li>
    ))}
  </ol>
);

interface Reviewed {
  readonly plan: PlanDetail;
  readonly first: readonly PlanItem[];
}

/** The plan is read before its objects, so whatever it gains in between has a later revision than the one approved. */
async function review(id: string, signal: AbortSignal): Promise<Reviewed> {
  const plan = await call('getPlan', { id }, { signal });
  return { plan, first: (await call('listPlanItems', { id, limit: MOST_NAMED }, { signal })).items };
}

function Review({ plan, first }: Reviewed): ReactNode {
  const more = pendingIn([plan]) - first.length;
  return (
    <li>
      <Heading plan={plan} />
      <p>
        It deletes{' '}
        {first.map((item, i) => (
          <span key={item.uid}>
            {i > 0 && ', '}
            <ObjectName object={item} from={plan.cluster} />
          </span>
        ))}
        {more > 0 && ` and ${number(more)} more`}.
        {plan.contents.count > 0 && ` Kubernetes takes ${counted(plan.contents.count, 'more object')} along.`}
        {plan.frees && ` This ${freesWords(plan.frees)}.`} {isHeld(plan) && <HeldBy {...plan} />}
      </p>
      <ReasonList reasons={plan.reasons} cause={plan.cause} />
      <DataLoss plan={plan} />
    </li>
  );
}

function Reviews({ all, onClose, onDone }: Omit<SeveralProps, 'plans'> & { all: readonly Reviewed[] }): ReactNode {
  const waiting = all.filter(({ plan }) => plan.state === 'NeedsApproval');
  const plans = waiting.map(({ plan }) => plan);
  const contents = sum(plans.map((plan) => plan.contents.count));
  const losing = plans.filter(({ dataLoss }) => dataLoss.count > 0).length;
  const leftOut = all
    .filter((each) => !waiting.includes(each))
    .map(({ plan }) => (
      <Notice key={plan.id} tone="violet">
        Plan {plan.id} no longer waits for approval, and is left out. <StateBadges plan={plan} now={plan.now} />{' '}
        <DecidedBy plan={plan} />
      </Notice>
    ));
  if (plans.length === 0)
    return (
      <>
        {leftOut}
        <div className="row end">
          <button onClick={onClose}>Close</button>
        </div>
      </>
    );
  return (
    <Decision
      verb="Approve"
      danger
      onClose={onClose}
      onDone={onDone}
      // With what was shown, the server refuses all if any has since grown, come to need another reason, or been decided.
      decide={(reason) =>
        call('approvePlans', { plans: plans.map(({ id, reasons, revision }) => ({ id, reasons, revision })), reason })
      }
    >
      {leftOut}
      <ol className="several">
        {waiting.map((each) => (
          <Review key={each.plan.id} {...each} />
        ))}
      </ol>
      <p>
        <strong>
          This deletes {counted(pendingIn(plans), 'object')} in {counted(plans.length, 'plan')}
          {contents > 0 && `, and Kubernetes takes ${number(contents)} more along`}.
          {losing > 0 && ` Data is lost in ${counted(losing, 'plan')}.`}
        </strong>{' '}
        Grace periods still apply, and each object is backed up and checked against the live cluster first.
      </p>
    </Decision>
  );
}

export function ApproveSeveral({ plans, ...closing }: SeveralProps): ReactNode {
  const ids = plans.map(({ id }) => id);
  // Read once and never renewed: what is approved is what the person has been reading.
  const query = useQuery({
    queryKey: ['review', ids],
    queryFn: ({ signal }) => Promise.all(ids.map((id) => review(id, signal))),
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <Dialog title="Approve these plans?" onClose={closing.onClose}>
      <Loaded query={query}>{(all) => <Reviews all={all} {...closing} />}</Loaded>
    </Dialog>
  );
}

export const RejectSeveral = ({ plans, ...closing }: SeveralProps): ReactNode => (
  <Dialog title={`Keep ${counted(pendingIn(plans), 'object')}?`} onClose={closing.onClose}>
    <Decision
      verb="Reject"
      {...closing}
      decide={(reason) => call('rejectPlans', { plans: plans.map(({ id }) => ({ id })), reason })}
    >
      <Listed plans={plans} />
      <p>They are kept under every policy, until someone takes the rejection back.</p>
    </Decision>
  </Dialog>
);

export const SnoozeSeveral = (props: SeveralProps): ReactNode => (
  <SnoozeDialog {...props} now={useNow()}>
    <Listed plans={props.plans} />
  </SnoozeDialog>
);
