// Which plan an object belongs in.
import type { Finding, ItemState, PlanState } from '#contracts';
import type { Policy } from '../judging/policy.js';
import type { Proposal } from '../judging/proposals.js';
import type { FirstState } from './lifecycle.js';

/** However short the grace period, objects may join for this long. */
const SHORTEST_JOINING_MS = 60_000;

/** Objects share a plan if one policy proposes them, in one cluster, for the same loss of an owner. */
export const planKey = (policy: string, cluster: string, loss: string): string => `${policy}/${cluster}/${loss}`;

/** A plan that has neither started nor needed approval. A person must never approve less than the plan comes to hold. */
export interface JoinablePlan {
  readonly state: FirstState;
  readonly createdAt: number;
}

/** Each object that joins moves the plan's start, so joining ends after one grace period. A reported plan never starts. */
export const acceptsObjects = ({ state, createdAt }: JoinablePlan, { graceMs }: Policy, now: number): boolean =>
  state === 'Reported' || now < createdAt + Math.max(graceMs, SHORTEST_JOINING_MS);

/** An object's place in a plan. */
export interface Membership {
  readonly loss?: string;
  readonly planState?: PlanState;
  readonly itemState?: ItemState;
}

/** Whether an object that is proposed again keeps its plan, and with it the grace period that has run so far. */
export const staysInPlan = ({ loss, itemState, planState }: Membership, proposal: Proposal): boolean =>
  loss === proposal.loss && itemState !== 'Refused' && planState !== 'Cancelled' && planState !== 'Rejected';

/**
 * Whether an object that cannot be judged just now keeps its plan. Every Namespace is such an object until a new kind has
 * been listed. A plan that was made anew afterwards might find room in the budget, and start without the approval.
 */
export const staysWhileBlind = ({ planState }: Membership, { reason }: Pick<Finding, 'reason'>): boolean =>
  planState === 'NeedsApproval' && reason === 'Blind';
