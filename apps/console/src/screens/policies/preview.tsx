import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Draft, DraftPreview, Finding, PreviewedDeletion } from '#contracts';
import { waitWords } from '#ownership';
import { call } from '../../api/client.js';
import { counted, number, sentence } from '../../format.js';
import { keyOfFinding } from '../../parts/finding-table.js';
import { Coded, ObjectName, PlanName } from '../../parts/labels.js';
import { Card, Facts } from '../../parts/page.js';
import { Empty, Notice } from '../../parts/states.js';
import { Table } from '../../parts/table.js';
import { VERDICT_ORDER } from '../../parts/verdict-counts.js';
import { type Label, VERDICT_LABELS } from '../../words.js';
import { Cut, Result } from './result.js';

interface Row extends Pick<PreviewedDeletion, 'object' | 'policy' | 'message' | 'plan'> {
  readonly outcome: PreviewedDeletion['outcome'] | 'Spared';
  readonly takes?: number;
  readonly waits?: string;
}

const OUTCOMES: Record<Row['outcome'], Label> = {
  Goes: ['Would be deleted', 'red'],
  NeedsApproval: ['Needs approval', 'amber'],
  Reported: ['Only reported', 'grey'],
  NotYet: ['Not yet', 'grey'],
  Spared: ['Would be spared', 'blue'],
};

function Deletions({ deletions: { items, spared, totals }, complete, gaps }: DraftPreview): ReactNode {
  const { goes, needsApproval, reported, notYet } = totals;
  const rows: Row[] = [
    ...items.map((item) => ({
      ...item,
      waits: ['Goes', 'NeedsApproval'].includes(item.outcome) ? waitWords(item) : undefined,
    })),
    ...spared.map((item) => ({ ...item, outcome: 'Spared' as const })),
  ];
  return (
    <>
      <h3 className="part">What would be deleted now</h3>
      {goes + needsApproval === 0 && (
        <Empty
          title={`The draft would delete nothing${complete && gaps.length === 0 ? ' now' : ' that could be judged'}`}
        >
          {reported > 0 && 'A policy in Audit mode only reports. Set its mode to Approve or Enforce to see more.'}
        </Empty>
      )}
      {rows.length > 0 && (
        <>
          <Facts
            of={{
              'Without approval': number(goes),
              'After approval': number(needsApproval),
              'Only reported': reported > 0 && number(reported),
              'Not yet': notYet > 0 && number(notYet),
              Spared: totals.spared > 0 && number(totals.spared),
            }}
          />
          <Table
            label="What the draft would delete and spare now"
            items={rows}
            keyOf={keyOfFinding}
            first={8}
            columns={[
              {
                title: 'Object',
                cell: ({ object, policy, message, takes = 0, waits, plan }) => (
                  <>
                    <ObjectName object={object} />
                    <small>
                      {sentence(`${policy}: ${message}`)}.{takes > 0 && ` It takes ${counted(takes, 'object')} along.`}
                    </small>
                    <small>
                      {waits && `${sentence(waits)}. `}
                      <PlanName id={plan} />
                    </small>
                  </>
                ),
              },
              {
                title: 'With the draft',
                fit: 'tight',
                cell: ({ outcome }) => <Coded code={outcome} labels={OUTCOMES} />,
              },
            ]}
          />
          <Cut shown={rows.length} of={goes + needsApproval + reported + notYet + totals.spared} />
        </>
      )}
    </>
  );
}

const verdictOf = (finding?: Finding): ReactNode =>
  finding ? <Coded code={finding.verdict} labels={VERDICT_LABELS} /> : <span className="muted">none</span>;

function Changes({ examined, before, after, changed, changes }: DraftPreview): ReactNode {
  const shift = (verdict: string): ReactNode => {
    const [was, is] = [before[verdict] ?? 0, after[verdict] ?? 0];
    return was === is ? number(is) : <strong>{`${number(was)} → ${number(is)}`}</strong>;
  };
  return (
    <>
      <h3 className="part">Findings</h3>
      <Facts of={Object.fromEntries(VERDICT_ORDER.map((verdict) => [verdict, shift(verdict)]))} />
      {changed === 0 ? (
        <p className="foot muted">All verdicts would stay as they are, on {counted(examined, 'object')} judged.</p>
      ) : (
        <Table
          label="Findings that would change"
          items={changes}
          keyOf={keyOfFinding}
          first={8}
          columns={[
            {
              title: 'Object',
              cell: ({ object, policy, after: finding }) => (
                <>
                  <ObjectName object={object} />
                  <small>{sentence(`${policy}: ${finding?.message ?? 'it would not apply'}`)}</small>
                </>
              ),
            },
            { title: 'Now', fit: 'tight', cell: (change) => verdictOf(change.before) },
            { title: 'With the draft', fit: 'tight', cell: (change) => verdictOf(change.after) },
          ]}
        />
      )}
      <Cut shown={changes.length} of={changed} />
    </>
  );
}

export function PresentPreview({ text }: Draft): ReactNode {
  const run = useMutation({ mutationFn: (body: Draft) => call('previewDraft', body) });
  const button = (
    <button className="primary" aria-disabled={run.isPending} onClick={() => run.isPending || run.mutate({ text })}>
      Preview
    </button>
  );
  return (
    <Card title="Against the present state" aside={button}>
      <Result
        run={run}
        asked={{ text }}
        idle="Shows what the draft would delete now, and which findings it would change."
      >
        {(preview) => (
          <>
            {!preview.complete && (
              <Notice tone="amber">
                It stopped after {counted(preview.examined, 'object')}, so more may go or change.
              </Notice>
            )}
            <Deletions {...preview} />
            <Changes {...preview} />
          </>
        )}
      </Result>
    </Card>
  );
}
