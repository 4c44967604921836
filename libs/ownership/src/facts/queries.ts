import type { Catalogue } from '#contracts';
import { type Fact, type Version, isLive } from './fact.js';
import { selects } from './selectors.js';
import type { WatchedPeriod } from './watched.js';

export interface ClusterQuery {
  readonly type: 'cluster';
  readonly cluster: string;
}

/** The objects of one kind that match every field given. */
export interface ObjectsQuery {
  readonly type: 'objects';
  readonly cluster: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly labels?: Readonly<Record<string, string>>;
  /** Dead ones too. */
  readonly dead?: boolean;
  /** What a Namespace or CRD holds. `IfWatched`: a record that lacks the kind answers with none, instead of blind. */
  readonly contents?: 'Required' | 'IfWatched';
  /**
   * It looks for a holder that no mark names. So a scan, which deletes nothing, may answer with what its user can read,
   * and an executor that is not given the cluster may answer from the recorded state.
   */
  readonly atBest?: boolean;
  /** It looks for what refers to one object. The asker notes that object's own keys, so that other changes leave it alone. */
  readonly referring?: boolean;
  /** It looks for the CRD of an owner's kind. With no answer, the catalogue alone says whether that is served. */
  readonly defining?: boolean;
}

/** The live objects of a custom kind in every cluster. The executor answers it from the recorded state too. */
export interface FleetQuery {
  readonly type: 'fleet';
  /** As the policy spells it. */
  readonly kind: string;
  readonly name?: string;
  /** A scan may pass over the clusters that it cannot read. */
  readonly atBest: boolean;
}

/** The live objects with an ownerReference to this UID: those that are watched, and in a live read those that lead to `SOUGHT_KINDS`. */
export interface ChildrenQuery {
  readonly type: 'children';
  readonly cluster: string;
  readonly uid: string;
  /** The owner's. Its children can be nowhere else. */
  readonly namespace?: string;
}

export interface HistoryQuery {
  readonly type: 'history';
  readonly cluster: string;
  readonly kind: string;
  readonly uid: string;
}

/** When a stream was watched. The executor answers this and the next from the recorded state. */
export interface WatchedQuery {
  readonly type: 'watched';
  readonly cluster: string;
  readonly kind: string;
}

/** When a reference to one of the targets last began or ended. */
export interface LastUseQuery {
  readonly type: 'lastUse';
  readonly cluster: string;
  readonly targets: readonly string[];
}

export type Query =
  ClusterQuery | ObjectsQuery | FleetQuery | ChildrenQuery | HistoryQuery | WatchedQuery | LastUseQuery;

/** Why a source cannot say. Not knowing is never an empty answer. */
export interface Blind {
  readonly blind: string;
}

export interface Answers {
  cluster: { readonly catalogue: Catalogue; readonly retired?: boolean } | Blind;
  objects: { readonly facts: readonly Fact[] } | Blind;
  fleet: {
    readonly facts: readonly Fact[];
    /** What the spelling means in some cluster. */
    readonly kinds: readonly string[];
    /** The clusters that may have more. */
    readonly unseen: readonly { readonly cluster: string; readonly why: string }[];
  };
  children: { readonly facts: readonly Fact[] } | Blind;
  /** Oldest first. */
  history: { readonly versions: readonly Version[] };
  /** Oldest first, and none of the time whose events were pruned. */
  watched: { readonly periods: readonly WatchedPeriod[] };
  lastUse: { readonly at?: number };
}
export type Answer = Answers[Query['type']];

/** Where facts come from: SQL, live reads or maps. It answers in the order asked. */
export interface FactSource {
  answer(queries: readonly Query[]): Promise<readonly Answer[]>;
}

export const isBlind = (answer: object): answer is Blind => 'blind' in answer;

export function idOf(query: Query): string {
  if (query.type === 'cluster') return query.cluster;
  if (query.type === 'fleet') return `fleet\n${query.kind}\n${query.name ?? ''}\n${query.atBest}`;
  if (query.type === 'watched') return `watched\n${query.cluster}\n${query.kind}`;
  if (query.type === 'lastUse') return `lastUse\n${query.cluster}\n${query.targets.join()}`;
  if (query.type !== 'objects') return `${query.type}\n${query.cluster}\n${query.uid}`;
  const { cluster, kind, namespace = '', name = '', uid = '', labels, dead, contents = '', atBest, referring } = query;
  return `\n${cluster}\n${kind}\n${namespace}\n${name}\n${uid}\n${labels ? JSON.stringify(labels) : ''}\n${dead ? 1 : 0}${contents}${atBest ? '?' : ''}${referring ? '>' : ''}${query.defining ? '=' : ''}`;
}

/** Whether a fact of the query's cluster and kind belongs in its answer. */
export function matches(query: ObjectsQuery, fact: Fact): boolean {
  const { namespace, name, uid, labels } = fact.object.metadata;
  return (
    (query.dead === true || isLive(fact)) &&
    (query.namespace === undefined || query.namespace === namespace) &&
    (query.name === undefined || query.name === name) &&
    (query.uid === undefined || query.uid === uid) &&
    (query.labels === undefined || selects({ matchLabels: query.labels }, labels))
  );
}

export type Answerers = {
  readonly [Type in Query['type']]: (queries: Extract<Query, { type: Type }>[]) => Promise<Answers[Type][]>;
};

/** For a source that answers each type of query in one go. */
export async function answerByType(queries: readonly Query[], answerers: Answerers): Promise<Answer[]> {
  const answers = new Map<Query, Answer | undefined>();
  for (const type of new Set(queries.map((query) => query.type))) {
    const alike = queries.filter((query) => query.type === type);
    const given = await (answerers[type] as (queries: Query[]) => Promise<Answer[]>)(alike);
    alike.forEach((query, i) => answers.set(query, given[i]));
  }
  return queries.map((query) => answers.get(query) ?? { blind: `a ${query.type} query went unanswered` });
}
