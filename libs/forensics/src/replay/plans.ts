import type { ApprovalReason } from '#contracts';
import {
  type CountedBudget,
  type Fact,
  NEW_PLAN,
  type OpenPlan,
  type PlanTotals,
  type Policy,
  type Proposal,
  type Spending,
  acceptsObjects,
  advancePlans,
  budgetPeriodStart,
  deletionsByCluster,
  itemTotals,
  keepsReturning,
  planKey,
  planTotals,
} from '#ownership';

export interface ReplayedItem extends PlanTotals {
  readonly plan: FormedPlan;
}

interface FormedPlan extends Pick<OpenPlan, 'id' | 'cluster' | 'owner'> {
  readonly key: string;
  readonly account: Account;
  /** As it was when the plan was made. */
  readonly policy: Policy;
  readonly createdAt: number;
  readonly pending: Set<ReplayedItem>;
  readonly deleted: ReplayedItem[];
  state: OpenPlan['state'];
  /** Why it waits for a person, or did when its last object was deleted. */
  reasons: readonly ApprovalReason[];
}

/** One policy's budget. It goes by the policy's name, so an edit does not reset it. */
interface Account {
  policy: Policy;
  /** The plans that count against the budget, or have changed since the last `advance`. */
  readonly open: Set<FormedPlan>;
  spent: (Spending & { readonly finishedAt: number })[];
}

const nameOf = ({ cluster, kind, object: { metadata } }: Fact): string =>
  [cluster, kind, metadata.namespace, metadata.name].join('/');

/** What an open plan has deleted here would still have its verdict in the planner, which starts a plan as a whole. */
function coveredBy({ spent, open }: Account, verdicts: ReadonlyMap<string, number>): Map<string, number> {
  const covered = deletionsByCluster(spent, 'objects');
  const add = (cluster: string, count: number): unknown => covered.set(cluster, (covered.get(cluster) ?? 0) + count);
  for (const [cluster, count] of verdicts) add(cluster, count);
  for (const { cluster, deleted } of open) add(cluster, deleted.length);
  return covered;
}

/**
 * Forms plans and advances them by the planner's rules, to tell which would have waited for a person. It holds no
 * deletion back: the replay goes on as if each such plan was approved, and an approved plan spends no budget.
 */
export class ReplayedPlans {
  private readonly accounts = new Map<string, Account>();
  private readonly changed = new Set<Account>();
  private readonly joinable = new Map<string, FormedPlan>();
  /** When the replay deleted objects of each name. */
  private readonly deletedAt = new Map<string, number[]>();
  private count = 0;

  /** `earlier` is the object's item so far, if it stays in that plan. The caller withdraws it. */
  place(fact: Fact, policy: Policy, proposal: Proposal, now: number, earlier?: ReplayedItem): ReplayedItem {
    const totals = itemTotals(policy, proposal, keepsReturning(this.deletedAt.get(nameOf(fact)) ?? [], now), now);
    const plan = earlier?.plan ?? this.planFor(fact.cluster, policy, proposal, now);
    const item = { ...totals, dueAt: earlier?.dueAt ?? totals.dueAt, plan };
    plan.pending.add(item);
    this.touch(plan);
    return item;
  }

  /** An item like the earlier one, which the caller withdraws. */
  keep(earlier: ReplayedItem): ReplayedItem {
    const item = { ...earlier };
    item.plan.pending.add(item);
    return item;
  }

  withdraw(item: ReplayedItem): void {
    if (item.plan.pending.delete(item)) this.touch(item.plan);
  }

  delete(fact: Fact, item: ReplayedItem, now: number): void {
    this.withdraw(item);
    item.plan.deleted.push(item);
    this.deletedAt.set(nameOf(fact), [...(this.deletedAt.get(nameOf(fact)) ?? []), now]);
  }

  /** Call it when every verdict is up to date, so that the budget sees whole plans. */
  advance(now: number, verdictsUnder: (policy: string) => ReadonlyMap<string, number>): void {
    for (const account of this.changed) this.advanceAccount(account, now, verdictsUnder(account.policy.name));
    this.changed.clear();
  }

  private advanceAccount(account: Account, now: number, verdicts: ReadonlyMap<string, number>): void {
    const periodStart = budgetPeriodStart(account.policy.budget, now);
    account.spent = account.spent.filter(({ finishedAt }) => finishedAt > periodStart);
    const budget: CountedBudget = { ...account.policy.budget, covered: coveredBy(account, verdicts) };
    const plans = [...account.open].map((plan) => {
      const totals = planTotals([...plan.pending, ...plan.deleted]);
      // The replay deletes each object by itself, so a plan starts and finishes with its last deletion.
      return { ...NEW_PLAN, ...plan, ...totals, dueAt: plan.pending.size > 0 ? Infinity : now, plan };
    });
    const unemptied = plans.filter(({ weight }) => weight > 0);
    const steps = new Map(advancePlans(unemptied, account.spent, budget, now).map((step) => [step.id, step]));

    for (const { plan, cluster, owner, weight, objects, needs } of plans) {
      const step = steps.get(plan.id);
      if (step) plan.reasons = step.reasons;
      if (step?.state === 'Running') account.spent.push({ cluster, owner, weight, objects, finishedAt: now });
      else if (step) plan.state = step.state;
      if ((step || weight === 0) && this.joinable.get(plan.key) === plan) this.joinable.delete(plan.key);
      // A plan whose objects need approval does not count against the others, so it can rest until it changes.
      if (plan.pending.size === 0 || needs.length > 0) account.open.delete(plan);
    }
  }

  private planFor(cluster: string, policy: Policy, { loss, lostOwner }: Proposal, now: number): FormedPlan {
    const account = this.accounts.get(policy.name) ?? { policy, open: new Set(), spent: [] };
    this.accounts.set(policy.name, Object.assign(account, { policy }));
    // With the digest, since an edit of a policy cancels its plans.
    const key = planKey(`${policy.name}/${policy.digest}`, cluster, loss);
    const known = this.joinable.get(key);
    // A replay shows what a policy in Audit would delete, so no plan is only reported.
    if (known && acceptsObjects({ state: 'Waiting', createdAt: known.createdAt }, policy, now)) return known;
    const plan: FormedPlan = {
      id: String(++this.count),
      key,
      account,
      policy,
      cluster,
      owner: lostOwner,
      createdAt: now,
      pending: new Set(),
      deleted: [],
      state: 'Waiting',
      reasons: [],
    };
    this.joinable.set(key, plan);
    return plan;
  }

  private touch(plan: FormedPlan): void {
    plan.account.open.add(plan);
    this.changed.add(plan.account);
  }
}
