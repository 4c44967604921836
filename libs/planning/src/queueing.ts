// The part of stage 2, queueing, that `queueReaders` leaves: objects that have come under other policies.
import { type Policy, dependentKinds } from '#ownership';
import { type Sql, queueKinds, readCatalogues, swapScope } from '#store';

/** If this changes, the policy counts as edited, and its findings and plans are made again. */
export const identityOf = ({ name, digest, implied }: Policy): string => `${name}:${digest}:${implied}`;

/** Queues the objects of every kind whose set of policies has changed. Without names: in all clusters. */
export async function queueChangedKinds(
  sql: Sql,
  policies: readonly Policy[],
  names?: readonly string[],
): Promise<void> {
  // Intake updates the clusters' rows in this order too. The database's own order depends on its locale.
  const catalogues = [...(await readCatalogues(sql, names))].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [cluster, catalogue] of catalogues) {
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
