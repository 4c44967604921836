import { type Catalogue, type KindInfo, type KubeObject, messageOf, once } from '#contracts';
import { type Cluster, type Clusters, pinned } from '#kube';
import {
  type Answer,
  type Answers,
  type Blind,
  type ChildrenQuery,
  type Fact,
  type FactSource,
  type Judgement,
  type Need,
  type ObjectsQuery,
  type Policy,
  type Query,
  type Reads,
  CRD,
  answerByType,
  crdNameOf,
  freesReads,
  idOf,
  isBlind,
  isDead,
  isLive,
  judgeAll,
  kindNamed,
  markDeleted,
  matches,
  mayBeCustom,
  mergeCatalogue,
  metadataSuffices,
  needsOf,
  observe,
  refOf,
  takeSnapshot,
  unknownCluster,
  withFreesNeeds,
} from '#ownership';
import {
  type Database,
  type RecordedCluster,
  RecordedSource,
  readChildren,
  readFacts,
  readRecordedCluster,
  readVersions,
} from '#store';
import { Chains } from './cascades/walk-up.js';

/** A change that only a live read shows happened after everything that is recorded, whatever the clocks say. */
const AFTER_ALL_RECORDED = Number.MAX_SAFE_INTEGER;

/** An object can have 1.5 MiB, so this bounds a page by bytes too. */
export const WHOLE_OBJECTS_PER_PAGE = 16;
/** For owners in more namespaces than this, the whole cluster is searched for children at once. */
const MOST_NAMESPACES_WALKED = 20;

/** Whether a query asks what a deletion takes along: an object's children, or a container's contents. */
export const isCascadeQuery = (query: Query): boolean =>
  query.type === 'children' || (query.type === 'objects' && query.contents !== undefined);

/** Is told of each read as it arrives. */
export interface ReadListener {
  object(kind: string, raw: KubeObject): void;
  answered(query: ObjectsQuery): void;
}

/** A cluster whose fingerprint has been checked. */
export interface ReachedCluster {
  readonly client: Cluster;
  readonly catalogue: Catalogue;
  readonly needs: ReadonlyMap<string, Need>;
}

/** Reads whole objects, or their metadata, by whichever call is cheapest. It throws unless the answer is complete. */
async function* readLive(
  client: Cluster,
  info: KindInfo,
  query: ObjectsQuery,
  metadataOnly: boolean,
): AsyncGenerator<KubeObject[]> {
  const { namespace, name, labels } = query;
  if (name !== undefined && (namespace !== undefined || !info.namespaced)) {
    const object = await client.get(info, namespace, name, { metadataOnly });
    yield object ? [object] : [];
    return;
  }
  const pageSize = query.contents && !metadataOnly ? WHOLE_OBJECTS_PER_PAGE : undefined;
  for await (const { items } of client.list(info, { namespace, name, labels, metadataOnly, pageSize })) yield items;
}

const readsFor = ({ needs }: ReachedCluster, kind: string): Reads => needs.get(kind)?.reads ?? freesReads(kind);

/** The fact that a live object amounts to, given its recorded state. */
export function liveFact(
  reached: ReachedCluster,
  info: KindInfo,
  raw: KubeObject,
  recorded: (uid: string) => Fact | undefined,
): Fact {
  const reads = readsFor(reached, info.kind);
  const object = takeSnapshot(raw, info, reads);
  const known = recorded(object.metadata.uid);
  const seen = { cluster: reached.client.name, kind: info.kind, object, paths: reads.paths };
  return observe(known, { ...seen, at: AFTER_ALL_RECORDED, via: 'watch' })?.fact ?? (known as Fact);
}

// Memoized, since every batch checks its cluster twice, and the core caches what it derives by the catalogue's identity.
const merged = once((known: Catalogue) => once((discovered: Catalogue) => mergeCatalogue(known, discovered)));
const needsIn = once(({ name }: Cluster) =>
  once((policies: readonly Policy[]) =>
    once((catalogue: Catalogue) => withFreesNeeds(needsOf(policies, name, catalogue), catalogue)),
  ),
);

/**
 * The executor's facts. What exists is read from the clusters, and only the past from the database. An instance checks each
 * fingerprint once, so it serves one round of reads and is then dropped.
 */
export class LiveSource implements FactSource {
  private readonly reached = new Map<string, Promise<ReachedCluster | Blind>>();
  private readonly records = new Map<string, Promise<RecordedCluster>>();
  private readonly chains = new Map<string, Promise<Chains>>();
  /** By query: recorded facts that were read before anyone asked. */
  private readonly readEarly = new Map<string, Fact[]>();

  constructor(
    private readonly clusters: Clusters,
    private readonly database: Database,
    private readonly policies: readonly Policy[],
    private readonly listener?: ReadListener,
  ) {}

