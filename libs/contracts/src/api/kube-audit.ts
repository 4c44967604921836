// The API server's audit events, and what they tell of who deleted or relabelled an object.
import { z } from 'zod';

/** The API server sends up to 400 events at a time, with their bodies if its policy asks for those. */
export const LARGEST_KUBE_AUDIT_BYTES = 32 * 2 ** 20;
const MOST_EVENTS = 10_000;

/** Each event is checked by itself, so that an odd one does not cost the rest of its batch. */
export const kubeAuditEvents = z.object({
  items: z
    .array(z.unknown(), 'send an EventList of audit.k8s.io/v1, as the audit webhook does')
    .max(MOST_EVENTS, `send at most ${MOST_EVENTS} events at a time`)
    .describe('Events of audit.k8s.io/v1. Their request and response bodies are never stored.'),
});

export const kubeAuditReport = z.object({
  added: z.int().describe('Requests that fit a recorded deletion or relabel, and were new.'),
  waiting: z.int().describe('New requests that are kept until the watcher has reported on their time.'),
  known: z.int().describe('Requests that were stored already.'),
  ignored: z.int().describe('All other events.'),
});
export type KubeAuditReport = z.infer<typeof kubeAuditReport>;

export const requester = z.object({
  user: z.string().describe('Who authenticated to the API server.'),
  impersonatedUser: z.string().optional().describe('Whom that user acted as, as with kubectl --as.'),
  userAgent: z.string().optional().describe('What the client says that it is. Nothing checks it.'),
});
export type Requester = z.infer<typeof requester>;

export const AUTHOR_DOUBTS = [
  'SeveralFit',
  'TimeDiffers',
  'FieldSelector',
  'EventsMissing',
  'OthersNearby',
  'Blind',
] as const;
export type AuthorDoubt = (typeof AUTHOR_DOUBTS)[number];

/** Without audit events that fit, it has none of these. */
export const authorship = z.object({
  by: requester.optional().describe("Whose request did it, by the API server's audit events."),
  candidates: z.array(requester).optional().describe('In place of `by`: who may have done it, earliest first.'),
  doubt: z.enum(AUTHOR_DOUBTS).optional().describe('Why there are only candidates, or why `by` is only probable.'),
});
export type Authorship = z.infer<typeof authorship>;
