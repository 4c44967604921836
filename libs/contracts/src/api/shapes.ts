import { z } from 'zod';
import { APPROVAL_REASONS, REASONS } from '../findings.js';
import { frees } from '../frees.js';
import { objectRef, ownerRef } from '../refs.js';
import { heldByWindows, windowState } from '../windows.js';
import { limit } from './access.js';
import { latestDecision } from './latest-decision.js';
import { pause, pauseRef } from './pauses.js';
import { rejection } from './rejections.js';
import { lastRestore, ownerBackupStatus } from './restored.js';

export const PLAN_STATES = [
  'Reported',
  'Waiting',
  'NeedsApproval',
  'Running',
  'Done',
  'Cancelled',
  'Rejected',
] as const;
export type PlanState = (typeof PLAN_STATES)[number];

/** `Withdrawn`: it stopped being deletable before the plan started. */
export const ITEM_STATES = ['Pending', 'Deleted', 'AlreadyGone', 'Refused', 'Withdrawn'] as const;
export type ItemState = (typeof ITEM_STATES)[number];

export const plannedObject = objectRef.extend({
  state: z.enum(ITEM_STATES),
  /** Why it was refused, or why the last attempt failed. */
  message: z.string().optional(),
  /** After a failure, the earliest time of the next attempt. */
  retryAt: z.string().optional(),
  /** The finalizers that still hold it after its deletion was accepted. */
  stuckOn: z.array(z.string()).optional(),
  restore: lastRestore.optional(),
});
export type PlannedObject = z.infer<typeof plannedObject>;

export const planContent = objectRef.extend({
  takenWith: objectRef.describe("The plan's object with which Kubernetes deletes it"),
  data: z.boolean().describe('It is a claim, a volume or a snapshot'),
  regenerated: z
    .boolean()
    .describe('Kubernetes or a controller replaces such objects, so a new one needs no new approval'),
  restore: lastRestore.optional(),
});
export type PlanContent = z.infer<typeof planContent>;

const outside = (what: string) => z.int().optional().describe(`How many ${what} are outside your scope, and left out`);

export const knockOn = z.object({
  outside: outside('objects'),
  complete: z.boolean().describe('False when the forecast reached its limit, so that more may follow'),
  items: z.array(
    objectRef.extend({
      policy: z.string().optional().describe('The policy that would delete it. Absent if Kubernetes takes it along'),
      message: z.string().optional(),
      needs: z.array(z.enum(APPROVAL_REASONS)).describe('Why its own plan would wait for a person'),
    }),
  ),
});
export type KnockOn = z.infer<typeof knockOn>;

const failure = z
  .object({ message: z.string(), retryAt: z.string().optional().describe('The earliest time of the next attempt') })
  .describe('Why it cannot go on, such as a missing right or a blind cluster. Gleaner keeps trying');
export type Failure = z.infer<typeof failure>;

export const plan = z.object({
  id: z.string(),
  policy: z.string(),
  cluster: z.string(),
  state: z.enum(PLAN_STATES),
  /** The first of `reasons` while it needs approval, and otherwise its `cause`. */
  reason: z.enum([...APPROVAL_REASONS, ...REASONS]),
  reasons: z.array(z.enum(APPROVAL_REASONS)),
  cause: z.enum(REASONS),
  owner: ownerRef,
  /** In the order of deletion. */
  objects: z.array(plannedObject),
  contents: z.array(planContent).optional().describe('With the filter `plan`: what its objects take along'),
  knockOn: knockOn
    .optional()
    .describe('With the filter `plan`: what policies would then delete, as its objects are owners'),
  outside: outside('of its objects, and of what they take along,'),
  revision: z.int().describe('It rises whenever the plan comes to take more along'),
  /** What it counts against the budget: its objects and their contents. */
  deletions: z.int(),
  paused: z.boolean(),
  createdAt: z.string(),
  /** When its grace ends. */
  dueAt: z.string(),
  ...heldByWindows,
  frees: frees.optional(),
  finishedAt: z.string().optional(),
  approvedBy: z.string().optional().describe('Absent once a rejection or a snooze has overruled the approval'),
  decision: latestDecision.optional(),
  failure: failure.optional(),
  /** While it is `Rejected`. */
  rejection: rejection.optional(),
  snoozedUntil: z
    .string()
    .optional()
    .describe('A person snoozed it. That cancelled it, and keeps its objects until then'),
  message: z.string().optional(),
});
export type Plan = z.infer<typeof plan>;

