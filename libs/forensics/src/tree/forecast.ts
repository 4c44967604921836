// What a deletion would take: Kubernetes' own cascade and the real judgement in turn, until nothing more goes.
import { FORECAST_LIMITS, type KnockOn, type Tree, type TreeFate, type TreeForecast } from '#contracts';
import {
  type AnswerCache,
  type Querying,
  type Fact,
  FactReader,
  type Judgement,
  type Policy,
  type Ruling,
  findingWithin,
  firstState,
  holdAt,
  isInScope,
  isLive,
  keysTouchedBy,
  propagationOf,
  refOf,
} from '#ownership';
import { type Pace, UNPACED, decideAll, judgeAtPace } from '../pace.js';
import { heldBy } from '../replay/windows.js';
import { Budgets, type ProposedDeletion } from './budgets.js';
import { type Cause, Effects } from './effects.js';
import { treeNodeId } from './graph.js';
import { collectorFate, recordedContents } from './native.js';
import { Overlay, nodeIdOf } from './overlay.js';
import type { ForecastRecord } from './record.js';
import { type Walked, walkTree } from './walk.js';

/** A ruling that the deletions affect. */
interface Change {
  readonly ruling: Ruling;
  readonly causes: readonly Cause[];
  readonly deletion?: ProposedDeletion;
}

const verdictOf = ({ finding: { policy, verdict, reason, message } }: Ruling) => ({ policy, verdict, reason, message });

class Forecast {
  readonly effects = new Effects();
  readonly budgets: Budgets;
  readonly examined = new Set<string>();
  complete = true;
  private readonly overlay: Overlay;
  private readonly pace: Pace;
  /** The first object to go that touches each key. */
  private readonly touchedBy = new Map<string, string>();
  private readonly judged = new Map<string, { readonly before: Judgement; keys: ReadonlySet<string> }>();
  /** Deleted objects whose effects have yet to be worked out: those of Kubernetes, and those of the policies. */
  private uncascaded: Fact[] = [];
  private unjudged: Fact[] = [];
  private wave = 0;
  /** What goes only because a policy has acted, in order. */
  readonly knockOn: { readonly fact: Fact; readonly fate: TreeFate }[] = [];

  constructor(
    private readonly record: ForecastRecord,
    private readonly policies: readonly Policy[],
    private readonly now: number,
    private readonly limits: { objects: number; waves: number },
  ) {
    this.pace = record.pace ?? UNPACED;
    this.overlay = new Overlay(record.facts);
    this.budgets = new Budgets(record, now);
  }

  async run(roots: readonly Fact[]): Promise<void> {
    await this.each(this.admit(roots), (root) => this.settle(root, 'native', { outcome: 'Goes', by: 'Request' }, []));
    while (this.unjudged.length > 0 && this.wave++ < this.limits.waves)
      // Kubernetes has no grace period, so it comes first.
      await (this.uncascaded.length > 0 ? this.cascade() : this.judge());
    if (this.unjudged.length > 0) this.complete = false;
  }

  /** Maps, and gives way between the items. */
  private async each<Item, Result>(items: readonly Item[], work: (item: Item, i: number) => Result): Promise<Result[]> {
    const results: Result[] = [];
    for (const [i, item] of items.entries()) {
      if (this.pace.isTurnUp) await this.pace.giveWay();
      results.push(work(item, i));
    }
    return results;
  }

  private settle(fact: Fact, side: 'native' | 'judged', fate: TreeFate | undefined, causes: readonly Cause[]): void {
    const id = nodeIdOf(fact);
    if (this.effects.going(id)) return;
    if (fate?.outcome !== 'Goes') return this.effects.set(fact, side, fate, causes);
    const afterSeconds = fate.afterSeconds ?? this.secondsUntil(causes);
    const held = waitsForAPerson(fate) || causes.some(({ owner }) => this.effects.going(owner)?.held);
    const { finalizers } = fact.object.metadata;
    this.effects.set(fact, side, { ...fate, afterSeconds, held, ...(finalizers?.length && { finalizers }) }, causes);
    // A later wave is deleted later, which decides whose loss a plan is for.
    this.overlay.markDeleted(fact, this.now + this.wave);
    for (const key of keysTouchedBy(fact)) if (!this.touchedBy.has(key)) this.touchedBy.set(key, id);
    if (fate.by === 'Gleaner' || this.knockOn.length > 0) this.knockOn.push({ fact, fate });
    this.uncascaded.push(fact);
    this.unjudged.push(fact);
  }

