// The ownership graph around one object.
import { z } from 'zod';
import { APPROVAL_REASONS, REASONS, VERDICTS, finding } from '../findings.js';
import { objectRef, ownerRef } from '../refs.js';
import { heldByWindows } from '../windows.js';
import { blindSpell, objectQuery } from './past.js';

export const TREE_LIMITS = {
  depth: { usual: 10, most: 100 },
  fanOut: { usual: 50, most: 10_000 },
  maxNodes: { usual: 1000, most: 10_000 },
} as const;
export type TreeLimit = keyof typeof TREE_LIMITS;

/** A forecast stops after looking at this many objects, or after this many waves of deletions. */
export const FORECAST_LIMITS = { objects: 10_000, waves: 100 } as const;

function limit(name: TreeLimit, what: string) {
  const { usual, most } = TREE_LIMITS[name];
  return z.coerce
    .number('use a whole number')
    .int('use a whole number')
    .min(1, 'the least is 1')
    .max(most, `the most is ${most}`)
    .optional()
    .describe(`${what} (default ${usual})`);
}

const direction = z.enum(['up', 'down', 'both'], 'use up, down or both');

export const treeQuery = objectQuery
  .extend({
    direction: direction.optional().describe('Owners, dependents or both (the default)'),
    depth: limit('depth', 'Steps from the root'),
    fanOut: limit('fanOut', 'Dependents, or owners, of one node'),
    maxNodes: limit('maxNodes', 'Nodes in all'),
    ifDeleted: z.stringbool('use true or false').optional().describe('Forecast what deleting it now would take'),
  })
  .refine(({ ifDeleted, at }) => !ifDeleted || at === undefined, {
    path: ['at'],
    error: 'a forecast of a deletion is for the present only; leave the time out',
  })
  .refine(({ ifDeleted, direction }) => !ifDeleted || direction !== 'up', {
    path: ['direction'],
    error: 'a forecast of a deletion looks down; leave the direction out',
  });
export type TreeQuery = z.infer<typeof treeQuery>;

const judgement = {
  policy: z.string().optional(),
  verdict: z.enum(VERDICTS).optional(),
  reason: z.enum(REASONS).optional(),
  message: z.string().optional(),
};

export const treeFate = z.object({
  outcome: z.enum(['Goes', 'Reported', 'Stays']).describe('Reported: it stays, but only since the mode is Audit'),
  by: z
    .enum(['Request', 'Gleaner', 'Collector', 'Container'])
    .optional()
    .describe("What deletes it: the supposed request, a policy, Kubernetes' collector, or its Namespace or CRD"),
  ...judgement,
  evidence: finding.shape.evidence,
  graceSeconds: z.number().optional().describe("The policy's grace period"),
  afterSeconds: z
    .number()
    .optional()
    .describe('The grace periods and the waits for windows from the root to here, added up'),
  needs: z.array(z.enum(APPROVAL_REASONS)).optional().describe('Why its own plan would wait for a person'),
  paused: z.boolean().optional().describe('A pause would hold its own plan'),
  ...heldByWindows,
  held: z
    .boolean()
    .optional()
    .describe('It goes only after an approval, a resume or a change of a window, here or further up'),
  finalizers: z.array(z.string()).optional().describe('These can hold its deletion up'),
});
export type TreeFate = z.infer<typeof treeFate>;