export const AUDIT_ACTIONS = [
  'Delete',
  'Restore',
  'Mark',
  'Approve',
  'Reject',
  'Revoke',
  'Pause',
  'Resume',
  'Snooze',
  'Unstick',
  'PolicyChange',
  'ClusterChange',
  'Prune',
  'Rebuild',
] as const;
/** A `Delete` has one of the first five. What takes effect at once is `Done`. */
export const AUDIT_OUTCOMES = ['Intended', 'Refused', 'Failed', 'Deleted', 'AlreadyGone', 'Done'] as const;

export const auditEntry = z.object({
  actor: z.string(),
  action: z.enum(AUDIT_ACTIONS),
  outcome: z.enum(AUDIT_OUTCOMES),
  cluster: z.string().optional(),
  object: objectRef.optional(),
  owners: z.array(ownerRef).optional(),
  policy: z.string().optional(),
  policyDigest: z.string().optional(),
  plan: z.string().optional(),
  /** A reason code, or what a person gave as `--reason`. */
  reason: z.string().optional(),
  message: z.string().optional(),
  approvedBy: z.string().optional(),
  waived: z.array(z.enum(APPROVAL_REASONS)).optional().describe('Of an Approve: the reasons that the person approved'),
  /** Of a `Deleted`: when the owners were read live, and the version that was backed up and deleted. */
  proof: z.object({ readAt: z.string(), resourceVersion: z.string() }).optional(),
  /** Of a `Pause` or `Resume`. */
  pause: pauseRef.optional(),
  unstick: z
    .object({ id: z.string(), finalizer: z.string() })
    .optional()
    .describe('Of an Unstick: the finalizer, and the id by which the object can be restored'),
  takenWith: objectRef.optional().describe('Of an object that Kubernetes took along: the one that Gleaner deleted'),
  frees: frees.optional().describe('Of a `Deleted`: what this object alone freed'),
  window: z.string().optional().describe('Of a `PolicyChange`: the DeletionWindow that changed'),
  /** Of a `Prune`: the last record that it removed. */
  pruned: z.object({ id: z.int(), hash: z.string() }).optional(),
});
export type AuditEntry = z.infer<typeof auditEntry>;

export const auditRecord = z.object({ id: z.int(), time: z.string(), ...auditEntry.shape, hash: z.string() });
export type AuditRecord = z.infer<typeof auditRecord>;

const prunedBefore = z
  .string()
  .optional()
  .describe('Set when the range reaches into the pruned part: records from before this time may be missing');
const next = z.string().optional().describe('The cursor of the following page');

export const auditPage = z.object({
  items: z.array(auditRecord),
  next,
  resume: z
    .string()
    .optional()
    .describe('On the last page, oldest first: the cursor that gives the records written later'),
  prunedBefore,
});
export type AuditPage = z.infer<typeof auditPage>;

const grouped = (what: string) => z.string().optional().describe(what);

/** It has the fields that were asked for, less those that its records lack. */
export const auditCount = z.object({
  cluster: grouped('The cluster'),
  namespace: grouped("The object's namespace; a Namespace counts under its own name"),
  kind: grouped("The object's kind"),
  name: grouped("The object's name"),
  policy: grouped('The policy'),
  owner: grouped('As KIND/NAME; a record with several owners counts under each'),
  actor: grouped('Who acted'),
  approvedBy: grouped('Who approved the deletion'),
  action: grouped('The action'),
  outcome: grouped('The outcome'),
  reason: grouped('A reason code, or what a person gave'),
  plan: grouped("The plan's id"),
  hour: grouped('In UTC, as 2026-01-31T09:00:00Z'),
  day: grouped('In UTC, as 2026-01-31'),
  month: grouped('In UTC, as 2026-01'),
  count: z.int().describe('How many records'),
});
export type AuditCount = z.infer<typeof auditCount>;

export const COUNT_FIELDS = auditCount.omit({ count: true }).keyof().options;
export type CountField = (typeof COUNT_FIELDS)[number];

