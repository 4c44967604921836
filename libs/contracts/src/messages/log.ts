// The event log as it leaves the database: over the API, and in an export.
import { z } from 'zod';
import { limit } from '../api/access.js';
import { moment, pageParameters } from '../api/filters.js';
import { pauseRef } from '../api/pauses.js';
import { catalogue, snapshot, timestamp } from '../objects.js';
import { windowEntry } from '../windows.js';
import { policyEntry } from './messages.js';

export const EXPORT_FORMAT = 1;

const deletedBy = z.object({ plan: z.string(), policy: z.string(), approvedBy: z.string().optional() });
export type DeletedBy = z.infer<typeof deletedBy>;

const inCluster = { cluster: z.string() };
const inStream = { ...inCluster, kind: z.string() };
const ofObject = {
  ...inStream,
  uid: z.string(),
  deletedBy: deletedBy.optional().describe('On the events of a deletion that Gleaner made.'),
};
const decided = { actor: z.string(), reason: z.string().optional() };

const event = <const Types extends readonly string[], Place extends z.ZodRawShape, Data extends z.ZodType>(
  types: Types,
  place: Place,
  data: Data,
) => z.object({ id: z.int(), time: timestamp, type: z.enum(types), ...place, data });

const observed = event(
  ['object.created', 'object.relabeled', 'object.changed', 'object.reread'],
  ofObject,
  z.object({
    via: z.enum(['list', 'watch']),
    object: snapshot,
    since: timestamp,
    paths: z.array(z.string()).optional(),
  }),
);
const deleted = event(
  ['object.deleted'],
  ofObject,
  z.discriminatedUnion('via', [
    z.object({ via: z.literal('watch'), object: snapshot }),
    z.object({ via: z.literal('list'), livedUntil: timestamp }),
  ]),
);

export const loggedEvent = z.discriminatedUnion('type', [
  observed,
  deleted,
  event(
    ['stream.listed'],
    inStream,
    z.object({
      paths: z.array(z.string()),
      gap: z
        .object({ since: timestamp.optional(), until: timestamp })
        .optional()
        .describe('The time before this list that went unseen. Without since: all of it.'),
    }),
  ),
  event(['stream.blind'], inStream, z.object({ reason: z.string() })),
  event(['stream.stopped'], inStream, z.object({})),
  event(['cluster.catalogue'], inCluster, catalogue.extend({ fingerprint: z.string() })),
  event(['cluster.fingerprint'], inCluster, z.object({ known: z.string().nullable(), offered: z.string().nullable() })),
  event(
    ['cluster.accepted', 'cluster.retired'],
    inCluster,
    z.object({ fingerprint: z.string().optional(), ...decided }),
  ),
  event(['policies.changed'], {}, z.object({ revision: z.string(), policies: z.array(policyEntry) })),
  event(['windows.changed'], {}, z.object({ windows: z.array(windowEntry) })),
  event(
    ['deletion.refused'],
    ofObject,
    z.object({
      plan: z.string(),
      policy: z.string(),
      loss: z.string(),
      reason: z.string().optional(),
      message: z.string(),
    }),
  ),
  event(
    ['plan.approved', 'plan.rejected'],
    inCluster,
    z.object({ plan: z.string(), reasons: z.array(z.string()), uids: z.array(z.string()).optional(), ...decided }),
  ),
  event(
    ['plan.snoozed'],
    inCluster,
    z.object({
      plan: z.string(),
      uids: z.array(z.string()),
      until: timestamp.describe('It replaces an earlier snooze of the same plan.'),
      heldLoss: z.string().optional().describe('Set if the budget held the plan. That loss needs approval again.'),
      ...decided,
    }),
  ),
  event(
    ['paused', 'resumed'],
    { cluster: z.string().optional() },
    z.object({
      policy: z.string().optional(),
      pause: pauseRef.optional().describe('Absent from the events of a release in which a scope had only one pause.'),
      ...decided,
    }),
  ),
]);
export type LoggedEvent = z.infer<typeof loggedEvent>;
export type ObjectEvent = z.infer<typeof observed> | z.infer<typeof deleted>;

export const isObjectEvent = (each: LoggedEvent): each is ObjectEvent => each.type.startsWith('object.');

export const logQuery = z.strictObject({ since: moment, until: moment, ...pageParameters }).partial();
export type LogQuery = z.infer<typeof logQuery>;

/** A time range of the event log. */
export const logRange = z.object({
  since: timestamp
    .optional()
    .describe('Earlier events are the snapshot: only those that the state at this time needs.'),
  until: timestamp,
  prunedBefore: timestamp.optional().describe('Set when the range was cut, since earlier events were pruned.'),
  unlinkedPrunedBefore: timestamp
    .optional()
    .describe('Set when the range may lack objects that no policy linked and that were deleted before this time.'),
  scope: z.array(limit).readonly().optional().describe('Set when it has only the events within these limits.'),
});
export type LogRange = z.infer<typeof logRange>;

export const logPage = logRange.extend({ items: z.array(loggedEvent), next: z.string().optional() });
export type LogPage = z.infer<typeof logPage>;
