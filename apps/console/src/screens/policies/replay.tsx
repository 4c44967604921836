import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  type Draft,
  type DraftReplay,
  type DraftReplayRequest,
  type Finding,
  type Really,
  type ReplayTotals,
  type ReplayedDeletion,
  type ReplayedPlan,
  unlinkedPrunedInReplay,
} from '#contracts';
import { approvalWords, holdInWords, waitWords } from '#ownership';
import { call } from '../../api/client.js';
import { counted, number, sentence } from '../../format.js';
import { linkWith, replacePlace, usePlace } from '../../location.js';
import { keyOfFinding } from '../../parts/finding-table.js';
import { Badge, Coded, ObjectName, Time } from '../../parts/labels.js';
import { Card, Facts } from '../../parts/page.js';
import { Empty, Notice } from '../../parts/states.js';
import { Table } from '../../parts/table.js';
import type { Label } from '../../words.js';
import { Cut, Result } from './result.js';

const REALLY: Record<Really, Label> = {
  Kept: ['Would go, but stayed', 'red'],
  Deleted: ['Goes, as it did', 'grey'],
  Gone: ['Went another way', 'grey'],
};

interface Row extends Pick<Finding, 'object' | 'policy' | 'message'>, Pick<ReplayedDeletion, 'heldFor' | 'own'> {
  readonly time?: string;
  readonly result: ReactNode;
}

function rowsOf({ items, spared, waiting, plans }: DraftReplay): Row[] {
  const row = ({ really, ...item }: ReplayedDeletion): Row => ({
    ...item,
    result: <Coded code={really} labels={REALLY} />,
  });
  const isNotable = ({ really, heldFor }: ReplayedDeletion): boolean => really === 'Kept' || heldFor !== undefined;
  return [
    ...items.filter(isNotable).map(row),
    ...spared.map((item) => ({ ...item, result: <Badge tone="blue">Would stay, but went</Badge> })),
    ...waiting.map((item) => {
      const { needs } = plans.find((plan) => plan.number === item.planNumber) ?? item;
      return {
        ...item,
        message: [item.message, holdInWords(item)].filter(Boolean).join('; '),
        heldFor: needs.length > 0 ? needs : undefined,
        result: <Badge tone="amber">Would wait</Badge>,
      };
    }),
    ...items.filter((item) => !isNotable(item)).map(row),
  ];
}

const objectsIn = ({ items, spared, waiting }: ReplayTotals): number => items + spared + waiting;

const Objects = ({ label, rows, of }: { label: string; rows: readonly Row[]; of: number }): ReactNode => (
  <>
    <Table
      label={label}
      items={rows}
      keyOf={(item) => keyOfFinding(item) + item.time}
      first={8}
      columns={[
        {
          title: 'Object',
          cell: ({ object, policy, message, time, heldFor }) => (
            <>
              <ObjectName object={object} />
              <small>
                {sentence(`${policy}: ${message}`)} {time && <Time time={time} />}
              </small>
              {heldFor && (
                <small>
                  <Badge tone="amber">Needs approval</Badge> {sentence(approvalWords(heldFor))}.
                </small>
              )}
            </>
          ),
        },
        { title: 'With the draft', fit: 'tight', cell: ({ result }) => result },
      ]}
    />
    <Cut shown={rows.length} of={of} />
  </>
);

const Plans = ({ plans, of }: { plans: readonly ReplayedPlan[]; of: number }): ReactNode => (
  <>
    <h3 className="part">What each plan would wait for</h3>
    <Table
      label="The plans that the draft would make"
      items={plans}
      keyOf={(plan) => plan.number}
      first={8}
      columns={[
        {
          title: 'Plan for',
          fit: 'half',
          cell: ({ owner, policy, cluster, deleted, waiting }) => (
            <>
              <ObjectName object={owner} from={cluster} />
              <small>{sentence(`${policy}: ${counted(deleted + waiting, 'object')} in ${cluster}`)}</small>
            </>
          ),
        },
        { title: 'Waits for', cell: (plan) => `${sentence(waitWords(plan))}.` },
      ]}
    />
    <Cut shown={plans.length} of={of} />
  </>
);

function Replayed(replay: DraftReplay): ReactNode {
  const { totals, ownTotals, events, useCountedFrom, unlinkedPrunedBefore } = replay;
  const [rows, others] = [rowsOf(replay), objectsIn(totals) - objectsIn(ownTotals)];
  return (
    <>
      {unlinkedPrunedBefore && <Notice tone="grey">{unlinkedPrunedInReplay(unlinkedPrunedBefore)}</Notice>}
      {useCountedFrom && (
        <Notice tone="grey">
          The replay counts the time for which an object was unused only from <Time time={useCountedFrom} />.
        </Notice>
      )}
      <h3 className="part">The draft's own effect</h3>
      <Facts
        of={{
          'Would go': number(ownTotals.items),
          'Of those, stayed': number(ownTotals.more),
          'Would be spared': number(ownTotals.spared),
          'Would wait': number(ownTotals.waiting),
          Events: number(events),
        }}
      />
      {objectsIn(ownTotals) === 0 ? (
        <Empty title="The draft would have deleted nothing" />
      ) : (
        <Objects
          label="What the draft deletes and spares"
          rows={rows.filter(({ own }) => own)}
          of={objectsIn(ownTotals)}
        />
      )}
      {ownTotals.plans > 0 && <Plans plans={replay.plans.filter(({ own }) => own)} of={ownTotals.plans} />}
      {others > 0 && (
        <details className="others">
          <summary>{counted(others, 'object')} under the other policies, the same with or without the draft</summary>
          <Objects label="What the other policies delete and spare" rows={rows.filter(({ own }) => !own)} of={others} />
        </details>
      )}
    </>
  );
}

export function HistoryPreview({ text }: Draft): ReactNode {
  const asked = { text, since: usePlace().parameters.since };
  const run = useMutation({ mutationFn: (body: DraftReplayRequest) => call('replayDraft', body) });
  const controls = (
    <>
      <select
        aria-label="How far back"
        value={asked.since ?? ''}
        onChange={({ target }) => replacePlace(linkWith({ since: target.value }))}
      >
        <option value="">All of it</option>
        <option value="1h">Last hour</option>
        <option value="1d">Last day</option>
        <option value="7d">Last week</option>
      </select>
      <button className="primary" aria-disabled={run.isPending} onClick={() => run.isPending || run.mutate(asked)}>
        Replay
      </button>
    </>
  );
  return (
    <Card title="Against the recorded history" aside={controls}>
      <Result
        run={run}
        asked={asked}
        idle="Shows what the draft would have deleted, with Audit counted as Enforce, and what each plan would have waited for."
      >
        {(replay) => <Replayed {...replay} />}
      </Result>
    </Card>
  );
}
