import { z } from 'zod';
import { DURATION } from '#contracts';
import { PACKS } from '../packs/catalogue.js';

export const POLICY_API_VERSION = 'gleaner.dev/v1alpha1';
export const POLICY_KIND = 'OwnershipPolicy';
export const MAX_LINKS = 64;
export const MAX_LIST_ITEMS = 1000;

const DNS_LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_SUBDOMAIN = `${DNS_LABEL}(?:\\.${DNS_LABEL})*`;
const LABEL_TEXT = '[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const KIND = '[A-Za-z][-A-Za-z0-9]*(?:\\.[-A-Za-z0-9]+)*';

const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
const text = (longest: number, pattern: string, message: string) =>
  z.string().max(longest, { abort: true }).regex(whole(pattern), message);
const printableText = (longest: number) =>
  text(longest, '[^\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f]*', 'has a control character; remove it').min(1);
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).max(MAX_LIST_ITEMS);

export const NAMESPACE_NAME = whole(`(?=.{1,63}$)${DNS_LABEL}`);
export const LABEL_VALUE = whole(LABEL_TEXT);

const KIND_FIX = 'write Kind or Kind.group, as in Deployment.apps';
const kind = text(317, KIND, `must name one kind; ${KIND_FIX}`);
const duration = z
  .string()
  .regex(DURATION, 'is not a duration; use the units w, d, h, m and s in that order, as in 0s, 90s, 1h30m or 7d');
const labelKey = text(
  317,
  `(?:${DNS_SUBDOMAIN}/)?${LABEL_TEXT}`,
  'is not a valid key; write a name with an optional prefix, as in example.com/owner',
);
const annotationKey = text(
  317,
  `(?:[-A-Za-z0-9.]+/)?${LABEL_TEXT}`,
  'is not a valid key; write a name with an optional prefix, as in example.com/owner',
);
const labelValue = text(
  63,
  `(?:${LABEL_TEXT})?`,
  "is not a label value; use letters, digits, '-', '_' and '.', with a letter or digit at each end",
);
const namespaceGlob = text(
  253,
  '[-a-z0-9*?]+',
  "can match no namespace; give one name or glob in each item, from a-z, 0-9, '-', '*' and '?'",
);
const expression = z.string();

const forNamespaces = expression
  .optional()
  .describe("A CEL expression that gives Namespaces' names, or '*'. picks is tried with each as namespaceObject.");

const source = z.strictObject({
  label: labelKey.optional().describe("Takes the value of the dependent's label with this key."),
  annotation: annotationKey.optional().describe("Takes the value of the dependent's annotation with this key."),
  expr: expression.optional().describe('Takes the result of a CEL expression over object and namespaceObject.'),
  pattern: z.string().optional().describe('An RE2 regular expression whose first group is the value.'),
});
const value = z.union([z.string(), source]);

const requirement = z.strictObject({
  key: labelKey.describe('The label to test.'),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How to test it.'),
  values: listOf(labelValue).optional().describe('The values for In and NotIn.'),
});
const selector = z.strictObject({
  matchLabels: z.record(labelKey, labelValue).optional().describe('Labels that must all have these values.'),
  matchExpressions: listOf(requirement).optional().describe('Tests that must all pass.'),
});

const dependents = z.strictObject({
  kinds: listOf(text(317, `\\*|${KIND}`, `is not a kind; ${KIND_FIX}, or '*'`))
    .min(1, `is empty, so the policy would cover nothing; ${KIND_FIX}`)
    .describe(
      "Kind or Kind.group, spelled as for kubectl. '*' is every kind but regenerated ones and holders of data.",
    ),
  scope: z.enum(['Namespaced', 'Cluster']).optional().describe('Only kinds of this scope. Default: both.'),
  clusters: listOf(z.string().min(1).max(1024))
    .min(1, 'is empty, which could mean all clusters or none; list some, or remove the field for all')
    .optional()
    .describe('Names or globs of clusters. Default: all.'),
  namespaces: listOf(namespaceGlob)
    .min(1, 'is empty, which could mean all namespaces or none; list some, or remove the field for all')
    .optional()
    .describe('Names or globs of namespaces. Default: all.'),
  excludeNamespaces: listOf(namespaceGlob).optional().describe('Names or globs of namespaces to leave out.'),
  selector: selector.optional().describe('A label selector that dependents must match.'),
  where: expression.optional().describe('A CEL condition over object and namespaceObject that dependents must meet.'),
});

const inventory = z.strictObject({
  expr: expression
    .optional()
    .describe('A CEL expression over owner that gives a list of {group, kind, namespace, name}, or null for no list.'),
  remoteIf: expression.optional().describe('A CEL condition over owner that is true if it deploys to another cluster.'),
  helm: z.literal(true).optional().describe("Reads the manifests and hooks in a Helm release's revisions."),
});

