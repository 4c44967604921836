import type { Catalogue, KindInfo } from '#contracts';
import {
  CLAIM,
  CRD,
  EVENTS,
  NAMESPACE,
  type Policy,
  SECRET,
  SOUGHT_KINDS,
  VOLUME,
  backedUpKinds,
  countsReferences,
  crdNameOf,
  dependentKinds,
  isContainer,
  isNamespaceKind,
  isRequiredContent,
  kindNamed,
  mayBeCustom,
  needsOf,
  resolveKind,
  withFreesNeeds,
} from '#ownership';
import { type ExpectedKinds, withExpectedKinds } from './expected-kinds.js';
import { Grants, type PolicyRule, type Resource } from './grants.js';

export interface RightsChoice {
  readonly restore: boolean;
  /** The executor may mark roles and bindings. */
  readonly markRoles: boolean;
  /** The executor writes Kubernetes Events. */
  readonly events: boolean;
  /** The OwnershipPolicy and DeletionWindow objects are in this cluster. */
  readonly holdsPolicies: boolean;
  /** Namespaces' labels choose the receivers of notifications. */
  readonly namespaceLabels?: boolean;
  /**
   * The kinds found by following ownerReferences up from the cluster's claims, snapshots and Secrets, if that was done.
   */
  readonly chains?: {
    readonly kinds: readonly KindInfo[];
    /** The Namespaces and CRDs on the way, each with the kinds that own it, directly or not. */
    readonly containers: readonly { readonly kind: string; readonly above: readonly string[] }[];
  };
}

export interface Rights {
  readonly watcher: readonly PolicyRule[];
  readonly executor: readonly PolicyRule[];
  /** What a person should know before applying them. */
  readonly notes: readonly string[];
}

const FINGERPRINT: PolicyRule = {
  apiGroups: [''],
  resources: ['namespaces'],
  resourceNames: ['kube-system'],
  verbs: ['get'],
};
const EVENT: Resource = { kind: 'Event', plural: 'events' };
const POLICIES: Resource = { kind: 'OwnershipPolicy.gleaner.dev', plural: 'ownershippolicies' };
const WINDOWS: Resource = { kind: 'DeletionWindow.gleaner.dev', plural: 'deletionwindows' };
const ROLE: Resource = { kind: 'Role.rbac.authorization.k8s.io', plural: 'roles' };
const CLUSTER_ROLE: Resource = { kind: 'ClusterRole.rbac.authorization.k8s.io', plural: 'clusterroles' };

/** Kubernetes lets nobody create or annotate a role or a binding for rights that they lack, except by these verbs. */
const ESCALATION_VERBS = new Map<string, readonly ['bind' | 'escalate', readonly Resource[]]>([
  [ROLE.kind, ['escalate', [ROLE]]],
  [CLUSTER_ROLE.kind, ['escalate', [CLUSTER_ROLE]]],
  ['RoleBinding.rbac.authorization.k8s.io', ['bind', [ROLE, CLUSTER_ROLE]]],
  ['ClusterRoleBinding.rbac.authorization.k8s.io', ['bind', [CLUSTER_ROLE]]],
]);

const ESCALATION_WARNING = 'roles and bindings takes escalate or bind, by which the executor could grant any right';

const RESTORE_WARNING = `restoring ${ESCALATION_WARNING}; leave out --restore until you need it`;

/** Grants the `bind` or `escalate` that writing these kinds needs, and returns whether any does. */
function allowEscalation(grants: Grants, kinds: readonly KindInfo[]): boolean {
  const needed = kinds.map(({ kind }) => ESCALATION_VERBS.get(kind)).filter((each) => each !== undefined);
  for (const [verb, roles] of needed) grants.allow([verb], roles);
  return needed.length > 0;
}

const has = (kinds: readonly KindInfo[], kind: string): boolean => kinds.some((info) => info.kind === kind);

/** The kinds that some object of this kind may hold. */
function contentsOf(kind: string, { kinds }: Catalogue): KindInfo[] {
  if (kind === CRD) return kinds.filter((info) => mayBeCustom(info.kind));
  if (!isNamespaceKind(kind)) return [];
  return kinds.filter((info) => info.namespaced && info.deletable && !EVENTS.includes(info.kind));
}

