// Gives `advancePlans` what it must know about a policy's budget.
import { type CountedBudget, type OpenPlan, type PlanStep, type Policy, advancePlans, enoughCovered } from '#ownership';
import { type Sql, noteWeighed, readCovered, readSpending } from '#store';

/** The steps of one policy's open plans. Needs `lockJudging`. */
export async function advanceWithinBudget(
  sql: Sql,
  policy: Policy,
  plans: readonly OpenPlan[],
  now: number,
): Promise<PlanStep[]> {
  const { percent, ...limits } = policy.budget;
  const spent = await readSpending(sql, policy.name, limits.perMs, limits.owners - plans.length);
  const steps = advancePlans(plans, spent, limits, now);
  if (percent === undefined) return steps;

  // Counting verdicts costs too much for every second of a grace period. So they are counted when a plan is new or has
  // changed in size, and before any plan moves.
  const whole = plans.filter((plan) => plan.whole);
  const resized = await noteWeighed(
    sql,
    whole.map(({ id }) => id),
  );
  if (!resized && steps.length === 0) return [];
  const clusters = whole.map(({ cluster }) => cluster);
  const covered = await readCovered(sql, policy, clusters, enoughCovered(percent, [...spent, ...plans]));
  const budget: CountedBudget = { ...policy.budget, covered };
  return advancePlans(plans, spent, budget, now);
}
