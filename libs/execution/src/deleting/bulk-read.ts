// Reads many items with one list. Absence from the list proves nothing, since labels may have changed: those items get a GET.
import { type KubeObject, groupBy } from '#contracts';
import type { ListOptions } from '#kube';
import { kindNamed, uidOf } from '#ownership';
import type { ReachedCluster } from '../live-source.js';
import type { BatchItem } from './batch-items.js';

/** For fewer, a list can cost the API server more than their GETs, since it looks through the whole namespace. */
export const FEWEST_LISTED = 16;
/** Objects that are kept, or stuck on finalizers, can fill the first pages. */
const MOST_PAGES = 3;
const LONGEST_SELECTOR = 4000;

const metadataOf = ({ fact }: BatchItem): BatchItem['fact']['object']['metadata'] => fact.object.metadata;
const placeOf = (item: BatchItem): string => `${item.fact.kind}/${metadataOf(item).namespace}`;

/** A selector on the labels that all the objects have. If it gets too long, the labels with the fewest values are kept. */
export function selectorFor(labelled: readonly Readonly<Record<string, string>>[]): NonNullable<ListOptions['labels']> {
  const terms = Object.keys(labelled[0] ?? {})
    .filter((key) => labelled.every((labels) => Object.hasOwn(labels, key) && labels[key] !== ''))
    .map((key) => [key, [...new Set(labelled.map((labels) => labels[key] ?? ''))]] as const)
    .sort(([, a], [, b]) => a.length - b.length);
  let length = 0;
  return Object.fromEntries(terms.filter((term) => (length += term.flat().join().length) <= LONGEST_SELECTOR));
}

/** A plan's items are in order of name, as a list is, so a large plan's next batch is the list's first page. */
function listsFor(items: readonly BatchItem[]): BatchItem[][] {
  const byPlan = [...groupBy(items, (item) => `${item.plan.id}/${placeOf(item)}`).values()];
  const isLarge = (group: readonly BatchItem[]): boolean => group.length >= FEWEST_LISTED;
  const pooled = groupBy(byPlan.filter((group) => !isLarge(group)).flat(), placeOf);
  return [...byPlan, ...pooled.values()].filter(isLarge);
}

async function list(
  { client, catalogue }: ReachedCluster,
  items: BatchItem[],
  previous: readonly BatchItem[],
  found: Map<string, KubeObject>,
): Promise<void> {
  const [first] = items;
  const info = first && kindNamed(catalogue, first.fact.kind);
  if (!info || info.removed) return;
  const labels = selectorFor(items.map((item) => metadataOf(item).labels));
  // Other people's Secrets are not fetched just to save calls.
  if (info.kind === 'Secret' && Object.keys(labels).length === 0) return;
  const missing = new Set(items.map((item) => metadataOf(item).uid));
  const plans = new Set(items.map(({ plan }) => plan.id));
  const before = previous.filter((other) => plans.has(other.plan.id) && placeOf(other) === placeOf(first));
  const pageSize = items.length + before.length;
  const options = { namespace: metadataOf(first).namespace, labels, metadataOnly: false, pageSize };
  let pages = 0;
  for await (const page of client.list(info, options)) {
    for (const raw of page.items) if (missing.delete(uidOf(raw))) found.set(uidOf(raw), raw);
    if (missing.size < FEWEST_LISTED || ++pages === MOST_PAGES) return;
  }
}

/**
 * Whole objects by UID. The `previous` batch's are being deleted, and may still be listed first.
 * A list that fails is no error, as the GETs that follow fail for the same cause and report it.
 */
export async function readInBulk(
  reached: ReachedCluster,
  items: readonly BatchItem[],
  previous: readonly BatchItem[],
): Promise<Map<string, KubeObject>> {
  const found = new Map<string, KubeObject>();
  await Promise.allSettled(listsFor(items).map((group) => list(reached, group, previous, found)));
  return found;
}
