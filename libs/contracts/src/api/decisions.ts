import { z } from 'zod';
import { APPROVAL_REASONS } from '../findings.js';
import { parseDuration } from '../text/duration.js';
import { writtenSpan } from '../text/moments.js';
import { text } from './filters.js';
import { PAUSE_ID, pause } from './pauses.js';

export const MOST_PLANS_A_DECISION = 5000;

const reason = text.optional();

/** With `reasons`, an approval fails if the plan has come to need one that the person was not shown. */
const decidedPlan = z.strictObject({
  id: text,
  reasons: z.array(z.enum(APPROVAL_REASONS)).optional(),
  revision: z
    .int()
    .min(0)
    .optional()
    .describe('The `revision` that the person was shown. An approval fails if the plan has come to take more since'),
  rejectedAt: text
    .optional()
    .describe('The `time` of the rejection that the person was shown. Another rejection is then not taken back'),
});

export const planDecision = z.strictObject({
  plans: z.array(decidedPlan).min(1, 'name a plan').max(MOST_PLANS_A_DECISION, `the most is ${MOST_PLANS_A_DECISION}`),
  reason,
});
export type PlanDecision = z.infer<typeof planDecision>;

export const approvalDecision = planDecision.extend({
  undoRejection: z
    .boolean('use true or false')
    .optional()
    .describe('Take back the rejection of those plans that are rejected. Without it, such a plan is refused'),
});
export type ApprovalDecision = z.infer<typeof approvalDecision>;

/** Without a cluster or a policy, it is for everything. */
const scoped = { cluster: text.optional(), policy: text.optional(), reason };

/** An ISO 8601 time, or a duration from now. */
const deadline = text.refine(
  (value) => !Number.isNaN(timeAhead(value, 0)),
  'use a time with its zone, such as 2027-01-04T09:00:00Z, or a duration from now, such as 1h30m',
);

export function timeAhead(value: string, now: number): number {
  const ahead = parseDuration(value);
  return ahead === undefined ? (writtenSpan(value)?.first ?? NaN) : now + ahead;
}

export const pauseDecision = z.strictObject({
  ...scoped,
  name: text.optional().describe('A name by which to end this pause and no other'),
  until: deadline.optional().describe('When it ends by itself: an ISO 8601 time, or a duration from now'),
});
export type PauseDecision = z.infer<typeof pauseDecision>;

export const resumeDecision = z
  .strictObject({
    ...scoped,
    id: text
      .regex(PAUSE_ID, "a pause's id looks like pause-3fa9c2d4, and `gleaner status` shows it; a name goes in --name")
      .optional(),
    name: text.optional().describe('The name that the pause was given'),
    all: z.boolean('use true or false').optional().describe("Every pause of the scope, except Gleaner's own"),
  })
  .refine(
    ({ id, name, all }) => [id, name, all].filter(Boolean).length < 2,
    'give only one of an id, --name and --all',
  );
export type ResumeDecision = z.infer<typeof resumeDecision>;

export const clusterDecision = z.strictObject({
  cluster: text,
  /** For accept: the new fingerprint that the person was shown. */
  fingerprint: text.optional(),
  reason,
});
export type ClusterDecision = z.infer<typeof clusterDecision>;

/** What a decision did. `changed` is false when there was nothing to change. */
export const decided = z.object({ changed: z.boolean(), messages: z.array(z.string()) });
export type Decided = z.infer<typeof decided>;

export const paused = decided.extend({ pause });
export type Paused = z.infer<typeof paused>;

export const knownCluster = z.object({
  name: z.string(),
  state: z.enum(['Active', 'Replaced', 'Retired']),
  fingerprint: z.string().optional(),
  /** The fingerprint of another cluster that now answers under this name. */
  offeredFingerprint: z.string().optional(),
});
export type KnownCluster = z.infer<typeof knownCluster>;
