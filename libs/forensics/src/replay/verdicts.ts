import { type Scope, streamKey } from '#contracts';
import {
  type Fact,
  type Judgement,
  type MemorySource,
  type Policy,
  type Ruling,
  isLive,
  judgeAll,
  keysTouchedBy,
  scopedSource,
} from '#ownership';

const OBJECTS_A_BATCH = 1000;

export const idOfFact = ({ cluster, kind, object }: Fact): string =>
  `${streamKey(cluster, kind)}/${object.metadata.uid}`;

/** The verdicts on a source's objects, kept up to date by the keys that each read, as the planner keeps its own. */
export class Verdicts {
  private readonly judgements = new Map<string, Judgement>();
  private readonly readers = new Map<string, Set<string>>();
  private readonly dirty = new Map<string, Fact>();
  /** How many objects have a verdict, by policy and then by cluster. */
  private readonly counts = new Map<string, Map<string, number>>();
  private everything = false;

  /** With a `scope`, the source has only what is within it. */
  constructor(
    private readonly source: MemorySource,
    private readonly scope?: Scope,
  ) {}

  get areStale(): boolean {
    return this.everything || this.dirty.size > 0;
  }

  rulingsOn(id: string): readonly Ruling[] {
    return this.judgements.get(id)?.rulings ?? [];
  }

  all(): Ruling[] {
    return [...this.judgements.values()].flatMap(({ rulings }) => rulings);
  }

  /** By cluster, the objects for which the policy has a verdict. */
  countsUnder(policy: string): ReadonlyMap<string, number> {
    return this.counts.get(policy) ?? new Map();
  }

  queue(fact: Fact): void {
    this.dirty.set(idOfFact(fact), fact);
  }

  touch(changed: readonly Fact[] | 'All'): void {
    if (changed === 'All') this.everything = true;
    if (changed === 'All' || this.everything) return;
    for (const fact of changed) {
      this.queue(fact);
      for (const key of keysTouchedBy(fact)) {
        for (const id of this.readers.get(key) ?? []) this.dirty.set(id, (this.judgements.get(id) as Judgement).fact);
        // Each is noted again when it is judged.
        this.readers.delete(key);
      }
    }
  }

  /** Judges what may have changed, a batch at a time, or only one object. */
  async *refresh(policies: readonly Policy[], now: number, only?: Fact): AsyncGenerator<Judgement[]> {
    if (only && !this.everything && !this.dirty.has(idOfFact(only))) return;
    if (this.everything && !only) {
      for (const fact of [...[...this.judgements.values()].map((each) => each.fact), ...this.source.liveFacts()])
        this.queue(fact);
      this.everything = false;
    }
    const facts = only ? [only] : [...this.dirty.values()];
    for (let from = 0; from < facts.length; from += OBJECTS_A_BATCH)
      yield await this.judge(facts.slice(from, from + OBJECTS_A_BATCH), policies, now);
  }

  private async judge(stale: readonly Fact[], policies: readonly Policy[], now: number): Promise<Judgement[]> {
    const [facts, ended]: [Fact[], Judgement[]] = [[], []];
    for (const old of stale) {
      const id = idOfFact(old);
      this.dirty.delete(id);
      for (const key of this.judgements.get(id)?.keys ?? []) this.readers.get(key)?.delete(id);
      this.count(this.rulingsOn(id), -1);
      this.judgements.delete(id);
      const fact = this.source.factOf(old.cluster, old.kind, old.object.metadata.uid);
      if (fact && isLive(fact) && this.source.isListed(fact.cluster, fact.kind)) facts.push(fact);
      else ended.push({ fact: old, rulings: [], keys: new Set() });
    }
    const judgements = await judgeAll(facts, policies, scopedSource(this.source, this.scope), now);
    for (const judgement of judgements) {
      const id = idOfFact(judgement.fact);
      if (judgement.keys.size + judgement.rulings.length > 0) this.judgements.set(id, judgement);
      this.count(judgement.rulings, 1);
      for (const key of judgement.keys) this.readers.set(key, (this.readers.get(key) ?? new Set()).add(id));
    }
    return [...judgements, ...ended];
  }

  private count(rulings: readonly Ruling[], change: number): void {
    for (const { policy, object } of rulings.map(({ finding }) => finding)) {
      const counts = this.counts.get(policy) ?? new Map<string, number>();
      this.counts.set(policy, counts.set(object.cluster, (counts.get(object.cluster) ?? 0) + change));
    }
  }
}
