import { z } from 'zod';
import { UsageError } from '../errors.js';
import { REASONS, VERDICTS } from '../findings.js';
import { spanOf } from '../text/moments.js';
import { AUDIT_ACTIONS, AUDIT_OUTCOMES, COUNT_FIELDS, type CountField, PLAN_STATES } from './shapes.js';

export const LARGEST_PAGE = 5000;

export const text = z
  .string('give it once')
  .min(1, 'it is empty')
  .max(1024, 'it is longer than 1024 characters')
  .regex(/^[^\0]*$/, 'it holds a NUL character');

/** One of the names, in any letter case. */
const oneOf = <Name extends string>(names: readonly Name[]) =>
  z.preprocess(
    (value) => names.find((name) => name.toLowerCase() === String(value).toLowerCase()) ?? value,
    z.enum(names, `use one of ${names.join(', ')}`),
  );

/** A time as Gleaner prints one, a date, a month, or a duration ago. */
export const moment = text.refine(
  (value) => spanOf(value, 0) !== undefined,
  'use a time with its zone, such as 2026-01-31T09:00:00Z, a date, or a duration ago, such as 1h30m',
);

/** `rangeOf` reads these. */
export const timeRange = {
  since: moment.describe('From the start of this time, date or month, or from this long ago'),
  until: moment.describe('To the end of this second, minute, date or month, or to this long ago'),
};

/** What was done to which objects, and when. */
export const objectFilters = {
  cluster: text,
  namespace: text,
  kind: text,
  name: text,
  policy: text,
  owner: text,
  ...timeRange,
};

export const pageParameters = {
  limit: z.coerce
    .number('use a whole number')
    .int('use a whole number')
    .min(1, 'the least is 1')
    .max(LARGEST_PAGE, `the most is ${LARGEST_PAGE}`),
  cursor: text,
};

const shared = { ...objectFilters, plan: text, ...pageParameters };

/** The id of the group of the findings that name no owner. */
export const NO_OWNER = 'none';

export const findingFilter = z
  .strictObject({
    ...shared,
    verdict: oneOf(VERDICTS),
    reason: oneOf(REASONS),
    search: text
      .refine((words) => !words.includes('\n'), 'it holds a line break; give one line')
      .describe(
        "Plain text, in any letter case, in the object's name, namespace or kind, or the deciding owner's name",
      ),
    group: text
      .refine(
        (id) => id === NO_OWNER || /^[0-9a-f]{13}$/.test(id),
        'it is not one that Gleaner gave; pass the `id` of a group',
      )
      .describe('The `id` of a group of findings'),
    all: z.stringbool('use true or false'),
  })
  .partial();
export type FindingFilter = z.infer<typeof findingFilter>;

export const planFilter = z
  .strictObject({
    ...shared,
    state: oneOf(PLAN_STATES),
    failing: z.stringbool('use true or false').describe('Whether it has a `failure`'),
  })
  .partial();
export type PlanFilter = z.infer<typeof planFilter>;

const recordFilter = z
  .strictObject({
    ...shared,
    actor: text,
    approvedBy: text,
    action: oneOf(AUDIT_ACTIONS),
    outcome: oneOf(AUDIT_OUTCOMES),
    withDependents: z
      .stringbool('use true or false')
      .describe(
        'With `name`: also the records of what that object owned or took along. `cluster`, `namespace` and `kind` then describe that object',
      ),
  })
  .partial();

export const auditFilter = recordFilter.extend({
  order: oneOf(['oldest', 'newest']).optional().describe('Which records come first. The default is oldest'),
});
export type AuditFilter = z.infer<typeof auditFilter>;

export const exportQuery = recordFilter
  .omit({ limit: true, cursor: true })
  .extend({ format: oneOf(['csv', 'ndjson']) });
export type ExportQuery = z.infer<typeof exportQuery>;

/** The fields in a list with commas, each once. `approved-by` is `approvedBy`. Undefined if one is unknown. */
export function countFields(list: string): CountField[] | undefined {
  const spelled = list.toLowerCase().replaceAll('-', '').split(',');
  const fields = spelled.map((word) => COUNT_FIELDS.find((field) => field.toLowerCase() === word.trim()));
  return fields.every((field) => field !== undefined) ? [...new Set(fields)] : undefined;
}

const FIELD_LIST = `one or more of ${COUNT_FIELDS.join(', ')}, with commas`;

export const countQuery = recordFilter.extend({
  countBy: z
    .string(`give it once, as ${FIELD_LIST}`)
    .refine((list) => countFields(list) !== undefined, `use ${FIELD_LIST}`)
    .describe(`What to group by: ${FIELD_LIST}`),
});
export type CountQuery = z.infer<typeof countQuery>;

export type SharedFilter = Pick<AuditFilter, keyof typeof shared>;

export const noParameters = z.strictObject({});

export const chainQuery = z.strictObject({
  anchor: z
    .string()
    .regex(/^[0-9a-f]{64}$/, 'it is not a hash; use a head that `audit verify` printed')
    .optional(),
});

/** Parses parameters, or names the first that is wrong. `nameOf` gives a parameter's name as the user wrote it. */
export function valid<Shape extends z.ZodType>(
  schema: Shape,
  input: unknown,
  nameOf = (key: string): string => key,
): z.infer<Shape> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue?.code === 'unrecognized_keys')
    throw new UsageError(`${nameOf(issue.keys[0] ?? '')}: there is no such parameter; leave it out`);
  throw new UsageError(`${nameOf(issue?.path.join('.') || 'the request')}: ${issue?.message}`);
}
