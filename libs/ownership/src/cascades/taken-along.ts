// What disappears with an object, by name: for its plan, for an approval, for the backups and for the audit trail.
import type { Frees } from '#contracts';
import { type Fact, isTerminating } from '../facts/fact.js';
import { CLAIM, CRD, NAMESPACE, POD, REGENERATED, SECRET, isDataKind } from '../facts/kinds.js';
import { protectionOf } from '../vetoes/protection.js';
import type { Cascade } from './contents.js';

/** An object that Kubernetes deletes along with one that Gleaner deletes. */
export interface TakenAlong {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
  /** The UID of the Namespace or CRD that holds it, if it goes as that one's content. */
  readonly container?: string;
  /** Otherwise, the UIDs of those of its owners that go too. */
  readonly owners?: readonly string[];
  /** Kubernetes or a controller replaces such objects all the time, so an approval does not hang on them. */
  readonly regenerated?: true;
  /** It is being deleted already, and goes whatever Gleaner does. */
  readonly terminating?: true;
  readonly frees?: Frees;
}

/** Two kinds can share a UID, as OpenShift's ImageStream and its tags do. */
export const takenKey = ({ kind, name, uid }: Pick<TakenAlong, 'kind' | 'name' | 'uid'>): string =>
  `${uid}/${kind}/${name}`;

function isRegenerated(fact: Fact, going: ReadonlySet<string>): boolean {
  const references = fact.object.metadata.ownerReferences ?? [];
  // The claim of an ephemeral volume is the only data that comes and goes with its Pod.
  if (references.some(({ kind }) => kind === POD)) return true;
  if (isDataKind(fact.kind) || fact.kind === NAMESPACE || fact.kind === CRD) return false;
  if (references.some(({ controller, uid }) => controller && (fact.kind === POD || going.has(uid)))) return true;
  return REGENERATED.includes(fact.kind) || protectionOf(fact, []) !== undefined;
}

export function takenAlong(target: Fact, { contents, descendants, containers }: Cascade): TakenAlong[] {
  if (contents.length + descendants.length === 0) return [];
  const going = new Set([target, ...contents, ...descendants].map(({ object }) => object.metadata.uid));
  const home = target.kind === NAMESPACE ? target.object.metadata.name : target.object.metadata.namespace;
  // Whoever approves may be limited to that namespace, so nothing elsewhere goes without being shown.
  const isAtHome = (namespace?: string): boolean => home === undefined || namespace === home;
  const named = (fact: Fact, container: string | undefined): TakenAlong => {
    const { namespace, name, uid, ownerReferences = [] } = fact.object.metadata;
    const owners = ownerReferences.map((reference) => reference.uid).filter((owner) => going.has(owner));
    return {
      kind: fact.kind,
      ...(namespace !== undefined && { namespace }),
      name,
      uid,
      ...(container === undefined ? { owners } : { container }),
      ...(isAtHome(namespace) && isRegenerated(fact, going) && { regenerated: true }),
      ...(isTerminating(fact.object) && { terminating: true }),
    };
  };
  return [
    ...contents.map((fact) => named(fact, target.object.metadata.uid)),
    ...descendants.map((fact) => named(fact, containers.get(fact.object.metadata.uid))),
  ];
}

/** Controllers make the other descendants again from their restored owners. A claim's backup finds its retained volume again. */
export const isBackedUp = ({ kind, container, regenerated }: TakenAlong): boolean =>
  container !== undefined || [SECRET, NAMESPACE, CRD].includes(kind) || (kind === CLAIM && !regenerated);

/** What the planner cannot know: objects of kinds that are not watched, and those that only such objects lead to. */
export function unrecorded(
  target: string,
  taken: readonly TakenAlong[],
  isWatched: (kind: string) => boolean,
): TakenAlong[] {
  const recorded = new Set([target]);
  // An object is listed after one that leads to it.
  return taken.filter(({ kind, uid, container, owners = [] }) => {
    const shown = isWatched(kind) && [container ?? '', ...owners].some((above) => recorded.has(above));
    if (shown) recorded.add(uid);
    return !shown;
  });
}

/** A person approves names, except of data: a claim that was made again holds other data. */
const approvedAs = ({ kind, namespace, name, uid }: TakenAlong): string =>
  JSON.stringify([kind, namespace, name, isDataKind(kind) ? uid : undefined]);

/** What a deletion takes `now` that an approval of `before` does not cover. */
export function takenBeyond(before: readonly TakenAlong[], now: readonly TakenAlong[]): TakenAlong[] {
  const covered = new Set(before.map(approvedAs));
  return now.filter((each) => !each.regenerated && !each.terminating && !covered.has(approvedAs(each)));
}

const MOST_NAMED = 3;

/** As in "Secret shop/login, ConfigMap shop/flags and 2 more". */
export function namesOf(objects: readonly Pick<TakenAlong, 'kind' | 'namespace' | 'name'>[]): string {
  const names = objects
    .slice(0, MOST_NAMED)
    .map(({ kind, namespace, name }) => `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`);
  return names.join(', ') + (objects.length > MOST_NAMED ? ` and ${objects.length - MOST_NAMED} more` : '');
}