  /** How long from now it is until the last of the causes has gone. */
  private secondsUntil(causes: readonly Cause[]): number {
    return Math.max(0, ...causes.map(({ owner }) => this.effects.going(owner)?.afterSeconds ?? 0));
  }

  /** When a policy would delete: after its grace period, once its windows are open. */
  private timingOf({ fact, policy }: ProposedDeletion, causes: readonly Cause[]): Partial<TreeFate> {
    const dueAt = this.now + this.secondsUntil(causes) * 1000 + policy.graceMs;
    const hold = holdAt(this.record.windows, { cluster: fact.cluster, policy: policy.name }, dueAt);
    const afterSeconds = Math.ceil(((hold?.opensAt ?? dueAt) - this.now) / 1000);
    return { graceSeconds: policy.graceMs / 1000, afterSeconds, ...heldBy(hold) };
  }

  /** Those that have not gone, as far as the limit allows. Look-ups ask for one more, to show when it is reached. */
  private admit(facts: readonly Fact[]): Fact[] {
    if (facts.length > this.limits.objects) this.complete = false;
    return facts.filter((fact) => {
      const id = nodeIdOf(fact);
      if (this.examined.size < this.limits.objects) this.examined.add(id);
      if (!this.examined.has(id)) this.complete = false;
      return this.examined.has(id) && !this.effects.going(id);
    });
  }

  private askEach<Result>(
    facts: readonly Fact[],
    ask: (reader: FactReader, fact: Fact) => Querying<Result>,
  ): Promise<Result[]> {
    const cache: AnswerCache = new Map();
    return decideAll(
      facts.map((fact) => ask(new FactReader(cache), fact)),
      cache,
      this.overlay,
      this.pace,
    );
  }

  private async cascade(): Promise<void> {
    const [gone, most] = [this.uncascaded.splice(0), this.limits.objects + 1];
    const asked = (await this.askEach(gone, recordedContents)).flatMap((queries, i) =>
      queries.map((query) => ({ query, container: gone[i] })),
    );
    const contents = await this.record.contents(
      asked.map(({ query }) => query),
      most,
    );
    const inside = new Set(this.admit(contents.flat()));
    for (const [i, { container }] of asked.entries()) {
      const causes: Cause[] = container ? [{ owner: nodeIdOf(container), tie: { type: 'Container' } }] : [];
      const going = (contents[i] ?? []).filter((fact) => inside.has(fact));
      await this.each(going, (fact) => this.settle(fact, 'native', { outcome: 'Goes', by: 'Container' }, causes));
    }

    const children = this.admit(
      await this.record.children(
        gone
          .filter(({ object }) => propagationOf(object.metadata.finalizers) !== 'Orphan')
          .map(({ cluster, object }) => ({ type: 'children', cluster, uid: object.metadata.uid })),
        most,
      ),
    );
    const causes = children.map(({ cluster, kind, object }) =>
      (object.metadata.ownerReferences ?? [])
        .map(({ uid, controller }): Cause => {
          return { owner: treeNodeId({ cluster, kind, uid }), tie: { type: 'OwnerReference', controller } };
        })
        .filter(({ owner }) => this.effects.going(owner)),
    );
    const fates = await this.askEach(children, collectorFate);
    await this.each(children, (fact, i) => this.settle(fact, 'native', fates[i], causes[i] ?? []));
  }

  /** The recorded readers of what went, and those that have come to read it in this forecast. */
  private async candidates(): Promise<Judgement[]> {
    const keys = new Set<string>();
    await this.each(this.unjudged.splice(0), (fact) => keysTouchedBy(fact).forEach((key) => keys.add(key)));
    const readers = this.admit(await this.record.readers([...keys], this.limits.objects + 1));
    const fresh = readers.filter((fact) => !this.judged.has(nodeIdOf(fact)));
    const again = [...this.judged]
      .filter(([id, each]) => !this.effects.going(id) && [...each.keys].some((key) => keys.has(key)))
      .map(([, { before }]) => before);
    return [
      ...again,
      ...(await judgeAtPace(fresh, this.policies, this.record.facts, this.now, this.pace, this.overlay.beneath)),
    ];
  }

