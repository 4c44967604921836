// Choosing plans in the list, to decide them at once.
import { type ReactNode, useState } from 'react';
import type { PlanSummary } from '#contracts';
import { number } from '../../format.js';
import type { Column } from '../../parts/table.js';
import { ApproveSeveral, RejectSeveral, type SeveralProps, SnoozeSeveral } from './several.js';
import { isOpen, isWhollySeen } from '../plan/state.js';

export interface Choice {
  /** The plans on this page that can be decided, and those of them that are chosen. */
  readonly offered: readonly PlanSummary[];
  readonly chosen: readonly PlanSummary[];
  readonly choose: (plans: readonly PlanSummary[]) => void;
}

/** It holds ids, so a plan that appears later is never chosen, and one that leaves the page no longer is. */
export function useChoice(shown: readonly PlanSummary[]): Choice {
  const [ids, setIds] = useState<readonly string[]>([]);
  const offered = shown.filter(isOpen).filter(isWhollySeen);
  const chosen = offered.filter(({ id }) => ids.includes(id));
  if (chosen.length < ids.length) setIds(chosen.map(({ id }) => id));
  return { offered, chosen, choose: (plans) => setIds(plans.map(({ id }) => id)) };
}

export const choiceColumn = ({ offered, chosen, choose }: Choice): Column<PlanSummary> => ({
  title: 'Choose',
  fit: 'control',
  cell: (plan) =>
    offered.includes(plan) && (
      <input
        type="checkbox"
        aria-label={`Choose plan ${plan.id}`}
        checked={chosen.includes(plan)}
        onChange={({ target }) => choose(target.checked ? [...chosen, plan] : chosen.filter((each) => each !== plan))}
      />
    ),
});

export function ChoiceBar({ offered, chosen, choose }: Choice): ReactNode {
  // The plans as they were when the person asked: they must not change while the person decides.
  const [open, setOpen] = useState<{ Ask: (props: SeveralProps) => ReactNode; plans: readonly PlanSummary[] }>();
  const approvable = chosen.filter(({ state }) => state === 'NeedsApproval');
  const offer = (verb: string, Ask: (props: SeveralProps) => ReactNode, plans: readonly PlanSummary[]): ReactNode =>
    plans.length > 0 && (
      <button className={verb === 'Approve' ? 'primary' : undefined} onClick={() => setOpen({ Ask, plans })}>
        {verb} {number(plans.length)}
      </button>
    );
  const done = (): void => {
    setOpen(undefined);
    choose([]);
  };
  return (
    <>
      {offered.length > 0 && (
        <div className="card-head choice">
          <label>
            <input
              type="checkbox"
              checked={chosen.length === offered.length}
              onChange={({ target }) => choose(target.checked ? offered : [])}
            />
            Choose all open plans on this page
          </label>
          <div className="row">
            <span role="status" className="muted">
              {chosen.length > 0 && `${number(chosen.length)} chosen`}
            </span>
            {offer('Snooze', SnoozeSeveral, chosen)}
            {offer('Reject', RejectSeveral, chosen)}
            {offer('Approve', ApproveSeveral, approvable)}
          </div>
        </div>
      )}
      {open && <open.Ask plans={open.plans} onClose={() => setOpen(undefined)} onDone={done} />}
    </>
  );
}
