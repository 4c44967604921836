// The stages of a turn one at a time, for tests and benchmarks that act or measure between them.
import type { PlanStep } from '#ownership';
import { type Sql, appendAudit, claimClusters, readPending, readSetting, takeQueued } from '#store';
import { judgeBatch } from './judging.js';
import { takeTurn } from './turn.js';
import { settleWindows } from './window-sources.js';

/** Queueing and advancing, in every cluster that has something for them. */
export async function advance(sql: Sql): Promise<readonly PlanStep[]> {
  if ((await readPending(sql)).windowsDue) await settleWindows(sql);
  const { touchedClusters, waitingClusters } = await readPending(sql);
  const limits = new Map([...touchedClusters, ...waitingClusters].map((name) => [name, 0]));
  return (await takeTurn(sql, limits, { keepsOutbox: true })).steps;
}

/** Judges the next batch of a cluster's queue, and returns how many objects that was: none if another planner holds the cluster. */
export async function judgeNext(sql: Sql, cluster: string): Promise<number> {
  const { clusters } = await claimClusters(sql, [cluster]);
  if (clusters.length === 0) return 0;
  const batch = await takeQueued(sql, new Map([[cluster, 1000]]));
  const { trail } = await judgeBatch(sql, clusters, batch, await readSetting(sql, clusters, await sql.now()));
  await appendAudit(sql, trail);
  return batch.count;
}
