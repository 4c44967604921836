import { randomBytes } from 'node:crypto';
import { canonicalJson, digestOf } from '#contracts';
import {
  type FreesByObject,
  type JoinablePlan,
  type Policy,
  type Proposal,
  acceptsObjects,
  firstState,
  isUnstarted,
  itemTotals,
  planKey,
  staysInPlan,
} from '#ownership';
import type { ItemWrite, NewPlan, Recorded, StoredFact, StoredJoinablePlan } from '#store';

/** What the judgement counted, and what an inspection found among the kinds that are not watched. */
function freesIn({ frees, takes }: Proposal): FreesByObject | undefined {
  const inspected = takes.flatMap((each) => (each.frees ? [[each.uid, each.frees] as const] : []));
  return inspected.length > 0 ? { ...Object.fromEntries(inspected), ...frees } : frees;
}

/** Puts each object of a batch into its plan, by the rules in libs/ownership/src/plans, and collects the rows to write. */
export class PlanChanges {
  readonly plans: NewPlan[] = [];
  readonly items: ItemWrite[] = [];
  /** Those of the items that were in their plan already, and take other objects along than before. */
  readonly altered: ItemWrite[] = [];
  private readonly joinable: Map<string, JoinablePlan & { id: string }>;

  constructor(
    joinable: readonly StoredJoinablePlan[],
    private readonly now: number,
  ) {
    this.joinable = new Map(joinable.map((plan) => [planKey(plan.policy, plan.cluster, plan.loss), plan]));
  }

  /** Returns the plan that holds the object from now on. */
  place(
    { id, cluster }: StoredFact,
    policy: Policy,
    proposal: Proposal,
    isReturning: boolean,
    recorded: Recorded | undefined,
  ): string {
    const item = {
      id,
      state: 'Pending',
      rank: proposal.rank,
      holdsData: proposal.holdsData,
      frees: freesIn(proposal),
      ...itemTotals(policy, proposal, isReturning, this.now),
      ...(proposal.takes.length > 0 && { takes: proposal.takes, takesDigest: digestOf(proposal.takes) }),
    } as const;
    if (recorded?.plan !== undefined && staysInPlan(recorded, proposal)) {
      if (isUnstarted(recorded.planState)) this.update({ ...item, plan: recorded.plan }, recorded);
      return recorded.plan;
    }
    if (recorded) this.withdraw(recorded);
    const plan = this.planFor(cluster, policy, proposal);
    this.items.push({ ...item, plan, joins: true });
    return plan;
  }

  /** A plan that has started keeps its items: the executor sees that the finding is gone, and records a refusal. */
  withdraw({ id, plan, planState }: Recorded): void {
    if (plan !== undefined && isUnstarted(planState))
      this.items.push({
        plan,
        id,
        state: 'Withdrawn',
        rank: 0,
        weight: 0,
        needs: [],
        holdsData: false,
        dueAt: this.now,
      });
  }

  private update(item: ItemWrite, recorded: Recorded): void {
    const altered = recorded.takesDigest !== item.takesDigest;
    const changed =
      altered ||
      recorded.weight !== item.weight ||
      recorded.holdsData !== item.holdsData ||
      canonicalJson(recorded.frees) !== canonicalJson(item.frees) ||
      recorded.needs?.join() !== item.needs.join();
    if (changed) this.items.push(item);
    if (altered) this.altered.push(item);
  }

  private planFor(cluster: string, policy: Policy, { loss, owner, lostOwner, cause, note }: Proposal): string {
    const key = planKey(policy.name, cluster, loss);
    const known = this.joinable.get(key);
    if (known && acceptsObjects(known, policy, this.now)) return known.id;

    // Random, so that an id from a database that was lost never names another plan.
    const id = `p-${randomBytes(6).toString('hex')}`;
    const state = firstState(policy);
    this.plans.push({
      id,
      policy: policy.name,
      policyDigest: policy.digest,
      cluster,
      loss,
      owner,
      ownerKey: lostOwner,
      cause,
      state,
      message: note,
    });
    this.joinable.set(key, { id, state, createdAt: this.now });
    return id;
  }
}
