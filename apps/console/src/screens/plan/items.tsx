import type { ReactNode } from 'react';
import { type PlanDetail, type PlanItem, groupBy, printable } from '#contracts';
import { useLive } from '../../api/live.js';
import { counted, sentence } from '../../format.js';
import { Badge, Coded, ObjectName } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { Pager } from '../../parts/table.js';
import { ITEM_LABELS } from '../../words.js';
import { RestoreBadge, RestoreNote } from './restores.js';
import { isOpen } from './state.js';
import { Reasons } from './summary.js';

const RANKS = [
  ['Webhooks and APIServices', 'first, since one without its backend can block other deletions'],
  ['Workloads and other objects', ''],
  ['RBAC and ServiceAccounts', 'late, since controllers need their rights to finish'],
  ['Namespaces and CRDs', 'last, with all that they hold'],
] as const;

const Item = ({ item }: { item: PlanItem }): ReactNode => (
  <li>
    <div>
      <ObjectName object={{ ...item, uid: item.restore?.newUid ?? item.uid }} from={item.cluster} />
      {item.contents > 0 && <span className="muted"> with {counted(item.contents, 'object')} in it</span>}
      {item.message && <small>{sentence(item.message)}</small>}
      {item.restore && <RestoreNote restore={item.restore} />}
      {item.stuckOn && <small>Held by the finalizers {printable(item.stuckOn.join(', '))}</small>}
    </div>
    <span className="badges">
      <Reasons reasons={item.needs.filter((need) => need === 'DataLoss' || need === 'KeepsReturning')} />
      {item.stuckOn && <Badge tone="amber">Stuck</Badge>}
      {item.state !== 'Pending' && item.restore?.state !== 'Restored' && (
        <Coded code={item.state} labels={ITEM_LABELS} />
      )}
      {item.restore && <RestoreBadge restore={item.restore} />}
    </span>
  </li>
);

export function Items({ plan, cursor }: { plan: PlanDetail; cursor?: string }): ReactNode {
  const title = isOpen(plan)
    ? 'What would go, in order'
    : plan.state === 'Done'
      ? 'What went, in order'
      : 'What it would have deleted';
  return (
    <Card title={title}>
      <Loaded query={useLive('listPlanItems', { id: plan.id, cursor }, { smooth: true })}>
        {({ items, next }) => (
          <>
            {items.length === 0 && <Empty title="It holds no objects" />}
            <ol className="steps">
              {[...groupBy(items, ({ rank }) => String(rank))].map(([rank, ranked]) => {
                const [name, why] = RANKS[Number(rank)] ?? ['Others', ''];
                return (
                  <li key={rank}>
                    <h3>
                      {name} <span className="muted">{why}</span>
                    </h3>
                    <ul className="list">
                      {ranked.map((item) => (
                        <Item key={item.uid} item={item} />
                      ))}
                    </ul>
                  </li>
                );
              })}
            </ol>
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
