import { type Finding, VERDICTS, type Verdict } from '#contracts';
import { describe, ownerKey } from '#ownership';
import { align } from '../output/table.js';
import { counted, printable, styled } from '../output/text.js';
import { age, placeOf } from '../output/views.js';
import type { Unread } from './survey.js';

const MOST_KINDS_NAMED = 8;
const ORDER: readonly Verdict[] = ['Orphan', 'Stray', 'Unknown', 'Kept', 'Owned'];
const COLOURS = { Orphan: 'red', Stray: 'yellow', Unknown: 'magenta', Kept: 'cyan', Owned: 'green' } as const;

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item)))?.push(item);
  return [...groups.values()];
}

/** One owner's objects with one verdict. A reason that they all share is said once. */
function groupText(group: readonly Finding[]): string {
  const [{ verdict, reason, policy, message, owners, object }] = group as [Finding];
  const shared = group.every((finding) => finding.message === message);
  const owner = owners[0] ? describe(owners[0], object.cluster) : 'an unknown owner';
  const title = printable(
    `${counted(group.length, 'object')} of ${owner} (policy ${policy}, cluster ${object.cluster})`,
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
  const groups = groupBy(findings, ({ verdict, reason, policy, object, owners: [owner] }) =>
    JSON.stringify([verdict, reason, policy, object.cluster, owner && ownerKey(owner)]),
  );
  const rank = ([first]: readonly Finding[]): number => ORDER.indexOf(first?.verdict ?? 'Owned');
  return groups
    .sort((a, b) => rank(a) - rank(b) || b.length - a.length)
    .map((group) => `${groupText(group)}\n`)
    .join('');
}

export function unreadLines(unread: readonly Unread[]): string[] {
  return groupBy(unread, ({ cluster, reason }) => `${cluster}\n${reason}`).map((group) => {
    const [{ cluster, reason }] = group as [Unread];
    const kinds = group.flatMap(({ kind }) => kind ?? []).sort();
    const more = kinds.length > MOST_KINDS_NAMED ? ` and ${kinds.length - MOST_KINDS_NAMED} more` : '';
    return `Not read in ${cluster}: ${kinds.length > 0 ? `${kinds.slice(0, MOST_KINDS_NAMED).join(', ')}${more} (${reason})` : reason}`;
  });
}

export function summaryLine(all: readonly Finding[], objects: number): string {
  const counts = VERDICTS.map(
    (verdict) => [verdict, all.filter((finding) => finding.verdict === verdict).length] as const,
  );
  const tally = counts
    .filter(([, count]) => count > 0)
    .map(([verdict, count]) => `${count.toLocaleString('en')} ${verdict}`);
  const leaks = all.some(({ verdict }) => verdict === 'Orphan' || verdict === 'Stray');
  return `${leaks ? '' : 'No leaks found. '}Read ${counted(objects, 'object')}${tally.length > 0 ? `: ${tally.join(', ')}` : ''}.`;
}
