import { streamKey } from '#contracts';
import { changedUses } from '../use/targets.js';
import { FactMaps, type FactStore } from './fact-store.js';
import { type Fact, isLive } from './fact.js';
import { answerFleet } from './fleet.js';
import { kindNamed } from './kinds.js';
import { type Change, type Observation, markDeleted, observe } from './lifecycle.js';
import {
  type Answer,
  type Answers,
  type ChildrenQuery,
  type FactSource,
  type ObjectsQuery,
  type Query,
  answerByType,
} from './queries.js';
import { type Listing, periodsOf } from './watched.js';

export const unknownCluster = (cluster: string): string => `Gleaner has not heard from a cluster named ${cluster}`;
export const unlisted = (cluster: string, kind: string): string => `${kind} has not been listed in cluster ${cluster}`;

const each =
  <Asked, Given>(answer: (query: Asked) => Given | Promise<Given>) =>
  async (queries: readonly Asked[]): Promise<Given[]> => {
    const answers: Given[] = [];
    for (const query of queries) answers.push(await answer(query));
    return answers;
  };

/** Facts in this process, for `scan`, `replay` and offline cases. A kind says nothing until it is marked as listed. */
export class MemorySource implements FactSource {
  private readonly clusters = new Map<string, Answers['cluster']>();
  /** True once listed, false once no longer watched; otherwise why it is blind. */
  private readonly streams = new Map<string, boolean | string>();
  /** By cluster, and then by kind. */
  private readonly listings = new Map<string, Map<string, Listing[]>>();
  private countedFrom = -Infinity;

  constructor(private readonly store: FactStore = new FactMaps()) {}

  setCluster(cluster: string, answer: Answers['cluster']): void {
    this.clusters.set(cluster, answer);
  }

  get clusterNames(): string[] {
    return [...this.clusters.keys()].sort();
  }

  setListed(cluster: string, kind: string): void {
    this.streams.set(streamKey(cluster, kind), true);
  }

  /** Without listings, no time counts as watched. They must come in order, and a repeat is ignored. */
  noteListing(cluster: string, kind: string, listing: Listing): void {
    const byKind = this.listings.get(cluster) ?? new Map<string, Listing[]>();
    const known = byKind.get(kind) ?? [];
    if (listing.gap && known.some(({ gap }) => gap?.until === listing.gap?.until)) return;
    this.listings.set(cluster, byKind.set(kind, [...known, listing]));
  }

  /** No earlier time counts as watched, because its events are not all here. */
  countFrom(time: number): void {
    this.countedFrom = time;
  }

  setBlind(cluster: string, kind: string, why: string): void {
    this.streams.set(streamKey(cluster, kind), why);
  }

  /** Its objects stay recorded, and are used again only if the cluster stops serving the kind. */
  setStopped(cluster: string, kind: string): void {
    this.streams.set(streamKey(cluster, kind), false);
  }

  isListed(cluster: string, kind: string): boolean {
    return this.streams.get(streamKey(cluster, kind)) === true;
  }

  factOf(cluster: string, kind: string, uid: string): Fact | undefined {
    return this.store.get(cluster, kind, uid);
  }

  withUid(cluster: string, uid: string): Fact[] {
    return this.store.withUid(cluster, uid);
  }

  observe(observation: Observation): Change | undefined {
    const change = observe(
      this.factOf(observation.cluster, observation.kind, observation.object.metadata.uid),
      observation,
    );
    if (change) this.record(change);
    return change;
  }

  record({ type, fact }: Change): void {
    this.noteUses(this.factOf(fact.cluster, fact.kind, fact.object.metadata.uid), fact);
    this.store.put(fact, type);
  }

  /** Drops a cluster's objects, without treating them as deleted. */
  forget(cluster: string): void {
    this.listings.delete(cluster);
    this.store.forget(cluster);
  }

  /** Changes what is recorded of an object in some other way than by an observation. */
  amend(cluster: string, kind: string, uid: string, change: (fact: Fact) => Fact): void {
    const known = this.factOf(cluster, kind, uid);
    if (!known) return;
    const fact = change(known);
    this.store.put(fact);
    this.noteUses(known, fact);
  }

  /** Takes a deletion that a watch showed. */
  remove(last: Observation): void {
    this.amend(last.cluster, last.kind, last.object.metadata.uid, (fact) => markDeleted(fact, last.at, last.object));
  }

  liveFacts(): Fact[] {
    return [...this.store.live()];
  }

  answer(queries: readonly Query[]): Promise<Answer[]> {
    return answerByType(queries, {
      cluster: each(({ cluster }) => this.clusters.get(cluster) ?? { blind: unknownCluster(cluster) }),
      objects: (asked) => this.objects(asked),
      fleet: each((query) => answerFleet(this, this.clusterNames, query)),
      children: each((query) => this.children(query)),
      history: each(({ cluster, kind, uid }) => ({ versions: this.store.versionsOf(cluster, kind, uid) })),
      watched: each(({ cluster, kind }) => {
        const listings = this.listings.get(cluster)?.get(kind) ?? [];
        return { periods: periodsOf(listings, { since: this.countedFrom, until: Infinity }) };
      }),
      lastUse: each(({ cluster, targets }) => {
        const times = targets.flatMap((target) => this.store.lastUse(cluster, target) ?? []);
        return times.length > 0 ? { at: Math.max(...times) } : {};
      }),
    });
  }

  private noteUses(known: Fact | undefined, fact: Fact): void {
    const changed = changedUses(known, fact);
    if (changed) for (const target of changed.targets) this.store.noteUse(fact.cluster, target, changed.at);
  }

  private async children(query: ChildrenQuery): Promise<Answers['children']> {
    const refers = ({ object }: Fact): boolean =>
      object.metadata.ownerReferences?.some(({ uid }) => uid === query.uid) ?? false;
    const streamOf = ({ cluster, kind }: Fact): boolean | string | undefined =>
      this.streams.get(streamKey(cluster, kind));
    const facts = (await this.store.childrenOf(query)).filter((fact) => isLive(fact) && refers(fact) && streamOf(fact));
    // A known child may carry a keep mark, so it must not drop out when its stream goes blind.
    const blind = facts.map(streamOf).find((stream) => typeof stream === 'string');
    return blind === undefined ? { facts } : { blind };
  }

  private async objects(queries: readonly ObjectsQuery[]): Promise<Answers['objects'][]> {
    const unread = queries.map((query) => this.answerIfUnread(query));
    const found = await this.store.matching(queries.filter((_, i) => !unread[i]));
    let next = 0;
    return unread.map((answer) => answer ?? { facts: found[next++] ?? [] });
  }

  private answerIfUnread({ cluster, kind, contents }: ObjectsQuery): Answers['objects'] | undefined {
    const stream = this.streams.get(streamKey(cluster, kind));
    if (typeof stream === 'string') return { blind: stream };
    if (stream || (stream === false && this.wasRemoved(cluster, kind))) return undefined;
    return contents === 'IfWatched' ? { facts: [] } : { blind: unlisted(cluster, kind) };
  }

  private wasRemoved(cluster: string, kind: string): boolean {
    const known = this.clusters.get(cluster);
    return known !== undefined && 'catalogue' in known && kindNamed(known.catalogue, kind)?.removed === true;
  }
}
