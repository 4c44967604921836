// A replay has the deletions of every policy. These tell a draft's part from the rest.
import { type DraftReplay, MOST_PREVIEWED, type ObjectRef, type ReplayTotals, type Replayed } from '#contracts';
import { BATCH_MS } from '../replay/rerun.js';

type Lists = Pick<Replayed, 'items' | 'spared' | 'waiting' | 'plans'>;

interface Entry {
  readonly object: ObjectRef;
  readonly policy: string;
  readonly time?: string;
  readonly opensAt?: string;
  readonly dueAt?: string;
  readonly heldFor?: readonly string[];
  readonly needs?: readonly string[];
}

const keyOf = ({ object, policy, heldFor, needs }: Entry): string =>
  [object.cluster, object.uid, policy, heldFor ?? needs].join('/');
const timeOf = ({ time, opensAt, dueAt }: Entry): number => Date.parse(time ?? opensAt ?? dueAt ?? '');

/**
 * Marks as `own` what falls under the named policies, and what differs from the replay `without` them: a veto or a
 * window changes what other policies delete.
 */
export function withOwnEffect(replayed: Replayed, names: readonly string[], without: Lists = replayed): Replayed {
  function marked<Each extends Entry>(entries: readonly Each[], before: readonly Entry[]): (Each & { own: boolean })[] {
    const times = new Map(before.map((each) => [keyOf(each), timeOf(each)]));
    // Another policy's timer can move a judgement within its batch.
    const isSame = (each: Entry): boolean => Math.abs(timeOf(each) - (times.get(keyOf(each)) ?? NaN)) <= BATCH_MS;
    return entries.map((each) => ({ ...each, own: names.includes(each.policy) || !isSame(each) }));
  }
  const [items, waiting] = [marked(replayed.items, without.items), marked(replayed.waiting, without.waiting)];
  const ownPlans = new Set([...items, ...waiting].filter(({ own }) => own).map(({ planNumber }) => planNumber));
  const plans = replayed.plans.map((plan) => ({ ...plan, own: ownPlans.has(plan.number) }));
  return { ...replayed, items, waiting, spared: marked(replayed.spared, without.spared), plans };
}

const stayed = ({ really }: Lists['items'][number]): boolean => really === 'Kept';
const isOwn = ({ own }: { own?: boolean }): boolean => own === true;

const totalsOf = ({ items, spared, waiting, plans }: Lists): ReplayTotals => ({
  items: items.length,
  more: items.filter(stayed).length,
  spared: spared.length,
  waiting: waiting.length,
  plans: plans.length,
});

export const ownTotals = ({ items, spared, waiting, plans }: Lists): ReplayTotals =>
  totalsOf({
    items: items.filter(isOwn),
    spared: spared.filter(isOwn),
    waiting: waiting.filter(isOwn),
    plans: plans.filter(isOwn),
  });

const putFirst = <Each>(list: readonly Each[], isFirst: (each: Each) => boolean): Each[] =>
  list.filter(isFirst).concat(list.filter((each) => !isFirst(each)));

const cut = <Each extends { own?: boolean }>(list: readonly Each[]): Each[] =>
  putFirst(list, isOwn).slice(0, MOST_PREVIEWED);

/** A replay with its lists cut and counted. The draft's own come first, and among those what would go and really stayed. */
export const abridged = (replayed: Replayed): DraftReplay => ({
  ...replayed,
  items: cut(putFirst(replayed.items, stayed)),
  spared: cut(replayed.spared),
  waiting: cut(replayed.waiting),
  plans: cut(putFirst(replayed.plans, ({ needs }) => needs.length > 0)),
  totals: totalsOf(replayed),
  ownTotals: ownTotals(replayed),
});
