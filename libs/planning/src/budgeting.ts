// Gives `advancePlans` what it must know about a policy's budget.
import {
  type PlanStep,
  type Policy,
  type Spending,
  advancePlans,
  clusterKey,
  clusterOfKey,
  countOwners,
  enoughCovered,
} from '#ownership';
import { type Sql, type StoredOpenPlan, noteWeighed, readBudgetUse, readCovered, uncheckElsewhere } from '#store';

/** How long a plan that is due waits for other clusters to judge what its owner's cluster has lost. */
const LONGEST_WAIT_FOR_OTHERS_MS = 30_000;

export const losesOwner = (plan: Spending): boolean => countOwners([plan]) > 0;

async function stepsOf(
  sql: Sql,
  policy: Policy,
  plans: readonly StoredOpenPlan[],
  spent: readonly Spending[],
): Promise<PlanStep[]> {
  const [{ percent, ...limits }, now] = [policy.budget, await sql.now()];
  const steps = advancePlans(plans, spent, limits, now);
  if (percent === undefined) return steps;

  // Counting verdicts is costly. So they are counted when a plan is new or has changed in size, and before any plan moves.
  const whole = plans.filter((plan) => plan.whole);
  const resized = await noteWeighed(
    sql,
    whole.map(({ id }) => id),
  );
  if (!resized && steps.length === 0) return [];
  const clusters = whole.map(({ cluster }) => cluster);
  const covered = await readCovered(sql, policy, clusters, enoughCovered(percent, [...spent, ...plans]));
  return advancePlans(plans, spent, { ...policy.budget, covered }, now);
}

export interface Budgeted {
  readonly steps: readonly PlanStep[];
  /** The plans that would start, but may be the first of a mass deletion that other clusters have yet to judge. */
  readonly early: readonly StoredOpenPlan[];
}

/** The steps of one policy's open plans in some claimed clusters. If one has lost an owner, it needs `lockBudgets`. */
export async function advanceWithinBudget(
  sql: Sql,
  policy: Policy,
  plans: readonly StoredOpenPlan[],
  now: number,
): Promise<Budgeted> {
  const patient = plans.filter(
    (plan) => plan.whole && losesOwner(plan) && now < plan.dueAt + LONGEST_WAIT_FOR_OTHERS_MS,
  );
  const horizons = new Map<string, number>();
  for (const { ownerCluster, horizon } of patient) {
    // As the queue names it, which differs if the name has a `|`.
    const source = ownerCluster && clusterOfKey(clusterKey(ownerCluster));
    if (source) horizons.set(source, Math.max(Number(horizon), horizons.get(source) ?? 0));
  }

  const { spent, unjudged } = await readBudgetUse(sql, policy, plans, horizons);
  const steps = await stepsOf(sql, policy, plans, spent);
  const owners = countOwners([...spent, ...plans]);
  if (owners > policy.budget.owners && steps.some(({ reasons }) => reasons.includes('Budget')))
    await uncheckElsewhere(sql, policy.name, [...new Set(plans.map(({ cluster }) => cluster))]);

  // Each object that is still to be judged may have lost an owner of its own.
  if (unjudged === 0 || owners + unjudged <= policy.budget.owners) return { steps, early: [] };
  const starting = new Set(steps.filter(({ event }) => event === 'start').map(({ id }) => id));
  const early = patient.filter(({ id, waived }) => starting.has(id) && !waived.includes('Budget'));
  const held = new Set(early.map(({ id }) => id));
  return { steps: steps.filter(({ id }) => !held.has(id)), early };
}
