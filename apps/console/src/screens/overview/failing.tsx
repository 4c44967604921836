import type { ReactNode } from 'react';
import { type PlanSummaries, printable } from '#contracts';
import { counted, sentence } from '../../format.js';
import { linkTo, planLink } from '../../links.js';
import { ObjectName } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';

/** The plans that stay where they are until a person mends something. */
export const Failing = ({ plans: { items, next } }: { plans: PlanSummaries }): ReactNode =>
  items.length > 0 && (
    <div className="red urgent">
      <Card
        title="Failing plans that need a person"
        aside={next !== undefined && <a href={linkTo('plans', { failing: true })}>All failing plans</a>}
      >
        <ul className="list">
          {items.map(({ id, owner, cluster, policy, counts, failure }) => (
            <li key={id}>
              <div>
                <ObjectName object={owner} from={cluster} />
                <small>
                  {counted(counts.Pending ?? 0, 'object')} in {printable(cluster)} · {policy}
                </small>
                <p>{sentence(failure?.message ?? '')}</p>
              </div>
              <a className="button" href={planLink(id)}>
                Open<span className="unseen"> plan {id}</span>
              </a>
            </li>
          ))}
        </ul>
      </Card>
    </div>
  );
