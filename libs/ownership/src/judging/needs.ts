import { type Catalogue, type KindInfo, once } from '#contracts';
import { HELM_READS } from '../facts/helm-record.js';
import {
  CLAIM,
  CRD,
  NAMESPACE,
  POD,
  SECRET,
  VOLUME,
  inWildcard,
  isNamespaceKind,
  isRequiredContent,
  kindNamed,
  mayBeCustom,
  resolveKind,
} from '../facts/kinds.js';
import { type Reads, mergeReads } from '../facts/reads.js';
import { matchesAny } from '../facts/selectors.js';
import { SECRET_TYPE_READS } from '../use/found-by-tools.js';
import { referrersIn } from '../use/referrers.js';
import { REFERENCE_READS } from '../use/targets.js';
import type { BackupRule, Expression, Inventory, Link, Lister, Policy, Scope } from './policy.js';

/** A kind that must be read, and how much of it. */
export interface Need {
  readonly kind: KindInfo;
  readonly reads: Reads;
  /** Set if the deletion of one of its objects can start a plan, so that it must be published at once. */
  readonly isUrgent?: true;
  /** Set if the watcher is to back up the objects that any of these rules wants. */
  readonly backups?: readonly BackupRule[];
  /** Set for the watcher if `unusedFor` counts how long the kind has been watched. */
  readonly isTimed?: boolean;
}

export const MOUNT_READS: Reads = {
  paths: [
    '/spec/volumes/*/ephemeral/volumeClaimTemplate/metadata',
    '/spec/volumes/*/name',
    '/spec/volumes/*/persistentVolumeClaim/claimName',
  ],
  annotations: [],
};
export const BINDING_READS: Reads = { paths: ['/spec/claimRef', '/status/phase'], annotations: [] };

export type Expressions = readonly (Pick<Expression<unknown>, 'reads'> | undefined)[];

export const readsOf = (expressions: Expressions, variable: keyof Scope): Reads =>
  mergeReads(expressions.map((expression) => expression?.reads[variable]));

export const readsNamespace = (expressions: Expressions): boolean =>
  expressions.some((expression) => expression?.reads.namespaceObject);

/** The expressions that decide which owners a link leads to. */
export const linkingExpressions = (link: Link): Expressions => [
  link.cluster,
  link.namespace,
  link.name,
  link.uid,
  ...Object.values(link.labels ?? {}),
  link.picks,
];

export const inventoryExpressions = (inventory: Inventory | undefined): Expressions =>
  inventory ? [inventory.entries ?? { reads: { owner: HELM_READS } }, inventory.remoteIf] : [];

/** Every kind whose live objects keep what they list: those of the policy's own links, and `keepIfListedBy`. */
export const listersOf = ({ owners, keepIfListedBy }: Policy): Lister[] => [
  ...owners.filter((link): link is Link & Lister => link.inventory !== undefined),
  ...keepIfListedBy,
];

/** The spellings of all the kinds that a policy names. */
export const kindsNamedBy = ({ dependents, owners, keepIfUsedBy, keepIfListedBy }: Policy): string[] => [
  ...dependents.kinds,
  ...[...owners, ...keepIfUsedBy, ...keepIfListedBy].map(({ kind }) => kind),
];

export const linkExpressions = (link: Link): Expressions => [
  ...linkingExpressions(link),
  link.deleteUnless,
  link.retainIf,
  link.strayIf,
  ...link.askIf.map(({ expr }) => expr),
  ...inventoryExpressions(link.inventory),
];

export const policyExpressions = (policy: Policy): Expressions => [
  policy.dependents.where,
  policy.ignoreIf,
  policy.expire?.after,
  policy.expire?.from,
  ...policy.owners.flatMap(linkExpressions),
  ...policy.keepIfUsedBy.flatMap((use) => [use.namespace, use.picks]),
  ...policy.keepIfListedBy.flatMap(({ inventory }) => inventoryExpressions(inventory)),
];

/** Whether the references that Gleaner knows of keep the policy's objects. */
export const countsReferences = ({ unusedForMs, keepIfReferenced }: Policy): boolean =>
  keepIfReferenced || unusedForMs !== undefined;

const coversCluster = ({ dependents }: Policy, cluster: string): boolean =>
  !dependents.clusters || matchesAny(dependents.clusters, cluster);

const served = (catalogue: Catalogue, name: string): KindInfo[] =>
  resolveKind(catalogue, name).filter((info) => !info.removed);

/** The kinds of a policy's dependents in one cluster. */
export function dependentKinds(policy: Policy, cluster: string, catalogue: Catalogue): KindInfo[] {
  if (!coversCluster(policy, cluster)) return [];
  const needsOwner = !policy.expire && policy.unusedForMs === undefined;
  const isUnserved = (link: Link): boolean => !link.cluster && served(catalogue, link.kind).length === 0;
  if (policy.implied && needsOwner && policy.owners.every(isUnserved)) return [];
  const { kinds, scope, namespaces } = policy.dependents;
  const named = kinds.flatMap((name) =>
    name === '*' ? catalogue.kinds.filter(inWildcard) : resolveKind(catalogue, name).slice(0, 1),
  );
  const inScope = ({ kind, namespaced }: KindInfo): boolean =>
    (!scope || (scope === 'Namespaced') === namespaced) && (!namespaces || namespaced || kind === NAMESPACE);
  return [...new Set(named)].filter((info) => !info.removed && inScope(info));
}

