import { streamKey } from '#contracts';
import { type Fact, type Version, isLive } from './fact.js';
import { keysLeadingTo, keysReadBy, ownKeyOf, uidKey } from './keys.js';
import type { Change } from './lifecycle.js';
import { type ChildrenQuery, type ObjectsQuery, matches } from './queries.js';

/** Where a `MemorySource` keeps whatever grows with the number of objects. */
export interface FactStore {
  get(cluster: string, kind: string, uid: string): Fact | undefined;
  /** Without a `type`, its version is the one that is known. */
  put(fact: Fact, type?: Change['type']): void;
  forget(cluster: string): void;
  /** Oldest first. */
  versionsOf(cluster: string, kind: string, uid: string): readonly Version[];
  withUid(cluster: string, uid: string): Fact[];
  /** In the order in which they were first seen. */
  live(): Iterable<Fact>;
  matching(queries: readonly ObjectsQuery[]): Promise<Fact[][]>;
  /** It may give others too. */
  childrenOf(query: ChildrenQuery): Promise<Fact[]>;
  /** The latest time counts. */
  noteUse(cluster: string, target: string, at: number): void;
  lastUse(cluster: string, target: string): number | undefined;
}

interface Entry {
  fact: Fact;
  versions: Version[];
}

const idOf = (cluster: string, kind: string, uid: string): string => `${streamKey(cluster, kind)}/${uid}`;

export class FactMaps implements FactStore {
  private readonly entries = new Map<string, Entry>();
  private readonly index = new Map<string, Set<Entry>>();
  /** By cluster, and then by target. */
  private readonly lastUses = new Map<string, Map<string, number>>();

  get(cluster: string, kind: string, uid: string): Fact | undefined {
    return this.entries.get(idOf(cluster, kind, uid))?.fact;
  }

  put(fact: Fact, type?: Change['type']): void {
    const id = idOf(fact.cluster, fact.kind, fact.object.metadata.uid);
    const entry = this.entries.get(id) ?? { fact, versions: [] };
    entry.fact = fact;
    if (!type) return;
    if (type === 'created') entry.versions = [];
    if (type !== 'deleted') entry.versions.push(fact);
    this.entries.set(id, entry);
    for (const key of keysLeadingTo(fact)) this.index.set(key, (this.index.get(key) ?? new Set()).add(entry));
  }

  forget(cluster: string): void {
    for (const [id, entry] of this.entries) {
      if (entry.fact.cluster !== cluster) continue;
      this.entries.delete(id);
      for (const version of [entry.fact, ...entry.versions])
        for (const key of keysLeadingTo({ ...entry.fact, object: version.object })) this.index.get(key)?.delete(entry);
    }
  }

  versionsOf(cluster: string, kind: string, uid: string): readonly Version[] {
    return this.entries.get(idOf(cluster, kind, uid))?.versions ?? [];
  }

  withUid(cluster: string, uid: string): Fact[] {
    return this.at(uidKey(cluster, uid));
  }

  live(): Fact[] {
    return [...this.entries.values()].map(({ fact }) => fact).filter(isLive);
  }

  matching(queries: readonly ObjectsQuery[]): Promise<Fact[][]> {
    const found = (query: ObjectsQuery): Fact[] =>
      this.at(ownKeyOf({ ...query, referring: false })).filter(
        (fact) => fact.kind === query.kind && matches(query, fact),
      );
    return Promise.resolve(queries.map(found));
  }

  childrenOf(query: ChildrenQuery): Promise<Fact[]> {
    return Promise.resolve(keysReadBy(query).flatMap((key) => this.at(key)));
  }

  noteUse(cluster: string, target: string, at: number): void {
    const uses = this.lastUses.get(cluster) ?? new Map<string, number>();
    this.lastUses.set(cluster, uses.set(target, Math.max(at, uses.get(target) ?? -Infinity)));
  }

  lastUse(cluster: string, target: string): number | undefined {
    return this.lastUses.get(cluster)?.get(target);
  }

  /** The objects that the key leads to now, or once did. */
  private at(key: string): Fact[] {
    return [...(this.index.get(key) ?? [])].map(({ fact }) => fact);
  }
}