export const auditCounts = z.object({
  items: z.array(auditCount).describe('By time if a period is among the fields, and then the largest first'),
  next,
  prunedBefore,
});
export type AuditCounts = z.infer<typeof auditCounts>;

export const chainCheck = z.object({
  intact: z.boolean(),
  records: z.int().describe('How many records were found sound, not counting the pruned ones'),
  head: z.string().describe('The hash of the last of them'),
  pruned: z
    .object({ id: z.int(), hash: z.string(), before: z.string() })
    .optional()
    .describe('The last record that was pruned, and a time before which all the pruned ones were written'),
  problem: z
    .object({ id: z.int().optional(), message: z.string() })
    .optional()
    .describe('The first record that does not fit, and what is wrong'),
});
export type ChainCheck = z.infer<typeof chainCheck>;

/** With `streams=blind`, the clusters that have blind streams share this number equally. */
export const MOST_BLIND_STREAMS_LISTED = 1000;

export const statusQuery = z.object({
  streams: z
    .enum(['all', 'blind'], 'use all or blind')
    .optional()
    .describe(
      `With \`blind\`, only the blind streams of clusters that are not blind as a whole are listed, about ${MOST_BLIND_STREAMS_LISTED} at most. The default is \`all\``,
    ),
});
export type StatusQuery = z.infer<typeof statusQuery>;

const clusterTotals = z
  .object({
    streams: z.int(),
    blind: z.int().describe('Streams that are blind'),
    listing: z.int().describe('Streams whose first list is running'),
    objects: z.int(),
  })
  .describe('Of all its streams, whether they are listed or not');
export type ClusterTotals = z.infer<typeof clusterTotals>;

export const status = z.object({
  clusters: z.array(
    z.object({
      name: z.string(),
      fingerprint: z.string().optional(),
      heardAt: z.string().optional(),
      blind: z.string().optional(),
      ...ownerBackupStatus.shape,
      totals: clusterTotals,
      streams: z.array(
        z.object({
          kind: z.string(),
          objects: z.int(),
          blind: z.string().optional(),
          listing: z.boolean().optional().describe('True while its first list is running'),
        }),
      ),
    }),
  ),
  policies: z.array(
    z.object({
      name: z.string(),
      mode: z.string(),
      digest: z.string(),
      /** `default` is a pack that nobody asked for by name. */
      source: z.enum(['file', 'pack', 'default', 'cluster']),
      findings: z.record(z.string(), z.int()),
      warnings: z.array(z.string()),
    }),
  ),
  /** With `--policy-cluster`. `problem` says why it cannot be read, or why an object is not in force as it stands. */
  policyCluster: z
    .object({
      name: z.string(),
      readAt: z.string().optional(),
      problem: z.string().optional(),
      objects: z.array(z.object({ name: z.string(), policies: z.array(z.string()), problem: z.string().optional() })),
    })
    .optional(),
  /** How many are in each state. */
  plans: z.record(z.string(), z.int()),
  pauses: z.array(pause),
  windows: z.array(windowState).optional().describe('The DeletionWindows in force, if there are any'),
  /** Messages not yet taken in, as of the last batch; changed keys whose readers are not queued yet; and objects not yet judged. */
  lag: z.object({
    messages: z.int(),
    keys: z.int(),
    objects: z.int(),
    cascades: z.int().describe('Plans, and deletions of the last seconds, whose cascade the executor has yet to read'),
  }),
  failures: z
    .array(z.object({ cluster: z.string(), policy: z.string(), objects: z.int(), message: z.string() }))
    .describe('Why objects of open plans cannot be deleted, such as a missing right. The twenty commonest causes'),
  failedPutBacks: z
    .array(objectRef.extend({ plan: z.string(), message: z.string() }))
    .describe('Objects whose owner returned as they were deleted, and that a person must restore. The last twenty'),
  scope: z.array(limit).readonly().optional().describe('Set when it counts only what is within these limits'),
  unreadableMessages: z.int(),
  diskFull: z.string().optional().describe("While the database's disk is full: the cause and the fix"),
  databaseNearLimit: z
    .string()
    .optional()
    .describe('While the embedded database is near its limit: the figures and the fix'),
});
export type Status = z.infer<typeof status>;

/** One page of a list. `next` is the cursor of the following one. */
export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next?: string;
}
