// Stage 3, advancing: starts the plans that are due, and holds those that need approval.
import { type PlanStep, type Policy, mayDeleteAt, needsOf } from '#ownership';
import {
  type Database,
  type Sql,
  lockJudging,
  postponePlans,
  readCatalogues,
  readFreshClusters,
  readOpenPlans,
  readPolicies,
  readStartedKinds,
  readWindows,
  writeSteps,
} from '#store';
import { advanceWithinBudget } from './budgeting.js';
import type { ClockWatch } from './clock-watch.js';
import { queueAffected } from './queueing.js';

/** How long a new plan waits for its cluster's first lists, which may hold more of the same owner's objects. */
const LONGEST_WAIT_FOR_LISTS_MS = 30_000;

/** Those of the clusters in which a kind that the policies need has not finished its first list. */
async function startingClusters(sql: Sql, policies: readonly Policy[], fresh: readonly string[]): Promise<string[]> {
  const starting: string[] = [];
  for (const [cluster, catalogue] of await readCatalogues(sql, fresh)) {
    const started = await readStartedKinds(sql, cluster);
    if ([...needsOf(policies, cluster, catalogue).keys()].some((kind) => !started.has(kind))) starting.push(cluster);
  }
  return starting;
}

/** Needs `lockJudging`. It runs the queueing stage first: a plan's horizon must cover all that was taken in so far. */
async function advanceLocked(sql: Sql): Promise<PlanStep[]> {
  const [inForce, fresh] = await Promise.all([readPolicies(sql), readFreshClusters(sql)]);
  const { policies } = inForce;
  // Before queueing. If a first list finishes in between, its objects are queued before the plan gets its horizon.
  const starting = await startingClusters(sql, policies, fresh);
  await queueAffected(sql, inForce);

  const open = await readOpenPlans(sql, starting, await sql.timestamp(-LONGEST_WAIT_FOR_LISTS_MS));
  const [{ windows }, now] = await Promise.all([readWindows(sql), sql.now()]);
  const steps: PlanStep[] = [];
  for (const policy of policies) {
    const plans = open
      .filter((plan) => plan.policy === policy.name)
      .map((plan) => ({ ...plan, windowClosed: !mayDeleteAt(windows, plan, now) }));
    if (plans.some(({ whole }) => whole)) steps.push(...(await advanceWithinBudget(sql, policy, plans, now)));
  }
  await writeSteps(sql, steps);
  return steps;
}

/** Queueing and advancing, in the caller's transaction. */
export async function advance(sql: Sql): Promise<PlanStep[]> {
  await lockJudging(sql);
  return advanceLocked(sql);
}

/**
 * Queueing and, if any plan is `waiting`, advancing. They share a transaction, since both must wait until no cluster is
 * being judged. If the database's clock has jumped ahead, grace periods are postponed first.
 */
export async function queueAndAdvance(database: Database, clock: ClockWatch, waiting = true): Promise<PlanStep[]> {
  const { steps, now, started } = await database.transaction(async (sql) => {
    await lockJudging(sql);
    const started = clock.start();
    const now = await sql.now();
    const jump = clock.jumpAt(now);
    if (jump > 0) await postponePlans(sql, jump);
    if (!waiting) await queueAffected(sql);
    return { steps: waiting ? await advanceLocked(sql) : [], now, started };
  });
  // Only after the commit, so that a failed transaction sees the jump again.
  clock.accept(now, started);
  return steps;
}
