import type { Catalogue, KindInfo } from '#contracts';
import type { Fact } from './facts.js';
import { type Asking, type Inquiry, all } from './inquiry.js';
import { clusterKey } from './keys.js';
import { CLAIM, CRD, EVENTS, NAMESPACE, crdNameOf, groupOf, inWildcard } from './kinds.js';
import { type Blind, type ObjectsQuery, isBlind } from './queries.js';

/** What goes along when an object is deleted. */
export interface Cascade {
  /** What a Namespace or CRD holds. It is backed up and counts against the budget. */
  readonly contents: readonly Fact[];
  /** What the built-in collector would remove, as far as it is watched. */
  readonly descendants: readonly Fact[];
}

export const isContainer = (kind: string): boolean => kind === NAMESPACE || kind === CRD;

/** The queries for a container's contents, or why they cannot be known. */
export function contentQueries(
  { cluster, kind, object }: Pick<Fact, 'cluster' | 'kind' | 'object'>,
  catalogue: Catalogue,
): ObjectsQuery[] | Blind {
  if (!isContainer(kind)) return [];
  const { name } = object.metadata;
  const stale = catalogue.staleGroups.find((group) => kind === NAMESPACE || group === groupOf(name));
  if (stale !== undefined) return { blind: `discovery of the group ${stale} fails, so its contents are unknown` };
  const inside = (info: KindInfo): boolean =>
    kind === CRD ? crdNameOf(info) === name : info.namespaced && info.deletable && !EVENTS.includes(info.kind);
  const kinds = catalogue.kinds.filter((info) => !info.removed && inside(info));
  // A CRD that serves no version, or that discovery has yet to show, can still hold objects.
  if (kind === CRD && kinds.length === 0) return { blind: 'its kind is not served, so its objects cannot be read' };
  return kinds.map((info) => ({
    type: 'objects',
    cluster,
    kind: info.kind,
    namespace: kind === NAMESPACE ? name : undefined,
    contents: inWildcard(info) || info.kind === CLAIM ? 'Required' : 'IfWatched',
  }));
}

function* contentsOf(inquiry: Inquiry, fact: Fact): Asking<Fact[] | Blind> {
  if (!isContainer(fact.kind)) return [];
  const known = yield* inquiry.ask({ type: 'cluster', cluster: fact.cluster });
  if (isBlind(known)) return known;
  inquiry.keys.add(clusterKey(fact.cluster));
  const queries = contentQueries(fact, known.catalogue);
  if (isBlind(queries)) return queries;
  const answers = yield* all(queries.map((query) => inquiry.ask(query)));
  return answers.find(isBlind) ?? answers.flatMap((answer) => (isBlind(answer) ? [] : answer.facts));
}

export function* cascadeOf(inquiry: Inquiry, fact: Fact): Asking<Cascade | Blind> {
  const contents = yield* contentsOf(inquiry, fact);
  if (isBlind(contents)) return contents;
  const uidOf = ({ object }: Fact): string => object.metadata.uid;
  const seen = new Set([fact, ...contents].map(uidOf));
  const descendants: Fact[] = [];
  // The children of a Namespace's contents lie in that Namespace, and are known already.
  let parents = fact.kind === CRD ? [fact, ...contents] : [fact];
  while (parents.length > 0) {
    const answers = yield* all(
      parents.map((each) => inquiry.ask({ type: 'children', cluster: fact.cluster, uid: uidOf(each) })),
    );
    parents = [];
    for (const answer of answers) {
      if (isBlind(answer)) return answer;
      for (const child of answer.facts) if (!seen.has(uidOf(child)) && seen.add(uidOf(child))) parents.push(child);
    }
    // A descendant that is a container takes its own contents along.
    for (const inner of yield* all(
      parents.filter((each) => isContainer(each.kind)).map((each) => contentsOf(inquiry, each)),
    )) {
      if (isBlind(inner)) return inner;
      for (const child of inner) if (!seen.has(uidOf(child)) && seen.add(uidOf(child))) parents.push(child);
    }
    for (const child of parents) descendants.push(child);
  }
  return { contents, descendants };
}
