import { type KindInfo, type KubeObject, type Labelling, type Snapshot, sha256 } from '#contracts';
import { isKeepMarkKey } from './keep-marks.js';
import { apiVersionOf, bareKind } from './kinds.js';
import { OWNERS_MARK, REFERENCES_MARK } from './mark-keys.js';
import { type Reads, toSegments } from './reads.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const LONGEST_CLEAR_BYTES = 256;
const DIGEST_PREFIX = 'gleaner-digest:sha256:';

export const digestAnnotation = (value: string): string => DIGEST_PREFIX + sha256(value);
export const isDigest = (value: string): boolean => value.startsWith(DIGEST_PREFIX);

type Tree = Record<string, unknown>;
const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null;

/** Copies the given paths. Maps on the way stay, even when empty, so that `has()` gives the same answer. */
function prune(value: unknown, paths: readonly string[][]): unknown {
  if (!isTree(value) || paths.some((path) => path.length === 0)) return value;
  const below = (key: string): string[][] => paths.filter((path) => path[0] === key).map((path) => path.slice(1));
  if (Array.isArray(value))
    return paths.every((path) => path[0] === '*') ? value.map((item) => prune(item, below('*'))) : value;
  const keys = new Set(paths.map((path) => path[0] ?? ''));
  // An expression cannot tell a list from a map until it runs.
  if (keys.has('*')) return value;
  return Object.fromEntries(
    [...keys].filter((key) => Object.hasOwn(value, key)).map((key) => [key, prune(value[key], below(key))]),
  );
}

function redact(annotations: Record<string, string>, reads: Reads, secret: boolean): Record<string, string> {
  const clear = (key: string, value: string): boolean =>
    (!secret && Buffer.byteLength(value) <= LONGEST_CLEAR_BYTES) ||
    isKeepMarkKey(key) ||
    key === OWNERS_MARK ||
    key === REFERENCES_MARK ||
    reads.annotations.includes(key);
  return Object.fromEntries(
    Object.entries(annotations)
      .filter(([key]) => key !== LAST_APPLIED)
      .map(([key, value]) => [key, clear(key, value) ? value : digestAnnotation(value)]),
  );
}

/** Some aggregated APIs give no UID. Such an object must still count as present. */
export const uidOf = ({ metadata }: KubeObject): string =>
  metadata.uid || `no-uid:${metadata.namespace ?? ''}/${metadata.name}`;

/** The one way from a raw object to what may be published, stored and judged. */
export function takeSnapshot(raw: KubeObject, kind: KindInfo, reads: Reads): Snapshot {
  const secret = kind.kind === 'Secret';
  const kept = reads.paths.length === 0 ? {} : { ...(prune(raw, reads.paths.map(toSegments)) as Tree) };
  if (secret) for (const field of ['data', 'stringData']) delete kept[field];

  const { name, namespace, creationTimestamp, deletionTimestamp, finalizers, ownerReferences } = raw.metadata;
  const metadata: Snapshot['metadata'] = {
    ...(kept.metadata as Tree | undefined),
    name,
    uid: uidOf(raw),
    labels: raw.metadata.labels ?? {},
    annotations: redact(raw.metadata.annotations ?? {}, reads, secret),
  };
  for (const [key, value] of Object.entries(metadata)) if (value === null) delete metadata[key];
  if (namespace) metadata.namespace = namespace;
  if (creationTimestamp) metadata.creationTimestamp = creationTimestamp;
  if (deletionTimestamp) metadata.deletionTimestamp = deletionTimestamp;
  if (finalizers?.length) metadata.finalizers = finalizers;
  if (ownerReferences?.length)
    metadata.ownerReferences = ownerReferences.map(({ apiVersion, kind, name, uid, controller }) => ({
      apiVersion,
      kind,
      name,
      uid,
      ...(controller && { controller }),
    }));
  return { ...kept, apiVersion: apiVersionOf(kind), kind: bareKind(kind.kind), metadata };
}

export const labellingOf = ({ metadata: { labels, annotations, ownerReferences } }: Snapshot): Labelling => ({
  labels,
  annotations,
  ...(ownerReferences && { ownerReferences }),
});
