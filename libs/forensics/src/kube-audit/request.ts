import type { Catalogue, Requester } from '#contracts';
import { groupOf, mayBeCustom } from '#ownership';
import { DRY_RUN, type WriteEvent, deletes, queryOf } from './event.js';

/** A successful request to delete or to change. Its times are milliseconds on the API server's clock. */
export interface KubeRequest {
  readonly auditId: string;
  readonly kind: string;
  /** Empty for a cluster-scoped kind. */
  readonly namespace: string;
  /** Empty for a `deletecollection`. */
  readonly name: string;
  readonly deletes: boolean;
  readonly receivedAt: number;
  readonly answeredAt: number;
  readonly by: Requester;
  /** The reply to a delete has it only if nothing held the object, so that it was gone at once. */
  readonly uid?: string;
  /** The event shows that this delete was no dry run. */
  readonly real?: true;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/** Gives nothing if the cluster has never served the resource. */
export function requestOf(event: WriteEvent, catalogue: Catalogue): KubeRequest | undefined {
  const { verb, objectRef, responseStatus, user, impersonatedUser, userAgent } = event;
  const { resource, apiGroup = '', subresource } = objectRef;
  const info = catalogue.kinds.find(({ kind, plural }) => plural === resource && groupOf(kind) === apiGroup);
  // The status of a custom resource cannot carry a change of its metadata.
  if (!info || (subresource === 'status' && mayBeCustom(info.kind))) return undefined;
  const query = queryOf(event);
  return {
    auditId: event.auditID,
    kind: info.kind,
    // An event about a Namespace gives it as its own namespace.
    namespace: info.namespaced ? (objectRef.namespace ?? '') : '',
    name: verb === 'deletecollection' ? '' : (objectRef.name ?? ''),
    deletes: deletes(event),
    receivedAt: Date.parse(event.requestReceivedTimestamp),
    answeredAt: Date.parse(event.stageTimestamp),
    by: { user: user.username, impersonatedUser: impersonatedUser?.username, userAgent: userAgent || undefined },
    uid: (verb === 'delete' ? responseStatus.details?.uid : verb === 'update' && objectRef.uid) || undefined,
    real: event.annotations?.[DRY_RUN] && true,
    labelSelector: query.get('labelSelector') || undefined,
    fieldSelector: query.get('fieldSelector') || undefined,
  };
}
