import type { ReactNode } from 'react';
import { printable } from '#contracts';
import { useLive, useStatus } from '../../api/live.js';
import { sentence } from '../../format.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { Coded } from '../../parts/labels.js';
import { Page } from '../../parts/page.js';
import { Loaded, Notice } from '../../parts/states.js';
import { MODE_LABELS } from '../../words.js';
import { Draft } from './draft.js';
import { STARTERS } from './starters.js';

export function PolicyScreen({ place: { parameters } }: { place: Place }): ReactNode {
  const { name, draft } = parameters;
  const starter = STARTERS.find((each) => each.name === parameters.start) ?? STARTERS[0];
  const status = useStatus().data?.policies.find((each) => each.name === name);
  return (
    <Page
      kicker={<a href={linkTo('policies')}>Policies</a>}
      title={printable(name ?? 'A new policy')}
      badge={status && <Coded code={status.mode} labels={MODE_LABELS} />}
      lead="A draft changes nothing. To put it in force, save it where Gleaner reads its policies."
      actions={
        status && (
          <a className="button" href={linkTo('findings', { policy: name })}>
            Its findings
          </a>
        )
      }
    >
      {status?.warnings.map((warning) => (
        <Notice key={warning} tone="amber">
          {sentence(warning)}
        </Notice>
      ))}
      <Loaded query={useLive('listPolicies', {})}>
        {({ items }) => {
          const inForce = items.find((each) => each.name === name)?.text;
          return (
            <>
              {name !== undefined && inForce === undefined && (
                <Notice tone="grey">No policy of this name is in force now.</Notice>
              )}
              {inForce === undefined && (
                <nav className="row" aria-label="Examples to start from">
                  <span className="segments">
                    {STARTERS.map((each) => (
                      <a
                        key={each.name}
                        href={linkTo('policy', { name, start: each.name })}
                        aria-current={each === starter}
                      >
                        {each.words}
                      </a>
                    ))}
                  </span>
                </nav>
              )}
              <Draft key={starter.name} original={inForce ?? starter.text(name)} linked={draft} name={name} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
