import { type ReactNode, useState } from 'react';
import { GLEANER_ACTOR, type Pause, type PauseDecision, type PauseScope, printable } from '#contracts';
import { call } from '../api/client.js';
import { useMayIn, useStatus } from '../api/live.js';
import { type Closable, Decision, Dialog } from './dialog.js';
import { Ago, Time } from './labels.js';
import { Notice } from './states.js';

const scopeText = ({ cluster, policy }: PauseScope): string =>
  [policy && `under policy ${policy}`, cluster && `in cluster ${printable(cluster)}`].filter(Boolean).join(' ') ||
  'everywhere';

const Who = ({ pause: { actor, reason, time } }: { pause: Pause }): ReactNode => (
  <>
    By {printable(actor)}, <Ago time={time} />
    {reason && `: ${printable(reason)}`}
  </>
);

/** Whether the two pauses hold some of the same plans. */
const overlap = (a: Pause, b: Pause): boolean =>
  (['cluster', 'policy'] as const).every((field) => !a[field] || !b[field] || a[field] === b[field]);

function ResumeDialog({ pause, all, onClose }: Closable & { pause: Pause; all: readonly Pause[] }): ReactNode {
  const others = all.filter((each) => each.id !== pause.id && overlap(each, pause));
  return (
    <Dialog title={`End this pause ${scopeText(pause)}?`} onClose={onClose}>
      <Decision verb="Resume" danger onClose={onClose} decide={(reason) => call('resume', { id: pause.id, reason })}>
        <p>
          <Who pause={pause} />
        </p>
        {pause.actor === GLEANER_ACTOR && (
          <Notice tone="red">
            Gleaner paused by itself. Rejections, snoozes and pauses may have been lost, so repeat them before you
            resume.
          </Notice>
        )}
        <p>Plans whose grace period is over start at once, unless another pause holds them.</p>
        {others.length > 0 && (
          <div>
            These pauses stay:
            <ul>
              {others.map((each) => (
                <li key={each.id}>
                  Paused {scopeText(each)}. <Who pause={each} />
                </li>
              ))}
            </ul>
          </div>
        )}
      </Decision>
    </Dialog>
  );
}

/** Stands above every screen, since a pause explains why nothing happens. */
export function Pauses({ pauses }: { pauses: readonly Pause[] }): ReactNode {
  const [ending, setEnding] = useState<Pause>();
  const mayIn = useMayIn('approver');
  return (
    <>
      {pauses.map((pause) => (
        <Notice
          key={pause.id}
          tone="amber"
          action={
            mayIn(pause.cluster) && (
              <button aria-describedby={pause.id} onClick={() => setEnding(pause)}>
                Resume
              </button>
            )
          }
        >
          <span id={pause.id}>
            <strong>Deletions are paused {scopeText(pause)}.</strong> <Who pause={pause} />
          </span>
          <small>
            {pause.id}
            {pause.name && `, named ${printable(pause.name)}`}
            {pause.until && (
              <>
                , ends by itself at <Time time={pause.until} />
              </>
            )}
          </small>
        </Notice>
      ))}
      {ending && <ResumeDialog pause={ending} all={pauses} onClose={() => setEnding(undefined)} />}
    </>
  );
}

/** `clusters` are those that the person may pause. Undefined stands for all of them at once. */
function PauseDialog({ clusters, onClose }: Closable & { clusters: readonly (string | undefined)[] }): ReactNode {
  const [decision, setDecision] = useState<PauseDecision>({ cluster: clusters[0] });
  const policies = useStatus().data?.policies.map(({ name }) => name) ?? [];
  const choice = (field: keyof PauseScope, label: string, names: readonly (string | undefined)[]): ReactNode => (
    <label>
      {label}
      <select
        value={decision[field] ?? ''}
        onChange={({ target }) => setDecision({ ...decision, [field]: target.value || undefined })}
      >
        {names.map((name = '') => (
          <option key={name} value={name}>
            {name || 'All'}
          </option>
        ))}
      </select>
    </label>
  );
  const typed = (field: 'name' | 'until', label: string, placeholder: string): ReactNode => (
    <label>
      {label}
      <input
        maxLength={1024}
        autoComplete="off"
        placeholder={placeholder}
        onChange={({ target }) => setDecision({ ...decision, [field]: target.value.trim() || undefined })}
      />
    </label>
  );
  return (
    <Dialog title="Pause deletions" onClose={onClose}>
      <Decision verb="Pause" onClose={onClose} decide={(reason) => call('pause', { ...decision, reason })}>
        <p>
          Judging and restoring continue. Deletions that have passed their final check may still be sent in the next two
          seconds.
        </p>
        <div className="pair">
          {choice('cluster', 'Cluster', clusters)}
          {choice('policy', 'Policy', [undefined, ...policies])}
          {typed('name', 'Name (optional)', 'upgrade')}
          {typed('until', 'Until (optional)', '2h or 2027-01-04T09:00:00Z')}
        </div>
      </Decision>
    </Dialog>
  );
}

export function PauseButton(): ReactNode {
  const [open, setOpen] = useState(false);
  const names = useStatus().data?.clusters.map(({ name }) => name) ?? [];
  const clusters = [undefined, ...names].filter(useMayIn('approver'));
  return (
    clusters.length > 0 && (
      <>
        <button onClick={() => setOpen(true)}>Pause deletions</button>
        {open && <PauseDialog clusters={clusters} onClose={() => setOpen(false)} />}
      </>
    )
  );
}
