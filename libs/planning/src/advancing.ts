// Stage 4, advancing: starts the plans that are due, and holds those that need approval.
import { type PlanStep, mayDeleteAt, needsOf } from '#ownership';
import {
  type TurnSetting,
  type Sql,
  type StoredOpenPlan,
  lockBudgets,
  noteChecked,
  readOpenPlans,
  writeSteps,
} from '#store';
import { advanceWithinBudget, losesOwner } from './budgeting.js';

/** How long a new plan waits for its cluster's first lists, which may hold more of the same owner's objects. */
const LONGEST_WAIT_FOR_LISTS_MS = 30_000;

export interface Advanced {
  readonly steps: readonly PlanStep[];
  readonly started: readonly StoredOpenPlan[];
  /** A plan has just become whole or changed, and goes on waiting. The executor may have to inspect it. */
  readonly hasWaiting: boolean;
  /** The clusters with a plan that waits for work in another cluster, or for its own next turn. */
  readonly blocked: readonly string[];
}

async function openPlansOf(sql: Sql, names: readonly string[], setting: TurnSetting): Promise<StoredOpenPlan[]> {
  if (names.length === 0) return [];
  const needed = names.map((cluster) => {
    const known = setting.clusters.get(cluster);
    return { cluster, kinds: known ? [...needsOf(setting.policies, cluster, known.catalogue).keys()] : [] };
  });
  const [open, now] = [
    await readOpenPlans(sql, needed, await sql.timestamp(-LONGEST_WAIT_FOR_LISTS_MS)),
    await sql.now(),
  ];
  return open.map((plan) => ({ ...plan, windowClosed: !mayDeleteAt(setting.windows, plan, now) }));
}

/** Needs the clusters' claims. It may lock budgets, which other clusters wait for, so commit soon afterwards. */
export async function advanceClusters(sql: Sql, clusters: readonly string[], setting: TurnSetting): Promise<Advanced> {
  const [open, now] = [await openPlansOf(sql, clusters, setting), await sql.now()];
  const mayMove = (plan: StoredOpenPlan): boolean =>
    plan.whole &&
    (!plan.checked || (plan.state === 'Waiting' && now >= plan.dueAt && !plan.paused && !plan.windowClosed));
  const moving = setting.policies
    .map((policy) => ({ policy, plans: open.filter((plan) => plan.policy === policy.name) }))
    .filter(({ plans }) => plans.some(mayMove));

  // Statements run in the order in which they are made, so the budgets are read under their locks.
  const [, ...budgeted] = await Promise.all([
    lockBudgets(
      sql,
      moving.filter(({ plans }) => plans.some(losesOwner)).map(({ policy }) => policy.name),
    ),
    ...moving.map(({ policy, plans }) => advanceWithinBudget(sql, policy, plans, now)),
  ]);
  const steps = budgeted.flatMap((each) => each.steps);
  const events = new Map(steps.map(({ id, event }) => [id, event]));
  const early = new Set(budgeted.flatMap((each) => each.early));
  const resting = open.filter((plan) => plan.whole && !plan.checked && !events.has(plan.id) && !early.has(plan));
  await writeSteps(sql, steps);
  await noteChecked(
    sql,
    resting.map(({ id }) => id),
  );
  const blocked = [...open.filter(({ awaitsKeys }) => awaitsKeys), ...early];
  return {
    steps,
    started: open.filter(({ id }) => events.get(id) === 'start'),
    hasWaiting: resting.length > 0 || steps.some(({ event }) => event !== 'start'),
    blocked: [...new Set(blocked.map(({ cluster }) => cluster))],
  };
}
