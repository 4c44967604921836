import type { ReactNode } from 'react';
import { useQuery } from '@tanstack/react-query';
import { type PlanDetail, outsideInWords } from '#contracts';
import { call } from '../../api/client.js';
import { counted, number, sentence } from '../../format.js';
import { Badge, ObjectName, PolicyName } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { RestoreBadge, RestoreNote } from './restores.js';
import { isOpen } from './state.js';
import { Reasons } from './summary.js';

const MOST_SHOWN = 50;

const More = ({ count, plan }: { count: number; plan: string }): ReactNode =>
  count > 0 && (
    <p className="foot muted">
      And {number(count)} more. <code>gleaner plans --plan {plan}</code> lists them all.
    </p>
  );

const TAKING: Partial<Record<PlanDetail['state'], string>> = {
  Done: 'took',
  Rejected: 'would have taken',
  Cancelled: 'would have taken',
};

export const Contents = ({ plan: { id, cluster, state, contents } }: { plan: PlanDetail }): ReactNode =>
  contents.count > 0 && (
    <Card title={`What Kubernetes ${TAKING[state] ?? 'takes'} along`} aside={counted(contents.count, 'object')}>
      <ul className="list">
        {contents.items.map((item) => (
          <li key={`${item.takenWith.uid}/${item.uid}/${item.kind}/${item.name}`}>
            <div>
              <ObjectName object={{ ...item, uid: item.restore?.newUid ?? item.uid }} from={cluster} />
              <small>
                With <ObjectName object={item.takenWith} from={cluster} />
              </small>
              {item.restore && <RestoreNote restore={item.restore} />}
            </div>
            <span className="badges">
              {item.data && <Badge tone="red">Stored data</Badge>}
              {item.restore && <RestoreBadge restore={item.restore} />}
            </span>
          </li>
        ))}
      </ul>
      <More count={contents.count - contents.items.length} plan={id} />
    </Card>
  );

/** A forecast is costly, so it is made again only when the plan has changed. */
export function KnockOn({ plan }: { plan: PlanDetail }): ReactNode {
  const { id, cluster, revision, deletions } = plan;
  const query = useQuery({
    queryKey: ['knock-on', id, revision, deletions],
    queryFn: ({ signal }) => call('getKnockOn', { id }, { signal }),
    enabled: isOpen(plan),
  });
  return (
    isOpen(plan) && (
      <Card title="What policies would then delete">
        <Loaded query={query}>
          {({ items, complete, outside = 0 }) => (
            <>
              {items.length === 0 && complete && outside === 0 && (
                <Empty title="No policy would delete anything more" />
              )}
              <ul className="list">
                {items.slice(0, MOST_SHOWN).map((item) => (
                  <li key={`${item.cluster}/${item.uid}`}>
                    <div>
                      <ObjectName object={item} from={cluster} /> <PolicyName name={item.policy} />
                      <small>{sentence(item.message ?? 'Kubernetes takes it along with one of these')}</small>
                    </div>
                    <Reasons reasons={item.needs} />
                  </li>
                ))}
              </ul>
              <More count={items.length - MOST_SHOWN} plan={id} />
              {outside > 0 && <p className="foot muted">{outsideInWords(outside)}, and would go too.</p>}
              {!complete && <p className="foot muted">The plan is too large to follow to the end, so more may go.</p>}
            </>
          )}
        </Loaded>
      </Card>
    )
  );
}
