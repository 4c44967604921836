import { type ReactNode, useState } from 'react';
import { type PauseDecision, type Status, printable } from '#contracts';
import { ask } from '../api/client.js';
import { useMay, useStatus } from '../api/live.js';
import { type Closable, Decision, Dialog } from './dialog.js';
import { Ago } from './labels.js';
import { Notice } from './states.js';

type Scope = Omit<PauseDecision, 'reason'>;

const scopeText = ({ cluster, policy }: Scope): string =>
  [policy && `under policy ${policy}`, cluster && `in cluster ${printable(cluster)}`].filter(Boolean).join(' ') ||
  'everywhere';

/** Stands above every screen, since a pause explains why nothing happens. */
export function Pauses({ pauses }: { pauses: Status['pauses'] }): ReactNode {
  const [ending, setEnding] = useState<Scope>();
  const may = useMay('approver');
  const close = (): void => setEnding(undefined);
  return (
    <>
      {pauses.map(({ cluster, policy, actor, reason, time }) => (
        <Notice
          key={JSON.stringify([cluster, policy])}
          tone="amber"
          action={may && <button onClick={() => setEnding({ cluster, policy })}>Resume</button>}
        >
          <strong>Deletions are paused {scopeText({ cluster, policy })}.</strong> By {printable(actor)},{' '}
          <Ago time={time} />
          {reason && `: ${printable(reason)}`}
        </Notice>
      ))}
      {ending && (
        <Dialog title={`Resume ${scopeText(ending)}?`} onClose={close}>
          <Decision
            verb="Resume"
            danger
            onClose={close}
            decide={(reason) => ask('resume', { body: { ...ending, reason } })}
          >
            <p>Plans whose grace period is over start at once, unless another pause holds them.</p>
          </Decision>
        </Dialog>
      )}
    </>
  );
}

function PauseDialog({ onClose }: Closable): ReactNode {
  const [scope, setScope] = useState<Scope>({});
  const { data: status } = useStatus();
  const choice = (field: keyof Scope, label: string, all: readonly { name: string }[] = []): ReactNode => (
    <label>
      {label}
      <select
        value={scope[field] ?? ''}
        onChange={({ target }) => setScope({ ...scope, [field]: target.value || undefined })}
      >
        <option value="">All</option>
        {all.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <Dialog title="Pause deletions" onClose={onClose}>
      <Decision verb="Pause" onClose={onClose} decide={(reason) => ask('pause', { body: { ...scope, reason } })}>
        <p>Judging and restoring go on. Deletes that are proved already may still be sent in the next two seconds.</p>
        <div className="pair">
          {choice('cluster', 'Cluster', status?.clusters)}
          {choice('policy', 'Policy', status?.policies)}
        </div>
      </Decision>
    </Dialog>
  );
}

export function PauseButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    useMay('approver') && (
      <>
        <button onClick={() => setOpen(true)}>Pause deletions</button>
        {open && <PauseDialog onClose={() => setOpen(false)} />}
      </>
    )
  );
}
