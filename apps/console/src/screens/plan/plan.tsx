import type { ReactNode } from 'react';
import { type PlanDetail, printable } from '#contracts';
import { freesWords, isOwnerless, lossSummary } from '#ownership';
import { useLive } from '../../api/live.js';
import { capitalized, counted, number } from '../../format.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { FindingTable } from '../../parts/finding-table.js';
import { Ago, ObjectName, PolicyName } from '../../parts/labels.js';
import { Card, Facts, Page } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { REASON_WORDS } from '../../words.js';
import { RecordTable } from '../audit/record-table.js';
import { PlanActions } from './actions.js';
import { Contents, KnockOn } from './consequences.js';
import { Approval } from './decision.js';
import { Items } from './items.js';
import { RestoredNotice } from './restores.js';
import { DataLoss, FailureNotice, Grace, Opening, Outside, StateNotice, isOpen } from './state.js';
import { StateBadges, sizeOf } from './summary.js';

function Kept({ plan: { kept, cluster, policy, owner } }: { plan: PlanDetail }): ReactNode {
  const all = linkTo('findings', { cluster, policy, owner: owner.uid ?? owner.name });
  return (
    <Card
      title="What is kept, and why"
      aside={kept.count > kept.items.length && <a href={all}>All {number(kept.count)}</a>}
    >
      {kept.count === 0 ? (
        <Empty title="None of this owner's objects is kept" />
      ) : (
        <FindingTable label="Kept objects" findings={kept.items} from={cluster} />
      )}
    </Card>
  );
}

function AuditRecords({ plan }: { plan: string }): ReactNode {
  return (
    <Card title="Latest audit records" aside={<a href={linkTo('audit', { plan })}>All records</a>}>
      <Loaded query={useLive('listAudit', { plan, order: 'newest', limit: 8 })}>
        {({ items }) =>
          items.length === 0 ? <Empty title="Nothing has been decided or done yet" /> : <RecordTable records={items} />
        }
      </Loaded>
    </Card>
  );
}

/** Only where the owner's loss is certain: a stray's owner may be on its way, and a closed plan's may be back. */
const leadOf = (plan: PlanDetail): ReactNode =>
  isOpen(plan) &&
  plan.cause !== 'OwnerNeverSeen' &&
  printable(lossSummary(plan.owner, plan.cause, sizeOf(plan), plan.cluster));

export function PlanScreen({ place: { parameters } }: { place: Place }): ReactNode {
  const { id = 'none', cursor } = parameters;
  const query = useLive('getPlan', { id });
  const { data, dataUpdatedAt } = query;
  return (
    <Page
      kicker={<a href={linkTo('plans')}>Plans</a>}
      title={`Plan ${printable(id)}`}
      badge={
        data && (
          <span role="status" className="badges">
            <StateBadges plan={data} now={data.now} />
          </span>
        )
      }
      lead={data && leadOf(data)}
      actions={data && <PlanActions plan={data} />}
    >
      <Loaded query={query}>
        {(plan) => (
          <>
            <FailureNotice plan={plan} />
            <Approval plan={plan} />
            <Outside plan={plan} />
            <StateNotice plan={plan} />
            <RestoredNotice plan={plan} />
            <DataLoss plan={plan} />
            <div className="card">
              <Facts
                of={{
                  [isOwnerless(plan.cause) ? 'For' : 'Owner']: <ObjectName object={plan.owner} from={plan.cluster} />,
                  Cause: REASON_WORDS[plan.cause],
                  Policy: <PolicyName name={plan.policy} />,
                  Cluster: printable(plan.cluster),
                  Size: counted(sizeOf(plan), 'object'),
                  Resources: plan.frees && capitalized(freesWords(plan.frees, plan.finishedAt !== undefined)),
                  'Grace period': <Grace plan={plan} askedAt={dataUpdatedAt} />,
                  'Closed window': plan.opensAt && (
                    <Opening opensAt={plan.opensAt} plan={plan} askedAt={dataUpdatedAt} />
                  ),
                  'Data loss':
                    plan.dataLoss.count === 0 ? 'No volume, claim or snapshot' : counted(plan.dataLoss.count, 'object'),
                  Created: <Ago time={plan.createdAt} />,
                  Finished: plan.finishedAt && <Ago time={plan.finishedAt} />,
                }}
              />
            </div>
            <Items plan={plan} cursor={cursor} />
            <Contents plan={plan} />
            <KnockOn plan={plan} />
            {!isOwnerless(plan.cause) && <Kept plan={plan} />}
            <AuditRecords plan={plan.id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
