import type { ReactNode } from 'react';
import { type FindingCounts, type Status, type Verdict, limitsInWords } from '#contracts';
import { useLive, useStatus } from '../../api/live.js';
import { useConnection } from '../../api/renewal.js';
import { counted, number, sentence, sum } from '../../format.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { ObjectName } from '../../parts/labels.js';
import { Card, Page } from '../../parts/page.js';
import { PauseButton } from '../../parts/pauses.js';
import { Loaded, Notice } from '../../parts/states.js';
import { VERDICT_ORDER } from '../../parts/verdict-counts.js';
import { ClosedWindows } from '../../parts/windows.js';
import { VERDICT_LABELS } from '../../words.js';
import { Clusters } from './clusters.js';
import { Deletions } from './deletions.js';
import { Failing } from './failing.js';
import { FindingMatrix } from './finding-matrix.js';
import { Freed } from './freed.js';
import { Waiting } from './waiting.js';

const MOST_FAILING_SHOWN = 4;

const MEANINGS: Record<Verdict, string> = {
  Orphan: 'lost their owner, or expired',
  Stray: 'owner never seen, or unused',
  Unknown: 'kept: cannot be judged',
  Kept: 'kept on purpose',
  Owned: 'have an owner, or time left',
};

function leadOf({ clusters, policies, lag }: Status, live: boolean): string {
  const behind = [
    lag.messages > 0 && `${counted(lag.messages, 'message')} to process`,
    lag.objects > 0 && `${counted(lag.objects, 'object')} to judge`,
  ];
  const work = behind.filter(Boolean).join(' and ') || (lag.keys > 0 ? 'judging' : 'up to date');
  return `${counted(clusters.length, 'cluster')} · ${counted(policies.length, 'policy', 'policies')} · ${live ? work : 'may be out of date'}`;
}

const Totals = ({ counts }: { counts?: FindingCounts }): ReactNode => (
  <div className="tiles">
    {VERDICT_ORDER.map((verdict) => (
      <a key={verdict} className={`tile ${VERDICT_LABELS[verdict][1]}`} href={linkTo('findings', { verdict })}>
        <span className="dot">{verdict}</span>
        <strong>
          {counts
            ? number(sum(counts.items.filter((each) => each.verdict === verdict).map(({ count }) => count)))
            : '–'}
        </strong>
        <small>{MEANINGS[verdict]}</small>
      </a>
    ))}
  </div>
);

export function Overview({ place }: { place: Place }): ReactNode {
  const [status, counts] = [useStatus(), useLive('countFindings', {})];
  const failing = useLive('summarizePlans', { failing: true, limit: MOST_FAILING_SHOWN });
  const live = useConnection() === 'Live';
  const unreadable = status.data?.unreadableMessages ?? 0;
  return (
    <Page
      title="Overview"
      lead={status.data ? leadOf(status.data, live) : 'The fleet at a glance'}
      actions={<PauseButton />}
    >
      {status.data?.diskFull && <Notice tone="red">{sentence(status.data.diskFull)}</Notice>}
      {status.data?.databaseNearLimit && <Notice tone="amber">{sentence(status.data.databaseNearLimit)}</Notice>}
      {unreadable > 0 && (
        <Notice tone="amber">{counted(unreadable, 'message')} could not be read. The planner's log says why.</Notice>
      )}
      {status.data?.failedPutBacks.map(({ message, ...object }) => (
        <Notice key={`${object.uid}/${object.kind}/${object.name}`} tone="red">
          <ObjectName object={object} /> was deleted just as its owner returned, and could not be restored.{' '}
          {sentence(message)}
        </Notice>
      ))}
      {failing.data && <Failing plans={failing.data} />}
      <ClosedWindows windows={status.data?.windows} />
      {status.data?.scope && (
        <p className="muted">Counts are limited to your scope: {limitsInWords(status.data.scope)}.</p>
      )}
      <Totals counts={counts.data} />
      <div className="columns">
        <Waiting total={status.data?.plans.NeedsApproval ?? 0} />
        <Deletions range={place.parameters.range} />
        <Card title="Findings by policy and cluster">
          <Loaded query={counts}>{(all) => <FindingMatrix counts={all} />}</Loaded>
        </Card>
        <Card title="Clusters">
          <Loaded query={status}>{({ clusters }) => <Clusters clusters={clusters} />}</Loaded>
        </Card>
      </div>
      <Freed />
    </Page>
  );
}
