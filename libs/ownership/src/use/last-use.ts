// When an object was last in use. Built-in references are looked up in an index. `keepIfUsedBy` is an expression, so it
// is tried on the recorded versions of the users.
import { once } from '#contracts';
import { type FactReader, type Querying, all } from '../facts/fact-reader.js';
import { type Fact, isDead } from '../facts/fact.js';
import { VOLUME } from '../facts/kinds.js';
import { type Blind, isBlind } from '../facts/queries.js';
import { covers, mergeReads } from '../facts/reads.js';
import { type Dependent, filterReads, passesFilters, policyReads } from '../judging/dependent.js';
import { BINDING_READS } from '../judging/needs.js';
import type { Scope, Use } from '../judging/policy.js';
import { namesEverFrom, namespacesNamed } from '../links/for-namespaces.js';
import { namespaceFrom } from '../links/owner-address.js';
import { resolveIn } from '../links/owner-kind.js';
import { type Span, spansOf } from '../links/witness.js';
import { isBound } from '../vetoes/use.js';
import { toolThatFinds } from './found-by-tools.js';
import { isTargetKind, prunedTargetOf, targetsFor } from './targets.js';

/** The versions of one variable of an expression, and the paths that the expression needs of them. */
interface Past {
  readonly spans: readonly (Omit<Span, 'object'> & { readonly object: Span['object'] | null })[];
  readonly paths: readonly string[];
}

const NOTHING: Past = { spans: [{ object: null, since: -Infinity, until: Infinity, paths: [] }], paths: [] };

/** An expression that fails on the past may have been true. */
function mayHold(test: (scope: Scope) => boolean, scope: Scope): boolean {
  try {
    return test(scope);
  } catch {
    return true;
  }
}

/** When the test last stopped being true, or may have. It is `floor` if that is later. */
function lastEnd(test: (scope: Scope) => boolean, objects: Past, users: Past, namespaces: Past, floor: number): number {
  let last = floor;
  for (const user of users.spans.toReversed())
    for (const own of objects.spans)
      for (const around of namespaces.spans) {
        const until = Math.min(user.until, own.until, around.until);
        if (until <= last || until === Infinity || Math.max(user.since, own.since, around.since) > until) continue;
        const isRead =
          covers(user.paths, users.paths) && covers(own.paths, objects.paths) && covers(around.paths, namespaces.paths);
        const scope = { object: own.object as Scope['object'], owner: user.object, namespaceObject: around.object };
        if (!isRead || mayHold(test, scope)) last = until;
      }
  return last;
}

function* namespacePast(reader: FactReader, namespace: Fact | undefined, paths?: readonly string[]): Querying<Past> {
  return namespace && paths ? { spans: yield* spansOf(reader, namespace), paths } : NOTHING;
}

/** When the object itself last stopped showing a use, or being left out by the policy. At least when it was first seen. */
function* lastExempt(reader: FactReader, dependent: Dependent, spans: readonly Span[]): Querying<number> {
  const { fact, policy, namespace } = dependent;
  const reads = filterReads(policy);
  const isExempt = (scope: Scope): boolean =>
    !passesFilters(policy, { ...fact, object: scope.object }) ||
    policy.dependents.where?.evaluate(scope) === false ||
    policy.ignoreIf?.evaluate(scope) === true ||
    toolThatFinds(fact.kind, scope.object) !== undefined ||
    (fact.kind === VOLUME && isBound(scope.object));
  const paths = fact.kind === VOLUME ? [...reads.object, ...BINDING_READS.paths] : reads.object;
  const namespaces = yield* namespacePast(reader, namespace, reads.namespace);
  return lastEnd(isExempt, { spans, paths }, NOTHING, namespaces, spans[0]?.since ?? fact.since);
}

/** The latest time at which one of the user's versions can have ended. */
const changedAt = (user: Fact): number => user.livedUntil ?? (user.revised ? user.since : -Infinity);
const lastChangedFirst = once((users: readonly Fact[]) => users.toSorted((a, b) => changedAt(b) - changedAt(a) || 0));
const pathsOfUser = once(({ picks }: Use) => mergeReads([picks.reads.owner]).paths);

function* lastPicked(
  reader: FactReader,
  dependent: Dependent,
  use: Use,
  spans: readonly Span[],
  since: number,
): Querying<number | Blind> {
  const [{ fact, policy, namespace, scope }, { picks }] = [dependent, use];
  const resolved = yield* resolveIn(reader, fact.cluster, use.kind);
  if (isBlind(resolved)) return resolved;
  const { info } = resolved;
  if (!info) return since;
  // Users are not pruned under this policy, but some may have been before it came into force.
  const pruned = yield* reader.ask({ type: 'lastUse', cluster: fact.cluster, targets: [prunedTargetOf(info.kind)] });
  const floor = Math.max(since, pruned.at ?? since);
  // `useOf` has evaluated this already, except for a kind that is no longer served.
  const place = info.namespaced && !info.removed ? namespaceFrom(use.namespace, scope) : undefined;
  const query = { type: 'objects', cluster: fact.cluster, kind: info.kind, namespace: place, dead: true } as const;
  const answer = yield* (info.removed ? reader.fork() : reader).ask(query);
  if (isBlind(answer)) return info.removed ? floor : answer;

  const reads = policyReads(policy);
  const objects = { spans, paths: reads.object };
  const own = yield* namespacePast(reader, namespace, reads.namespace);
  // A use can also end by a change of the object or of a Namespace, while the user stays as it is.
  const endsOtherwise = fact.since > floor || (namespace?.since ?? floor) > floor || picks.forNamespaces !== undefined;
  const users: Fact[] = [];
  for (const user of lastChangedFirst(answer.facts)) {
    if (changedAt(user) <= floor && !endsOtherwise) break;
    if (!isDead(user) || user.livedUntil > floor) users.push(user);
  }

  let last = floor;
  for (const versions of yield* all(users.map((user) => spansOf(reader, user)))) {
    let pasts = [own];
    if (picks.forNamespaces) {
      const found = yield* namespacesNamed(reader, dependent, namesEverFrom(picks.forNamespaces, dependent, versions));
      if (isBlind(found)) return found;
      pasts = yield* all(found.map((each) => namespacePast(reader, each, reads.namespace ?? [])));
    }
    for (const namespaces of pasts)
      last = lastEnd(
        (each) => picks.evaluate(each),
        objects,
        { spans: versions, paths: pathsOfUser(use) },
        namespaces,
        last,
      );
  }
  return last;
}

/** For an object that nothing uses now: when its last recorded use ended, or `floor` if that is later. */
export function* lastUseOf(reader: FactReader, dependent: Dependent, floor: number): Querying<number | Blind> {
  const { fact } = dependent;
  const spans = yield* spansOf(reader, fact);
  let last = Math.max(floor, yield* lastExempt(reader, dependent, spans));
  if (isTargetKind(fact.kind)) {
    const { at } = yield* reader.ask({ type: 'lastUse', cluster: fact.cluster, targets: targetsFor(fact) });
    last = Math.max(last, at ?? last);
  }
  for (const use of dependent.policy.keepIfUsedBy) {
    const picked = yield* lastPicked(reader, dependent, use, spans, last);
    if (typeof picked !== 'number') return picked;
    last = picked;
  }
  return last;
}
