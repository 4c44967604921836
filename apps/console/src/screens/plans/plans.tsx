import type { ReactNode } from 'react';
import { type PlanSummary, whoDecided } from '#contracts';
import { briefFrees } from '#ownership';
import { useLive, useMay } from '../../api/live.js';
import { number, sentence } from '../../format.js';
import { type Place, picked } from '../../location.js';
import { type Filter, Filters, SHARED_FILTERS, namesOf } from '../../parts/filters.js';
import { Ago, ObjectName, PlanName, PolicyName } from '../../parts/labels.js';
import { Page } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { type Column, Pager, Table } from '../../parts/table.js';
import { PLAN_LABELS, REASON_WORDS, choicesOf } from '../../words.js';
import { decisionOf } from '../plan/decision.js';
import { Reasons, StateBadges, sizeOf } from '../plan/summary.js';
import { ChoiceBar, choiceColumn, useChoice } from './choice.js';

const FILTERS: readonly Filter[] = [
  { name: 'state', label: 'State', choices: choicesOf(PLAN_LABELS) },
  ...SHARED_FILTERS,
  {
    name: 'failing',
    label: 'Failing',
    choices: [
      ['true', 'Yes'],
      ['false', 'No'],
    ],
    rare: true,
  },
];

function Why({ plan }: { plan: PlanSummary }): ReactNode {
  const decision = decisionOf(plan);
  const note = plan.failure ? sentence(plan.failure.message) : decision && whoDecided(decision, plan.snoozedUntil);
  return (
    <>
      {plan.state === 'NeedsApproval' ? <Reasons {...plan} /> : REASON_WORDS[plan.cause]}
      {note && <small>{note}</small>}
    </>
  );
}

const COLUMNS: readonly Column<PlanSummary>[] = [
  { title: 'Plan', fit: 'tight', cell: ({ id }) => <PlanName id={id} /> },
  {
    title: 'State',
    cell: (plan) => (
      <span className="badges">
        <StateBadges plan={plan} now={Date.now()} />
      </span>
    ),
  },
  { title: 'Owner or objects', cell: ({ owner, cluster }) => <ObjectName object={owner} from={cluster} /> },
  { title: 'Why', cell: (plan) => <Why plan={plan} /> },
  { title: 'Policy', cell: ({ policy }) => <PolicyName name={policy} /> },
  { title: 'Cluster', cell: ({ cluster }) => cluster },
  { title: 'Objects', fit: 'count', cell: (plan) => number(sizeOf(plan)) },
  { title: 'Frees', cell: ({ frees }) => frees && briefFrees(frees) },
  { title: 'Created', fit: 'tight', cell: ({ createdAt }) => <Ago time={createdAt} /> },
];

function PlanList({ plans, filtered }: { plans: readonly PlanSummary[]; filtered: boolean }): ReactNode {
  const [choice, may] = [useChoice(plans), useMay('approver')];
  return (
    <div className="card plans">
      {may && <ChoiceBar {...choice} />}
      {plans.length === 0 ? (
        <Empty title={filtered ? 'No plan matches' : 'No plans yet'}>
          A plan is created when a policy finds an orphan or a stray.
        </Empty>
      ) : (
        <Table
          label="Plans, newest first"
          items={plans}
          keyOf={({ id }) => id}
          columns={may && choice.offered.length > 0 ? [choiceColumn(choice), ...COLUMNS] : COLUMNS}
        />
      )}
    </div>
  );
}

export function Plans({ place }: { place: Place }): ReactNode {
  const asked = picked(place, [...namesOf(FILTERS), 'cursor']);
  return (
    <Page
      title="Plans"
      lead="A plan lists what one policy would delete in one cluster because one owner is gone, or because the objects have expired or are unused."
    >
      <Filters filters={FILTERS} place={place} />
      <Loaded query={useLive('summarizePlans', asked, { smooth: true })}>
        {({ items, next }) => (
          <>
            <PlanList plans={items} filtered={Object.keys(asked).length > 0} />
            <Pager next={next} onward="Older" />
          </>
        )}
      </Loaded>
    </Page>
  );
}
