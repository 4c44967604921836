import type { ReactNode } from 'react';
import { type AuditPage, type PlanDetail, printable } from '#contracts';
import { useLive } from '../../api/live.js';
import { counted, number } from '../../format.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { FindingTable } from '../../parts/finding-table.js';
import { Ago, Badge, Coded, ObjectName, PolicyName } from '../../parts/labels.js';
import { Card, Facts, Page } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { PLAN_LABELS, REASON_WORDS } from '../../words.js';
import { RecordTable } from '../audit/record-table.js';
import { PlanActions } from './actions.js';
import { Contents, KnockOn } from './consequences.js';
import { Items } from './items.js';
import { DataLoss, Grace, Standing } from './standing.js';
import { sizeOf } from './summary.js';

function Kept({ plan: { kept, cluster, policy, owner } }: { plan: PlanDetail }): ReactNode {
  const all = linkTo('findings', { cluster, policy, owner: owner.uid ?? owner.name });
  return (
    <Card
      title="What is kept, and why"
      aside={kept.count > kept.items.length && <a href={all}>All {number(kept.count)}</a>}
    >
      {kept.count === 0 ? (
        <Empty title="Nothing of this owner's is held back" />
      ) : (
        <FindingTable label="Kept objects" findings={kept.items} from={cluster} />
      )}
    </Card>
  );
}

function Trail({ plan }: { plan: string }): ReactNode {
  return (
    <Card title="Latest in the trail" aside={<a href={linkTo('audit', { plan })}>All records</a>}>
      <Loaded query={useLive<AuditPage>('audit', { plan, order: 'newest', limit: 8 })}>
        {({ items }) =>
          items.length === 0 ? <Empty title="Nothing has been decided or done yet" /> : <RecordTable records={items} />
        }
      </Loaded>
    </Card>
  );
}

export function PlanScreen({ place: { parameters } }: { place: Place }): ReactNode {
  const { id = 'none', cursor } = parameters;
  const query = useLive<PlanDetail>(`plans/${encodeURIComponent(id)}`);
  const { data, dataUpdatedAt } = query;
  return (
    <Page
      kicker={<a href={linkTo('plans')}>Plans</a>}
      title={`Plan ${printable(id)}`}
      badge={
        data && (
          <span role="status" className="badges">
            <Coded code={data.state} labels={PLAN_LABELS} />
            {data.paused && <Badge tone="amber">Paused</Badge>}
          </span>
        )
      }
      actions={data && <PlanActions plan={data} />}
    >
      <Loaded query={query}>
        {(plan) => (
          <>
            <Standing plan={plan} />
            <DataLoss plan={plan} />
            <div className="card">
              <Facts
                of={{
                  Owner: <ObjectName object={plan.owner} from={plan.cluster} />,
                  Cause: REASON_WORDS[plan.cause],
                  Policy: <PolicyName name={plan.policy} />,
                  Cluster: printable(plan.cluster),
                  Size: counted(sizeOf(plan), 'object'),
                  'Grace period': <Grace plan={plan} askedAt={dataUpdatedAt} />,
                  'Data loss':
                    plan.dataLoss.count === 0 ? 'No volume, claim or snapshot' : counted(plan.dataLoss.count, 'object'),
                  Formed: <Ago time={plan.createdAt} />,
                  'Approved by': plan.approvedBy && printable(plan.approvedBy),
                  Finished: plan.finishedAt && <Ago time={plan.finishedAt} />,
                }}
              />
            </div>
            <Items plan={plan} cursor={cursor} />
            <Contents plan={plan} />
            <KnockOn plan={plan} />
            <Kept plan={plan} />
            <Trail plan={plan.id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
