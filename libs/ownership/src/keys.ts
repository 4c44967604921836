// A judgement records the keys that it read, misses included. A change touches keys, and their readers are judged again.
import type { KindInfo } from '#contracts';
import type { Fact } from './facts.js';
import { aliasesOf, bareKind } from './kinds.js';
import type { ChildrenQuery, ObjectsQuery } from './queries.js';

/** Touched when the set of kinds, streams or policies of a cluster changes. */
export const clusterKey = (cluster: string): string => `cluster|${cluster}`;

/** Touched when a kind that may be spelled so comes, goes, or is first listed. */
export const kindKey = (cluster: string, spelling: string): string =>
  `kind|${cluster}|${bareKind(spelling).toLowerCase()}`;

export const uidKey = (cluster: string, uid: string): string => `uid|${cluster}|${uid}`;
const childrenKey = (cluster: string, uid: string): string => `children|${cluster}|${uid}`;
const placeKey = (cluster: string, kind: string, namespace = '', name = ''): string =>
  `place|${cluster}|${kind}|${namespace}|${name}`;

/** Whether nearly all objects of a kind read the key, if one does. */
export const isWideKey = (key: string): boolean => key.startsWith('kind|') || key.startsWith('cluster|');

/** The narrower of a query's two keys. */
export const ownKeyOf = ({ cluster, kind, namespace, name, uid }: ObjectsQuery): string =>
  uid === undefined ? placeKey(cluster, kind, namespace, name) : uidKey(cluster, uid);

export function keysReadBy(query: ObjectsQuery | ChildrenQuery): string[] {
  if (query.type === 'children') return [childrenKey(query.cluster, query.uid), clusterKey(query.cluster)];
  return [kindKey(query.cluster, query.kind), ownKeyOf(query)];
}

export function keysTouchedBy({ cluster, kind, object }: Fact): string[] {
  const { namespace, name, uid, ownerReferences = [] } = object.metadata;
  const namespaces = namespace === undefined ? [undefined] : [undefined, namespace];
  return [
    uidKey(cluster, uid),
    ...namespaces.flatMap((each) => [placeKey(cluster, kind, each), placeKey(cluster, kind, each, name)]),
    ...ownerReferences.map((reference) => childrenKey(cluster, reference.uid)),
  ];
}

export const keysOfKind = (cluster: string, info: KindInfo): string[] =>
  aliasesOf(info).map((alias) => kindKey(cluster, alias));