/**
 * A Namespace can go along as a descendant, once the recorded state has enough of its contents. The proof then lists
 * them all.
 */
function contentsOfDescendants(watched: readonly KindInfo[], catalogue: Catalogue): KindInfo[] {
  const contents = has(watched, NAMESPACE) ? contentsOf(NAMESPACE, catalogue) : [];
  const required = contents.filter(isRequiredContent);
  return required.every((info) => watched.includes(info)) ? contents : [];
}

/** These come to own claims and Secrets at any time, so they are readable whatever the cluster holds today. */
const USUAL_OWNERS = [
  'Pod',
  'Job.batch',
  'CronJob.batch',
  ...['ReplicaSet', 'Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => `${kind}.apps`),
];

/** What the executor reads to learn what deleting the dependents takes along, and what it backs up of that. */
function cascadeOf(
  dependents: readonly KindInfo[],
  catalogue: Catalogue,
  { chains }: RightsChoice,
): Record<'read' | 'contents' | 'backedUp', KindInfo[]> {
  const named = (kinds: readonly string[]): KindInfo[] => kinds.flatMap((kind) => kindNamed(catalogue, kind) ?? []);
  // A namespaced owner reaches only into its own namespace.
  const inReach = ({ namespaced }: KindInfo): boolean =>
    namespaced || dependents.some((dependent) => !dependent.namespaced);
  const owned = (chains?.containers ?? [])
    .filter(({ above }) => above.some((kind) => has(dependents, kind)))
    .map(({ kind }) => kind);
  const contents = [...new Set(owned)].flatMap((kind) => contentsOf(kind, catalogue));
  return {
    read: [...named([...SOUGHT_KINDS, ...USUAL_OWNERS]), ...(chains?.kinds ?? [])].filter(inReach),
    contents,
    backedUp: [...named([SECRET, CLAIM, ...owned]), ...contents],
  };
}

function notesOn(
  policies: readonly Policy[],
  cluster: string,
  expected: ExpectedKinds,
  watched: readonly KindInfo[],
): string[] {
  const { catalogue, guessed, unknown } = expected;
  const open = policies.some((policy) => {
    const kinds = dependentKinds(policy, cluster, catalogue);
    return kinds.some(({ kind }) => isContainer(kind)) || (kinds.length > 0 && policy.dependents.kinds.includes('*'));
  });
  return [
    ...catalogue.staleGroups.map(
      (group) => `discovery of the group ${group} fails, so its kinds may be left out; fix it, and run this again`,
    ),
    ...guessed
      .filter((info) => watched.includes(info))
      .map(
        (info) =>
          `${cluster} does not serve ${info.kind}, so its resource is guessed to be ${crdNameOf(info)}; check that`,
      ),
    ...unknown.map(
      (name) =>
        `${cluster} does not serve ${name}, so it gets no rights; write it as Kind.group, or run this again once it is installed`,
    ),
    ...(open
      ? ["'*', Namespaces and CRDs cover the kinds that are served now; run this again after installing a CRD"]
      : []),
    ...(policies.some((policy) => !policy.implied && countsReferences(policy))
      ? ['the search for references covers the kinds that are served now; run this again after installing an operator']
      : []),
    ...(policies.some(({ implied }) => implied)
      ? ['the default packs count only for the systems that are installed now; name others with --pack']
      : []),
    ...(policies.length > 0 && watched.length === 0
      ? [
          `the policies read nothing in a cluster named ${cluster}; if they know it by another name, give --context NAME=CONTEXT`,
        ]
      : []),
  ];
}

/** The least that the watcher and the executor must be allowed in one cluster. */
export function rightsOf(
  policies: readonly Policy[],
  cluster: string,
  served: Catalogue,
  choice: RightsChoice,
): Rights {
  const expected = withExpectedKinds(policies, served);
  const { catalogue } = expected;
  const readBy = (some: readonly Policy[]): KindInfo[] =>
    [...withFreesNeeds(needsOf(some, cluster, catalogue), catalogue).values()].map(({ kind }) => kind);
  const dependentsOf = (some: readonly Policy[]): KindInfo[] =>
    some.flatMap((policy) => dependentKinds(policy, cluster, catalogue));
  const [watcher, executor] = [new Grants(), new Grants()];

  const watched = readBy(policies);
  watcher.allow(['list'], watched);
  watcher.allow(
    ['watch'],
    watched.filter(({ watchable }) => watchable),
  );

  const acting = policies.filter(({ mode }) => mode !== 'Audit');
  const dependents = dependentsOf(acting);
  const contents = [...new Set(dependents.map(({ kind }) => kind))].flatMap((kind) => contentsOf(kind, catalogue));
  const notes = notesOn(policies, cluster, expected, watched);
  const cascade = cascadeOf(dependents, catalogue, choice);
  if (dependents.length > 0) {
    // A proof asks every policy, those in Audit too. An ownerReference to any other kind keeps its object without a
    // read.
    executor.allow(['get', 'list'], [...watched, ...cascade.read]);
    executor.allow(['list'], [...contents, ...cascade.contents, ...contentsOfDescendants(watched, catalogue)]);
    executor.allow(
      ['delete'],
      dependents.filter(({ deletable }) => deletable),
    );
    const marked = dependentsOf(acting.filter(({ marks }) => marks.length > 0));
    executor.allow(['patch'], marked);
    if (choice.markRoles) allowEscalation(executor, marked);
    else if (marked.some(({ kind }) => ESCALATION_VERBS.has(kind)))
      notes.push(`marking ${ESCALATION_WARNING}; most of those marks fail unless you add --mark-roles`);
    notes.push(
      'the executor reads the kinds that own claims, snapshots and Secrets now; if `gleaner status` names another, run this again',
    );
    if (choice.events) executor.allow(['create'], [EVENT]);
    if (!choice.restore)
      notes.push(
        'backups are made, but `gleaner restore` fails, and nothing can be put back if its owner returns, until the executor has the rights of --restore',
      );
  } else if (acting.length > 0) {
    // Only the owners of other clusters' dependents are read here.
    executor.allow(['get', 'list'], readBy(policies.map((policy) => ({ ...policy, dependents: { kinds: [] } }))));
  }

  if (dependents.length > 0 && choice.restore) {
    const restored = [...dependents, ...contents, ...cascade.backedUp];
    executor.allow(['get', 'create'], restored);
    // These are made before their owners and get their references afterwards, and a claim is bound to its retained
    // volume again.
    executor.allow(
      ['patch'],
      restored.filter(({ kind }) => [SECRET, CLAIM, NAMESPACE].includes(kind)),
    );
    executor.allow(
      ['get', 'patch'],
      catalogue.kinds.filter(({ kind }) => kind === VOLUME),
    );
    // A restored object keeps a reference only to an owner that can be read.
    executor.allow(
      ['get'],
      acting.flatMap((policy) => policy.ignoreOwnerKinds.flatMap((name) => resolveKind(catalogue, name))),
    );
    if (allowEscalation(executor, restored)) notes.push(RESTORE_WARNING);
  }

  const owners = [...backedUpKinds(acting, cluster, catalogue).keys()];
  if (choice.restore) {
    executor.allow(['get', 'create'], owners);
    if (allowEscalation(executor, owners) && !notes.includes(RESTORE_WARNING)) notes.push(RESTORE_WARNING);
  } else if (owners.length > 0)
    notes.push(
      'owners are backed up, but `gleaner restore --with-owner` fails until the executor has the rights of --restore',
    );

  if (choice.namespaceLabels)
    watcher.allow(
      ['list', 'watch'],
      catalogue.kinds.filter(({ kind }) => kind === NAMESPACE),
    );

  if (choice.holdsPolicies) {
    const own = [POLICIES, WINDOWS];
    watcher.allow(['get', 'list', 'watch'], own);
    executor.allow(['get', 'list'], own);
    executor.allow(
      ['patch'],
      own.map(({ kind, plural }) => ({ kind, plural: `${plural}/status` })),
    );
  }
  return { watcher: [FINGERPRINT, ...watcher.rules()], executor: [FINGERPRINT, ...executor.rules()], notes };
}
