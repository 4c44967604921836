import { type ReactNode, useState } from 'react';
import { limitInWords, printable } from '#contracts';
import { useStatus, useWhoami } from '../api/live.js';
import { useRenewal } from '../api/renewal.js';
import { number } from '../format.js';
import { linkTo } from '../links.js';
import { SearchBox } from '../screens/search/box.js';
import { AccountActions } from './account.js';
import { ConnectionState, StaleNotice } from './connection.js';
import { Pauses } from './pauses.js';
import { ThemeChoice } from './theme.js';

const SECTIONS = { '': 'Overview', findings: 'Findings', plans: 'Plans', audit: 'Audit', policies: 'Policies' };

export const Brand = (): ReactNode => (
  <span className="brand">
    <img src="icon.svg" alt="" width={26} height={26} />
    Gleaner
  </span>
);

/** On a narrow screen it folds behind a button, and again on each new page. */
function Account(): ReactNode {
  const [open, setOpen] = useState(false);
  const { data: caller } = useWhoami();
  const grants = caller?.grants?.map((grant) => `${grant.role} of ${limitInWords(grant)}`);
  const rights = grants?.join(', ') ?? caller?.role;
  return (
    <>
      <button className="menu" aria-expanded={open} onClick={() => setOpen(!open)}>
        Menu
      </button>
      <div className="account">
        {caller && (
          <span className="muted" title={`${caller.actor}: ${rights}`}>
            <strong>{printable(caller.actor)}</strong>
            {caller.actor !== rights && ` · ${rights}`}
          </span>
        )}
        <ThemeChoice />
        <AccountActions />
      </div>
    </>
  );
}

export function Shell({ section, page, children }: { section: string; page: string; children: ReactNode }): ReactNode {
  const status = useStatus();
  useRenewal(page);
  const waiting = status.data?.plans.NeedsApproval ?? 0;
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
        <SearchBox />
        <ConnectionState />
        <Account key={page} />
      </header>
      <main>
        <StaleNotice />
        <Pauses pauses={status.data?.pauses ?? []} />
        {children}
      </main>
    </>
  );
}
