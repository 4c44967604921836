import type { ReactNode } from 'react';
import { type LastRestore, type PlanDetail, printable } from '#contracts';
import { counted, number, sentence } from '../../format.js';
import { Ago, Coded, ObjectName } from '../../parts/labels.js';
import { RestoreButton } from '../../parts/restore.js';
import { Notice } from '../../parts/states.js';
import { type Label, RESTORE_LABELS } from '../../words.js';

/** Beside "Deleted", the bare words would seem to be about the deletion. */
const LABELS: Record<LastRestore['state'], Label> = {
  ...RESTORE_LABELS,
  Pending: ['Being restored', 'blue'],
  Skipped: ['Restore skipped', 'grey'],
  Failed: ['Restore failed', 'red'],
};

export const RestoreBadge = ({ restore }: { restore: LastRestore }): ReactNode => (
  <Coded code={restore.state} labels={LABELS} />
);

export const RestoreNote = ({ restore: { state, actor, time, message } }: { restore: LastRestore }): ReactNode => (
  <small>
    {printable(actor)} {state === 'Restored' ? 'restored it' : 'asked to restore it'} <Ago time={time} />.
    {message && ` ${sentence(message)}`}
  </small>
);

export function RestoredNotice({ plan }: { plan: PlanDetail }): ReactNode {
  const { restored, restorable, owner, ownerRestore, cluster } = plan;
  if (restored === 0 && !ownerRestore) return null;
  const isWhole = restored === restorable && ownerRestore?.state !== 'Failed';
  return (
    <Notice tone={isWhole ? 'green' : 'amber'}>
      {restorable > 0 && (
        <p>
          {number(restored)} of {counted(restorable, 'object')} restored.
        </p>
      )}
      {ownerRestore && (
        <p>
          Its owner: <ObjectName object={{ ...owner, uid: ownerRestore.newUid ?? owner.uid }} from={cluster} />{' '}
          <RestoreBadge restore={ownerRestore} /> <RestoreNote restore={ownerRestore} />
        </p>
      )}
    </Notice>
  );
}

/** Offers what is still deleted: the plan's objects, or else only their owner. */
export function RestorePlan({ plan }: { plan: PlanDetail }): ReactNode {
  const { id, state, restorable, restored, backedUpOwner, ownerRestore } = plan;
  const left = restorable - restored;
  const hasExpired = state === 'Done' && restorable === 0;
  const lacksOwner = !hasExpired && backedUpOwner !== undefined && ownerRestore?.state !== 'Restored';
  return (
    <RestoreButton
      title={left > 0 ? `Restore ${counted(left, 'object')}` : 'Restore the owner'}
      request={left > 0 ? { plans: [id] } : lacksOwner ? { plans: [id], withOwner: true } : undefined}
    />
  );
}