const question = z.strictObject({
  expr: expression.describe('A CEL condition. owner is null if it was never seen.'),
  message: printableText(500).describe('What the person who decides should know.'),
  anyOwner: z
    .boolean()
    .optional()
    .describe('Tries expr on every live object that the link finds, whether or not it picks.'),
});

const link = z.strictObject({
  kind: kind.describe("The owner's kind: Kind or Kind.group."),
  displayName: printableText(63)
    .optional()
    .describe('What people call such an owner, where its kind would mislead, as in Juju application.'),
  cluster: value.optional().describe("The owner's cluster. Default: the dependent's."),
  namespace: value.optional().describe("A namespaced owner's namespace, or '*' for any. Default: the dependent's."),
  name: value
    .optional()
    .describe("The owner's name. An expression may give a list of names, or of {namespace, name}, for several owners."),
  uid: value.optional().describe("The owner's UID."),
  labels: z.record(labelKey, value).optional().describe("Maps the owner's label keys to the values that they have."),
  ownerReference: z.boolean().optional().describe("Links through the dependent's ownerReferences to this kind."),
  picks: expression.optional().describe('A CEL condition by which owner picks object as its dependent.'),
  forNamespaces,
  strayIf: expression
    .optional()
    .describe(
      'A CEL condition. An object that nobody picks is a stray if it is true of a live owner. It needs no picks.',
    ),
  inventory: inventory.optional().describe("The owner's own list of what it made. Only what it lists goes unasked."),
  askIf: z.array(question).max(MAX_LINKS).optional().describe('Conditions under which a deletion needs approval.'),
  deleteUnless: expression
    .optional()
    .describe('A CEL condition. A live owner for which it is false gives the object up.'),
  retainIf: expression.optional().describe("A CEL condition. When true, the owner's deletion releases the object."),
  whenDropped: z
    .enum(['Keep', 'Collect'])
    .optional()
    .describe('When a live owner stops picking the object: Keep (default) ends the link, Collect deletes it.'),
  successor: z
    .enum(['Inherit', 'Purge'])
    .default('Inherit')
    .describe("Whether an owner re-created under its name inherits its predecessor's dependents, or they are purged."),
  backup: z
    .boolean()
    .optional()
    .describe('Keeps an encrypted backup of every object of this kind, so that a deleted owner can be restored.'),
  backupIf: expression.optional().describe('A CEL condition over owner that limits which objects backup keeps.'),
});

const use = z.strictObject({
  kind: kind.describe("The user's kind: Kind or Kind.group."),
  namespace: value.optional().describe("A namespaced user's namespace, or '*' for any. Default: the dependent's."),
  picks: expression.describe('A CEL condition that is true when owner uses object.'),
  forNamespaces,
  atLeast: z.int().min(1).max(1e9).optional().describe('How many users it takes to keep the object. Default: 1.'),
});

const lister = z.strictObject({
  kind: kind.describe("The owner's kind: Kind or Kind.group."),
  inventory: inventory.describe("The owner's own list of what it made."),
});

const budget = z.strictObject({
  deletions: z.int().min(0).max(1e9).default(500).describe('Deletions in one cluster in the period.'),
  owners: z.int().min(0).max(1e9).default(25).describe('Distinct owners lost across the fleet in the period.'),
  percent: z
    .number()
    .min(0)
    .max(100)
    .optional()
    .describe('Deletions in one cluster in the period, as a share of the objects for which the policy has a verdict.'),
  per: duration.default('1h').describe('The period.'),
});

const expire = z.strictObject({
  after: value.describe("The object's lifetime: a duration, a date, a time or forever."),
  from: source.optional().describe('The time from which a duration counts. Default: its creation.'),
});

const spec = z.strictObject({
  mode: z
    .enum(['Audit', 'Approve', 'Enforce'])
    .default('Audit')
    .describe('Audit only reports, Approve makes every plan wait for a person, and Enforce acts.'),
  grace: duration.default('5m').describe('How long an object must stay deletable before it is deleted.'),
  dependents: dependents.describe('The objects that the policy judges.'),
  ignoreIf: expression
    .optional()
    .describe('A CEL condition. An object for which it is true is no leak, though a live owner still holds it.'),
  owners: z
    .array(link)
    .max(MAX_LINKS)
    .default([])
    .describe('The links from a dependent to its owners. Required, unless there is expire or unusedFor.'),
  expire: expire.optional().describe('Deletes an object when its lifetime ends.'),
  unusedFor: duration.optional().describe('An object that nothing has referred to for this long is a stray.'),
  keepFromOtherPolicies: z
    .boolean()
    .default(true)
    .describe("While false, this policy's live owners keep an object from no other policy."),
  deleteWhen: z
    .enum(['AllOwnersGone', 'AnyOwnerGone'])
    .default('AllOwnersGone')
    .describe('AnyOwnerGone is for objects that need each of their links.'),
  strays: z
    .enum(['Ask', 'Collect', 'Ignore'])
    .optional()
    .describe('What to do with objects whose owner was never seen. Default: Ask, and no strays for picking links.'),
  strayMinAge: duration.default('1h').describe('A younger stray is reported but not collected.'),
  keepNewest: z.int().min(1).max(1e9).optional().describe('Keeps only this many of each kind for each live owner.'),
  keepIfUsedBy: listOf(use).default([]).describe('Live objects that keep what they pick, and never cause a deletion.'),
  keepIfReferenced: z
    .boolean()
    .default(false)
    .describe('Keeps a ConfigMap, Secret, claim or ServiceAccount while anything refers to it. unusedFor implies it.'),
  keepIfListedBy: z.array(lister).max(MAX_LINKS).default([]).describe('Other live owners that hold what they list.'),
  ignoreOwnerKinds: listOf(kind).default([]).describe('Kinds whose ownerReferences do not keep an object.'),
  ignoreKeepMarks: listOf(annotationKey).default([]).describe('Keys of keep marks that do not keep an object.'),
  allowDataLoss: z
    .boolean()
    .default(false)
    .describe('While false, deleting a volume, a claim, a snapshot, or what takes one along needs approval.'),
  budget: budget.prefault({}).describe('How much may go without approval.'),
  marks: listOf(z.enum(['Annotation', 'OwnerReference']))
    .default([])
    .describe('The provenance to write onto dependents, outside Audit mode.'),
});

