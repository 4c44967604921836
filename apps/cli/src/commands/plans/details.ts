import {
  type KnockOn,
  type Plan,
  type PlanContent,
  type PlannedObject,
  counted,
  decisionInWords,
  outsideInWords,
} from '#contracts';
import { approvalWords, describe, holdInWords, lossSummary } from '#ownership';
import { placeOf } from '../../output/cells.js';
import { type Column, Table } from '../../output/table.js';
import { paragraphs } from '../../output/wrap.js';
import { failureOf } from './output.js';

const NAMED: Column<PlanContent | PlannedObject | KnockOn['items'][number]>[] = [
  { title: 'KIND', cell: ({ kind }) => kind },
  { title: 'NAME', cell: placeOf },
];

const RESTORE: Column<PlanContent | PlannedObject> = {
  title: 'RESTORE',
  cell: ({ restore }) => restore?.state,
  optional: true,
};

const OBJECTS: Column<PlannedObject>[] = [
  ...NAMED,
  { title: 'STATE', cell: ({ state }) => state },
  RESTORE,
  { title: 'NOTE', cell: (object) => object.restore?.message ?? failureOf(object), prose: true },
];

const CONTENTS: Column<PlanContent>[] = [
  ...NAMED,
  { title: 'DELETED WITH', cell: ({ takenWith }) => describe(takenWith) },
  RESTORE,
  {
    title: 'NOTE',
    cell: ({ data, regenerated, restore }) =>
      restore?.message ??
      (data ? 'holds data that a restore cannot bring back' : regenerated ? 'made by a controller' : undefined),
    prose: true,
  },
];

const KNOCK_ON: Column<KnockOn['items'][number]>[] = [
  { title: 'CLUSTER', cell: ({ cluster }) => cluster },
  ...NAMED,
  { title: 'POLICY', cell: ({ policy }) => policy, optional: true },
  { title: 'NEEDS APPROVAL', cell: ({ needs }) => needs.join(',') || undefined },
  { title: 'WHY', cell: ({ message }) => message ?? 'Kubernetes deletes it along with one of these', prose: true },
];

/** A list under a heading. */
export interface Section {
  readonly heading: string;
  readonly count: number;
  /** The table of the first `most` items. */
  table(wide: boolean, margin?: string, most?: number): string;
}

const section = <Item>(heading: string, columns: readonly Column<Item>[], items: readonly Item[]): Section => ({
  heading,
  count: items.length,
  table: (wide, margin, most) => new Table(columns, wide, margin).render(items.slice(0, most)),
});

/** What is deleted besides a plan's own objects. */
export function consequencesOf({ contents = [], knockOn }: Plan): Section[] {
  const later = knockOn?.items ?? [];
  const unfollowed = section('The plan is too large to follow to the end, so policies may then delete more.', [], []);
  return [
    section(`Kubernetes takes ${counted(contents.length, 'object')} along:`, CONTENTS, contents),
    section(`Policies would then delete ${counted(later.length, 'object')}, in plans of their own:`, KNOCK_ON, later),
  ]
    .filter(({ count }) => count > 0)
    .concat(knockOn?.complete === false ? [unfollowed] : []);
}

/** Why there is a plan, and everything that it deletes, by name. */
export function planText(plan: Plan, wide: boolean): string {
  const { owner, cause, objects, cluster, policy, state, reasons, message, decision, failure } = plan;
  const held = holdInWords(plan);
  const summary = [
    `${lossSummary(owner, cause, objects.length, cluster)} (policy ${policy}).`,
    decision && `Latest decision: ${decisionInWords(decision, plan.snoozedUntil)}.`,
    failure && `The plan cannot go on until this is mended: ${failure.message}.`,
    state === 'NeedsApproval' &&
      reasons.length > 0 &&
      `The plan needs approval because ${approvalWords(reasons, cause)}.`,
    state === 'NeedsApproval' && held !== undefined && `Even if it is approved, ${held}.`,
    plan.outside && `${outsideInWords(plan.outside)}, so you cannot decide this plan.`,
    plan.knockOn?.outside && `Of what policies would then delete, ${outsideInWords(plan.knockOn.outside)}.`,
    message !== undefined && `Note: ${message}.`,
  ].filter((line) => typeof line === 'string');
  const sections = [
    section(`The plan holds ${counted(objects.length, 'object')}:`, OBJECTS, objects),
    ...consequencesOf(plan),
  ];
  return `\n${paragraphs(summary, wide)}${sections.map((each) => `\n${each.heading}\n${each.table(wide)}`).join('')}`;
}
