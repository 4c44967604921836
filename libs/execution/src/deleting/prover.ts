import { isDeepStrictEqual } from 'node:util';
import { type Catalogue, type Finding, groupBy, once } from '#contracts';
import {
  type AnswerCache,
  type Blind,
  type FactSource,
  type Judgement,
  type ObjectsQuery,
  type PlanTerms,
  type Policy,
  type Proof,
  type Query,
  type TakenAlong,
  fetchAnswers,
  idOf,
  isBlind,
  isDoubted,
  judgeAll,
  ownKeyOf,
  ownedAfterAll,
  prove,
  takenKey,
  uidOf,
  withRecordedReleases,
} from '#ownership';
import { type LiveSource, type ReadListener, isCascadeQuery, liveFact } from '../live-source.js';
import type { ReadItem } from './batch-items.js';
import { SAME_ROUND_MS, withChildrenAhead } from './read-ahead.js';

/** A delete is sent at most this long after its owners' reads were answered. That bounds the time in which one can return unseen. */
export const FRESH_MS = 2000;

/** Reads of what a deletion takes along do not expire, because they alone can take longer than that. */
const ages = (query: Query): query is ObjectsQuery => query.type === 'objects' && !isCascadeQuery(query);

/** The reads that one item's verdict depends on. */
interface VerdictReads {
  readonly owners: readonly ObjectsQuery[];
  readonly vetoes: readonly ObjectsQuery[];
  /** The rest of what it was judged on: the catalogue, and how many answers had changed by then. */
  readonly catalogue: Catalogue;
  readonly changes: number;
}

interface Judged {
  readonly proofs: Proof[];
  /** They rest on nothing but the answers in the cache. */
  readonly isLive?: boolean;
}

const idOfKnown = once(idOf);

/** Judges items again with the planner's `judge`, on live reads, and tracks how old those reads are. */
export class Prover {
  private readonly cache: AnswerCache = new Map();
  /** By query: when its own answer came, and when the last answer of its round did. */
  private readonly times = new Map<string, { answered: number; round: number }>();
  private readonly reads = new Map<ReadItem, VerdictReads>();
  private readonly versions = new Map<string, string | undefined>();
  private readonly listener: ReadListener = {
    object: (kind, raw) =>
      this.versions.set(takenKey({ kind, name: raw.metadata.name, uid: uidOf(raw) }), raw.metadata.resourceVersion),
    answered: (query) => this.times.set(idOf(query), { answered: this.elapsedMs(), round: this.elapsedMs() }),
  };
  private judgedAt = -Infinity;
  /** How many answers were different when they were read again. */
  private changes = 0;
  /** When `first` began to check the fingerprint, until a proof has made use of that. */
  private checkedAt: number;

  constructor(
    /** The source that is about to read the objects. */
    private readonly first: LiveSource,
    private readonly cluster: string,
    private readonly policies: readonly Policy[],
    private readonly elapsedMs: () => number,
    /** The database's time when the batch began, and what to add to `elapsedMs` to get that clock's time. */
    private readonly clock: { readonly now: number; readonly epoch: number },
  ) {
    this.checkedAt = elapsedMs();
  }

  /** The resourceVersion in which something that is taken along was last listed. */
  versionOf = (taken: TakenAlong): string | undefined => this.versions.get(takenKey(taken));

  /** When the item's owners were read, on the database's clock. */
  readTime = (item: ReadItem): string => new Date(this.clock.epoch + this.readAt(item)).toISOString();

  isFresh = (item: ReadItem): boolean => this.elapsedMs() - this.readAt(item) <= FRESH_MS;

  /** On return `ready` has resolved, and the proofs are fresh, unless owners could not be read quickly enough even on their own. */
  async prove(items: readonly ReadItem[], ready?: Promise<unknown>): Promise<Proof[]> {
    const judged = await this.judge(items);
    await ready;
    // Early reads may have grown old meanwhile: while contents were listed, a slow owner was read, or the previous batch deleted.
    return (items.some(this.isAgeing) ? await this.judge(items, judged) : judged).proofs;
  }

  /** Makes the next proof list again what the items take along. */
  forgetCascades(): void {
    for (const [id, { query }] of this.cache) if (isCascadeQuery(query)) this.cache.delete(id);
  }

  /** Reads the owners of deleted items again. Returns, for each, the finding by which it is owned after all, if it is. */
  async recheck(items: readonly ReadItem[]): Promise<(Finding | Blind | undefined)[]> {
    const source = this.first.next(this.listener);
    const reached = await source.reach(this.cluster);
    if (isBlind(reached)) return items.map(() => reached);
    await this.readAgain(
      source,
      items.flatMap((item) => this.reads.get(item)?.owners ?? []),
    );
    if (this.stillHolds(items, reached.catalogue)) return items.map(() => undefined);
    const facts = items.map(({ info, raw, fact }) => liveFact(reached, info, raw, () => fact));
    const judgements = await judgeAll(facts, this.policies, source, this.clock.now, this.cache);
    return judgements.map((judgement, i) => ownedAfterAll(judgement, (items[i] as ReadItem).plan.policy));
  }

