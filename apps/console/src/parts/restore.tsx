import { type ReactNode, useState } from 'react';
import { type Restore, type RestoreRequest, type RestoredObject, printable } from '#contracts';
import { describe, staleBackupWarning } from '#ownership';
import { call } from '../api/client.js';
import { useLive, useMay } from '../api/live.js';
import { counted, number, sentence } from '../format.js';
import { RESTORE_LABELS } from '../words.js';
import { type Closable, Decision, Dialog } from './dialog.js';
import { Coded, ObjectName } from './labels.js';
import { Loaded, Notice } from './states.js';
import { Table } from './table.js';
import './restore.css';

const MOST_SHOWN = 50;

const wentWell = ({ state }: RestoredObject): boolean => state === 'Restored';

/** What needs a look comes first. */
const byUrgency = (a: RestoredObject, b: RestoredObject): number => Number(wentWell(a)) - Number(wentWell(b));

function tallyOf({ done, items }: Restore): string {
  const existing = items.filter(({ state }) => state === 'Exists').length;
  return [
    `${number(items.filter(wentWell).length)} of ${counted(items.length, 'object')} restored${done ? '.' : ' so far.'}`,
    existing > 0 && `${number(existing)} already ${existing === 1 ? 'exists' : 'exist'}.`,
    !done && 'The restore continues if you close this.',
  ]
    .filter(Boolean)
    .join(' ');
}

function Progress({ id, onClose }: Closable & { id: string }): ReactNode {
  return (
    <>
      <Loaded query={useLive('getRestore', { id })}>
        {({ items, ...restore }) => (
          <>
            <p role="status">{tallyOf({ ...restore, items })}</p>
            <Table
              label="Objects to restore"
              items={items.toSorted(byUrgency).slice(0, MOST_SHOWN)}
              keyOf={({ cluster, kind, name, uid }) => [cluster, kind, name, uid].join()}
              columns={[
                {
                  title: 'Object',
                  cell: (item) => (
                    <>
                      <ObjectName object={{ ...item, uid: item.newUid ?? item.uid }} from={items.at(-1)?.cluster} />
                      {item.isOwner && <span className="muted"> the owner</span>}
                      {item.message && <small>{sentence(item.message)}</small>}
                    </>
                  ),
                },
                { title: 'State', fit: 'tight', cell: ({ state }) => <Coded code={state} labels={RESTORE_LABELS} /> },
              ]}
            />
            {items.length > MOST_SHOWN && (
              <p className="muted">The audit trail has the other {number(items.length - MOST_SHOWN)}.</p>
            )}
          </>
        )}
      </Loaded>
      <div className="row end">
        <button autoFocus onClick={onClose}>
          Close
        </button>
      </div>
    </>
  );
}

interface ChoiceProps {
  readonly plan: string;
  readonly withOwner: boolean;
  readonly choose: (withOwner: boolean) => void;
}

/** Shown only while the plan's owner is gone and has a backup. */
function OwnerChoice({ plan, withOwner, choose }: ChoiceProps): ReactNode {
  const { data } = useLive('getPlan', { id: plan });
  if (!data?.backedUpOwner) return null;
  return (
    <>
      <label className="with-owner">
        <input type="checkbox" checked={withOwner} onChange={({ target }) => choose(target.checked)} />
        Restore the owner first: {printable(describe(data.owner, data.cluster))}
      </label>
      {withOwner && data.backedUpOwner.mayBeStale && (
        <Notice tone="amber">{sentence(staleBackupWarning(data.backedUpOwner))}</Notice>
      )}
    </>
  );
}

interface Props {
  readonly title: string;
  /** Undefined when there is nothing to restore. An open dialog outlasts that. */
  readonly request: RestoreRequest | undefined;
  readonly note?: string;
}

export function RestoreButton({ title, request, note }: Props): ReactNode {
  const [open, setOpen] = useState<{ title: string; request: RestoreRequest; id?: string }>();
  const [plan] = open?.request.plans ?? [];
  const close = (): void => setOpen(undefined);
  return (
    <>
      {useMay('approver') && request && (
        <button className="primary" onClick={() => setOpen({ title, request })}>
          {request.withOwner ? 'Restore the owner' : 'Restore'}
        </button>
      )}
      {open && (
        <Dialog title={open.title} onClose={close}>
          {open.id ? (
            <Progress id={open.id} onClose={close} />
          ) : (
            <Decision
              verb="Restore"
              onClose={close}
              onDone={() => undefined}
              decide={async (reason) => {
                const { id } = await call('requestRestore', { ...open.request, reason });
                setOpen({ ...open, id });
              }}
            >
              {note && <p>{sentence(note)}</p>}
              <p>
                A restored object gets a new UID, overwrites nothing, and is kept until an owner holds it again. The
                data of volumes does not come back, and a Job runs again.
              </p>
              {plan !== undefined && (
                <OwnerChoice
                  plan={plan}
                  withOwner={open.request.withOwner ?? false}
                  choose={(withOwner) => setOpen({ ...open, request: { ...open.request, withOwner } })}
                />
              )}
            </Decision>
          )}
        </Dialog>
      )}
    </>
  );
}
