import { type ReplayedPlan, groupBy } from '#contracts';
import { type Hold, type Proposal, inOrder } from '#ownership';
import type { ReplayedItem } from './plans.js';
import { heldBy } from './windows.js';

/** An object that the replay deleted, or that waits at its end. */
export interface Member {
  readonly item: ReplayedItem;
  readonly proposal: Proposal;
  readonly isDeleted: boolean;
  /** The windows that were closed when its grace period ended. */
  readonly hold?: Hold;
  readonly blind?: string;
}

/** The plans that a replay formed, oldest first, with what each waited for. */
export const planList = (members: readonly Member[]): ReplayedPlan[] =>
  [...groupBy(members, ({ item }) => item.plan)]
    .map(([{ id, cluster, policy, reasons }, own]) => {
      const { owner, cause } = own[0]!.proposal;
      const deleted = own.filter(({ isDeleted }) => isDeleted).length;
      return {
        number: Number(id),
        policy: policy.name,
        cluster,
        owner,
        cause,
        deleted,
        waiting: own.length - deleted,
        needs: inOrder([...reasons, ...own.flatMap(({ proposal }) => proposal.needs)]),
        graceSeconds: policy.graceMs / 1000,
        ...heldBy(own.findLast(({ hold }) => hold)?.hold),
        blind: own.find(({ blind }) => blind)?.blind,
      };
    })
    .sort((a, b) => a.number - b.number);
