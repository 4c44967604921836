import { LineCounter, type Node, type YAMLMap, isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { ALL_ROLES, GLEANER_ACTOR, GLOB_FORMS, type Grant, UsageError } from '#contracts';
import { explainYamlError } from '#runtime';
import { identityWith } from './grants.js';
import { ADMIN_ACTOR, type Identity, digestOfToken, fitsHeader } from './identity.js';

const SHORTEST_TOKEN = 16;
const MOST_GLOBS = 100;
const GROUP_SOURCES = ['kubernetes', 'oidc'] as const;
export type GroupSource = (typeof GROUP_SOURCES)[number];

export interface Group {
  readonly from: GroupSource;
  readonly name: string;
  readonly grant: Grant;
}

export interface TokensFile {
  /** By their tokens' digests. */
  readonly holders: ReadonlyMap<string, Identity>;
  readonly groups: readonly Group[];
}

const LIMITS = {
  clusters: { form: GLOB_FORMS.clusters, from: "with '*' and '?' as the only wildcards" },
  namespaces: { form: GLOB_FORMS.namespaces, from: "from a-z, 0-9, '-', '*' and '?'" },
};

/** No colon, which every other actor but the two below has, and only ASCII, which has no look-alikes from other scripts. */
const NAME = /^[a-z\d][\w.@+-]{0,99}$/i;
const RESERVED = [GLEANER_ACTOR, ADMIN_ACTOR];

/** What a name looks like at a glance. */
const outline = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^a-z\d]/g, '')
    .replace(/[1i]/g, 'l');

type Fail = (node: unknown, message: string) => never;

/** The entry's text fields. An unknown field is refused, since a mistyped limit would otherwise limit nothing. */
function textsIn(entry: YAMLMap, fields: readonly string[], fail: Fail): (string | undefined)[] {
  const known = [...fields, ...Object.keys(LIMITS)];
  const texts = new Map<unknown, string>();
  for (const { key, value } of entry.items) {
    if (!isScalar(key) || !known.includes(String(key.value)))
      return fail(key, `an unknown field; use only ${known.join(', ')}`);
    if (!fields.includes(String(key.value))) continue;
    if (!isScalar(value) || typeof value.value !== 'string')
      return fail(key, `${String(key.value)} is not text; quote it`);
    texts.set(key.value, value.value);
  }
  return fields.map((field) => texts.get(field));
}

function globsIn(entry: YAMLMap, field: keyof typeof LIMITS, fail: Fail): string[] | undefined {
  const pair = entry.items.find(({ key }) => isScalar(key) && key.value === field);
  if (!pair) return undefined;
  const { key, value } = pair;
  if (!isSeq(value) || value.items.length === 0 || value.items.length > MOST_GLOBS)
    return fail(key, `${field} must be a list of 1 to ${MOST_GLOBS} names or globs, such as [shop, 'shop-*']`);
  const { form, from } = LIMITS[field];
  return value.items.map((item) =>
    isScalar(item) && typeof item.value === 'string' && form.test(item.value)
      ? item.value
      : fail(item, `give one name or glob in each item of ${field}, ${from}, and quote one that starts with '*'`),
  );
}

function grantIn(entry: YAMLMap, given: string | undefined, fail: Fail): Grant {
  const role =
    ALL_ROLES.find((each) => each === given) ??
    fail(entry.get('role', true) ?? entry, 'role must be one of viewer, approver, admin, reporter');
  const [clusters, namespaces] = [globsIn(entry, 'clusters', fail), globsIn(entry, 'namespaces', fail)];
  if (role === 'reporter' && namespaces)
    fail(entry, 'a reporter sends the audit events of whole clusters; limit it by clusters alone');
  return { role, ...(clusters && { clusters }), ...(namespaces && { namespaces }) };
}

