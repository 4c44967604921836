// Each cluster has a small number for good, by which the planner and the executors agree on its partition of the commands.
import type { Database } from '../db/database.js';

const KEPT_MS = 10_000;

/** Whoever asks first gives a cluster the next number. */
export const numberClusters = (database: Database, clusters: readonly string[]): Promise<Map<string, number>> =>
  database.routine.read(async (sql) => {
    for (;;) {
      const rows = await sql.rows<{ cluster: string; number: number }>(
        'select cluster, number from cluster_numbers where cluster = any($1::text[])',
        clusters,
      );
      const numbers = new Map(rows.map(({ cluster, number }) => [cluster, number]));
      const fresh = [...new Set(clusters)].filter((cluster) => !numbers.has(cluster)).sort();
      if (fresh.length === 0) return numbers;
      await sql.rows('insert into cluster_numbers (cluster) select unnest($1::text[]) on conflict do nothing', fresh);
    }
  });

/**
 * `numberClusters` for the sender of commands, who waits only for a cluster that is new to it. A restored or emptied
 * database may give other numbers, so the known ones are read again in the background.
 */
export function keepingNumbers(database: Database): (clusters: readonly string[]) => Promise<Map<string, number>> {
  const known = new Map<string, { number: number; readAt: number }>();
  async function read(clusters: readonly string[]): Promise<void> {
    if (clusters.length === 0) return;
    for (const [cluster, number] of await numberClusters(database, clusters))
      known.set(cluster, { number, readAt: performance.now() });
  }
  return async (clusters) => {
    await read(clusters.filter((cluster) => !known.has(cluster)));
    // After a failure they are still old, and the next call tries again.
    read(clusters.filter((cluster) => performance.now() - known.get(cluster)!.readAt > KEPT_MS)).catch(() => undefined);
    return new Map(clusters.map((cluster) => [cluster, known.get(cluster)!.number]));
  };
}
