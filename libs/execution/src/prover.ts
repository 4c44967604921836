import {
  type AnswerSheet,
  type Policy,
  type Proof,
  fill,
  isBlind,
  isDoubted,
  judgeAll,
  prove,
  withRecordedReleases,
} from '#ownership';
import { type LiveSource, liveFact } from './live-source.js';
import type { ReadTarget } from './targets.js';

/** How old the owners' reading may be when a delete is sent, counted from its end. */
const FRESH_MS = 2000;

/** Judges targets again, by the planner's own function, on live reads. */
export class Prover {
  private readonly sheet: AnswerSheet = new Map();
  private readAt = -Infinity;

  constructor(
    private readonly newSource: () => LiveSource,
    private readonly policies: readonly Policy[],
    private readonly elapsedMs: () => number,
    /** The database's time, less `elapsedMs`. */
    private readonly epoch: number,
  ) {}

  /** When the owners were last read, on the database's clock. */
  get readTime(): string {
    return new Date(this.epoch + this.readAt).toISOString();
  }

  readonly isFresh = (): boolean => this.elapsedMs() - this.readAt <= FRESH_MS;

  /** On return `ahead` has resolved, and the proofs are fresh, unless the owners could not be read quickly enough even on their own. */
  async prove(
    cluster: string,
    targets: readonly ReadTarget[],
    now: number,
    ahead?: Promise<unknown>,
  ): Promise<Proof[]> {
    const proofs = await this.judge(cluster, targets, now);
    await ahead;
    // A Namespace's contents can take long to read, and the batch ahead to delete. Contents stay, and everything else is read again in one round.
    return this.elapsedMs() - this.readAt <= FRESH_MS / 2 ? proofs : this.judge(cluster, targets, now);
  }

  private async judge(cluster: string, targets: readonly ReadTarget[], now: number): Promise<Proof[]> {
    const source = this.newSource();
    const reached = await source.reach(cluster);
    if (isBlind(reached)) return targets.map(() => ({ outcome: 'Unproven', message: reached.blind }));

    const ageing = [...this.sheet.values()]
      .map(({ query }) => query)
      .filter((query) => query.type === 'cluster' || (query.type === 'objects' && !query.contents));
    // The first reading counts from its start, since it takes several rounds.
    if (ageing.length > 0) await fill(this.sheet, source, ageing);
    this.readAt = this.elapsedMs();

    const facts = targets.map(({ info, raw, item }) => liveFact(reached, info, raw, () => item.fact));
    const judgements = await judgeAll(facts, this.policies, source, now, this.sheet);
    const doubted = judgements.filter(isDoubted).map(({ fact }) => fact);
    const recorded = new Map((await source.judgeOnRecord(doubted, now)).map((each) => [each.fact, each]));
    return judgements.map((live, i) =>
      prove(withRecordedReleases(live, recorded.get(live.fact) ?? live), (targets[i] as ReadTarget).plan),
    );
  }
}