function readGroup(entry: unknown, fail: Fail): Group {
  if (!isMap(entry)) return fail(entry, 'an entry is not a map; write it as {name, from, role}');
  const [name = '', source, role] = textsIn(entry, ['name', 'from', 'role'], fail);
  if (name === '' || name !== name.trim())
    fail(entry.get('name', true) ?? entry, "name must be the group's name, without a space around it");
  // Whoever may name a group at one source must not gain the rights of its namesake at the other.
  const from =
    GROUP_SOURCES.find((each) => each === source) ??
    fail(entry.get('from', true) ?? entry, 'say whose group it is, by `from: kubernetes` or `from: oidc`');
  return { from, name, grant: grantIn(entry, role, fail) };
}

function readEntry(entry: unknown, fail: Fail): { digest: string; holder: Identity } {
  if (!isMap(entry)) return fail(entry, 'an entry is not a map; write it as {name, role, token}');
  const at = (field: string): Node => entry.get(field, true) ?? entry;
  const [name = '', role, token, sha256] = textsIn(entry, ['name', 'role', 'token', 'sha256'], fail);

  if (!NAME.test(name))
    fail(at('name'), 'name must be 1 to 100 ASCII letters, digits and . _ @ + -, and start with a letter or digit');
  if (RESERVED.map(outline).includes(outline(name)))
    fail(at('name'), `the audit trail could confuse this name with ${RESERVED.join(' or ')}; choose another`);
  const grant = grantIn(entry, role, fail);
  if ((token === undefined) === (sha256 === undefined)) fail(entry, 'an entry needs either token or sha256; give one');
  if (token !== undefined && (token.length < SHORTEST_TOKEN || !fitsHeader(token)))
    fail(
      at('token'),
      `token must be ${SHORTEST_TOKEN} or more ASCII characters without a space; make one by: openssl rand -hex 24`,
    );
  if (sha256 !== undefined && !/^[\da-f]{64}$/i.test(sha256))
    fail(at('sha256'), 'sha256 must be 64 hexadecimal digits; make it by: printf %s "$TOKEN" | sha256sum');
  return { digest: sha256?.toLowerCase() ?? digestOfToken(token ?? ''), holder: identityWith(name, [grant]) };
}

/** No error quotes the file, since a slip can put a token anywhere in it. */
export function parseTokens(file: string, text: string, adminToken?: string): TokensFile {
  const lineCounter = new LineCounter();
  const failAt = (offset: number, message: string): never => {
    const { line, col } = lineCounter.linePos(offset);
    throw new UsageError(`${file}:${line}:${col}: ${message}`);
  };
  const fail: Fail = (node, message) => failAt((isNode(node) && node.range?.[0]) || 0, message);
  // Every value is text in this schema, so that a token of digits stays as it was written.
  const { contents, errors, warnings } = parseDocument(text, { lineCounter, schema: 'failsafe', prettyErrors: false });
  const [problem] = [...errors, ...warnings];
  if (problem) failAt(problem.pos[0], `this is not one valid YAML document: ${explainYamlError(problem, text)}`);
  const [tokens, groups] = ['tokens', 'groups'].map((key) => {
    const list = isMap(contents) && contents.get(key, true);
    return isSeq(list) ? list.items : undefined;
  });
  const lists = [tokens, groups].filter(Boolean).length;
  if (!isMap(contents) || lists === 0 || lists !== contents.items.length)
    return fail(
      contents,
      'the file must hold only a list `tokens`, a list `groups`, or both; for none, write `tokens: []`',
    );

  const holders = new Map<string, Identity>();
  const admin = adminToken === undefined ? undefined : digestOfToken(adminToken);
  for (const entry of tokens ?? []) {
    const { digest, holder } = readEntry(entry, fail);
    if (digest === admin) fail(entry, 'this token is GLEANER_TOKEN too; give each holder its own');
    if (holders.has(digest)) fail(entry, 'an earlier entry has the same token; give each holder its own');
    holders.set(digest, holder);
  }
  return { holders, groups: (groups ?? []).map((entry) => readGroup(entry, fail)) };
}
