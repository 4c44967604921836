import { PACKS, type Pack, loadPolicyFiles, packDocuments, packSource } from '#policy';
import type { Format } from '../options.js';
import { type View, printList, printValue } from '../output/lists.js';
import { print, remark } from '../output/text.js';

export async function validate(files: string[]): Promise<void> {
  const { documents, warnings } = await loadPolicyFiles(files);
  for (const warning of warnings) remark(`warning: ${warning}`);
  await print(documents.map(({ metadata }) => `${metadata.name} is valid\n`).join('') || 'There are no policies.\n');
}

const PACK_LIST: View<Pack> = {
  none: 'No packs.',
  columns: [
    { title: 'PACK', cell: ({ name }) => name },
    { title: 'DEFAULT', cell: (pack) => (pack.default ? 'yes' : 'no') },
    { title: 'COLLECTS', cell: ({ collects }) => collects },
  ],
};

export const listPacks = ({ output }: { output: Format }): Promise<void> => printList([PACKS], PACK_LIST, output);

export const showPack = (name: string, { output }: { output: Format }): Promise<void> =>
  output === 'json'
    ? printValue({ apiVersion: 'v1', kind: 'List', items: packDocuments(name) }, output)
    : print(packSource(name));
