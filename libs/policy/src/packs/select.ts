import { type PolicyEntry, UsageError, type WindowEntry } from '#contracts';
import { compilePolicy } from '../language/compile.js';
import type { PackUse, PolicyDocument } from '../language/schema.js';
import { loadPolicyFiles } from '../loading/load.js';
import type { PolicySet } from '../loading/parse.js';
import { PACKS } from './catalogue.js';
import { packDocuments } from './read.js';
import { idleOwnerCluster, usePack } from './use.js';

/** The flags that choose policies. */
export interface PolicyChoice {
  readonly policy?: readonly string[];
  readonly pack?: readonly string[];
  readonly packMode?: PackUse['mode'];
  readonly packClusters?: readonly string[];
  readonly packOwnerCluster?: string;
  readonly policyCluster?: string;
}

/** The default packs, which nobody asked for by name. */
const defaultEntries = (): PolicyEntry[] =>
  PACKS.filter((pack) => pack.default).flatMap(({ name }) =>
    packDocuments(name).map((document) => ({ document, implied: true })),
  );

function settingsOf({ packMode, packClusters, packOwnerCluster }: PolicyChoice): Omit<PackUse, 'pack'> {
  return {
    ...(packMode && { mode: packMode }),
    ...(packClusters && { dependents: { clusters: [...packClusters] } }),
    ...(packOwnerCluster !== undefined && { ownerCluster: packOwnerCluster }),
  };
}

/** `documents` are what the chosen files hold. */
export function entriesFor(choice: PolicyChoice, documents: readonly PolicyDocument[]): PolicyEntry[] {
  const { policy = [], pack: packs = [] } = choice;
  const settings = settingsOf(choice);
  if (packs.length === 0 && Object.keys(settings).length > 0)
    throw new UsageError(
      '--pack-mode, --pack-clusters and --pack-owner-cluster apply only to packs that you name; add --pack NAME',
    );
  if (policy.length + packs.length === 0 && choice.policyCluster === undefined) return defaultEntries();

  const names = new Set(documents.map(({ metadata }) => metadata.name));
  const packed = [...new Set(packs)].flatMap((pack) =>
    usePack({ name: pack }, { pack, ...settings }).map((document) => {
      if (names.has(document.metadata.name))
        throw new UsageError(
          `a file and the pack ${pack} both have a policy ${document.metadata.name}; rename yours, or drop --pack ${pack}`,
        );
      compilePolicy({ document, implied: false }); // The flags may have made it invalid.
      return document;
    }),
  );
  return [...documents, ...packed].map((document) => ({ document, implied: false }));
}

export async function loadChosen(
  choice: PolicyChoice,
): Promise<{ entries: PolicyEntry[]; windows: WindowEntry[]; warnings: string[] } & Pick<PolicySet, 'inspect'>> {
  const { documents, windows, warnings, inspect } = choice.policy?.length
    ? await loadPolicyFiles(choice.policy)
    : { documents: [], windows: [], warnings: [], inspect: () => [] };
  const entries = entriesFor(choice, documents);
  const idle = choice.packOwnerCluster !== undefined && idleOwnerCluster('--pack-owner-cluster', choice.pack ?? []);
  return { entries, windows, inspect, warnings: idle ? [...warnings, idle] : warnings };
}
