import type { Issue } from '../language/issues.js';
import type { PackUse, PolicyDocument } from '../language/schema.js';
import { PACKS } from './catalogue.js';
import { packDocuments } from './read.js';

/** With only picking links, `strays` would reach every object that nobody picks. */
const wouldGainStrays = ({ spec }: PolicyDocument): boolean =>
  spec.strays === undefined && (spec.owners?.every((link) => link.picks !== undefined) ?? false);

const remoteOwnerOf = (pack: string): string | undefined => PACKS.find(({ name }) => name === pack)?.remoteOwner;

/** A warning, if an owner cluster was given for packs whose owners are all local. */
export const idleOwnerCluster = (setting: string, packs: readonly string[]): string | undefined =>
  packs.some(remoteOwnerOf)
    ? undefined
    : `${setting} changes nothing, since the owners in ${packs.join(', ')} are always in their objects' cluster; remove it`;

/** A lifetime that the objects give themselves must not be replaced by one for all of them. */
const hasFixedLifetime = ({ spec }: PolicyDocument): boolean => typeof spec.expire?.after === 'string';
const countsUse = ({ spec }: PolicyDocument): boolean => spec.unusedFor !== undefined;

export function packUseIssues({ pack, strays, expire, unusedFor }: PackUse): Issue[] {
  const documents = strays || expire || unusedFor ? packDocuments(pack) : [];
  const faults = {
    strays:
      strays &&
      documents.every(wouldGainStrays) &&
      `the owners in ${pack} pick their objects, so this would make a stray of everything else`,
    expire: expire && !documents.some(hasFixedLifetime) && `${pack} has no fixed lifetime to change`,
    unusedFor: unusedFor && !documents.some(countsUse) && `${pack} does not look for unused objects`,
  };
  return Object.entries(faults).flatMap(([field, fault]) =>
    fault ? [{ path: ['spec', field], atKey: true, message: `${fault}; remove it` }] : [],
  );
}

/** A pack's policies as the user wants them. Their names start with the user's name instead of the pack's. */
export function usePack(metadata: PolicyDocument['metadata'], use: PackUse): PolicyDocument[] {
  const { pack, ownerCluster, dependents, budget, strays, expire, unusedFor, backup: backsUp = true, ...plain } = use;
  return packDocuments(pack).map((document) => {
    const { spec } = document;
    const excludeNamespaces = [...(spec.dependents.excludeNamespaces ?? []), ...(dependents?.excludeNamespaces ?? [])];
    return {
      ...document,
      metadata: { ...metadata, name: metadata.name + document.metadata.name.slice(pack.length) },
      spec: {
        ...spec,
        ...plain,
        ...(strays && !wouldGainStrays(document) && { strays }),
        ...(expire && hasFixedLifetime(document) && { expire: { ...spec.expire, ...expire } }),
        ...(unusedFor && countsUse(document) && { unusedFor }),
        ...(budget && { budget: { ...spec.budget, ...budget } }),
        dependents: { ...spec.dependents, ...dependents, ...(excludeNamespaces.length > 0 && { excludeNamespaces }) },
        ...(spec.owners && {
          owners: spec.owners.map(({ backup, backupIf, ...link }) => ({
            ...link,
            ...(ownerCluster !== undefined && link.kind === remoteOwnerOf(pack) && { cluster: ownerCluster }),
            ...(backsUp && backup && { backup, ...(backupIf !== undefined && { backupIf }) }),
          })),
        }),
      },
    };
  });
}
