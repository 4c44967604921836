import { isContainer } from '#ownership';
import { readPendingItems, readPolicies, readStanding } from '#store';
import { Batch, type Means } from './batch.js';
import type { Result } from './ledger.js';
import type { Target } from './targets.js';
import type { WorkQueue } from './work-queue.js';

/** A batch holds the contents of its Namespaces and CRDs in memory. */
const CONTAINERS_A_BATCH = 4;

/** Executes the next batch of a cluster's queue: of each plan that stands, only objects whose turn has come. */
export async function takeTurn(means: Means, cluster: string, queue: WorkQueue): Promise<Result[]> {
  const commanded = queue.take();
  const { policies, plans, items } = await means.database.read(async (sql) => {
    const standing = await readStanding(sql, cluster, [...commanded.keys()]);
    const { policies } = await readPolicies(sql);
    const plans = standing.filter((plan) =>
      policies.some(({ name, digest }) => name === plan.policy && digest === plan.policyDigest),
    );
    const wanted = plans.flatMap(({ id, policy }) =>
      (commanded.get(id) ?? []).map((uid) => ({ plan: id, policy, uid })),
    );
    return {
      policies,
      plans: new Map(plans.map((plan) => [plan.id, plan])),
      items: await readPendingItems(sql, cluster, wanted),
    };
  });

  const targets = new Map<string, Target>();
  let containers = 0;
  for (const id of commanded.keys()) {
    const [plan, pending] = [plans.get(id), items.filter((item) => item.plan === id)];
    // Later objects wait for an earlier one that failed. The planner commands them all again.
    if (!plan || (pending.length > 0 && pending.every(({ rank }) => rank > plan.rank))) {
      queue.drop(id);
      continue;
    }
    const later: string[] = [];
    for (const item of pending) {
      const { uid } = item.fact.object.metadata;
      const waits =
        item.rank > plan.rank || targets.has(uid) || (isContainer(item.fact.kind) && ++containers > CONTAINERS_A_BATCH);
      if (waits) later.push(uid);
      else targets.set(uid, { plan, item });
    }
    queue.putBack(id, later);
  }
  return targets.size === 0 ? [] : new Batch(means, cluster, policies).run([...targets.values()]);
}
