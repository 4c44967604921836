// The receivers file. It holds secrets, and a slip can put one anywhere in it, so no error quotes it.
import { LineCounter, isMap, isNode, isScalar, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { GLOB_FORMS, UsageError, messageOf } from '#contracts';
import { LABEL_VALUE } from '#policy';
import { explainYamlError } from '#runtime';
import { type Endpoint, parseKeys, parseUrl } from '../webhook/endpoint.js';
import type { Audience } from './audience.js';

const MOST_RECEIVERS = 1000;
const MOST_ITEMS = 100;
const LABEL_KEY = /^([a-z\d]([-a-z\d.]{0,251}[a-z\d])?\/)?[A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?$/;

export interface Receiver {
  readonly audience: Audience;
  readonly endpoint: Endpoint;
}

const text = (fix: string): z.ZodString => z.string(`is missing or is not text; ${fix}`);

const fitting = (form: RegExp, fix: string): z.ZodString => text(fix).regex(form, `is not valid; ${fix}`);

function listOf<Item>(item: z.ZodType<Item>, example: string): z.ZodType<Item[]> {
  const wrong = `must be a list of 1 to ${MOST_ITEMS} items, such as ${example}`;
  return z.array(item, wrong).min(1, wrong).max(MOST_ITEMS, wrong);
}

/** A mistyped limit would limit nothing, so an unknown field is refused. */
function mapOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const fields = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: ({ code }) =>
      code === 'unrecognized_keys' ? `has an unknown field; use only ${fields}` : `must be a map with ${fields}`,
  });
}

const GLOBS = "give one name or glob in each item, with '*' and '?' as the only wildcards";
const VALUES = 'give one value of a label, without wildcards';
const labelKey = fitting(LABEL_KEY, 'give the key of a label, such as example.com/team');
const labelValue = text(VALUES).refine((value) => value === '' || LABEL_VALUE.test(value), `is not valid; ${VALUES}`);

const requirement = mapOf({
  key: labelKey,
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist'], 'must be In, NotIn, Exists or DoesNotExist'),
  values: listOf(labelValue, '[shop, depot]').optional(),
}).refine(
  ({ operator, values }) => operator.endsWith('In') === (values !== undefined),
  'needs values with In and NotIn, and takes none with Exists and DoesNotExist',
);

const selector = mapOf({
  matchLabels: z.record(labelKey, labelValue, 'must be a map of labels, such as { team: shop }').optional(),
  matchExpressions: listOf(requirement, '[{ key: team, operator: Exists }]').optional(),
}).refine(
  ({ matchLabels = {}, matchExpressions }) => Object.keys(matchLabels).length > 0 || matchExpressions,
  'is empty, and would choose every Namespace; give matchLabels or matchExpressions, or remove it',
);

const receiver = mapOf({
  name: fitting(/^[a-z\d][-a-z\d]{0,62}$/, "give up to 63 of a-z, 0-9 and '-'"),
  url: text('give the address to post to'),
  format: z.enum(['json', 'slack'], 'must be json or slack').default('json'),
  secret: text('give the key that signs each message').optional(),
  clusters: listOf(fitting(GLOB_FORMS.clusters, GLOBS), "[prod, 'edge-*']").optional(),
  policies: listOf(fitting(/^[-a-z\d.*?]{1,253}$/, GLOBS), "[ttl, 'helm*']").optional(),
  namespaces: listOf(fitting(GLOB_FORMS.namespaces, GLOBS), "[shop, 'shop-*']").optional(),
  namespaceSelector: selector.optional(),
});

const file = mapOf({
  receivers: z
    .array(receiver, 'must be a list; for none, write `receivers: []`')
    .max(MOST_RECEIVERS, `has over ${MOST_RECEIVERS} entries; join some`),
});

export function parseReceivers(source: string): Receiver[] {
  const lineCounter = new LineCounter();
  const failAt = (offset: number, message: string): never => {
    const { line, col } = lineCounter.linePos(offset);
    throw new UsageError(`--receivers, line ${line}, column ${col}: ${message}`);
  };
  // Every value is text in this schema, so that a label's value `true` or `007` stays as it was written.
  const document = parseDocument(source, { lineCounter, schema: 'failsafe', prettyErrors: false });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) failAt(problem.pos[0], `this is not one valid YAML document: ${explainYamlError(problem, source)}`);

  /** A field that is missing has the place of its entry. */
  const fail = (path: readonly PropertyKey[], message: string, key?: string): never => {
    const node = path.length === 0 ? document.contents : document.getIn(path, true);
    if (!isNode(node) && path.length > 0) return fail(path.slice(0, -1), message);
    const named = isMap(node) && node.items.find((pair) => isScalar(pair.key) && pair.key.value === key)?.key;
    return failAt([named, node].find(isNode)?.range?.[0] ?? 0, message);
  };

  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document))
        failAt(
          alias.range?.[0] ?? 0,
          "YAML takes a value that starts with * for an alias; quote a glob, as in '*-prod'",
        );
    },
  });
  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: 2 * MOST_RECEIVERS });
  } catch {
    fail([], 'aliases are nested or used too often; write their values out');
  }
  const parsed = file.safeParse(data);
  if (!parsed.success) {
    // A mistyped field is also a missing one, and the former is the cause.
    const { issues } = parsed.error;
    const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
    const key = issue.code === 'unrecognized_keys' ? issue.keys[0] : undefined;
    return fail(issue.path, `${subjectOf(issue.path)} ${issue.message}`, key);
  }

  const names = new Set<string>();
  return parsed.data.receivers.map(({ url, format, secret, ...audience }, i): Receiver => {
    const at = <Value>(field: string, read: () => Value): Value => {
      try {
        return read();
      } catch (error) {
        return fail(['receivers', i, field], messageOf(error));
      }
    };
    if (names.has(audience.name))
      fail(['receivers', i, 'name'], 'an earlier receiver has the same name; give each its own');
    names.add(audience.name);
    return {
      audience,
      endpoint: {
        format,
        url: at('url', () => parseUrl(url, 'url')),
        keys: at('secret', () => parseKeys(secret, format, { secret: 'secret', slack: 'format: slack' })),
      },
    };
  });
}

/** The field that an issue is about. A label's key is the user's text, so the path stops before it. */
function subjectOf(path: readonly PropertyKey[]): string {
  if (path.includes('matchLabels')) return 'matchLabels';
  if (path.length === 2) return 'a receiver';
  return path.findLast((step) => typeof step === 'string') ?? 'the file';
}
