import { type ReactNode, useState } from 'react';
import { type PlanDetail, type PlanSummary, parseDuration } from '#contracts';
import { call } from '../../api/client.js';
import { type Closable, Decision, Dialog } from '../../parts/dialog.js';
import { Time } from '../../parts/labels.js';

type Props = Closable & { readonly plan: PlanDetail };

const snooze = (plans: readonly PlanSummary[], length: string, reason: string): Promise<unknown> =>
  call('snoozePlans', { plans: plans.map(({ id }) => ({ id })), for: length, reason });

interface SnoozeProps extends Closable {
  readonly plans: readonly PlanSummary[];
  readonly now: number;
  readonly onDone?: () => void;
  readonly children?: ReactNode;
}

export function SnoozeDialog({ plans, now, onClose, onDone, children }: SnoozeProps): ReactNode {
  const [length, setLength] = useState('3d');
  const ms = parseDuration(length);
  return (
    <Dialog title="Keep these objects for a while?" onClose={onClose}>
      <Decision verb="Snooze" onClose={onClose} onDone={onDone} decide={(reason) => snooze(plans, length, reason)}>
        {children}
        <p>
          A snooze cancels a plan, and keeps its objects under every policy. When the snooze ends they get a new plan,
          with a new grace period.
        </p>
        <label>
          For how long, from now
          <input
            required
            maxLength={32}
            autoComplete="off"
            value={length}
            onChange={({ target }) => setLength(target.value.trim())}
          />
        </label>
        <p className="muted" role="status">
          {ms ? (
            <>
              Until about <Time time={new Date(now + ms).toISOString()} />
            </>
          ) : (
            'Write it as 12h, 3d or 2w.'
          )}
        </p>
      </Decision>
    </Dialog>
  );
}

export const Snooze = ({ plan, onClose }: Props): ReactNode => (
  <SnoozeDialog plans={[plan]} now={Date.parse(plan.now)} onClose={onClose} />
);

export const EndSnooze = ({ plan, onClose }: Props): ReactNode => (
  <Dialog title="End the snooze now?" onClose={onClose}>
    <Decision verb="End it" danger onClose={onClose} decide={(reason) => snooze([plan], '0s', reason)}>
      <p>Its objects get a new plan. Under Enforce, that plan can delete them once its grace period is over.</p>
    </Decision>
  </Dialog>
);
