import type { ReactNode } from 'react';
import { freesWords } from '#ownership';
import { useLive } from '../../api/live.js';
import { counted, number } from '../../format.js';
import { linkTo, planLink } from '../../links.js';
import { Ago, ObjectName } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { Reasons, sizeOf } from '../plan/summary.js';

const MOST_SHOWN = 4;

export function Waiting({ total }: { total: number }): ReactNode {
  const state = 'NeedsApproval';
  return (
    <Card
      title="Waiting for approval"
      aside={total > MOST_SHOWN && <a href={linkTo('plans', { state })}>All {number(total)}</a>}
    >
      <Loaded query={useLive('summarizePlans', { state, limit: MOST_SHOWN })}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="Nothing waits for your approval">Plans that need it will show here.</Empty>
          ) : (
            <ul className="list">
              {items.map((plan) => (
                <li key={plan.id}>
                  <div>
                    <ObjectName object={plan.owner} from={plan.cluster} /> <Reasons {...plan} />
                    <small>
                      {counted(sizeOf(plan), 'object')} in {plan.cluster} · {plan.policy} ·{' '}
                      <Ago time={plan.createdAt} />
                      {plan.frees && ` · ${freesWords(plan.frees)}`}
                    </small>
                  </div>
                  <a className="button" href={planLink(plan.id)}>
                    Review<span className="unseen"> plan {plan.id}</span>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
