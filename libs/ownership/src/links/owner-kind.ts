import type { Doubt, KindInfo } from '#contracts';
import type { Querying, FactReader } from '../facts/fact-reader.js';
import { type Fact, createdAt, isDead, isTerminating } from '../facts/fact.js';
import { clusterKey, kindKey } from '../facts/keys.js';
import { CRD, crdNameOf, groupOf, kindNamed, mayBeCustom, resolveKind } from '../facts/kinds.js';
import { type Blind, isBlind } from '../facts/queries.js';

export type KindProblem = Extract<Doubt, { type: 'KindMissing' }>['problem'];

/** What a spelling means in a cluster. Without `info`, the cluster has never served such a kind. */
export interface Resolved {
  readonly info?: KindInfo;
  /** A person said that the cluster is gone for good. */
  readonly retired?: boolean;
}

export function* resolveIn(reader: FactReader, cluster: string, spelling: string): Querying<Resolved | Blind> {
  const answer = yield* reader.ask({ type: 'cluster', cluster });
  if (isBlind(answer)) return answer;
  reader.keys.add(kindKey(cluster, spelling));
  const { catalogue, retired } = answer;
  const [info, namesake] = resolveKind(catalogue, spelling);
  if (retired) return { info, retired };
  // Taking the wrong one of two would make every dependent a stray.
  if (info && namesake)
    return { blind: `${spelling} can mean ${info.kind} or ${namesake.kind} in cluster ${cluster}; write the group` };
  if (info && !info.removed) return { info };

  reader.keys.add(clusterKey(cluster));
  const group = groupOf(info?.kind ?? spelling).toLowerCase();
  const stale = catalogue.staleGroups.find((each) => group === '' || group === each || group.endsWith(`.${each}`));
  return stale === undefined ? { info } : { blind: `discovery of the group ${stale} fails in cluster ${cluster}` };
}

/**
 * Why the owners' absence may be a side effect of deleting their CRD. An object cannot outlive its CRD, so a CRD
 * younger than a lost owner has been re-created.
 */
export function* doubtAboutCrd(
  reader: FactReader,
  cluster: string,
  info: KindInfo,
  lost: readonly Fact[],
): Querying<KindProblem | Blind | undefined> {
  if (!mayBeCustom(info.kind)) return undefined;
  const known = yield* reader.ask({ type: 'cluster', cluster });
  if (isBlind(known)) return known;
  if (!kindNamed(known.catalogue, CRD)) return undefined;
  const answer = yield* reader.ask({
    type: 'objects',
    cluster,
    kind: CRD,
    name: crdNameOf(info),
    dead: true,
    defining: true,
  });
  if (isBlind(answer)) return answer;
  if (answer.facts.length === 0) return undefined;
  const crd = answer.facts.find((fact) => fact.livedUntil === undefined);
  if (!crd) return 'CrdDeleted';
  if (isTerminating(crd.object)) return 'CrdTerminating';
  // Creation times are cut to the second, so the deletion of an earlier CRD is evidence too.
  const diedWith = ({ livedUntil = Infinity }: Fact): boolean =>
    answer.facts.some((earlier) => isDead(earlier) && earlier.livedUntil >= livedUntil);
  const recreated = lost.some((owner) => createdAt(crd.object) > createdAt(owner.object) || diedWith(owner));
  return recreated ? 'CrdRecreated' : undefined;
}
