// What a search's text can mean. `team/red` may be a kind and a name, or a namespace and a name, and both are searched.
import { HELM_RELEASE } from '#ownership';
import { foldCase } from './letter-case.js';

/** Some text that a name has: anywhere, at its start or its end, or as all of it. The text is folded. */
export interface Part {
  readonly text: string;
  readonly at: 'anywhere' | 'start' | 'end' | 'whole';
}

/** An object fits if it fits every field. All is folded. */
export interface Pattern {
  readonly name?: Part;
  readonly namespace?: Part;
  /** As the filter `namespace` means it: a Namespace is in itself, and no other cluster-scoped object is in any. */
  readonly within?: string;
  readonly kinds?: readonly string[];
  readonly cluster?: string;
  readonly uid?: string;
}

/** The words that a fleet gives a meaning to, folded. */
export interface Vocabulary {
  readonly clusters: ReadonlySet<string>;
  /** The kinds that a word can mean, itself among them. */
  kindsOf(word: string): readonly string[];
  /** What policies call their owners, such as `juju application`, with the kinds of those. */
  readonly displayNames: ReadonlyMap<string, readonly string[]>;
}

const UID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** What follows a name in Gleaner's sentences, and in the commands that it suggests. */
const QUALIFIERS = [
  ['cluster', / (?:in cluster |--cluster[ =])(\S+)/],
  ['uid', / (?:with uid |--uid[ =])(\S+)/],
  ['namespace', / (?:in namespace |in |-n |--namespace[ =])(\S+)/],
] as const;

/** Undoes `printable`. */
const unescaped = (text: string): string =>
  text.replace(/\\u(?!0000)([0-2][0-9a-f]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));

const part = (text: string, at: Part['at']): Part | undefined => (text === '' ? undefined : { text, at });

/** `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or `KIND/NAMESPACE/NAME`. */
function placePatterns(place: string, vocabulary: Vocabulary, kinds?: readonly string[]): Pattern[] {
  const [first = '', ...rest] = place.split('/');
  if (rest.length === 0) return [{ kinds, name: part(place, 'anywhere') }];
  const inNamespace = { kinds, namespace: part(first, 'end'), name: part(rest.join('/'), 'start') };
  const ofKind = kinds || first === '' ? [] : placePatterns(rest.join('/'), vocabulary, vocabulary.kindsOf(first));
  return [inNamespace, ...ofKind];
}

/** A place, perhaps after a kind or what a policy calls an owner. */
function namePatterns(words: readonly string[], vocabulary: Vocabulary): Pattern[] {
  const [first = '', ...rest] = words;
  if (rest.length === 0) return placePatterns(first, vocabulary);
  const [title, place = ''] = [words.slice(0, -1).join(' '), words.at(-1)];
  if (title === foldCase(HELM_RELEASE)) {
    // A release is the records of its revisions, which Helm names after it.
    const slash = place.indexOf('/');
    const namespace = part(place.slice(0, Math.max(0, slash)), 'whole');
    return [{ namespace, name: part(`sh.helm.release.v1.${place.slice(slash + 1)}.v`, 'start') }];
  }
  const displayed = vocabulary.displayNames.get(title);
  return displayed
    ? placePatterns(place, vocabulary, displayed)
    : [
        ...placePatterns(words.join(' '), vocabulary),
        ...placePatterns(rest.join(' '), vocabulary, vocabulary.kindsOf(first)),
      ];
}

/** A table prints the cluster before the object, and the console after it. */
function wordPatterns(words: readonly string[], vocabulary: Vocabulary): Pattern[] {
  const besideCluster = (cluster = '', rest: readonly string[]): Pattern[] =>
    rest.length > 0 && vocabulary.clusters.has(cluster)
      ? namePatterns(rest, vocabulary).map((pattern) => ({ ...pattern, cluster }))
      : [];
  return [
    ...namePatterns(words, vocabulary),
    ...besideCluster(words[0], words.slice(1)),
    // Two words are a kind and a name, even where a cluster has that name.
    ...(words.length > 2 ? besideCluster(words.at(-1), words.slice(0, -1)) : []),
  ];
}

/** Whether `patternsOf` will consult its vocabulary. */
export const needsVocabulary = (text: string): boolean => /[\s/]/.test(text.trim());

/** An object matches the text if it fits any of these. */
export function patternsOf(text: string, vocabulary: Vocabulary): Pattern[] {
  const literal = foldCase(text.trim());
  let rest = literal.replace(/\s+/g, ' ').replace(/(^| )(['"`])(.+?)\2(?= |$)/g, '$1$3');
  const given: Partial<Record<(typeof QUALIFIERS)[number][0], string>> = {};
  for (const [field, form] of QUALIFIERS) {
    given[field] = form.exec(rest)?.[1];
    rest = rest.replace(form, '');
  }
  const words = rest.split(' ').map(unescaped);
  // An owner that is known only by its UID is printed as `Team with UID …`.
  const named: Pattern[] = given.uid === undefined ? wordPatterns(words, vocabulary) : [{ uid: given.uid }];
  const patterns: Pattern[] = [
    // A name in RBAC may hold spaces, quotes and almost anything else.
    { name: part(literal, 'anywhere') },
    ...(UID.test(rest) ? [{ uid: rest }] : []),
    ...named.map((pattern) => ({
      ...pattern,
      cluster: given.cluster ?? pattern.cluster,
      namespace: part(given.namespace ?? '', 'whole') ?? pattern.namespace,
    })),
  ];
  // A slash by itself would otherwise match everything.
  const telling = patterns.filter(({ name, namespace, kinds, uid }) => name ?? namespace ?? kinds ?? uid);
  return [...new Map(telling.map((pattern) => [JSON.stringify(pattern), pattern])).values()];
}

/** The same, for the objects that have exactly the name that was given. */
export const wholeNames = (patterns: readonly Pattern[]): Pattern[] =>
  patterns.flatMap(({ name, namespace, ...rest }): Pattern[] => {
    if (!name) return rest.uid === undefined ? [] : [{ ...rest, namespace }];
    return [{ ...rest, name: { ...name, at: 'whole' }, namespace: namespace && { ...namespace, at: 'whole' } }];
  });

/** The same, under a search's filters. A pattern that contradicts them is left out. */
export const narrowed = (
  patterns: readonly Pattern[],
  { cluster, within, kinds }: Pick<Pattern, 'cluster' | 'within' | 'kinds'>,
): Pattern[] =>
  patterns
    .filter((own) => cluster === undefined || (own.cluster ?? cluster) === cluster)
    .map((own) => ({
      ...own,
      cluster: cluster ?? own.cluster,
      within,
      kinds: own.kinds?.filter((kind) => kinds?.includes(kind) ?? true) ?? kinds,
    }))
    .filter((pattern) => pattern.kinds?.length !== 0);
