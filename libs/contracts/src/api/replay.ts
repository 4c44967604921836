import { z } from 'zod';
import { APPROVAL_REASONS, finding } from '../findings.js';
import { objectRef, ownerRef } from '../refs.js';
import { logRange } from '../messages/log.js';
import { heldByWindows } from '../windows.js';
import { pageParameters, text, timeRange } from './filters.js';
import { waits } from './waits.js';

export const replayRequest = z
  .strictObject({
    policies: z
      .array(z.record(z.string(), z.unknown()))
      .max(1000)
      .describe('OwnershipPolicies that replace all others.'),
    ...timeRange,
  })
  .partial();
export type ReplayRequest = z.infer<typeof replayRequest>;

const really = z
  .enum(['Deleted', 'Gone', 'Kept'])
  .describe('What the log shows: Gleaner deleted it, it went in some other or unknown way, or it stayed.');
export type Really = z.infer<typeof really>;

const own = z
  .boolean()
  .optional()
  .describe("In the replay of a draft: it falls under the draft's policies, or would be otherwise without the draft.");
const planNumber = z.int().optional().describe('The `number` of its plan in `plans`.');

export const replayedDeletion = finding.extend({
  own,
  planNumber,
  time: z.string().describe('When the replay deletes it.'),
  really,
  heldFor: z
    .array(z.enum(APPROVAL_REASONS))
    .optional()
    .describe('Why its plan would have waited for approval, such as Budget. The replay goes on as if it was approved.'),
});
export type ReplayedDeletion = z.infer<typeof replayedDeletion>;

export const replayedWait = finding.extend({
  own,
  planNumber,
  needs: z.array(z.enum(APPROVAL_REASONS)).describe('What a person would have to approve.'),
  dueAt: z.string().describe('The end of its grace period.'),
  ...heldByWindows,
});

export const replayedPlan = waits.extend({
  number: z.int().describe('It means something only within this replay.'),
  own,
  policy: z.string(),
  cluster: z.string(),
  owner: ownerRef,
  deleted: z.int().describe('How many of its objects are in `items`.'),
  waiting: z.int().describe('How many are in `waiting`.'),
});
export type ReplayedPlan = z.infer<typeof replayedPlan>;

export const sparedObject = z.object({
  own,
  object: objectRef,
  time: z.string().describe('When it really went.'),
  policy: z.string(),
  plan: z.string(),
  message: z.string().describe('Why the replay kept it then.'),
});
export type SparedObject = z.infer<typeof sparedObject>;

export const logGap = z.object({
  cluster: z.string(),
  kind: z.string(),
  fields: z.array(z.string()).describe('JSON pointers. Empty when the log lacks the whole kind.'),
  message: z.string(),
});
export type LogGap = z.infer<typeof logGap>;

export const replayed = logRange.extend({
  items: z.array(replayedDeletion).describe('What would have been deleted, in order.'),
  spared: z.array(sparedObject).describe('What Gleaner deleted and the replay does not.'),
  waiting: z
    .array(replayedWait)
    .describe('What waits at the end: for a person, its grace, a window or a blind stream.'),
  plans: z.array(replayedPlan).describe('The plans that the replay forms, and what each waits for.'),
  gaps: z.array(logGap).describe('What the policies read and the log lacks.'),
  useCountedFrom: z
    .string()
    .optional()
    .describe('The replay cannot tell for how long an object was unused before this time.'),
  unknown: z.int().describe('How many findings are Unknown at the end.'),
  events: z.int(),
});
export type Replayed = z.infer<typeof replayed>;

export const verifyQuery = z.strictObject(pageParameters).partial();
export type VerifyQuery = z.infer<typeof verifyQuery>;

/** Something stored that does not follow from the log. */
export const difference = z.object({
  what: z.enum(['Object', 'Finding', 'Cluster', 'Stream', 'Policies']),
  cluster: z.string().optional(),
  object: objectRef.optional(),
  policy: z.string().optional(),
  message: z.string(),
});
export type Difference = z.infer<typeof difference>;

export const verifyPage = z.object({
  items: z.array(difference),
  objects: z.int().describe('How many objects this page compared.'),
  unsettled: z.int().describe('Of those, how many wait to be judged, so that their findings were not compared.'),
  next: z.string().optional(),
});
export type VerifyPage = z.infer<typeof verifyPage>;

export const rebuildRequest = z.strictObject({ reason: text.optional() });
export type RebuildRequest = z.infer<typeof rebuildRequest>;