/** Whether a link can lead into the cluster. */
function leadsTo(link: Link, cluster: string, hasDependents: boolean): boolean {
  if (!link.cluster) return hasDependents;
  return link.cluster.constant === undefined || link.cluster.constant === cluster;
}

/** Everything that judging under these policies reads in one cluster, by `Kind.group`. */
export function needsOf(policies: readonly Policy[], cluster: string, catalogue: Catalogue): Map<string, Need> {
  const needs = new Map<string, Need>();
  // Hundreds of kinds go through the same merges, and share the results.
  const [none, merged] = [mergeReads([]), once((a: Reads) => once((b: Reads) => mergeReads([a, b])))];
  const add = (kind: KindInfo | undefined, reads: Reads = none): void => {
    if (kind && !kind.removed)
      needs.set(kind.kind, { kind, reads: merged(needs.get(kind.kind)?.reads ?? none)(reads) });
  };
  const addAll = (wanted: (info: KindInfo) => boolean): void =>
    catalogue.kinds.filter(wanted).forEach((info) => add(info));

  for (const policy of policies) {
    const dependents = dependentKinds(policy, cluster, catalogue);
    for (const link of policy.owners.filter((each) => leadsTo(each, cluster, dependents.length > 0)))
      for (const owner of served(catalogue, link.kind)) {
        add(owner, readsOf(linkExpressions(link), 'owner'));
        if (mayBeCustom(owner.kind)) add(kindNamed(catalogue, CRD));
        // A Helm release may go with its Namespace.
        if (link.inventory && !link.inventory.entries) add(kindNamed(catalogue, NAMESPACE));
      }
    for (const { kind, inventory } of listersOf(policy))
      for (const lister of dependents.length > 0 || inventory.remoteIf ? served(catalogue, kind) : [])
        add(lister, readsOf(inventoryExpressions(inventory), 'owner'));
    if (dependents.length === 0) continue;

    const expressions = policyExpressions(policy);
    const objectReads = readsOf(expressions, 'object');
    if (readsNamespace(expressions)) add(kindNamed(catalogue, NAMESPACE), readsOf(expressions, 'namespaceObject'));
    for (const use of policy.keepIfUsedBy)
      for (const user of served(catalogue, use.kind)) add(user, use.picks.reads.owner);
    for (const dependent of dependents) {
      add(dependent, objectReads);
      if (countsReferences(policy)) {
        for (const { info } of referrersIn(catalogue, dependent.kind)) add(info, REFERENCE_READS);
        if (dependent.kind === SECRET) add(dependent, SECRET_TYPE_READS);
      } else if (dependent.kind === CLAIM) add(kindNamed(catalogue, POD), MOUNT_READS);
      if (dependent.kind === VOLUME) add(dependent, BINDING_READS);
      if (isNamespaceKind(dependent.kind)) addAll((info) => info.namespaced && isRequiredContent(info));
      if (dependent.kind === CRD) addAll((info) => mayBeCustom(info.kind) && isRequiredContent(info));
    }
  }
  return needs;
}

/** The kinds of owner that the policies back up in one cluster. A default pack that only reports backs up nothing. */
export function backedUpKinds(
  policies: readonly Policy[],
  cluster: string,
  catalogue: Catalogue,
): Map<KindInfo, BackupRule[]> {
  const kinds = new Map<KindInfo, BackupRule[]>();
  for (const policy of policies.filter(({ implied, mode }) => !implied || mode !== 'Audit')) {
    const hasDependents = dependentKinds(policy, cluster, catalogue).length > 0;
    for (const link of policy.owners)
      if (link.backup && leadsTo(link, cluster, hasDependents))
        for (const owner of served(catalogue, link.kind)) kinds.set(owner, [...(kinds.get(owner) ?? []), link.backup]);
  }
  return kinds;
}

/** The kinds in one cluster that must stay watched for an object to count as unused. */
export function timedKinds(policies: readonly Policy[], cluster: string, catalogue: Catalogue): Set<string> {
  const users = policies
    .filter(({ unusedForMs }) => unusedForMs !== undefined)
    .flatMap((policy) => [
      ...dependentKinds(policy, cluster, catalogue).flatMap(({ kind }) =>
        referrersIn(catalogue, kind).map(({ info }) => info),
      ),
      ...policy.keepIfUsedBy.flatMap((use) => served(catalogue, use.kind)),
    ]);
  return new Set(users.map(({ kind }) => kind));
}

/** The kinds of owner under the policies that may delete. */
export const urgentKinds = (policies: readonly Policy[], catalogue: Catalogue): Set<string> =>
  new Set(
    policies
      .filter(({ mode }) => mode !== 'Audit')
      .flatMap(({ owners }) => owners.flatMap((link) => served(catalogue, link.kind)))
      .map(({ kind }) => kind),
  );

/** All that the policies read of any object, for a reader that cannot tell the kinds apart yet. */
export function everyRead(policies: readonly Policy[]): Reads {
  const expressions = policies.flatMap(policyExpressions);
  const variables = ['object', 'owner', 'namespaceObject'] as const;
  const use = [
    MOUNT_READS,
    BINDING_READS,
    ...(policies.some(countsReferences) ? [REFERENCE_READS, SECRET_TYPE_READS] : []),
  ];
  return mergeReads([...variables.map((variable) => readsOf(expressions, variable)), ...use]);
}