  private changesIn(before: Judgement, after: Judgement): Change[] {
    const { fact } = after;
    const read = new Set([...before.keys, ...after.keys]);
    this.judged.set(nodeIdOf(fact), { before, keys: read });
    return after.rulings.flatMap((whole): Change[] => {
      const ruling = { ...whole, finding: findingWithin(this.record.shown, whole.finding) };
      const { finding, proposal } = ruling;
      const was = before.rulings.find((each) => each.finding.policy === finding.policy);
      const planned = was?.proposal?.loss === proposal?.loss;
      const lost = finding.owners.map(treeNodeId).filter((id) => this.effects.going(id));
      if (lost.length === 0 && planned && was?.finding.reason === finding.reason) return [];
      const owners = lost.length > 0 ? lost : [...new Set([...read].flatMap((key) => this.touchedBy.get(key) ?? []))];
      const tie = { type: lost.length > 0 ? 'Policy' : 'Effect', ...verdictOf(ruling) } as const;
      const policy = this.policies.find(({ name }) => name === finding.policy);
      const deletion =
        proposal && policy && firstState(policy) !== 'Reported' ? { fact, policy, proposal, planned } : undefined;
      return [{ ruling, causes: owners.map((owner) => ({ owner, tie })), deletion }];
    });
  }

  private async judge(): Promise<void> {
    const before = await this.candidates();
    const facts = before.map(({ fact }) => fact);
    const after = await judgeAtPace(facts, this.policies, this.overlay, this.now + this.wave, this.pace);
    const changes = await this.each(after, (judgement, i) => this.changesIn(before[i] ?? judgement, judgement));
    const approvals = await this.budgets.approvals(changes.flat().flatMap(({ deletion }) => deletion ?? []));

    const fateUnder = ({ ruling, deletion, causes }: Change): TreeFate => {
      const verdict = { ...verdictOf(ruling), evidence: ruling.finding.evidence };
      if (!deletion) return { outcome: ruling.proposal ? 'Reported' : 'Stays', ...verdict };
      const needs = [...(approvals.get(deletion) ?? [])];
      const paused = this.record.isPaused(deletion.fact.cluster, deletion.policy.name);
      return { outcome: 'Goes', by: 'Gleaner', ...verdict, ...this.timingOf(deletion, causes), needs, paused };
    };
    await this.each(facts, (fact, i) => {
      const own = changes[i] ?? [];
      const [fate] = own.map(fateUnder).sort((a, b) => delayOf(a) - delayOf(b) || timeOf(a) - timeOf(b));
      const causes = own.flatMap((change) => change.causes);
      this.settle(fact, 'judged', fate, causes);
    });
  }
}

const waitsForAPerson = ({ needs, paused, closedWindows, opensAt }: TreeFate): boolean =>
  Boolean(needs?.length) || paused === true || (closedWindows !== undefined && opensAt === undefined);

// Of several policies, the first to delete decides.
const timeOf = (fate: TreeFate): number => fate.afterSeconds ?? 0;
const delayOf = (fate: TreeFate): number =>
  ({ Goes: Number(waitsForAPerson(fate)), Reported: 2, Stays: 3 })[fate.outcome];

/** The graph of what deleting a live object now would affect. It only reads. */
export async function forecastDeletion(
  root: Fact,
  record: ForecastRecord,
  policies: readonly Policy[],
  now: number,
  shown: Tree['limits'],
  limits: { objects: number; waves: number } = FORECAST_LIMITS,
): Promise<Walked & { forecast: TreeForecast; outside?: number }> {
  const forecast = new Forecast(record, policies, now, limits);
  await forecast.run([root]);
  const { effects, budgets, complete, examined } = forecast;
  const outside = record.shown ? effects.keepWithin(record.shown) : 0;
  const graph = effects.graph(root);
  return {
    ...(await walkTree(graph.root, graph.source, { ...shown, direction: 'down' })),
    forecast: { complete, examined: examined.size, totals: effects.totals(), budgets: budgets.summary() },
    ...(outside > 0 && { outside }),
  };
}

/** What policies would delete once these objects are gone, and what Kubernetes would take along with that. */
export async function forecastKnockOn(
  roots: readonly Fact[],
  record: ForecastRecord,
  policies: readonly Policy[],
  now: number,
): Promise<KnockOn> {
  const forecast = new Forecast(record, policies, now, FORECAST_LIMITS);
  await forecast.run(roots.filter(isLive));
  const every = forecast.knockOn.map(({ fact, fate: { policy, message, needs = [] } }) => ({
    ...refOf(fact),
    policy,
    message,
    needs,
  }));
  const items = every.filter((item) => !record.shown || isInScope(record.shown, item));
  const outside = every.length - items.length;
  return { complete: forecast.complete, items, ...(outside > 0 && { outside }) };
}