  /** Takes a cluster's record, which the caller has just read. */
  knowing(name: string, record: RecordedCluster): this {
    this.records.set(name, Promise.resolve(record));
    return this;
  }

  /** A source for the next round of reads. With `isChecked`, it does not check again the clusters that this one has. */
  next(listener: ReadListener, isChecked = false): LiveSource {
    const source = new LiveSource(this.clusters, this.database, this.policies, listener);
    if (!isChecked) return source;
    for (const [name, record] of this.records) source.records.set(name, record);
    for (const [name, reached] of this.reached) source.reached.set(name, reached);
    return source;
  }

  answer(queries: readonly Query[]): Promise<Answer[]> {
    return answerByType(queries, {
      cluster: (asked) => Promise.all(asked.map(({ cluster }) => this.cluster(cluster))),
      objects: async (asked) => {
        // The database first: an object that is recorded before the live read, and missing from it, has certainly been deleted.
        const recorded = await this.recordedFor(asked);
        return Promise.all(
          asked.map((query, i) => this.objects(query, recorded[i] ?? []).finally(() => this.listener?.answered(query))),
        );
      },
      fleet: (asked) => this.answerFromDatabase(asked) as Promise<Answers['fleet'][]>,
      children: (asked) => this.children(asked),
      history: async (asked) =>
        (await this.database.read((sql) => readVersions(sql, asked))).map((versions) => ({ versions })),
      watched: (asked) => this.answerFromDatabase(asked) as Promise<Answers['watched'][]>,
      lastUse: (asked) => this.answerFromDatabase(asked) as Promise<Answers['lastUse'][]>,
    });
  }

  /** A proof that finds a custom owner gone asks for its CRD next, so that is looked up with the owner. */
  private async crdQueriesAfter(asked: readonly ObjectsQuery[]): Promise<ObjectsQuery[]> {
    if (!this.listener || asked.some(({ defining }) => defining)) return [];
    const queries = new Map<string, ObjectsQuery>();
    for (const { cluster, kind } of asked.filter((query) => query.dead && mayBeCustom(query.kind))) {
      const { catalogue } = await this.recordOf(cluster);
      const info = catalogue && kindNamed(catalogue, kind);
      const query =
        info && ({ type: 'objects', cluster, kind: CRD, name: crdNameOf(info), dead: true, defining: true } as const);
      if (query) queries.set(idOf(query), query);
    }
    return [...queries.values()];
  }

  private async recordedFor(asked: readonly ObjectsQuery[]): Promise<Fact[][]> {
    const early = asked.map((query) => this.readEarly.get(idOf(query)));
    this.readEarly.clear();
    if (early.every((facts) => facts !== undefined)) return early;
    const later = await this.crdQueriesAfter(asked);
    const queries = [...asked, ...later].map((query) => ({ ...query, dead: !query.referring }));
    const recorded = await this.database.read((sql) => readFacts(sql, queries));
    later.forEach((query, i) => this.readEarly.set(idOf(query), recorded[asked.length + i] ?? []));
    return recorded;
  }

  private answerFromDatabase(queries: readonly Query[]): Promise<Answer[]> {
    return this.database.read((sql) => new RecordedSource(sql).answer(queries));
  }

  async judgeFromDatabase(facts: readonly Fact[], now: number): Promise<Judgement[]> {
    if (facts.length === 0) return [];
    return this.database.read((sql) => judgeAll(facts, this.policies, new RecordedSource(sql), now));
  }

  /** Checks the fingerprint, once for this source. */
  reach(name: string): Promise<ReachedCluster | Blind> {
    const reached = this.reached.get(name) ?? this.connect(name);
    this.reached.set(name, reached);
    return reached;
  }

  private recordOf(name: string): Promise<RecordedCluster> {
    const record = this.records.get(name) ?? this.database.read((sql) => readRecordedCluster(sql, name));
    this.records.set(name, record);
    return record;
  }

  /** The cluster as it is recorded, unchecked. What is read through it counts only once `reach` has succeeded. */
  async presume(name: string): Promise<ReachedCluster | undefined> {
    const [{ catalogue, fingerprint }, client] = [await this.recordOf(name), this.clusters.get(name)];
    return catalogue && fingerprint && client ? this.reachedBy(client, fingerprint, catalogue) : undefined;
  }

  private reachedBy(client: Cluster, fingerprint: string, catalogue: Catalogue): ReachedCluster {
    return { client: pinned(client, fingerprint), catalogue, needs: needsIn(client)(this.policies)(catalogue) };
  }

