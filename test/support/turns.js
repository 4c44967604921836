import { settleWindows, takeTurn } from '#planning';
import { readPending } from '#store';

/** One turn for the clusters. It leaves the commands in the outbox. */
export const turnIn = (sql, clusters, limit = 1000) =>
  takeTurn(sql, new Map(clusters.map((name) => [name, limit])), { keepsOutbox: true });

/** Takes the planner's turns until nothing is left to judge, each for all the clusters that have work. */
export async function judgeAll(database) {
  for (;;) {
    const { touchedClusters, dirtyClusters, waitingClusters, windowsDue } = await database.read(readPending);
    const queued = [...touchedClusters, ...dirtyClusters];
    if (windowsDue) await database.transaction(settleWindows);
    else if (queued.length + waitingClusters.length === 0) return;
    else {
      const turn = await database.transaction((sql) => turnIn(sql, [...queued, ...waitingClusters]));
      if (turn.isDeferred) throw new Error('the policies must be settled before anything is judged');
      if (queued.length + turn.steps.length === 0) return;
    }
  }
}
