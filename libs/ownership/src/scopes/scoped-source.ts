import type { Scope } from '#contracts';
import { type Fact, refOf } from '../facts/fact.js';
import type { Answer, FactSource, Query } from '../facts/queries.js';
import { coversCluster, isInScope, reachesCluster } from './scope.js';

const outside = (what: string): string => `${what} outside your scope`;

/** It depends on the query and on what is inside, so that no answer tells anything of what is outside. */
function within(scope: Scope, query: Query, answer: Answer): Answer {
  const inside = (facts: readonly Fact[]): Fact[] => facts.filter((fact) => isInScope(scope, refOf(fact)));
  if (query.type === 'fleet') {
    if (!('unseen' in answer)) return answer;
    const unseen = answer.unseen.filter(({ cluster }) => reachesCluster(scope, cluster));
    if (!query.atBest) unseen.push({ cluster: '*', why: outside('some clusters or namespaces are') });
    return { ...answer, facts: inside(answer.facts), unseen };
  }
  if (coversCluster(scope, query.cluster)) return answer;
  if (!reachesCluster(scope, query.cluster)) return { blind: outside(`cluster ${query.cluster} is`) };
  // As a scan does with what its user may not read.
  if (query.type === 'children' || (query.type === 'objects' && query.atBest))
    return 'facts' in answer ? { facts: inside(answer.facts) } : answer;
  if (query.type !== 'objects' || isInScope(scope, query)) return answer;
  if (query.defining) return { facts: [] };
  const found = query.uid !== undefined && 'facts' in answer ? inside(answer.facts) : [];
  return found.length > 0 ? { facts: found } : { blind: outside(`it depends on ${query.kind} objects`) };
}

/**
 * The facts within a scope, for judging by policies that a limited caller wrote. What could lie outside is blind, and
 * never absent, since an absent owner would look deleted.
 */
export function scopedSource(source: FactSource, scope: Scope | undefined): FactSource {
  if (!scope) return source;
  return {
    answer: async (queries) =>
      (await source.answer(queries)).map((answer, i) => within(scope, queries[i] as Query, answer)),
  };
}
