import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { commandLine, isSessionToken } from '#contracts';
import { token } from '../api/client.js';
import { readSession, signOut } from '../api/session.js';
import { utc } from '../format.js';
import { useStored } from '../stored.js';
import './account.css';
import { type Closable, Dialog } from './dialog.js';
import { Failure } from './states.js';

function CommandLine({ held, onClose }: Closable & { held: string }): ReactNode {
  const { data, error } = useQuery({ queryKey: ['session'], queryFn: readSession });
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(held) });
  const server = new URL('.', location.href).href.replace(/\/$/, '');
  return (
    <Dialog title="Use the command line" onClose={onClose}>
      <p>
        Run these lines. While the last one waits, copy your token and paste it there, which keeps it out of your
        shell’s history.
      </p>
      <pre className="command-lines">{`export GLEANER_SERVER=${commandLine([server])}\nread -rs GLEANER_TOKEN && export GLEANER_TOKEN`}</pre>
      {data && (
        <p className="muted">
          It acts as {data.actor} until {utc(data.expiresAt)}, or until you sign out here.
        </p>
      )}
      <Failure error={error} />
      {copy.isError && (
        <label>
          This browser does not let the page copy, so copy the token from here
          <input readOnly value={held} onFocus={({ target }) => target.select()} />
        </label>
      )}
      <div className="row end">
        <span role="status">{copy.isSuccess && 'Copied'}</span>
        <button onClick={onClose}>Close</button>
        <button className="primary" onClick={() => copy.mutate()}>
          Copy the token
        </button>
      </div>
    </Dialog>
  );
}

/** Only someone who signed in at a provider needs a token from here. Anyone else has one already. */
export function AccountActions(): ReactNode {
  const held = useStored(token);
  const [open, setOpen] = useState(false);
  const leaving = useMutation({ mutationFn: signOut });
  return (
    <>
      {isSessionToken(held) && <button onClick={() => setOpen(true)}>Command line</button>}
      {open && held && <CommandLine held={held} onClose={() => setOpen(false)} />}
      <button aria-disabled={leaving.isPending} onClick={() => leaving.isPending || leaving.mutate()}>
        Sign out
      </button>
    </>
  );
}
