// A judgement records the keys that it read, misses included. A change touches keys, and their readers are judged again.
import type { KindInfo } from '#contracts';
import { SELECTED, referencesOf, targetNamesOf } from '../use/targets.js';
import type { Fact } from './fact.js';
import { isHelmRecord } from './helm-record.js';
import { aliasesOf, bareKind, mayBeCustom } from './kinds.js';
import type { Answers, ChildrenQuery, FleetQuery, ObjectsQuery } from './queries.js';

/** In place of a cluster's name, which is never empty: any cluster. */
export const FLEET = '';

/** The cluster that a key is about, or `FLEET`. Of a name that holds a `|` it gives the start, and always the same. */
export function clusterOfKey(key: string): string {
  const start = key.indexOf('|') + 1;
  const end = key.indexOf('|', start);
  return key.slice(start, end < 0 ? undefined : end);
}

/** Touched when the set of kinds, streams or policies of a cluster changes. */
export const clusterKey = (cluster: string): string => `cluster|${cluster}`;

/** Touched when a kind that may be spelled so comes, goes, or is first listed. */
export const kindKey = (cluster: string, spelling: string): string =>
  `kind|${cluster}|${bareKind(spelling).toLowerCase()}`;

export const uidKey = (cluster: string, uid: string): string => `uid|${cluster}|${uid}`;
const childrenKey = (cluster: string, uid: string): string => `children|${cluster}|${uid}`;
const placeKey = (cluster: string, kind: string, namespace = '', name = ''): string =>
  `place|${cluster}|${kind}|${namespace}|${name}`;

/** Every Helm record of a cluster is sought at times, and other Secrets change far more often. */
const helmKey = (cluster: string, kind: string): string => `helm|${cluster}|${kind}`;

/** Touched when a stream's watching starts again, and when a selector that may select any object changes. */
export const watchedKey = (cluster: string): string => `cluster|${cluster}|watched`;

/** Never touched. It tells the executor which judgements rest on a search for references. */
const referrersKey = (cluster: string): string => `cluster|${cluster}|referrers`;

/** Without a namespace, since some references have none. */
const targetKey = (cluster: string, kind: string, name: string): string =>
  name === SELECTED ? watchedKey(cluster) : `target|${cluster}|${kind}|${name}`;

/** What is touched when something begins or ceases to refer to the object. */
export const keysOfTarget = (fact: Fact): string[] =>
  [...targetNamesOf(fact), SELECTED].map((name) => targetKey(fact.cluster, fact.kind, name));

const keyOfReference = (cluster: string, target: string): string =>
  targetKey(cluster, target.slice(0, target.indexOf('/')), target.slice(target.lastIndexOf('/') + 1));

/** Whether nearly all objects of a kind read the key, if one does. */
export const isWideKey = (key: string): boolean => key.startsWith('kind|') || key.startsWith('cluster|');

/** The narrower of a query's two keys. */
export function ownKeyOf({ cluster, kind, namespace, name, uid, labels, referring }: ObjectsQuery): string {
  if (referring) return referrersKey(cluster);
  if (uid !== undefined) return uidKey(cluster, uid);
  const everywhere = namespace === undefined && name === undefined;
  return everywhere && isHelmRecord(kind, labels) ? helmKey(cluster, kind) : placeKey(cluster, kind, namespace, name);
}

export const keysOfFleet = ({ kind, name }: FleetQuery, { kinds }: Answers['fleet']): string[] => [
  kindKey(FLEET, kind),
  ...kinds.flatMap((each) => [kindKey(FLEET, each), placeKey(FLEET, each, undefined, name)]),
];

export function keysReadBy(query: ObjectsQuery | ChildrenQuery): string[] {
  if (query.type === 'children') return [childrenKey(query.cluster, query.uid), clusterKey(query.cluster)];
  return [query.referring ? clusterKey(query.cluster) : kindKey(query.cluster, query.kind), ownKeyOf(query)];
}

/** The keys by which an object is looked up. */
export function keysLeadingTo({ cluster, kind, object }: Fact): string[] {
  const { namespace, name, uid, labels, ownerReferences = [] } = object.metadata;
  const namespaces = namespace === undefined ? [undefined] : [undefined, namespace];
  return [
    uidKey(cluster, uid),
    ...namespaces.flatMap((each) => [placeKey(cluster, kind, each), placeKey(cluster, kind, each, name)]),
    ...ownerReferences.map((reference) => childrenKey(cluster, reference.uid)),
    ...(isHelmRecord(kind, labels) ? [helmKey(cluster, kind)] : []),
    ...(mayBeCustom(kind) ? [placeKey(FLEET, kind), placeKey(FLEET, kind, undefined, name)] : []),
  ];
}

export const keysTouchedBy = (fact: Fact): string[] => [
  ...keysLeadingTo(fact),
  ...referencesOf(fact.object).map((target) => keyOfReference(fact.cluster, target)),
];

/** What a change of a kind touches, in its cluster and for those who read the whole fleet. */
export const kindKeys = (cluster: string, spelling: string): string[] => [
  kindKey(cluster, spelling),
  kindKey(FLEET, spelling),
];

export const keysOfKind = (cluster: string, info: KindInfo): string[] =>
  aliasesOf(info).flatMap((alias) => kindKeys(cluster, alias));
