import { streamKey } from '#contracts';
import { type Fact, type Version, isLive } from './facts.js';
import { keysReadBy, keysTouchedBy } from './keys.js';
import { type Change, type Sighting, bury, observe } from './lifecycle.js';
import { type Answer, type Answers, type FactSource, type ObjectsQuery, type Query, matches } from './queries.js';

export const unknownCluster = (cluster: string): string => `Gleaner has not heard from a cluster named ${cluster}`;
export const unlisted = (cluster: string, kind: string): string => `${kind} has not been listed in cluster ${cluster}`;

interface Entry {
  fact: Fact;
  versions: Version[];
}

/** Facts in maps, for `scan` and for offline cases. A kind says nothing until it is marked as listed. */
export class MemorySource implements FactSource {
  private readonly clusters = new Map<string, Answers['cluster']>();
  /** True once listed; otherwise why it is blind. */
  private readonly streams = new Map<string, true | string>();
  private readonly entries = new Map<string, Entry>();
  private readonly index = new Map<string, Set<Entry>>();

  setCluster(cluster: string, answer: Answers['cluster']): void {
    this.clusters.set(cluster, answer);
  }

  setListed(cluster: string, kind: string): void {
    this.streams.set(streamKey(cluster, kind), true);
  }

  setBlind(cluster: string, kind: string, why: string): void {
    this.streams.set(streamKey(cluster, kind), why);
  }

  observe(sighting: Sighting): Change | undefined {
    const id = `${streamKey(sighting.cluster, sighting.kind)}/${sighting.object.metadata.uid}`;
    const change = observe(this.entries.get(id)?.fact, sighting);
    if (!change) return undefined;
    const entry = this.entries.get(id) ?? { fact: change.fact, versions: [] };
    entry.fact = change.fact;
    entry.versions = change.type === 'created' ? [change.fact] : [...entry.versions, change.fact];
    this.entries.set(id, entry);
    for (const key of keysTouchedBy(change.fact)) this.index.set(key, (this.index.get(key) ?? new Set()).add(entry));
    return change;
  }

  /** Changes what is recorded of an object in some other way than by a sighting. */
  amend(cluster: string, kind: string, uid: string, change: (fact: Fact) => Fact): void {
    const entry = this.entries.get(`${streamKey(cluster, kind)}/${uid}`);
    if (entry) entry.fact = change(entry.fact);
  }

  /** Takes a deletion that a watch showed. */
  remove(last: Sighting): void {
    this.amend(last.cluster, last.kind, last.object.metadata.uid, (fact) => bury(fact, last.at, last.object));
  }

  liveFacts(): Fact[] {
    return [...this.entries.values()].map(({ fact }) => fact).filter(isLive);
  }

  answer(queries: readonly Query[]): Promise<Answer[]> {
    return Promise.resolve(queries.map((query) => this.answerOne(query)));
  }

  private answerOne(query: Query): Answer {
    switch (query.type) {
      case 'cluster':
        return this.clusters.get(query.cluster) ?? { blind: unknownCluster(query.cluster) };
      case 'history':
        return { versions: this.entries.get(`${streamKey(query.cluster, query.kind)}/${query.uid}`)?.versions ?? [] };
      case 'children': {
        const refers = ({ object }: Fact): boolean =>
          object.metadata.ownerReferences?.some(({ uid }) => uid === query.uid) ?? false;
        const streamOf = ({ cluster, kind }: Fact): true | string | undefined =>
          this.streams.get(streamKey(cluster, kind));
        const facts = this.lookUp(keysReadBy(query)).filter((fact) => isLive(fact) && refers(fact) && streamOf(fact));
        // A known child may carry a keep mark, so it must not drop out when its stream goes blind.
        const blind = facts.map(streamOf).find((stream) => typeof stream === 'string');
        return blind === undefined ? { facts } : { blind };
      }
      case 'objects':
        return this.objects(query);
    }
  }

  private objects(query: ObjectsQuery): Answers['objects'] {
    const { cluster, kind } = query;
    const stream = this.streams.get(streamKey(cluster, kind));
    if (stream === undefined && query.contents === 'IfWatched') return { facts: [] };
    if (stream !== true) return { blind: stream ?? unlisted(cluster, kind) };
    return { facts: this.lookUp(keysReadBy(query)).filter((fact) => fact.kind === kind && matches(query, fact)) };
  }

  private lookUp(keys: readonly string[]): Fact[] {
    return keys.flatMap((key) => [...(this.index.get(key) ?? [])].map(({ fact }) => fact));
  }
}
