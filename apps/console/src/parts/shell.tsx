import type { ReactNode } from 'react';
import { token } from '../api/client.js';
import { useStatus, useWhoami } from '../api/live.js';
import { number } from '../format.js';
import { linkTo } from '../links.js';
import { Pauses } from './pauses.js';
import { ThemeChoice } from './theme.js';

const SECTIONS = { '': 'Overview', findings: 'Findings', plans: 'Plans', audit: 'Audit', policies: 'Policies' };

export const Brand = (): ReactNode => (
  <span className="brand">
    <img src="icon.svg" alt="" width={26} height={26} />
    Gleaner
  </span>
);

export function Shell({ section, children }: { section: string; children: ReactNode }): ReactNode {
  const [status, { data: caller }] = [useStatus(), useWhoami()];
  const waiting = status.data?.plans.NeedsApproval ?? 0;
  const [connection, tone] = status.error
    ? ['Not connected', 'red']
    : status.data
      ? ['Live', 'green']
      : ['Connecting', 'grey'];
  return (
    <>
      <header className="top">
        <button className="skip" onClick={() => document.querySelector<HTMLElement>('h1')?.focus()}>
          Skip to the content
        </button>
        <Brand />
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, name]) => (
            <a key={path} href={linkTo(path)} aria-current={path === section ? 'page' : undefined}>
              {name}
              {path === 'plans' && waiting > 0 && (
                <span className="badge amber">
                  {number(waiting)}
                  <span className="unseen"> to approve</span>
                </span>
              )}
            </a>
          ))}
        </nav>
        <div className="account">
          <span role="status" className={`dot ${tone}`}>
            {connection}
          </span>
          {caller && (
            <span className="muted">
              <strong>{caller.actor}</strong>
              {caller.actor !== caller.role && ` · ${caller.role}`}
            </span>
          )}
          <ThemeChoice />
          <button onClick={() => token.set(undefined)}>Sign out</button>
        </div>
      </header>
      <main>
        <Pauses pauses={status.data?.pauses ?? []} />
        {children}
      </main>
    </>
  );
}
