import { type Finding, VERDICTS, type Verdict, groupBy } from '#contracts';
import { describe, ownerKey } from '#ownership';
import { align } from '../output/table.js';
import { counted, printable, styled } from '../output/text.js';
import { age, placeOf } from '../output/views.js';
import { isLeak } from './judging.js';
import type { Unread } from './survey.js';

const MOST_KINDS_NAMED = 8;
const MOST_OWNERS_NAMED = 5;
const MOST_OVERLAPS_NAMED = 10;
const ORDER: readonly Verdict[] = ['Orphan', 'Stray', 'Unknown', 'Kept', 'Owned'];
const COLOURS = { Orphan: 'red', Stray: 'yellow', Unknown: 'magenta', Kept: 'cyan', Owned: 'green' } as const;

const groupsOf = <Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] => [
  ...groupBy(items, keyOf).values(),
];

const someOf = (texts: readonly string[], most: number): string =>
  texts.slice(0, most).join(', ') + (texts.length > most ? ` and ${texts.length - most} more` : '');

/** The owner that decided, or all that share the object. */
const ownersOf = ({ reason, owners }: Finding): Finding['owners'] =>
  reason === 'Shared' ? owners.filter(({ uid }) => uid !== undefined) : owners.slice(0, 1);

function ownersText(group: readonly Finding[]): string {
  const owners = group.flatMap((finding) => ownersOf(finding).map((owner) => describe(owner, finding.object.cluster)));
  return someOf([...new Set(owners)], MOST_OWNERS_NAMED) || 'an unknown owner';
}

function groupKey(finding: Finding): string {
  const { verdict, reason, policy, object, message } = finding;
  // One obstacle can hide thousands of owners.
  const cause = verdict === 'Unknown' ? message : ownersOf(finding).map(ownerKey).sort();
  return JSON.stringify([reason, policy, object.cluster, cause]);
}

/** One owner's objects with one verdict. A reason that they all share is said once. */
function groupText(group: readonly Finding[]): string {
  const [{ verdict, reason, policy, message, object }] = group as [Finding];
  const shared = group.every((finding) => finding.message === message);
  const title = printable(
    `${counted(group.length, 'object')} of ${ownersText(group)} (policy ${policy}, cluster ${object.cluster})`,
  );
  const rows = group.map((each) => [
    each.object.kind,
    placeOf(each.object),
    age(each.createdAt) ?? '-',
    ...(shared ? [] : [each.message]),
  ]);
  return [
    `${styled(COLOURS[verdict], verdict)}: ${styled('bold', title)}`,
    `  ${printable(shared ? `${reason}: ${message}` : reason)}`,
    ...align(rows).map((line) => `    ${line}`),
    '',
  ].join('\n');
}

/** Findings by owner, the leaks first. */
export function findingsText(findings: readonly Finding[]): string {
  const groups = groupsOf(findings, groupKey);
  const rank = ([first]: readonly Finding[]): number => ORDER.indexOf(first?.verdict ?? 'Owned');
  return groups
    .sort((a, b) => rank(a) - rank(b) || b.length - a.length)
    .map((group) => `${groupText(group)}\n`)
    .join('');
}

export function unreadLines(unread: readonly Unread[]): string[] {
  return groupsOf(unread, ({ cluster, reason }) => `${cluster}\n${reason}`).map((group) => {
    const [{ cluster, reason }] = group as [Unread];
    const why = reason.replace(`cluster ${cluster}: `, '');
    const kinds = group.flatMap(({ kind }) => kind ?? []).sort();
    return `Not read in ${cluster}: ${kinds.length > 0 ? `${someOf(kinds, MOST_KINDS_NAMED)} (${why})` : why}`;
  });
}

/** Owners whose selectors overlap. Their objects are `Owned`, and would otherwise go unmentioned. */
export function overlapLines(all: readonly Finding[]): string[] {
  const groups = groupsOf(
    all.filter(({ reason }) => reason === 'Shared'),
    groupKey,
  ).sort((a, b) => b.length - a.length);
  const lines = groups.slice(0, MOST_OVERLAPS_NAMED).map((group) => {
    const [first] = group as [Finding];
    return `Overlap in ${first.object.cluster}: ${ownersText(group)} share ${counted(group.length, 'object')} (policy ${first.policy}), such as ${describe(first.object)}`;
  });
  const more = groups.length - lines.length;
  return more > 0
    ? [...lines, `There ${more === 1 ? 'is' : 'are'} ${counted(more, 'more overlap')}; --all shows every one.`]
    : lines;
}

export function summaryLine(all: readonly Finding[], objects: number, unread: readonly Unread[]): string {
  const counts = VERDICTS.map(
    (verdict) => [verdict, all.filter((finding) => finding.verdict === verdict).length] as const,
  );
  const tally = counts
    .filter(([, count]) => count > 0)
    .map(([verdict, count]) => `${count.toLocaleString('en')} ${verdict}`);
  const partly = unread.length > 0 || all.some(({ verdict }) => verdict === 'Unknown');
  const clean = all.some(isLeak) ? '' : `No leaks found${partly ? ' in what could be judged' : ''}. `;
  return `${clean}Read ${counted(objects, 'object')}${tally.length > 0 ? `: ${tally.join(', ')}` : ''}.`;
}
