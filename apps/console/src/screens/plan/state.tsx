// A plan's state, and what a person must know before deciding.
import type { ReactNode } from 'react';
import { type PlanDetail, type PlanSummary, outsideInWords } from '#contracts';
import { approvalClause } from '#ownership';
import { useMay } from '../../api/live.js';
import { capitalized, countdown, number, sentence } from '../../format.js';
import { ObjectName, Time, useNow } from '../../parts/labels.js';
import { Notice } from '../../parts/states.js';
import { HeldBy } from '../../parts/windows.js';
import { APPROVAL_CAUTIONS, UNUSED_CAUTION } from '../../words.js';
import { DecidedBy } from './decision.js';
import { isHeld, isSnoozed, sizeOf } from './summary.js';

export const isOpen = ({ state }: PlanSummary): boolean =>
  ['Reported', 'Waiting', 'NeedsApproval', 'Running'].includes(state);

/** Only someone who sees all of a plan may decide it. */
export const isWhollySeen = ({ outside }: PlanSummary): boolean => !outside;

export const Outside = ({ plan: { outside } }: { plan: PlanDetail }): ReactNode =>
  outside ? (
    <Notice tone="grey">
      <strong>You see only a part of this plan.</strong> {outsideInWords(outside)}, so you cannot decide or restore it.
    </Notice>
  ) : null;

export const ReasonList = ({ reasons, cause }: Pick<PlanDetail, 'reasons' | 'cause'>): ReactNode => (
  <ul>
    {reasons.map((reason) => (
      <li key={reason}>
        {sentence(approvalClause(reason, cause) ?? reason)}.{' '}
        {reason === 'Stray' && cause === 'Unused' ? UNUSED_CAUTION : APPROVAL_CAUTIONS[reason]}
      </li>
    ))}
  </ul>
);

export const FailureNotice = ({ plan: { failure } }: { plan: PlanDetail }): ReactNode =>
  failure && (
    <Notice tone="red">
      <strong>This plan is failing, and needs a person.</strong>
      <p>{sentence(failure.message)}</p>
      <small>
        Gleaner keeps trying, and goes on by itself once the cause is mended.
        {failure.retryAt && (
          <>
            {' '}
            The next attempt is after <Time time={failure.retryAt} />.
          </>
        )}
      </small>
    </Notice>
  );

/** It counts by the database's clock, which the answer gave at `askedAt` by the browser's. */
const useTimeLeft = (time: string, { now }: PlanDetail, askedAt: number): number =>
  Math.max(0, Date.parse(time) - Date.parse(now) - Math.max(0, useNow() - askedAt));

const Countdown = ({ ms, time }: { ms: number; time: string }): ReactNode => (
  <>
    <strong role="timer">{countdown(ms)} left</strong>
    <small>
      until <Time time={time} />
    </small>
  </>
);

export function Grace({ plan, askedAt }: { plan: PlanDetail; askedAt: number }): ReactNode {
  const leftMs = useTimeLeft(plan.dueAt, plan, askedAt);
  if (!isOpen(plan) || plan.state === 'Reported') return plan.state === 'Done' ? 'Over' : 'Does not apply';
  return leftMs === 0 ? 'Over' : <Countdown ms={leftMs} time={plan.dueAt} />;
}

export const Opening = ({
  opensAt,
  plan,
  askedAt,
}: {
  opensAt: string;
  plan: PlanDetail;
  askedAt: number;
}): ReactNode => <Countdown ms={useTimeLeft(opensAt, plan, askedAt)} time={opensAt} />;

export function StateNotice({ plan }: { plan: PlanDetail }): ReactNode {
  const may = useMay('approver');
  const message = plan.message && ` ${sentence(plan.message)}.`;
  switch (plan.state) {
    case 'NeedsApproval':
      return (
        <Notice tone="amber">
          <strong>Nothing is deleted until a person approves.</strong>
          {message}
          {!may && ' That takes the role approver.'}
          <ReasonList reasons={plan.reasons} cause={plan.cause} />
          {isHeld(plan) && <HeldBy {...plan} />}
        </Notice>
      );
    case 'Waiting':
      if (isHeld(plan))
        return (
          <Notice tone="blue">
            <HeldBy {...plan} /> It goes ahead by itself once every window is open
            {plan.paused && ' and no pause holds it'}.
          </Notice>
        );
      return (
        <Notice tone="blue">
          It goes ahead by itself once {plan.paused ? 'every pause and its grace period are' : 'its grace period is'}{' '}
          over.
        </Notice>
      );
    case 'Running':
      if (plan.failure) return null;
      return (
        <Notice tone="blue">
          Each object is backed up and checked against the live cluster before it is deleted.
          <progress
            aria-label="Objects processed"
            max={sizeOf(plan)}
            value={sizeOf(plan) - (plan.counts.Pending ?? 0)}
          />
        </Notice>
      );
    case 'Reported':
      return <Notice tone="grey">The policy is in Audit, so this plan only reports, and deletes nothing.</Notice>;
    case 'Rejected':
      return (
        <Notice tone="violet">
          <DecidedBy plan={plan} /> What it had not deleted is kept under every policy.
        </Notice>
      );
    case 'Cancelled':
      if (isSnoozed(plan, plan.now))
        return (
          <Notice tone="violet">
            {capitalized(plan.message ?? 'snoozed')}. After that, its objects get a new plan and a new grace period.
          </Notice>
        );
      return <Notice tone="grey">It was cancelled.{message}</Notice>;
    default:
      return message && <Notice tone="grey">{message}</Notice>;
  }
}

const MOST_NAMED = 8;

export function DataLoss({ plan }: { plan: PlanDetail }): ReactNode {
  const { count, items } = plan.dataLoss;
  if (count === 0 || plan.state === 'Cancelled') return null;
  return (
    <Notice tone="red">
      <strong>Data loss.</strong> These are volumes, claims or snapshots, or take one along. A restore brings back the
      objects, but not their data.
      <ul>
        {items.slice(0, MOST_NAMED).map((item) => (
          <li key={item.uid}>
            <ObjectName object={item} from={plan.cluster} />
          </li>
        ))}
        {count > MOST_NAMED && <li>and {number(count - MOST_NAMED)} more</li>}
      </ul>
    </Notice>
  );
}
