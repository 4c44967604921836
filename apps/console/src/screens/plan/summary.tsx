import type { ReactNode } from 'react';
import type { PlanSummary } from '#contracts';
import { sum } from '../../format.js';
import { Badge, Coded } from '../../parts/labels.js';
import { APPROVAL_LABELS, PLAN_LABELS } from '../../words.js';

/** How many objects it lists. A cancelled plan lists those that were withdrawn from it. */
export const sizeOf = ({ counts, state }: PlanSummary): number =>
  sum(Object.values(counts)) - (state === 'Cancelled' ? 0 : (counts.Withdrawn ?? 0));

export const Reasons = ({ reasons }: Pick<PlanSummary, 'reasons'>): ReactNode => (
  <span className="badges">
    {reasons.map((reason) => (
      <Coded key={reason} code={reason} labels={APPROVAL_LABELS} />
    ))}
  </span>
);

/** A snooze cancels a plan, and its objects get a new one afterwards. */
export const isSnoozed = ({ snoozedUntil }: PlanSummary, now: string | number): boolean =>
  snoozedUntil !== undefined && new Date(snoozedUntil) > new Date(now);

export const isHeld = ({ closedWindows = [] }: PlanSummary): boolean => closedWindows.length > 0;

export const StateBadges = ({ plan, now }: { plan: PlanSummary; now: string | number }): ReactNode => (
  <>
    <Coded code={plan.state} labels={PLAN_LABELS} /> {plan.failure && <Badge tone="red">Failing</Badge>}{' '}
    {plan.paused && <Badge tone="amber">Paused</Badge>}{' '}
    {Boolean(plan.outside) && <Badge tone="grey">Partly outside your scope</Badge>}{' '}
    {isHeld(plan) && <Badge tone="grey">Window closed</Badge>}{' '}
    {isSnoozed(plan, now) && <Badge tone="violet">Snoozed</Badge>}
  </>
);