export const treeNode = z.object({
  id: z.string().describe('Opaque, and the same in every answer'),
  object: ownerRef,
  state: z
    .enum(['Live', 'Terminating', 'Gone', 'Forgotten', 'NotYetSeen', 'NeverSeen', 'Unwatched'])
    .describe(
      "At the graph's time. Forgotten: its cluster was replaced or retired. NeverSeen: its kind is watched, but it has not been recorded. Unwatched: its kind is not",
    ),
  gone: z
    .object({
      time: z.string().describe('When it was seen to be gone'),
      lastSeen: z.string().optional().describe('Set when it went unseen, between this and `time`'),
      by: z
        .enum(['Gleaner', 'PerhapsGleaner', 'Other'])
        .describe(
          'PerhapsGleaner: a plan found it gone, or deleted its Namespace and has no backup of it. Other: no audit record names Gleaner',
        ),
      plan: z.string().optional(),
      policy: z.string().optional(),
      container: objectRef.optional().describe('The Namespace or CRD that Gleaner deleted, and it with that'),
    })
    .optional()
    .describe("Its deletion, also if that came after the graph's time"),
  fate: treeFate.optional().describe('With ifDeleted'),
});
export type TreeNode = z.infer<typeof treeNode>;

export const treeEdge = z.object({
  owner: z.string().describe("A node's id"),
  dependent: z.string().describe("A node's id"),
  type: z
    .enum(['Policy', 'OwnerReference', 'Container', 'Effect'])
    .describe('The last two only with ifDeleted. Effect: no owner, but its deletion changes the verdict'),
  ...judgement,
  plan: z.string().optional(),
  controller: z.boolean().optional().describe('Of an ownerReference'),
});
export type TreeEdge = z.infer<typeof treeEdge>;

export const treeOmission = z.object({
  node: z.string(),
  direction: z.enum(['up', 'down']),
  count: z.number().describe("How many of the node's own owners or dependents have no edge here"),
  limit: z.enum(['depth', 'fanOut', 'maxNodes']).describe('The parameter to raise'),
});
export type TreeOmission = z.infer<typeof treeOmission>;

export const treeForecast = z.object({
  complete: z.boolean().describe('False when it stopped at its limit: more may go, and what stays may not'),
  examined: z.number().describe('Objects looked at'),
  totals: z
    .object({
      goes: z.number(),
      byGleaner: z.number(),
      byCollector: z.number(),
      withContainer: z.number(),
      held: z.number().describe('Of those that go, the ones that wait for a person'),
      reported: z.number(),
      stays: z.number(),
    })
    .describe('Of all affected objects but the root, whether or not they are nodes'),
  budgets: z
    .array(
      z.object({
        policy: z.string(),
        exceeded: z.boolean().describe('With what is spent and planned already'),
        deletions: z.number().describe('What this would add, in the cluster where that is most'),
        owners: z.number().describe('The lost owners that this would add'),
        budget: z.object({
          deletions: z.number(),
          owners: z.number(),
          percent: z.number().optional(),
          perSeconds: z.number(),
        }),
      }),
    )
    .describe('For each policy that would delete'),
});
export type TreeForecast = z.infer<typeof treeForecast>;

export const tree = z.object({
  root: z.string().describe("A node's id"),
  time: z.string(),
  view: z
    .enum(['Present', 'Past', 'IfDeleted'])
    .describe('In the present, a node that is gone has the edges that it had when it went'),
  limits: z.object({ direction, depth: z.number(), fanOut: z.number(), maxNodes: z.number() }),
  nodes: z.array(treeNode).describe('Each once, the root first'),
  edges: z.array(treeEdge),
  ownerless: z
    .array(z.object({ ...judgement, plan: z.string().optional() }))
    .optional()
    .describe("The root's findings that name no owner, and so are no edges: those of its lifetime or its use"),
  omitted: z.array(treeOmission),
  outside: z
    .int()
    .optional()
    .describe('How many dependents, or objects in the forecast, are outside your scope and left out'),
  blind: z.array(blindSpell).describe('Streams that the graph rests on, blind at its time or when the root went'),
  prunedBefore: z.string().optional().describe('Objects and links that ended before this may be missing'),
  unlinkedPrunedBefore: z
    .string()
    .optional()
    .describe('Deleted objects that no policy linked may be missing if they went before this time.'),
  forecast: treeForecast.optional(),
});
export type Tree = z.infer<typeof tree>;
