import { z } from 'zod';
import { APPROVAL_REASONS, finding } from '../findings.js';
import { objectRef, ownerRef } from '../refs.js';
import { heldByWindows } from '../windows.js';
import { authorship } from './kube-audit.js';
import { blindSpell, objectQuery } from './past.js';
import { PLAN_STATES, auditRecord } from './shapes.js';

export const whyQuery = objectQuery;

export const FATES = [
  'Present',
  'BeingDeleted',
  'DeletedByGleaner',
  'WentWithContainer',
  'DeletedByOther',
  'Forgotten',
  'NotWatched',
  'NeverSeen',
] as const;
export type Fate = (typeof FATES)[number];

const fate = z
  .enum(FATES)
  .describe('What became of it. A container is a Namespace or CRD. Forgotten: its cluster was replaced or retired.');

export const attribution = z.object({
  by: z.enum(['Gleaner', 'Other']).describe('Who deleted it, or its container.'),
  certain: z.boolean().describe('False for "probably": a reply was lost, or the order of two deletions is unknown.'),
  plan: z.string().optional().describe("Gleaner's plan."),
  container: objectRef.optional().describe('The Namespace or CRD that took it along.'),
  parent: objectRef
    .extend({ plan: z.string().optional().describe('The plan by which Gleaner deleted the parent.') })
    .optional()
    .describe('A deleted owner in its ownerReferences, after which the built-in collector would take it.'),
  origin: authorship
    .extend({ object: objectRef })
    .optional()
    .describe('Who deleted the container, or the parent or earlier ancestor, with which its deletion started.'),
});
export type Attribution = z.infer<typeof attribution>;

export const lifecycle = z.object({
  object: ownerRef,
  fate,
  createdAt: z.string().optional().describe("By the cluster's clock."),
  firstSeenAt: z.string().optional().describe('Absent if that event was pruned, or nothing watched it.'),
  deletionBegunAt: z.string().optional(),
  finalizers: z.array(z.string()).optional().describe('What holds it while it is being deleted.'),
  goneAt: z.string().optional().describe('When it was seen to be gone, or was forgotten.'),
  goneAfter: z.string().optional().describe('Where only a list showed it gone: it went between this and goneAt.'),
  goneVia: z.enum(['list', 'watch']).optional().describe('How it was seen to be gone.'),
  cascadeOrphan: z.boolean().optional().describe('It was deleted with --cascade=orphan.'),
  deletion: attribution.optional(),
  ...authorship.shape,
  successor: objectRef.optional().describe('The next object that had its name.'),
});
export type Lifecycle = z.infer<typeof lifecycle>;

const command = z.array(z.string()).describe('The words of a command, unquoted.');

export const OBSTACLES = [
  'Owned',
  'NotExpired',
  'Veto',
  'Snoozed',
  'Rejected',
  'Blind',
  'Doubt',
  'TooYoung',
  'UnusedFor',
  'AuditMode',
  'Approval',
  'Grace',
  'Window',
  'Pause',
  'Failure',
  'Finalizers',
] as const;

export const obstacle = z.object({
  type: z.enum(OBSTACLES),
  message: z.string().describe('What stands in the way, and what to do.'),
  until: z.string().optional().describe('When time alone ends it.'),
  command: command.optional(),
});
export type Obstacle = z.infer<typeof obstacle>;

export const SILENCES = [
  'Cluster',
  'Kind',
  'Namespace',
  'Selector',
  'Where',
  'NoLink',
  'NoLifetime',
  'InUse',
  'StraysIgnored',
  'NotJudged',
] as const;

export const silence = z.object({ policy: z.string(), reason: z.enum(SILENCES), message: z.string() });
export type Silence = z.infer<typeof silence>;

export const rule = z.object({
  policy: z.string(),
  digest: z.string(),
  mode: z.string().optional().describe('Absent if that version of the policy is no longer stored.'),
  linkIndex: z.int().optional().describe("The deciding link's place in spec.owners, from 0."),
  link: z.record(z.string(), z.unknown()).optional().describe('That link, as it was written in the policy then.'),
  expire: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('If the object has a lifetime: as it was written then.'),
  unusedFor: z.string().optional().describe('If the object is unused: as it was written then.'),
});
export type Rule = z.infer<typeof rule>;

export const planStatus = z.object({
  id: z.string(),
  state: z.enum(PLAN_STATES),
  reasons: z.array(z.enum(APPROVAL_REASONS)).describe('What it needs approval for.'),
  paused: z.boolean(),
  createdAt: z.string(),
  dueAt: z.string().describe('When its grace ends.'),
  ...heldByWindows,
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
  message: z.string().optional(),
});
export type PlanStatus = z.infer<typeof planStatus>;

export const approval = z.object({
  actor: z.string(),
  time: z.string().optional().describe('Absent if its record was pruned.'),
  reason: z.string().optional().describe('What the person gave as --reason.'),
  waived: z.array(z.enum(APPROVAL_REASONS)).describe('What the plan needed approval for.'),
});
export type Approval = z.infer<typeof approval>;

export const why = z.object({
  summary: z
    .string()
    .describe('The answer in one sentence, and in a second who deleted it or its owner, if that is known.'),
  fate,
  ...finding.partial().shape,
  at: z.string().optional().describe('The time that was asked about.'),
  lifecycle: lifecycle.optional(),
  containerFinding: finding
    .optional()
    .describe('The finding under which Gleaner deleted its container. The rule, owners and plan below are then its.'),
  otherFindings: z.array(finding).describe("Other policies' findings."),
  rule: rule.optional().describe('The policy and link that decided.'),
  ownerLifecycles: z.array(lifecycle),
  who: z
    .object({ command: command.optional(), message: z.string() })
    .optional()
    .describe('Who deleted it or its deciding owner, if that was not Gleaner, or how to find out.'),
  proof: z
    .object({ readAt: z.string(), resourceVersion: z.string(), message: z.string().optional() })
    .optional()
    .describe('When the owners were read live, the version that was deleted, and what the reading showed.'),
  planStatus: planStatus.optional(),
  approvals: z.array(approval),
  obstacles: z.array(obstacle).describe('What keeps it from being deleted.'),
  silences: z.array(silence).describe('Where there is no finding: why each policy does not apply.'),
  restore: z
    .object({ command: command.optional(), message: z.string() })
    .optional()
    .describe('How to bring it back now, or why that cannot be done.'),
  trail: z.array(auditRecord).describe('Its newest audit records, oldest first.'),
  otherIncarnations: z.array(lifecycle).describe('Other objects that had the name, oldest first.'),
  blindSpells: z.array(blindSpell).describe('The blind periods that affect the answer.'),
  prunedBefore: z.string().optional().describe('The events before this time were pruned.'),
  unlinkedPrunedBefore: z
    .string()
    .optional()
    .describe('Deleted objects that no policy linked may be missing if they went before this time.'),
  notes: z.array(z.string()).describe('What the answer lacks, and why.'),
});
export type Why = z.infer<typeof why>;
