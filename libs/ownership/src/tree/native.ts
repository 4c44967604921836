// What Kubernetes itself does after a deletion.
import type { TreeFate } from '#contracts';
import { contentQueries, isContainer } from '../contents.js';
import { type Fact, describe } from '../facts.js';
import { type Asking, type Inquiry } from '../inquiry.js';
import { kindNamed, qualifiedKind } from '../kinds.js';
import { type ObjectsQuery, isBlind } from '../queries.js';

/** The built-in collector takes an object once every owner that it refers to is gone. */
export function* collectorFate(inquiry: Inquiry, { cluster, object }: Fact): Asking<TreeFate> {
  const known = yield* inquiry.ask({ type: 'cluster', cluster });
  let doubt: string | undefined;
  for (const reference of object.metadata.ownerReferences ?? []) {
    const owner = { cluster, kind: qualifiedKind(reference), name: reference.name, uid: reference.uid };
    const info = isBlind(known) ? undefined : kindNamed(known.catalogue, owner.kind);
    const namespace = info?.namespaced ? object.metadata.namespace : undefined;
    if (info?.namespaced && namespace === undefined)
      return {
        outcome: 'Stays',
        message: `Kubernetes never collects a cluster-scoped object with a namespaced owner, here ${describe(owner)}`,
      };
    const answer = info && !info.removed ? yield* inquiry.ask({ type: 'objects', ...owner, namespace }) : undefined;
    if (!answer || isBlind(answer))
      doubt ??= `it also has an ownerReference to ${describe(owner)}, which is not watched; it goes if that is gone`;
    else if (answer.facts.length > 0)
      return {
        outcome: 'Stays',
        verdict: 'Owned',
        reason: 'OwnerAlive',
        message: `it also has an ownerReference to ${describe(owner)}, which stays`,
      };
  }
  return doubt === undefined
    ? { outcome: 'Goes', by: 'Collector' }
    : { outcome: 'Stays', verdict: 'Unknown', reason: 'Blind', message: doubt };
}

/** A failing discovery holds Gleaner back, but what is on record of the contents goes all the same. */
export function* recordedContents(inquiry: Inquiry, fact: Fact): Asking<ObjectsQuery[]> {
  if (!isContainer(fact.kind)) return [];
  const known = yield* inquiry.ask({ type: 'cluster', cluster: fact.cluster });
  const queries = isBlind(known) ? known : contentQueries(fact, { ...known.catalogue, staleGroups: [] });
  return isBlind(queries) ? [] : queries;
}