  private async connect(name: string): Promise<ReachedCluster | Blind> {
    const record = await this.recordOf(name);
    if (!record.catalogue) return { blind: unknownCluster(name) };
    const client = this.clusters.get(name);
    if (!client) return { blind: `the executor has no access to cluster ${name}; give it that context` };
    try {
      const [reading, discovering] = [
        client.fingerprint(),
        client.discover({ fingerprint: record.fingerprint ?? undefined }),
      ];
      await Promise.allSettled([reading, discovering]);
      const fingerprint = await reading;
      if (fingerprint !== record.fingerprint) return { blind: `another cluster now answers under the name ${name}` };
      return this.reachedBy(client, fingerprint, merged(record.catalogue)(await discovering));
    } catch (error) {
      return { blind: messageOf(error) };
    }
  }

  private async cluster(name: string): Promise<Answers['cluster']> {
    const { retired, catalogue } = await this.recordOf(name);
    if (retired && catalogue) return { catalogue, retired };
    const reached = await this.reach(name);
    return isBlind(reached) ? reached : { catalogue: reached.catalogue };
  }

  private async objects(query: ObjectsQuery, recorded: readonly Fact[]): Promise<Answers['objects']> {
    if (query.atBest && !this.clusters.get(query.cluster))
      return (await this.answerFromDatabase([query]))[0] as Answers['objects'];
    const reached = await this.reach(query.cluster);
    if (isBlind(reached)) return reached;
    const info = kindNamed(reached.catalogue, query.kind);
    if (!info) return { blind: `cluster ${query.cluster} does not serve ${query.kind}` };
    if (info.removed) return { facts: recorded.filter((fact) => matches(query, fact)) };

    const unseen = new Map(recorded.map((fact) => [fact.object.metadata.uid, fact]));
    const live: Fact[] = [];
    try {
      for await (const page of readLive(reached.client, info, query, metadataSuffices(readsFor(reached, info.kind))))
        for (const raw of page) {
          this.listener?.object(info.kind, raw);
          live.push(liveFact(reached, info, raw, (uid) => unseen.get(uid)));
        }
    } catch (error) {
      return { blind: messageOf(error) };
    }
    for (const { object } of live) unseen.delete(object.metadata.uid);
    const dead = [...unseen.values()].map((fact) => (isDead(fact) ? fact : markDeleted(fact, AFTER_ALL_RECORDED)));
    return { facts: [...live, ...dead].filter((fact) => matches(query, fact)) };
  }

  private async chainsFor(cluster: string, namespace: string | undefined): Promise<Chains | Blind> {
    const reached = await this.reach(cluster);
    if (isBlind(reached)) return reached;
    const key = JSON.stringify([cluster, namespace]);
    const chains =
      this.chains.get(JSON.stringify([cluster, undefined])) ??
      this.chains.get(key) ??
      Chains.read(reached.client, reached.catalogue, namespace);
    this.chains.set(key, chains);
    return chains;
  }

  /** The recorded children and those that `Chains` finds, each read again with the fields that the policies need. */
  private async children(asked: readonly ChildrenQuery[]): Promise<Answers['children'][]> {
    const namespaces = new Set(asked.map(({ namespace }) => namespace));
    const wide = namespaces.has(undefined) || namespaces.size > MOST_NAMESPACES_WALKED;
    const [recorded, walked] = await Promise.all([
      this.database.read((sql) => readChildren(sql, asked)),
      Promise.all(asked.map(({ cluster, namespace }) => this.chainsFor(cluster, wide ? undefined : namespace))),
    ]);
    const known = asked.map(({ cluster, uid, namespace }, i): ObjectsQuery[] | Blind => {
      const chains = walked[i] as Chains | Blind;
      if (isBlind(chains)) return chains;
      const problem = chains.problemFor(namespace);
      if (problem !== undefined) return { blind: problem };
      const found = (chains.children.get(uid) ?? []).map(({ info, ...member }) => ({
        ...member,
        cluster,
        kind: info.kind,
      }));
      const distinct = new Map([...(recorded[i] ?? []).map(refOf), ...found].map((child) => [child.uid, child]));
      return [...distinct.values()].map((child) => ({ type: 'objects', ...child }));
    });
    const queries = known.flatMap((each) => (isBlind(each) ? [] : each));
    const read = await this.answer(queries);
    const answerTo = new Map(queries.map((query, i) => [query, read[i] as Answers['objects']]));
    return known.map((each, i) => {
      if (isBlind(each)) return each;
      const answers = each.flatMap((query) => answerTo.get(query) ?? []);
      const facts = answers.flatMap((answer) => (isBlind(answer) ? [] : answer.facts));
      const refers = ({ object }: Fact): boolean =>
        object.metadata.ownerReferences?.some(({ uid }) => uid === asked[i]?.uid) ?? false;
      return answers.find(isBlind) ?? { facts: facts.filter((fact) => isLive(fact) && refers(fact)) };
    });
  }
}
