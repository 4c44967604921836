import { z } from 'zod';
import { objectRef } from '../refs.js';
import { auditFilter, findingFilter } from './filters.js';
import { authorship } from './kube-audit.js';
import { blindSpell, objectQuery } from './past.js';
import { attribution } from './why.js';

export const historyQuery = objectQuery.extend({
  limit: findingFilter.shape.limit,
  cursor: findingFilter.shape.cursor,
  order: auditFilter.shape.order.describe('Which events come first. The default is oldest'),
});
export type HistoryRequest = z.infer<typeof historyQuery>;

export const fieldChange = z.object({
  field: z.enum(['label', 'annotation', 'ownerReference', 'finalizer', 'deletionTimestamp', 'path']),
  key: z.string().optional().describe('The key, the finalizer, the KIND/NAME of a reference, or a JSON pointer.'),
  change: z.enum(['added', 'removed', 'changed']),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
  digestOnly: z
    .boolean()
    .optional()
    .describe('No values are given, as only a digest of the annotation was kept, or for a Secret only its key.'),
});
export type FieldChange = z.infer<typeof fieldChange>;

export const historyEvent = z.object({
  time: z.string().describe('When it was seen.'),
  type: z.enum(['created', 'relabeled', 'changed', 'deleted']),
  object: objectRef,
  via: z.enum(['list', 'watch']).describe('What a list shows may have happened earlier.'),
  incarnation: z.int().describe('Which of the recorded objects of that name, from 1.'),
  diff: z.array(fieldChange).optional().describe('Against the version before. Absent if that was pruned.'),
  diffOmitted: z.int().optional().describe('How many more changes there were.'),
  createdAt: z.string().optional().describe('Of a created: when the object was really made.'),
  goneAfter: z.string().optional().describe('Of a deleted seen in a list: it went between this and time.'),
  deletion: attribution.optional().describe('Of a deleted: whose deletion it was.'),
  ...authorship.shape,
});
export type HistoryEvent = z.infer<typeof historyEvent>;

export const history = z.object({
  items: z.array(historyEvent).describe('By incarnation, and oldest first unless `order` says otherwise.'),
  next: z.string().optional().describe('The cursor of the following page.'),
  blindSpells: z.array(blindSpell).describe("The blind periods that overlap the objects' lives."),
  prunedBefore: z.string().optional().describe('The events before this time were pruned.'),
  unlinkedPrunedBefore: z
    .string()
    .optional()
    .describe('Deleted objects that no policy linked may be missing if they went before this time.'),
  absence: z
    .object({ reason: z.enum(['NotWatched', 'NeverSeen', 'Pruned']), message: z.string() })
    .optional()
    .describe('Why there are no events.'),
});
export type History = z.infer<typeof history>;
