import { type DraftPreview, type PreviewedDeletion, counted, scopeCaveat } from '#contracts';
import { bareKind, waitWords } from '#ownership';
import { loadDraft } from '#policy';
import { Client, type ConnectionFlags } from '../../client.js';
import type { Format } from '../../options.js';
import { placeOf } from '../../output/cells.js';
import { isData, printValue } from '../../output/lists.js';
import { type Column, Table } from '../../output/table.js';
import { print, remark } from '../../output/text.js';
import { explain, paragraphs } from '../../output/wrap.js';

type Row = Pick<PreviewedDeletion, 'object' | 'policy' | 'message'> & { readonly outcome: string };

const columnsFor = (wide: boolean): Column<Row>[] => [
  { title: 'OUTCOME', cell: ({ outcome }) => outcome },
  { title: 'CLUSTER', cell: ({ object }) => object.cluster },
  { title: 'KIND', cell: ({ object }) => (wide ? object.kind : bareKind(object.kind)) },
  { title: 'NAME', cell: ({ object }) => placeOf(object) },
  { title: 'UID', cell: ({ object }) => object.uid, wide: true },
  { title: 'POLICY', cell: ({ policy }) => policy, optional: true },
  { title: 'WHY', cell: ({ message }) => message, prose: true },
];

function rowOf(item: PreviewedDeletion): Row {
  const { outcome, message, takes } = item;
  const more = [
    takes > 0 && `it takes ${counted(takes, 'object')} along`,
    (outcome === 'Goes' || outcome === 'NeedsApproval') && waitWords(item),
  ];
  return { ...item, message: [message, ...more].filter(Boolean).join('; ') };
}

export function previewText({ deletions, examined, changed, changes }: DraftPreview, wide: boolean): string {
  const { goes, needsApproval, reported, notYet, spared } = deletions.totals;
  const sentences = [
    [goes, 'would be deleted without approval'],
    [needsApproval, 'would be deleted once a person approves'],
    [reported, 'would only be reported, in Audit mode'],
    [notYet, 'would get a plan later, once old enough or unused for long enough'],
    [spared, 'would no longer be deleted'],
  ] as const;
  const summary = [
    ...(goes + needsApproval === 0 ? ['The draft would delete nothing now.'] : []),
    ...sentences.flatMap(([count, words]) => (count > 0 ? `${counted(count, 'object')} ${words}.` : [])),
    `Of ${counted(examined, 'object')} judged, ${counted(changed, 'finding')} would change.`,
  ];
  const rows = [...deletions.items.map(rowOf), ...deletions.spared.map((each) => ({ ...each, outcome: 'Spared' }))];
  const changeRows = changes.map(({ object, policy, before, after }) => ({
    object,
    policy,
    outcome: `${before?.verdict ?? 'none'} -> ${after?.verdict ?? 'none'}`,
    message: after?.message ?? 'the policy would no longer apply to it',
  }));
  const table = (title: string, some: readonly Row[], of: number): string => {
    const columns = columnsFor(wide).map((column, i) => (i === 0 ? { ...column, title } : column));
    const cut = of > some.length ? `The first ${some.length} of ${of} are listed.\n` : '';
    return some.length > 0 ? `\n${new Table(columns, wide).render(some)}${cut}` : '';
  };
  const total = goes + needsApproval + reported + notYet + spared;
  return paragraphs(summary, wide) + table('OUTCOME', rows, total) + table('VERDICT', changeRows, changed);
}

export async function preview(file: string, flags: ConnectionFlags & { output: Format }): Promise<void> {
  const { name, text } = await loadDraft(file);
  const result = await Client.use(flags, async (client) => {
    for (const { line, column, message } of (await client.call('checkDraft', { text })).placedWarnings)
      remark(`warning: ${name}:${line}:${column}: ${message}`);
    return client.call('previewDraft', { text });
  });
  await (isData(flags.output) ? printValue(result, flags.output) : print(previewText(result, flags.output === 'wide')));
  explain(
    ...(result.scope ? [scopeCaveat(result.scope)] : []),
    ...result.gaps.map(({ message }) => `Warning: ${message}, so the preview cannot judge what depends on that.`),
    ...(result.complete ? [] : [`The preview stopped after ${counted(result.examined, 'object')}, so more may go.`]),
  );
}
