// The policies in force, and what a draft would change. Nothing here puts a policy in force.
import { z } from 'zod';
import { finding } from '../findings.js';
import { logRange } from '../messages/log.js';
import { objectRef } from '../refs.js';
import { moment } from './filters.js';
import { logGap, replayed } from './replay.js';
import { waits } from './waits.js';

/** The most items in each list of a preview. */
export const MOST_PREVIEWED = 200;

export const policyTexts = z.object({
  items: z.array(z.object({ name: z.string(), digest: z.string(), text: z.string().describe('As YAML') })),
});
export type PolicyTexts = z.infer<typeof policyTexts>;

export const draft = z.strictObject({
  text: z
    .string('give the policies as YAML or JSON text')
    .describe('YAML or JSON. Each policy in it replaces the one in force of its name, and the others stay'),
});
export type Draft = z.infer<typeof draft>;

export const draftCheck = z.object({
  policies: z.array(z.object({ name: z.string(), replaces: z.boolean() })).describe('Empty if there are problems'),
  windows: z
    .array(z.object({ name: z.string(), replaces: z.boolean() }))
    .optional()
    .describe('Its DeletionWindows, if it has any'),
  problems: z.array(z.object({ line: z.int().optional(), column: z.int().optional(), message: z.string() })),
  warnings: z.array(z.string()).describe('Each as `draft:LINE:COLUMN: message`'),
  placedWarnings: z
    .array(z.object({ line: z.int(), column: z.int(), message: z.string() }))
    .describe('The same warnings, in the form of `problems`'),
});
export type DraftCheck = z.infer<typeof draftCheck>;

/** The most urgent first. */
export const PREVIEW_OUTCOMES = ['Goes', 'NeedsApproval', 'Reported', 'NotYet'] as const;

const namedObject = z.object({ object: objectRef, policy: z.string(), message: z.string() });

export const previewedDeletion = namedObject.extend({
  outcome: z
    .enum(PREVIEW_OUTCOMES)
    .describe(
      'Goes: without approval. Reported: its policy is in Audit mode. NotYet: it is too young, or not unused for long enough',
    ),
  plan: z.string().optional().describe('The plan that holds it now, if the draft leaves that plan in place'),
  takes: z.int().describe('How many recorded objects Kubernetes would take along'),
  ...waits.shape,
});
export type PreviewedDeletion = z.infer<typeof previewedDeletion>;

export const previewedDeletions = z.object({
  items: z
    .array(previewedDeletion)
    .describe(
      `What the draft's policies would delete now, and what the draft changes for others. The first ${MOST_PREVIEWED}, by outcome`,
    ),
  spared: z.array(namedObject).describe(`The first ${MOST_PREVIEWED} that would go now, and with the draft would stay`),
  totals: z.object({ goes: z.int(), needsApproval: z.int(), reported: z.int(), notYet: z.int(), spared: z.int() }),
});
export type PreviewedDeletions = z.infer<typeof previewedDeletions>;

const byVerdict = z.record(z.string(), z.int());

export const draftPreview = z.object({
  complete: z.boolean().describe('False when it stopped at its limit, so that more may change'),
  examined: z.int().describe('How many objects were judged'),
  scope: logRange.shape.scope,
  deletions: previewedDeletions,
  before: byVerdict.describe("The examined objects' findings under the policies in force, by verdict"),
  after: byVerdict.describe('The same with the draft'),
  changed: z
    .int()
    .describe(
      'How many findings appear, end, or change their reason, their expiry, or whether they have been unused for long enough',
    ),
  changes: z
    .array(z.object({ object: objectRef, policy: z.string(), before: finding.optional(), after: finding.optional() }))
    .describe(`The first ${MOST_PREVIEWED}, those that become Orphan or Stray first`),
  gaps: z.array(logGap).describe('What the draft reads and the recorded state lacks'),
});
export type DraftPreview = z.infer<typeof draftPreview>;

export const draftReplayRequest = draft.extend({ since: moment.optional() });
export type DraftReplayRequest = z.infer<typeof draftReplayRequest>;

const replayTotals = z.object({ items: z.int(), more: z.int(), spared: z.int(), waiting: z.int(), plans: z.int() });
export type ReplayTotals = z.infer<typeof replayTotals>;

export const draftReplay = replayed.extend({
  totals: replayTotals.describe(
    `Each list has its first ${MOST_PREVIEWED}, the draft's own first. \`more\` counts the items that really stayed`,
  ),
  ownTotals: replayTotals.describe('The same, for what is marked `own`'),
});
export type DraftReplay = z.infer<typeof draftReplay>;
