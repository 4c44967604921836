// Findings and plans in answers whose size does not grow with the fleet.
import { z } from 'zod';
import { APPROVAL_REASONS, VERDICTS, finding } from '../findings.js';
import { ownerRef } from '../refs.js';
import { pageParameters } from './filters.js';
import { planRestores } from './restored.js';
import { plan, planContent, plannedObject } from './shapes.js';

/** How many findings a group shows, and how many of each list a plan's detail does. */
export const SAMPLE = { ofGroup: 5, ofPlan: 50 } as const;

const next = z.string().optional().describe('The cursor of the following page');
const tally = z.record(z.string(), z.int());

export const findingCounts = z.object({
  items: z.array(z.object({ policy: z.string(), cluster: z.string(), verdict: z.enum(VERDICTS), count: z.int() })),
});
export type FindingCounts = z.infer<typeof findingCounts>;

export const findingGroup = z.object({
  id: z.string().describe('Opaque. As `group`, it lists the findings of this group'),
  owner: ownerRef.optional().describe('The deciding owner. Absent for the findings that name none'),
  count: z.int(),
  verdicts: tally.describe('How many have each verdict'),
  findings: z.array(finding).describe(`The first ${SAMPLE.ofGroup}`),
});
export type FindingGroup = z.infer<typeof findingGroup>;

export const findingGroups = z.object({
  items: z.array(findingGroup).describe('The largest first'),
  next,
  total: z.object({ groups: z.int(), findings: z.int() }).describe('Of all pages'),
});
export type FindingGroups = z.infer<typeof findingGroups>;

export const planSummary = plan.omit({ objects: true, contents: true, knockOn: true }).extend({
  counts: tally.describe('How many of its objects are in each state'),
});
export type PlanSummary = z.infer<typeof planSummary>;

export const planSummaries = z.object({ items: z.array(planSummary).describe('The newest first'), next });
export type PlanSummaries = z.infer<typeof planSummaries>;

export const planItem = plannedObject.extend({
  rank: z.int().describe('0: webhooks and APIServices; 1: the rest; 2: RBAC; 3: CRDs and Namespaces'),
  contents: z.int().describe('How many objects it takes along, as a Namespace or CRD'),
  needs: z.array(z.enum(APPROVAL_REASONS)).describe('What a person must approve on its account'),
});
export type PlanItem = z.infer<typeof planItem>;

export const planItemQuery = z.strictObject(pageParameters).partial();
export type PlanItemQuery = z.infer<typeof planItemQuery>;

export const planItems = z.object({ items: z.array(planItem).describe('In the order of deletion'), next });
export type PlanItems = z.infer<typeof planItems>;

const sampled = <Item extends z.ZodType>(item: Item, what: string) =>
  z.object({ count: z.int(), items: z.array(item).describe(`The first ${SAMPLE.ofPlan}`) }).describe(what);

export const planDetail = planSummary.extend({
  now: z.string().describe("The database's clock, against which `dueAt` counts"),
  kept: sampled(finding, "The owner's other dependents under this policy and in this cluster that are Kept or Unknown"),
  dataLoss: sampled(
    planItem,
    'Its volumes, claims and snapshots, and the objects that take one along, whether or not the policy allows that',
  ),
  contents: sampled(planContent, 'What its objects take along: data first, and what is regenerated last'),
  restorable: z.int().describe('How many of the objects that it deleted still have a backup'),
  ...planRestores.shape,
});
export type PlanDetail = z.infer<typeof planDetail>;
