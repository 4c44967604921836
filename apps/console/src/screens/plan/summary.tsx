import type { ReactNode } from 'react';
import type { PlanSummary } from '#contracts';
import { sum } from '../../format.js';
import { Coded } from '../../parts/labels.js';
import { APPROVAL_LABELS } from '../../words.js';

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
