import { type Policy, dependentKinds } from '#ownership';
import { type Sql, queueKinds, readCatalogues, swapScope } from '#store';

/** What makes a policy another one, for its findings and plans. */
export const identityOf = ({ name, digest, implied }: Policy): string => `${name}:${digest}:${implied}`;

/** Queues the objects of every kind that other policies cover now than before. Without names: in all clusters. */
export async function rescope(sql: Sql, policies: readonly Policy[], names?: readonly string[]): Promise<void> {
  for (const [cluster, catalogue] of await readCatalogues(sql, names)) {
    const scope = new Map<string, string>();
    for (const policy of policies.toSorted((a, b) => (a.name < b.name ? -1 : 1)))
      for (const { kind } of dependentKinds(policy, cluster, catalogue))
        scope.set(kind, `${scope.get(kind) ?? ''} ${identityOf(policy)}`);
    const before = new Map(Object.entries(await swapScope(sql, cluster, Object.fromEntries(scope))));
    const kinds = new Set([...before.keys(), ...scope.keys()]);
    await queueKinds(
      sql,
      cluster,
      [...kinds].filter((kind) => before.get(kind) !== scope.get(kind)),
    );
  }
}
