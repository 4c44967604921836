// Cuts an event of audit.k8s.io/v1 down to what names a requester. The result is a valid event again, so the command can
// cut a log before it sends it, and the server can treat that like the webhook's events.
import { z } from 'zod';
import { identifier, timestamp } from '#contracts';

/** Set to `false` in place of the DeleteOptions that showed it. */
export const DRY_RUN = 'gleaner.dev/dry-run';
const LONGEST_USER_AGENT = 256;
const SELECTORS = ['labelSelector', 'fieldSelector'];

const user = z.object({ username: identifier });
const part = identifier.or(z.literal('')).optional();

/** These bounds keep what no API server writes from failing in the database, along with the rest of its batch. */
const namespace = identifier.max(63).or(z.literal('')).optional();
/** A log store may have rewritten it with a space, or with an offset that has no colon. */
const time = z
  .string()
  .transform((text) => text.replace(' ', 'T').replace(/([+-]\d\d)(\d\d)$/, '$1:$2'))
  .pipe(timestamp.startsWith('2'));

const succeeded = z.object({
  auditID: z.string().transform((id) => id.slice(0, 64)),
  stage: z.literal('ResponseComplete'),
  verb: z.enum(['delete', 'deletecollection', 'update', 'patch', 'create']),
  requestURI: z.string(),
  user,
  impersonatedUser: user.nullish(),
  userAgent: z
    .string()
    .transform((agent) => agent.slice(0, LONGEST_USER_AGENT))
    .nullish(),
  objectRef: z.object({ apiGroup: part, resource: identifier, namespace, name: part, uid: part, subresource: part }),
  responseStatus: z.object({ code: z.coerce.number().min(200).max(202), details: z.object({ uid: part }).nullish() }),
  requestReceivedTimestamp: time,
  stageTimestamp: time,
  annotations: z.object({ [DRY_RUN]: z.literal('false').optional() }).nullish(),
});
export type WriteEvent = z.infer<typeof succeeded>;

const options = z.object({ dryRun: z.array(z.string()).nullish() });
const deleteOptions = z.union([
  options.extend({ kind: z.literal('DeleteOptions') }),
  z
    .object({ kind: z.literal('Eviction'), deleteOptions: options.nullish() })
    .transform((body) => body.deleteOptions ?? {}),
]);

export const queryOf = ({ requestURI }: WriteEvent): URLSearchParams =>
  new URLSearchParams(requestURI.replace(/^[^?]*/, ''));

export const deletes = ({ verb }: WriteEvent): boolean => verb !== 'update' && verb !== 'patch';

/** Nearly all of a log is these, and a failed parse is slow. */
function isPlainlyOther(given: unknown): boolean {
  const { verb, stage } = (given ?? {}) as Record<string, unknown>;
  return verb === 'get' || verb === 'list' || verb === 'watch' || stage === 'RequestReceived';
}

function changesObject({ verb, objectRef: { name, subresource }, responseStatus: { code } }: WriteEvent): boolean {
  if (verb === 'deletecollection') return true;
  if (!name) return false;
  if (verb === 'create') return subresource === 'eviction';
  if (verb === 'delete') return !subresource;
  // An apply that answers 201 made the object. A write of the status may change labels and annotations too.
  return code === 200 && (!subresource || subresource === 'status');
}

/** Undefined if the event does not show it: a delete's options are usually in its body. */
function isDryRun(event: WriteEvent, body: unknown): boolean | undefined {
  const inQuery = queryOf(event).has('dryRun');
  if (!deletes(event)) return inQuery;
  const given = deleteOptions.safeParse(body).data;
  // The API server ignores the query of a delete that has a body.
  if (given) return Boolean(given.dryRun?.length) || (inQuery && event.verb === 'create');
  return inQuery || (event.annotations?.[DRY_RUN] ? false : undefined);
}

/** The field that makes the event of a successful write unreadable, if one does. */
export function faultIn(given: object): string | undefined {
  if (isPlainlyOther(given)) return undefined;
  const fields = succeeded.safeParse(given).error?.issues.map(({ path }) => path.join('.')) ?? [];
  const isOther = (field: string): boolean => /^(stage|verb|objectRef|responseStatus(\.code)?)$/.test(field);
  return fields.some(isOther) ? undefined : fields[0];
}

/** Gives nothing for an event that cannot be a deletion or a relabel. No part of a body is in the result. */
export function cutDown(given: unknown): WriteEvent | undefined {
  const event = isPlainlyOther(given) ? undefined : succeeded.safeParse(given).data;
  if (!event || !changesObject(event)) return undefined;
  const dryRun = isDryRun(event, (given as { requestObject?: unknown }).requestObject);
  if (dryRun) return undefined;
  const selectors = [...queryOf(event)].filter(([key]) => event.verb === 'deletecollection' && SELECTORS.includes(key));
  return {
    ...event,
    requestURI: `?${new URLSearchParams(selectors).toString()}`,
    annotations: dryRun === false && deletes(event) ? { [DRY_RUN]: 'false' } : undefined,
  };
}