  /**
   * The time of the oldest read behind the item's verdict. An owner's read counts from its own answer, so that a slow read
   * of another owner cannot make it look fresh. A Namespace's vetoes can take thousands of reads, so those count from the last.
   */
  private readAt(item: ReadItem): number {
    const { owners = [], vetoes = [] } = this.reads.get(item) ?? {};
    let oldest = this.judgedAt;
    for (const query of owners) oldest = Math.min(oldest, this.times.get(idOfKnown(query))?.answered ?? -Infinity);
    for (const query of vetoes) oldest = Math.min(oldest, this.times.get(idOfKnown(query))?.round ?? -Infinity);
    return oldest;
  }

  /** Half of a proof's life is left for the delete's wait for a connection. */
  private isOld = (time = -Infinity): boolean => this.elapsedMs() - time > FRESH_MS / 2;
  private isAgeing = (item: ReadItem): boolean => this.reads.has(item) && this.isOld(this.readAt(item));

  private timed(source: LiveSource): FactSource {
    return {
      answer: async (queries) => {
        const answers = await source.answer(queries);
        for (const time of queries.flatMap((query) => this.times.get(idOf(query)) ?? [])) time.round = this.elapsedMs();
        return answers;
      },
    };
  }

  private async readAgain(source: FactSource, queries: readonly Query[]): Promise<void> {
    const before = new Map([...new Set(queries)].map(idOf).map((id) => [id, this.cache.get(id)?.answer]));
    await fetchAnswers(this.cache, source, queries);
    for (const [id, answer] of before) if (!isDeepStrictEqual(answer, this.cache.get(id)?.answer)) this.changes++;
  }

  /** Whether all is as it was when the items were judged. `judge` is pure, so it would say the same again. */
  private stillHolds(items: readonly ReadItem[], catalogue: Catalogue): boolean {
    return items.every((item) => {
      const reads = this.reads.get(item);
      return reads?.changes === this.changes && reads.catalogue === catalogue;
    });
  }

  /** Repeats the reads of the items whose proofs are getting old, and then once more the owners that answered early in that round. */
  private async refresh(source: FactSource, items: readonly ReadItem[]): Promise<void> {
    const reads = items.filter(this.isAgeing).flatMap((item) => this.reads.get(item) ?? []);
    const queries = [...new Set(reads.flatMap(({ owners, vetoes }) => [...owners, ...vetoes]))];
    if (queries.length === 0) return;
    const clusters = [...new Set(queries.map(({ cluster }) => cluster))].map(
      (cluster) => ({ type: 'cluster', cluster }) as const,
    );
    await this.readAgain(source, [...clusters, ...queries]);
    const early = reads
      .flatMap(({ owners }) => owners)
      .filter((query) => this.isOld(this.times.get(idOf(query))?.answered));
    if (early.length > 0) await this.readAgain(source, early);
  }

  private noteReads(items: readonly ReadItem[], judgements: readonly Judgement[], catalogue: Catalogue): void {
    const byKey = groupBy([...this.cache.values()].map(({ query }) => query).filter(ages), ownKeyOf);
    const under = (keys: readonly string[]): ObjectsQuery[] => keys.flatMap((key) => byKey.get(key) ?? []);
    judgements.forEach(({ keys, ownerKeys }, i) => {
      const read = [...keys];
      this.reads.set(items[i] as ReadItem, {
        owners: under(read.slice(0, ownerKeys)),
        vetoes: under(read.slice(ownerKeys)),
        catalogue,
        changes: this.changes,
      });
    });
    this.judgedAt = this.elapsedMs();
  }

  private async judge(items: readonly ReadItem[], earlier?: Judged): Promise<Judged> {
    const { now } = this.clock;
    const live = this.first.next(this.listener, this.elapsedMs() - this.checkedAt <= SAME_ROUND_MS);
    this.checkedAt = -Infinity;
    const reached = await live.reach(this.cluster);
    if (isBlind(reached)) return { proofs: items.map(() => ({ outcome: 'Unproven', message: reached.blind })) };
    const source = this.timed(live);
    await this.refresh(source, items);
    if (earlier?.isLive && this.stillHolds(items, reached.catalogue)) {
      this.judgedAt = this.elapsedMs();
      return earlier;
    }

    const facts = items.map(({ info, raw, fact }) => liveFact(reached, info, raw, () => fact));
    const sources = { source, ahead: this.timed(live.next(this.listener, true)), elapsedMs: this.elapsedMs };
    const judgements = await withChildrenAhead(facts, this.cache, sources, (from) =>
      judgeAll(facts, this.policies, from, now, this.cache),
    );
    this.noteReads(items, judgements, reached.catalogue);
    // Where a link cannot be read live, a release that the planner has recorded still counts.
    const doubted = judgements.filter(isDoubted).map(({ fact }) => fact);
    const recorded = new Map((await live.judgeFromDatabase(doubted, now)).map((each) => [each.fact, each]));
    const proofs = judgements.map((judgement, i) =>
      prove(withRecordedReleases(judgement, recorded.get(judgement.fact) ?? judgement), termsOf(items[i] as ReadItem)),
    );
    return { proofs, isLive: doubted.length === 0 };
  }
}

const termsOf = ({ plan, takes }: ReadItem): PlanTerms => ({
  ...plan,
  approved: plan.approvedBy === undefined ? undefined : takes,
});
