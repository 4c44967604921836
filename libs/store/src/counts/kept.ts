// Reads the counts that triggers keep. Each is its folded sum and the changes since, in one statement, so it is exact.
import type { Scope } from '#contracts';
import type { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';

/** The migration says what each one counts. */
type Counted =
  | 'objects'
  | 'terminating'
  | 'findings'
  | 'groups'
  | 'queue'
  | 'plans'
  | 'pastPlans'
  | 'deletions'
  | 'streams'
  | 'unreadable';

/** Sums that folding keeps too, for readers that would otherwise add up a row for each stream, or each cluster and hour. */
type Total = 'objectsOfAllKinds' | 'deletionsInAllClusters';

const COLUMNS = 'cluster, name collate "C" as name, state, basis, count';

/** The texts with which the scope's namespaces start, none of which starts another. `*` holds the plans of several. */
function prefixesOf(scope: Scope): string[] {
  const globs = scope.flatMap(({ namespaces = [] }) => namespaces);
  const prefixes = [...new Set(['*', ...globs.map((glob) => glob.replace(/[*?].*/s, ''))])];
  return prefixes.filter((prefix) => !prefixes.some((other) => other !== prefix && prefix.startsWith(other)));
}

/**
 * A subquery with `cluster`, `name`, `state`, `basis` and `count`, whose rows add up. A sum may be zero. With `total`,
 * the column that it sums over means nothing. The rules of libs/store/src/scopes decide which rows a caller sees.
 */
export function keptCounts(sql: Sql, where: Conditions, counted: Counted, total?: Total): string {
  const parts = [
    `select ${COLUMNS} from cluster_counts where counted = '${total ?? counted}'`,
    `select ${COLUMNS} from count_changes where counted = '${counted}'`,
  ];
  // No character of a namespace comes after the tilde.
  if (sql.scope?.some(({ namespaces }) => namespaces))
    parts.push(`select n.* from clusters c, unnest(${where.bind(prefixesOf(sql.scope))}::text[]) prefix, lateral (
      select ${COLUMNS} from namespace_counts
      where counted = '${counted}' and cluster = c.name and namespace between prefix and prefix || '~' offset 0) n`);
  return `(${parts.join(' union all ')})`;
}
