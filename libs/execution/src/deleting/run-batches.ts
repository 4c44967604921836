import { groupBy } from '#contracts';
import { type Policy, isContainer } from '#ownership';
import { readCommanded } from '#store';
import type { BatchItem } from './batch-items.js';
import type { ExecutorContext } from '../context.js';
import { type PreviousBatch, type Recorded, Batch } from './batch.js';
import type { Result } from './ledger.js';
import type { WorkQueue } from './work-queue.js';

/** This bounds memory: a batch holds the names and labels of all that its Namespaces and CRDs contain. */
const CONTAINERS_PER_BATCH = 4;

/** A cluster's worker does its other work after this many batches. */
const BATCHES_PER_STEP = 12;

interface Chosen {
  readonly policies: readonly Policy[];
  readonly items: readonly BatchItem[];
  readonly recorded: Recorded;
}

/** Takes the next batch from the queue: of each running plan, the objects of its current rank. `busy` are in the batch in flight. */
async function choose(
  context: ExecutorContext,
  cluster: string,
  queue: WorkQueue,
  busy: readonly BatchItem[],
): Promise<Chosen> {
  const commanded = queue.take();
  // A command may be old or repeated, so it only says where to look. The database says what is still to be deleted.
  const {
    plans: running,
    items: rows,
    ...read
  } = await context.database.read((sql) => readCommanded(sql, cluster, commanded));
  const [plans, epoch] = [new Map(running.map((plan) => [plan.id, plan])), read.snapshot.at - context.elapsedMs()];

  const items = new Map<string, BatchItem>();
  const [byPlan, inFlight] = [groupBy(rows, ({ plan }) => plan), new Set(busy.map(({ fact }) => fact.id))];
  // A container waits for the batch in flight, or its contents would be listed while that one deletes.
  let containers = busy.length > 0 ? CONTAINERS_PER_BATCH : 0;
  for (const id of commanded.keys()) {
    const [plan, pending] = [plans.get(id), byPlan.get(id) ?? []];
    // Later objects wait for an earlier one that failed. The planner commands them all again.
    const held = plan && busy.length === 0 && pending.length > 0 && pending.every(({ rank }) => rank > plan.rank);
    if (!plan || held) {
      queue.drop(id);
      continue;
    }
    const later: string[] = [];
    for (const item of pending) {
      const { uid } = item.fact.object.metadata;
      const waits =
        item.rank > plan.rank ||
        items.has(uid) ||
        inFlight.has(item.fact.id) ||
        (isContainer(item.fact.kind) && ++containers > CONTAINERS_PER_BATCH);
      if (waits) later.push(uid);
      else items.set(uid, { ...item, plan });
    }
    queue.requeue(id, later);
  }
  const { policies, ...recorded } = read;
  return { policies, items: [...items.values()], recorded: { ...recorded, epoch } };
}

/**
 * Executes batches of a cluster's queue. While one deletes, the next is read, backed up and proved, and the last one's outcomes
 * are committed. Only one deletes at a time, so a pause stops all but that one. `onSettled` gets each batch's new outcomes,
 * even if another batch then fails.
 */
export async function runBatches(
  context: ExecutorContext,
  cluster: string,
  queue: WorkQueue,
  stopping?: AbortSignal,
  onSettled?: (results: readonly Result[]) => void,
): Promise<void> {
  const runs: Promise<Result[]>[] = [];
  let last: PreviousBatch | undefined;
  let failed = false;
  try {
    while (!queue.isEmpty && runs.length < BATCHES_PER_STEP && !failed && !(last && stopping?.aborted)) {
      const { policies, items, recorded } = await choose(context, cluster, queue, last?.items ?? []);
      if (items.length === 0) break;
      const batch = new Batch(context, cluster, policies, last).start(items, recorded);
      runs.push(batch.settled);
      batch.settled.then(onSettled, () => (failed = true));
      // An item is pending in the database until its outcome is committed. After this wait only the newest batch can have such
      // items, so `choose` avoids taking one twice by leaving out that batch's.
      await runs.at(-2);
      last = batch;
    }
  } finally {
    // Even after a failure, no batch may outlive this call: the retry would delete alongside it.
    await Promise.allSettled(runs);
  }
  await Promise.all(runs);
}
