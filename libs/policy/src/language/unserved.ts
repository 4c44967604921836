// Kinds and clusters that a policy names and that do not exist. Such a policy is valid, and silently does something else.
import type { Catalogue, KindInfo, Scope } from '#contracts';
import { type Policy, bareKind, groupOf, matchesAny, resolveKind } from '#ownership';
import { BUILT_IN } from '../catalogue/built-in.js';
import { type Issue, type Path, closest, oneOf, shortened } from './issues.js';

interface Mention {
  readonly path: Path;
  readonly kind: string;
  /** Where the policy looks for it: in its dependents' clusters, in any, or in one. */
  readonly where: 'Covered' | 'Anywhere' | { readonly cluster: string };
}

export function mentionsIn({ dependents, owners, keepIfUsedBy, keepIfListedBy, ignoreOwnerKinds }: Policy): Mention[] {
  const at = (kind: string, path: Path, where: Mention['where'] = 'Covered'): Mention => ({
    path: ['spec', ...path],
    kind,
    where,
  });
  return [
    ...dependents.kinds.map((kind, i) => at(kind, ['dependents', 'kinds', i])).filter(({ kind }) => kind !== '*'),
    ...owners.map(({ kind, cluster }, i) =>
      at(kind, ['owners', i, 'kind'], cluster && (cluster.constant ? { cluster: cluster.constant } : 'Anywhere')),
    ),
    ...keepIfUsedBy.map(({ kind }, i) => at(kind, ['keepIfUsedBy', i, 'kind'])),
    ...keepIfListedBy.map(({ kind }, i) => at(kind, ['keepIfListedBy', i, 'kind'], 'Anywhere')),
    ...ignoreOwnerKinds.map((kind, i) => at(kind, ['ignoreOwnerKinds', i])),
  ];
}

const serves = (catalogue: Catalogue, kind: string): boolean =>
  resolveKind(catalogue, kind).some(({ removed }) => !removed);

/** The kind that a name is a misspelling of. Among namesakes, the one whose group is the most alike. */
function likelyKind(name: string, kinds: readonly KindInfo[]): string | undefined {
  const spellings = ({ kind, plural }: KindInfo): string[] => [bareKind(kind), plural];
  const bare = closest(bareKind(name), [...new Set(kinds.flatMap(spellings))]) ?? '';
  const alike = kinds.filter((info) => spellings(info).includes(bare)).map(({ kind }) => kind);
  const group = closest(groupOf(name), alike.map(groupOf));
  return alike.find((kind) => groupOf(kind) === group) ?? alike[0];
}

const didYouMean = (likely: string | undefined, otherwise: string): string =>
  likely === undefined ? otherwise : `did you mean ${likely}?`;

/**
 * What the policy names and these clusters lack. A default pack is meant to be silent where its tool is absent. If they
 * are only the clusters of a scope, nothing is said of what another might have. `mayBeAbsent` excuses a kind anywhere
 * but among the dependents.
 */
export function unservedIssues(
  policy: Policy,
  catalogues: ReadonlyMap<string, Catalogue>,
  scope?: Scope,
  mayBeAbsent?: (kind: string) => boolean,
): Issue[] {
  if (policy.implied || catalogues.size === 0) return [];
  const mayBeMore = scope?.every(({ clusters }) => clusters !== undefined);
  const names = [...catalogues.keys()];
  const covered = names.filter((name) => matchesAny(policy.dependents.clusters ?? ['*'], name));
  if (covered.length === 0) {
    if (mayBeMore) return [];
    const likely = policy.dependents.clusters?.map((glob) => closest(glob, names)).find(Boolean);
    const message = `matches no cluster; ${didYouMean(likely, 'check its spelling')}`;
    return [{ path: ['spec', 'dependents', 'clusters'], atKey: true, message }];
  }
  return mentionsIn(policy).flatMap(({ path, kind, where }): Issue[] => {
    const isUnknown = typeof where === 'object' && !catalogues.has(where.cluster);
    if (mayBeMore && (isUnknown || where === 'Anywhere')) return [];
    if (isUnknown) {
      const fix = didYouMean(closest(where.cluster, names), 'check its spelling');
      return [{ path: path.with(-1, 'cluster'), message: `no cluster is named ${shortened(where.cluster)}; ${fix}` }];
    }
    const clusters = where === 'Covered' ? covered : where === 'Anywhere' ? names : [where.cluster];
    const searched = [...new Set(clusters.flatMap((name) => catalogues.get(name) ?? []))];
    if (searched.some((catalogue) => serves(catalogue, kind))) return [];
    if (path[1] !== 'dependents' && mayBeAbsent?.(kind)) return [];
    const serving = [...catalogues].filter(([, catalogue]) => serves(catalogue, kind)).map(([name]) => name);
    if (serving.length > 0) {
      const message = `the policy looks for the kind ${shortened(kind)} in no cluster that serves it, such as ${oneOf(serving.slice(0, 3))}; check the clusters that it names`;
      return [{ path, message }];
    }
    const served = searched.flatMap(({ kinds }) => kinds).filter(({ removed }) => !removed);
    const fix = didYouMean(likelyKind(kind, served), 'check its spelling, or install its CRD');
    return [{ path, message: `no cluster serves the kind ${shortened(kind)}; ${fix}` }];
  });
}

/** A shorter name, such as Route or Pool, is too often a real kind that resembles a built-in one. */
const SHORTEST_SUSPECTED = 6;

/** Without a cluster any name may be a custom kind, so this finds only near misses of the built-in ones. */
export const misspeltIssues = (policy: Policy): Issue[] =>
  mentionsIn(policy).flatMap(({ path, kind }): Issue[] => {
    const likely = serves(BUILT_IN, kind) ? undefined : likelyKind(kind, BUILT_IN.kinds);
    if (likely === undefined || bareKind(kind).length < SHORTEST_SUSPECTED) return [];
    if (groupOf(kind) !== '' && groupOf(kind) !== groupOf(likely)) return [];
    const message = `${shortened(kind)} is not a built-in kind; write ${likely} if you meant that, or else add its API group`;
    return [{ path, message }];
  });