const stringMap = z.record(z.string(), z.string());
const unread = z.unknown().optional().describe('Standard Kubernetes metadata, which Gleaner does not read.');

const metadata = z.strictObject({
  name: text(
    253,
    DNS_SUBDOMAIN,
    "is not a valid name; use a-z, 0-9, '-' and '.', with a letter or digit at each end",
  ).describe("The policy's name: a DNS subdomain."),
  labels: stringMap.nullish().describe("The policy's own labels."),
  annotations: stringMap.nullish().describe("The policy's own annotations."),
  namespace: unread,
  generateName: unread,
  selfLink: unread,
  uid: unread,
  resourceVersion: unread,
  generation: unread,
  creationTimestamp: unread,
  deletionTimestamp: unread,
  deletionGracePeriodSeconds: unread,
  ownerReferences: unread,
  finalizers: unread,
  managedFields: unread,
});

export const METADATA_FIELDS = Object.keys(metadata.shape);

/** The shape of a policy. What a shape cannot say is in rules.ts. */
export const policySchema = z
  .strictObject({
    apiVersion: z.literal(POLICY_API_VERSION).describe('The version of the format.'),
    kind: z.literal(POLICY_KIND).describe('The kind of this document.'),
    metadata: metadata.describe('Standard Kubernetes metadata.'),
    spec: spec.describe('Which objects are dependents, and who owns them.'),
    status: z.unknown().optional().describe('Written by Gleaner, and ignored when a policy is read.'),
  })
  .describe('Says which objects are dependents and who owns them.');

const packUse = z.strictObject({
  pack: z.enum(PACKS.map(({ name }) => name)).describe('The shipped pack whose policies these fields adjust.'),
  ownerCluster: value
    .optional()
    .describe("The cluster of those of the pack's owners that can be remote. Default: the dependent's."),
  dependents: dependents
    .pick({ clusters: true, namespaces: true, excludeNamespaces: true })
    .optional()
    .describe('Where the pack applies.'),
  expire: z
    .strictObject({ after: duration.describe('How long objects stay.') })
    .optional()
    .describe('For a pack with a fixed lifetime.'),
  backup: z.boolean().optional().describe("Set it to false to keep no backups of the pack's owners."),
  ...spec.pick({
    unusedFor: true,
    mode: true,
    grace: true,
    strays: true,
    strayMinAge: true,
    allowDataLoss: true,
    budget: true,
    marks: true,
  }).shape,
});

/** The short form, which uses a pack without copying it. What it leaves out stays as the pack has it. */
export const packUseSchema = policySchema
  .extend({ spec: packUse.describe('A shipped pack, and how to use it.') })
  .describe('Uses a shipped pack.');

export type PackUse = z.input<typeof packUse>;
export type Spec = z.output<typeof spec>;
export type LinkSpec = z.output<typeof link>;
export type InventorySpec = z.output<typeof inventory>;
export type ValueSpec = z.output<typeof value>;

/** A policy as it was written, without defaults. */
export type PolicyDocument = {
  apiVersion: typeof POLICY_API_VERSION;
  kind: typeof POLICY_KIND;
  metadata: { name: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: z.input<typeof spec>;
};

export const policyJsonSchema = (): Record<string, unknown> => ({
  title: POLICY_KIND,
  ...z.toJSONSchema(z.union([policySchema, packUseSchema]), {
    io: 'input',
    target: 'draft-7',
    // rules.ts checks this for Gleaner itself, with a better message.
    override({ jsonSchema }) {
      if (jsonSchema.properties?.owners && jsonSchema.properties.dependents)
        jsonSchema.anyOf = ['owners', 'expire', 'unusedFor'].map((field) => ({ required: [field] }));
    },
  }),
});
