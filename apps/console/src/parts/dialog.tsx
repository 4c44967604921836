import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { refresh } from '../api/live.js';
import { Failure } from './states.js';

export interface Closable {
  readonly onClose: () => void;
}

/** The browser's own modal: it holds the focus, closes on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Closable & { title: string; children: ReactNode }): ReactNode {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  const [opener] = useState(() => document.activeElement);
  useEffect(() => {
    if (dialog.current?.open === false) dialog.current.showModal();
    // The button that opened it may be gone once the decision is made.
    return () => (opener?.isConnected ? (opener as HTMLElement) : document.querySelector('h1'))?.focus();
  }, [dialog, opener]);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

interface DecisionProps extends Closable {
  readonly verb: string;
  readonly danger?: boolean;
  readonly decide: (reason: string) => Promise<unknown>;
  /** Otherwise it closes. */
  readonly onDone?: () => void;
  readonly children: ReactNode;
}

/** Says what a decision does, and takes the reason that goes into the audit trail. */
export function Decision({ verb, danger, decide, onClose, onDone = onClose, children }: DecisionProps): ReactNode {
  const [reason, setReason] = useState('');
  // `isPending` is true only from the next render on, which the second of two quick clicks does not wait for.
  const sent = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: decide,
    onSuccess: onDone,
    onError: () => void (sent.current = false),
    onSettled: () => void refresh(),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!sent.current) mutate(reason.trim());
        sent.current = true;
      }}
    >
      {children}
      <label>
        Reason, for the audit trail
        <input
          required
          pattern=".*\S.*"
          maxLength={1024}
          autoComplete="off"
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
      </label>
      <Failure error={error} />
      <div className="row end">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button className={danger ? 'danger' : 'primary'} aria-disabled={isPending}>
          {verb}
        </button>
      </div>
    </form>
  );
}
