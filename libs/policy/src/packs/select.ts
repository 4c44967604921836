import { type PolicyEntry, UsageError } from '#contracts';
import { loadPolicyFiles } from '../load.js';
import type { PolicyDocument } from '../schema.js';
import { PACKS } from './catalogue.js';
import { packDocuments } from './read.js';

/** The default packs, which nobody asked for by name. */
const defaultEntries = (): PolicyEntry[] =>
  PACKS.filter((pack) => pack.default).flatMap(({ name }) =>
    packDocuments(name).map((document) => ({ document, implied: true })),
  );

/** The policies of files and of packs together. */
function chosenEntries(documents: readonly PolicyDocument[], packs: readonly string[]): PolicyEntry[] {
  const names = new Set(documents.map(({ metadata }) => metadata.name));
  const packed = [...new Set(packs)].flatMap((pack) =>
    packDocuments(pack).map((document) => {
      if (!names.has(document.metadata.name)) return document;
      throw new UsageError(
        `a file and the pack ${pack} both have a policy ${document.metadata.name}; rename yours, or drop --pack ${pack}`,
      );
    }),
  );
  return [...documents, ...packed].map((document) => ({ document, implied: false }));
}

/** The flags that choose policies. */
export interface PolicyChoice {
  readonly policy?: readonly string[];
  readonly pack?: readonly string[];
}

/** `documents` are what the chosen files hold. */
export const entriesFor = (
  { policy = [], pack = [] }: PolicyChoice,
  documents: readonly PolicyDocument[],
): PolicyEntry[] => (policy.length + pack.length === 0 ? defaultEntries() : chosenEntries(documents, pack));

export async function loadChosen(choice: PolicyChoice): Promise<{ entries: PolicyEntry[]; warnings: string[] }> {
  const { documents, warnings } = choice.policy?.length
    ? await loadPolicyFiles(choice.policy)
    : { documents: [], warnings: [] };
  return { entries: entriesFor(choice, documents), warnings };
}
