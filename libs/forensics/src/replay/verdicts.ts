import { type Scope, streamKey } from '#contracts';
import {
  type Fact,
  type Judgement,
  type MemorySource,
  type Policy,
  type Ruling,
  isLive,
  isWideKey,
  watchedKey,
  keysTouchedBy,
  scopedSource,
} from '#ownership';
import { type Pace, judgeAtPace } from '../pace.js';
import type { JudgementStore, KeptJudgement, KeptRuling, Subject } from './workspace.js';

const CAUSES_A_BATCH = 2000;

export const idOfFact = ({ cluster, kind, object }: Fact): string =>
  `${streamKey(cluster, kind)}/${object.metadata.uid}`;

/** An object that is gone has no rulings. */
export interface Judged extends Subject {
  readonly rulings: readonly Ruling[];
}

function kept({ fact, rulings, keys }: Judgement): KeptJudgement | undefined {
  if (keys.size + rulings.length === 0) return undefined;
  return {
    rulings: rulings.map(({ finding, recheckAt }) => {
      const { policy, verdict, message, reason } = finding;
      return { policy, verdict, message, recheckAt, unused: reason === 'Unused' ? finding : undefined };
    }),
    // No object touches the other wide keys. After a change that would, everything is judged again.
    keys: [...keys].filter((key) => !isWideKey(key) || key === watchedKey(fact.cluster)),
  };
}

/** The verdicts on a source's objects, kept up to date by the keys that each read, as the planner keeps its own. */
export class Verdicts {
  /** How many findings are `Unknown`. */
  unknown = 0;
  /** Objects and touched keys that the store has yet to queue. */
  private causes: (Fact | string)[] = [];
  /** How many objects have a verdict, by policy and then by cluster. */
  private readonly counts = new Map<string, Map<string, number>>();
  private everything = false;

  /** With a `scope`, the source has only what is within it. */
  constructor(
    private readonly source: MemorySource,
    private readonly store: JudgementStore,
    private readonly pace: Pace,
    private readonly scope?: Scope,
  ) {}

  get areStale(): boolean {
    return this.everything || this.causes.length + this.store.queued > 0;
  }

  rulingsOn(fact: Fact): readonly KeptRuling[] {
    return this.store.rulingsOn(fact);
  }

  /** By cluster, the objects for which the policy has a verdict. */
  countsUnder(policy: string): ReadonlyMap<string, number> {
    return this.counts.get(policy) ?? new Map();
  }

  queue(fact: Fact): void {
    this.causes.push(fact);
  }

  touch(changed: readonly Fact[] | 'All'): void {
    if (changed === 'All') this.everything = true;
    if (changed === 'All' || this.everything) return;
    for (const fact of changed) this.causes.push(fact, ...keysTouchedBy(fact));
  }

  /** Call it now and then, so that the changes do not pile up in memory. */
  async spread(atLeast = CAUSES_A_BATCH): Promise<void> {
    if (this.causes.length >= atLeast) await this.store.queue(this.causes.splice(0));
  }

  /** Judges what may have changed, a batch at a time, or only one object. */
  async *refresh(policies: readonly Policy[], now: number, only?: Fact): AsyncGenerator<Judged[]> {
    await this.spread(1);
    if (only) {
      if (this.store.unqueue(only) || this.everything) yield this.judge([this.store.subjectOf(only)], policies, now);
      return;
    }
    const { everything } = this;
    this.everything = false;
    for (const batch of this.store.stale(everything)) yield this.judge(batch, policies, now);
  }

  private async judge(stale: readonly Subject[], policies: readonly Policy[], now: number): Promise<Judged[]> {
    const facts = stale.flatMap(({ fact }) =>
      fact && isLive(fact) && this.source.isListed(fact.cluster, fact.kind) ? fact : [],
    );
    const judgements = await judgeAtPace(facts, policies, scopedSource(this.source, this.scope), now, this.pace);
    const byFact = new Map<Fact | undefined, Judgement>(judgements.map((each) => [each.fact, each]));
    const judged: Judged[] = [];
    for (const subject of stale) {
      const judgement = byFact.get(subject.fact);
      const keep = judgement && kept(judgement);
      this.count(subject.cluster, this.store.replace(subject, keep), -1);
      this.count(subject.cluster, keep?.rulings ?? [], 1);
      judged.push({ id: subject.id, cluster: subject.cluster, fact: subject.fact, rulings: judgement?.rulings ?? [] });
      await this.pace.giveWay();
    }
    return judged;
  }

  private count(cluster: string, rulings: readonly KeptRuling[], change: number): void {
    for (const { policy, verdict } of rulings) {
      const counts = this.counts.get(policy) ?? new Map<string, number>();
      this.counts.set(policy, counts.set(cluster, (counts.get(cluster) ?? 0) + change));
      if (verdict === 'Unknown') this.unknown += change;
    }
  }
}
