import {
  APPROVAL_REASONS,
  type ApprovalReason,
  type Difference,
  type ObjectRef,
  type Replayed,
  type ReplayedPlan,
  counted,
  scopeCaveat,
  toSecond,
  unlinkedPrunedInReplay,
} from '#contracts';
import { ownTotals } from '#forensics';
import { approvalWords, bareKind, describe, holdInWords, waitWords } from '#ownership';
import { briefName, placeOf } from '../../output/cells.js';
import type { View } from '../../output/lists.js';
import { type Column, Table } from '../../output/table.js';
import { paragraphs } from '../../output/wrap.js';

interface Row {
  readonly sign: string;
  readonly time: string;
  readonly object: ObjectRef;
  readonly policy: string;
  readonly heldFor?: readonly ApprovalReason[];
  readonly why: string;
  readonly own?: boolean;
}

const HELD_FOR: Column<Row> = { title: 'HELD FOR', cell: ({ heldFor }) => heldFor?.join(',') };

const columnsFor = (wide: boolean, anyHeld: boolean): Column<Row>[] => [
  { title: ' ', cell: ({ sign }) => sign },
  { title: 'TIME', cell: ({ time }) => toSecond(time) },
  { title: 'CLUSTER', cell: ({ object }) => object.cluster },
  { title: 'KIND', cell: ({ object }) => (wide ? object.kind : bareKind(object.kind)) },
  { title: 'NAME', cell: ({ object }) => placeOf(object) },
  { title: 'UID', cell: ({ object }) => object.uid, wide: true },
  { title: 'POLICY', cell: ({ policy }) => policy, optional: true },
  ...(anyHeld ? [HELD_FOR] : []),
  { title: 'WHY', cell: ({ why }) => why, prose: true },
];

const SIGNS = { Kept: '+', Deleted: '=', Gone: '~' };
const MEANINGS = {
  '+': 'would have been deleted, but in fact stayed',
  '-': 'would have stayed, but Gleaner in fact deleted',
  '=': 'would have been deleted, as Gleaner in fact did',
  '~': 'would have been deleted, and in fact went in some other or unknown way',
  '?': 'would still wait, for approval, the end of a grace period or a deletion window',
};

/** One line for each reason, since different deletions are held for different ones. */
function heldLines(items: readonly Pick<Row, 'heldFor'>[]): string[] {
  return APPROVAL_REASONS.flatMap((reason) => {
    const count = items.filter(({ heldFor }) => heldFor?.includes(reason)).length;
    return count > 0
      ? [`${counted(count, 'deletion')} would have been held until approved (${reason}): ${approvalWords([reason])}.`]
      : [];
  });
}

const PLAN_COLUMNS: Column<ReplayedPlan>[] = [
  { title: 'PLAN FOR', cell: ({ owner, cluster }) => briefName(owner, cluster) },
  { title: 'CLUSTER', cell: ({ cluster }) => cluster },
  { title: 'POLICY', cell: ({ policy }) => policy, optional: true },
  { title: 'OBJECTS', cell: ({ deleted, waiting }) => deleted + waiting },
  { title: 'WAITS FOR', cell: waitWords, prose: true },
];

/** What the policies that were given do, apart from what follows from leaving the others out. */
function ownEffectText(replayed: Replayed, wide: boolean): string {
  const { items, more, spared, waiting } = ownTotals(replayed);
  const others = replayed.spared.length - spared;
  const lines = [
    `Your policies would have deleted ${items > 0 ? `${counted(items, 'object')}, of which ${more} in fact stayed` : 'nothing'}.`,
    waiting > 0 && `${counted(waiting, 'object')} would still wait.`,
    spared > 0 && `They would have spared ${counted(spared, 'object')} that Gleaner deleted under their names.`,
    others > 0 && `Policies that this replay leaves out deleted ${counted(others, 'object')}, listed last.`,
  ].filter((line) => line !== false);
  const plans = new Table(PLAN_COLUMNS, wide).render(replayed.plans);
  return `${paragraphs(lines, wide)}
${
  plans &&
  `${plans}
`
}`;
}

/** The replay as a diff against what really happened. `isSupposed` if the policies are not the recorded ones. */
export function replayText(replayed: Replayed, wide: boolean, isSupposed = false): string {
  const { items, spared, waiting, since, until, events } = replayed;
  const rows: Row[] = [
    ...items.map((each) => ({ ...each, sign: SIGNS[each.really], why: each.message })),
    ...spared.map((each) => ({ ...each, sign: '-', why: each.message })),
    ...waiting.map((each) => {
      const needs =
        each.needs.length > 0 ? `; it needs approval because ${approvalWords(each.needs, each.reason)}` : '';
      const held = holdInWords(each);
      return {
        ...each,
        sign: '?',
        time: each.opensAt ?? each.dueAt,
        why: each.message + needs + (held ? `; ${held}` : ''),
      };
    }),
  ].sort((a, b) => Number(b.own ?? false) - Number(a.own ?? false) || Date.parse(a.time) - Date.parse(b.time));
  const totals = Object.entries(MEANINGS).flatMap(([sign, meaning]) => {
    const count = rows.filter((row) => row.sign === sign).length;
    return count > 0 ? [`${sign} ${counted(count, 'object')} ${meaning}`] : [];
  });
  const held = heldLines(rows);
  const lines = [
    ...(totals.length > 0 ? ['', ...totals] : ['Nothing would have been deleted.']),
    ...held,
    `Replayed ${counted(events, 'event')}${since ? ` from ${since}` : ''} until ${until}.`,
  ];
  const table = new Table(columnsFor(wide, held.length > 0), wide).render(rows);
  return (isSupposed && rows.length > 0 ? ownEffectText(replayed, wide) : '') + table + paragraphs(lines, wide);
}

/** What limits the answer. */
export function replayCaveats(replayed: Replayed): string[] {
  const { gaps, unknown, prunedBefore, unlinkedPrunedBefore, useCountedFrom, scope } = replayed;
  return [
    ...(scope ? [scopeCaveat(scope)] : []),
    ...(prunedBefore
      ? [`Events before ${prunedBefore} were pruned, so the replay starts from a snapshot of that time.`]
      : []),
    ...(unlinkedPrunedBefore ? [unlinkedPrunedInReplay(unlinkedPrunedBefore)] : []),
    ...(useCountedFrom
      ? [
          `The replay counts time unused only from ${useCountedFrom}, so it may show fewer unused objects than Gleaner would delete.`,
        ]
      : []),
    ...gaps.map(({ message }) => `Warning: ${message}, so the replay cannot judge what depends on that.`),
    ...(unknown > 0 ? [`${counted(unknown, 'finding')} ended as Unknown. Gleaner never deletes those.`] : []),
  ];
}

export const DIFFERENCES: View<Difference> = {
  none: 'No differences.',
  columns: [
    { title: 'WHAT', cell: ({ what }) => what },
    { title: 'CLUSTER', cell: ({ cluster }) => cluster },
    { title: 'OBJECT', cell: ({ object }) => object && describe(object) },
    { title: 'UID', cell: ({ object }) => object?.uid, wide: true },
    { title: 'POLICY', cell: ({ policy }) => policy },
    { title: 'DIFFERENCE', cell: ({ message }) => message, prose: true },
  ],
};
