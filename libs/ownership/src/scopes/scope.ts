// What lies within a scope. libs/store/src/scopes/predicates.ts says the same in SQL.
import type { Limit, OwnerRef, Scope } from '#contracts';
import { NAMESPACE } from '../facts/kinds.js';
import { matchesAny } from '../facts/selectors.js';

const limitsIn = (scope: Scope, cluster: string): Limit[] =>
  scope.filter(({ clusters }) => clusters === undefined || matchesAny(clusters, cluster));

/** Some of the cluster is within the scope. */
export const reachesCluster = (scope: Scope, cluster: string): boolean => limitsIn(scope, cluster).length > 0;

/** All of the cluster is within the scope, its cluster-scoped objects too. */
export const coversCluster = (scope: Scope, cluster: string): boolean =>
  limitsIn(scope, cluster).some(({ namespaces }) => namespaces === undefined);

type Located = Pick<OwnerRef, 'cluster' | 'kind' | 'namespace' | 'name'>;

/** A Namespace counts as being in itself. It is empty for any other cluster-scoped object. */
export const namespaceOf = ({ kind, namespace, name }: Located): string =>
  (kind === NAMESPACE ? name : namespace) ?? '';

/** An object without a namespace needs a scope that covers its cluster. */
export function isInScope(scope: Scope, object: Located): boolean {
  const namespace = namespaceOf(object);
  return limitsIn(scope, object.cluster).some(
    ({ namespaces }) => !namespaces || (namespace !== '' && matchesAny(namespaces, namespace)),
  );
}
