import type { KubeObject, OwnerReference } from '#contracts';
import { KEEP } from './keep-marks.js';
import { CLAIM, NAMESPACE, POD, VOLUME } from './kinds.js';
import { OWNERS_MARK, REFERENCES_MARK, RESTORED_FROM, RESTORED_IN } from './mark-keys.js';
import { rankOf } from './proposals.js';

type Tree = Record<string, unknown>;
const treeAt = (root: unknown, ...path: string[]): Tree =>
  (path.reduce((node, key) => (node as Tree | undefined)?.[key], root) as Tree | undefined) ?? {};

function drop(tree: Tree, ...keys: string[]): void {
  for (const key of keys) delete tree[key];
}

const JOB_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** What the server or a controller wrote for the old UID, and would refuse or misread on a new object. */
const TIED_TO_THE_OLD_UID: Record<string, (object: KubeObject) => void> = {
  [CLAIM]: ({ metadata }) =>
    drop(treeAt(metadata, 'annotations'), 'pv.kubernetes.io/bind-completed', 'pv.kubernetes.io/bound-by-controller'),
  [VOLUME]: ({ spec }) => drop(treeAt(spec, 'claimRef'), 'uid', 'resourceVersion'),
  [POD]: ({ spec }) => drop(treeAt(spec), 'nodeName', 'priority', 'ephemeralContainers'),
  Secret: (secret) => {
    if (secret.type !== 'kubernetes.io/service-account-token') return;
    drop(treeAt(secret.metadata, 'annotations'), 'kubernetes.io/service-account.uid');
    drop(treeAt(secret.data), 'token');
  },
  'Job.batch': ({ metadata, spec }) => {
    if (treeAt(spec).manualSelector === true) return;
    drop(treeAt(spec), 'selector');
    for (const labels of [treeAt(metadata, 'labels'), treeAt(spec, 'template', 'metadata', 'labels')])
      drop(labels, ...JOB_LABELS);
  },
};

/** The references of a backup that were not Gleaner's own marks. */
export function usersReferences({ metadata }: KubeObject): OwnerReference[] {
  const marked = metadata.annotations?.[REFERENCES_MARK] ?? '';
  return (metadata.ownerReferences ?? []).filter(({ uid }) => !marked.includes(JSON.stringify(uid)));
}

/** A backup as it can be created again: kept for good, and with only the references given. */
export function revive(
  backup: KubeObject,
  kind: string,
  restore: string,
  ownerReferences: readonly OwnerReference[],
): KubeObject {
  const { status, ...object } = JSON.parse(JSON.stringify(backup)) as KubeObject;
  const { name, namespace, labels, annotations, finalizers, uid = '' } = object.metadata;
  object.metadata = {
    name,
    namespace,
    labels,
    annotations: { ...annotations, [KEEP]: 'true', [RESTORED_FROM]: uid, [RESTORED_IN]: restore },
    finalizers: finalizers?.filter((each) => each !== 'orphan' && each !== 'foregroundDeletion'),
    ownerReferences: ownerReferences.length > 0 ? [...ownerReferences] : undefined,
  };
  drop(treeAt(object.metadata, 'annotations'), OWNERS_MARK, REFERENCES_MARK);
  if (Object.hasOwn(TIED_TO_THE_OLD_UID, kind)) TIED_TO_THE_OLD_UID[kind]?.(object);
  return object;
}

/** A Service without the addresses and ports that another may have been given since. */
export function withoutAllocations(service: KubeObject): KubeObject {
  const { clusterIP, clusterIPs, healthCheckNodePort, ports, ...spec } = treeAt(service.spec);
  const freed = (ports as Tree[] | undefined)?.map(({ nodePort, ...port }) => port);
  return { ...service, spec: { ...spec, ports: freed, ...(clusterIP === 'None' && { clusterIP, clusterIPs }) } };
}

/** Whether a live controller makes such an object anew, so that the old one would be a duplicate. */
export const isRemade = (kind: string, references: readonly OwnerReference[]): boolean =>
  (kind === POD || kind === 'EndpointSlice.discovery.k8s.io') && references.some(({ controller }) => controller);

export interface Revivable {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
  /** The object whose deletion took it: itself, or its container. */
  readonly target: string;
  /** The UIDs in its ownerReferences. */
  readonly parents: readonly string[];
}

/**
 * What to restore next: the reverse of the order of deletion, but containers before contents and owners before their
 * dependents. `stalled` have been tried and must wait; so must whatever needs them.
 */
export function nextToRevive<Item extends Revivable>(pending: readonly Item[], stalled: ReadonlySet<string>): Item[] {
  const uids = new Set(pending.map(({ uid }) => uid));
  const namespaces = new Set(pending.filter(({ kind }) => kind === NAMESPACE).map(({ name }) => name));
  const housed = pending.filter(
    ({ uid, target, namespace }) =>
      !stalled.has(uid) && (target === uid || !uids.has(target)) && !namespaces.has(namespace ?? ''),
  );
  const owned = housed.filter(({ uid, parents }) => !parents.some((parent) => parent !== uid && uids.has(parent)));
  // Owners that refer to each other in a circle cannot all come first.
  const ready = owned.length > 0 || stalled.size > 0 ? owned : housed;
  const rank = ready.reduce((highest, { kind }) => Math.max(highest, rankOf(kind)), 0);
  return ready.filter(({ kind }) => rankOf(kind) === rank);
}
