import { z } from 'zod';
import { text } from './filters.js';
import { APPROVAL_REASONS } from './findings.js';

export const MOST_PLANS_A_DECISION = 5000;

const reason = text.optional();

/** With `reasons`, an approval fails if the plan has come to need one that the person was not shown. */
const decidedPlan = z.strictObject({ id: text, reasons: z.array(z.enum(APPROVAL_REASONS)).optional() });

export const planDecision = z.strictObject({
  plans: z.array(decidedPlan).min(1, 'name a plan').max(MOST_PLANS_A_DECISION, `the most is ${MOST_PLANS_A_DECISION}`),
  reason,
});
export type PlanDecision = z.infer<typeof planDecision>;

/** Without a cluster or a policy, it is for everything. */
export const pauseDecision = z.strictObject({ cluster: text.optional(), policy: text.optional(), reason });
export type PauseDecision = z.infer<typeof pauseDecision>;

export const clusterDecision = z.strictObject({
  cluster: text,
  /** For accept: the fingerprint that the person saw on offer. */
  fingerprint: text.optional(),
  reason,
});
export type ClusterDecision = z.infer<typeof clusterDecision>;

/** What a decision did. `changed` is false when things were so already. */
export const decided = z.object({ changed: z.boolean(), messages: z.array(z.string()) });
export type Decided = z.infer<typeof decided>;

export const knownCluster = z.object({
  name: z.string(),
  state: z.enum(['Active', 'Replaced', 'Retired']),
  fingerprint: z.string().optional(),
  /** That of another cluster which answers under this name. */
  offeredFingerprint: z.string().optional(),
});
export type KnownCluster = z.infer<typeof knownCluster>;
