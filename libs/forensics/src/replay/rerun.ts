import {
  type DeletedBy,
  type LoggedEvent,
  type ObjectEvent,
  type PolicyEntry,
  type Replayed,
  type ReplayedDeletion,
  type Scope,
  type SparedObject,
  UserError,
  type WindowEntry,
  isObjectEvent,
  iso,
  streamKey,
} from '#contracts';
import {
  type DeletionWindow,
  type Fact,
  type Hold,
  MemorySource,
  type Policy,
  type Proposal,
  type Ruling,
  holdInWords,
  markDeleted,
  isLive,
  isTerminating,
  refOf,
  staysInPlan,
  staysWhileBlind,
} from '#ownership';
import type { Pace } from '../pace.js';
import { type Member, planList } from './plan-list.js';
import { type ReplayedItem, ReplayedPlans } from './plans.js';
import type { Fleet } from './recorded-fields.js';
import { ReplayState } from './replay-state.js';
import { type Judged, Verdicts, idOfFact } from './verdicts.js';
import { ReplayedWindows, heldBy } from './windows.js';
import type { Agenda, RerunStores } from './workspace.js';

export interface ReplayOptions {
  /** "What if": these replace all that the log holds. */
  readonly policies?: readonly Policy[];
  /** "What if": each of these replaces its namesake in the log, and the others stay. */
  readonly windows?: readonly WindowEntry[];
  readonly compile: (entry: PolicyEntry) => Policy;
  readonly compileWindow: (entry: WindowEntry) => DeletionWindow;
  /** Is given the clusters as they are at the end, with the kinds that they serve. */
  readonly onClusters?: (clusters: Fleet) => void;
  /** The answer stays in memory, so it may list only this many objects. */
  readonly mostListed?: number;
}

/** Events before `start` are the snapshot, and are taken as they are. */
interface Span {
  readonly start: number;
  readonly end: number;
  readonly scope?: Scope;
}

/** Events this close together are judged together, as the planner takes them in batches. */
export const BATCH_MS = 1000;

/** A deletion that a policy asks for, and has asked for without a break. */
interface PendingDeletion extends Ruling {
  readonly fact: Fact;
  readonly proposal: Proposal;
  readonly digest: string;
  readonly item: ReplayedItem;
  /** Set while it cannot be judged, and only keeps its place in a plan that needs approval. */
  readonly blind?: string;
}

const isDeletion = ({ type, data }: ObjectEvent): boolean => type === 'object.deleted' || isTerminating(data.object);

/**
 * Follows the log, except for Gleaner's deletions, which the rerun's own verdicts decide. So an object that it deletes
 * orphans its dependents, and one that it spares keeps them.
 */
export class Rerun {
  readonly past: ReplayState;
  policies: readonly Policy[];
  private readonly verdicts: Verdicts;
  private readonly pending = new Map<string, PendingDeletion[]>();
  private readonly agenda: Agenda;
  private readonly windows: ReplayedWindows;
  /** Nothing is supposed, so what Gleaner really did shows what the log alone cannot. */
  private readonly asRecorded: boolean;
  private readonly deleted = new Map<string, { deletion: ReplayedDeletion; member?: Member }>();
  private readonly plans = new ReplayedPlans();
  private readonly spared = new Map<string, SparedObject>();
  /** What the rerun deleted, with its contents. Later events about these objects are skipped. */
  private readonly gone = new Set<string>();
  private now: number;
  private staleSince?: number;

  constructor(
    private readonly span: Span,
    private readonly options: ReplayOptions,
    stores: RerunStores,
    private readonly pace: Pace,
  ) {
    this.past = new ReplayState(new MemorySource(stores.facts));
    this.policies = options.policies ?? [];
    this.now = span.start;
    this.verdicts = new Verdicts(this.past.source, stores.judgements, pace, span.scope);
    this.agenda = stores.agenda;
    this.windows = new ReplayedWindows(options.compileWindow, options.windows);
    this.asRecorded = !options.policies && !options.windows?.length;
  }

  get countsUse(): boolean {
    return this.policies.some(({ unusedForMs }) => unusedForMs !== undefined);
  }

  async take(event: LoggedEvent, at: number): Promise<void> {
    if (at >= this.span.start) {
      await this.passTo(at);
      if (isObjectEvent(event) && (await this.overrides(event))) return;
    }
    this.verdicts.touch(this.past.take(event));
    if (event.type === 'policies.changed' && !this.options.policies)
      this.policies = event.data.policies.map(this.options.compile);
    if (event.type === 'stream.listed' && this.countsUse) this.verdicts.touch('All');
    if (event.type === 'windows.changed') this.windows.take(this.past.windows);
    if (event.type === 'stream.listed' || event.type === 'windows.changed')
      for (const pending of [...this.pending.values()].flat()) this.schedule(pending);
    if (this.verdicts.areStale) this.staleSince ??= this.now;
    await this.verdicts.spread();
  }

  /** Does what falls due up to the time. */
  async passTo(time: number, last = false): Promise<void> {
    for (;;) {
      const due = this.agenda.next <= time;
      if (this.verdicts.areStale && (last || due || time - (this.staleSince ?? -Infinity) >= BATCH_MS))
        await this.judge();
      else if (!due) break;
      else {
        this.now = Math.max(this.now, this.agenda.next);
        for (const fact of this.agenda.takeNext()) {
          this.deleteIfDue(fact);
          await this.verdicts.spread();
          await this.pace.giveWay();
        }
      }
    }
    this.now = Math.max(this.now, time);
  }

  outcome(): Pick<Replayed, 'items' | 'spared' | 'waiting' | 'plans' | 'unknown'> {
    const [deleted, waiting] = [[...this.deleted.values()], [...this.pending.values()].flat()];
    return {
      items: deleted.map(({ deletion, member }) =>
        member?.item.plan.reasons.length ? { ...deletion, heldFor: [...member.item.plan.reasons] } : deletion,
      ),
      spared: [...this.spared.values()],
      waiting: waiting.map((pending) => ({
        ...pending.finding,
        planNumber: Number(pending.item.plan.id),
        needs: [...pending.proposal.needs],
        dueAt: iso(pending.item.dueAt),
        ...heldBy(this.holdOn(pending)),
      })),
      plans: planList([
        ...deleted.flatMap(({ member }) => member ?? []),
        ...waiting.map((each) => ({ ...each, isDeleted: false, hold: this.holdOn(each), blind: this.blindness(each) })),
      ]),
      unknown: this.verdicts.unknown,
    };
  }

  /** Whether to skip the event, because the rerun decides by itself whether that object is deleted. */
  private async overrides(event: ObjectEvent): Promise<boolean> {
    const { cluster, kind, uid, deletedBy } = event;
    const id = `${streamKey(cluster, kind)}/${uid}`;
    const fact = this.past.source.factOf(cluster, kind, uid);
    if (!isDeletion(event)) return this.gone.has(id);
    if (fact && isLive(fact) && !isTerminating(fact.object) && !this.spared.has(id)) {
      await this.judge(fact);
      this.deleteIfDue(fact, deletedBy);
      if (deletedBy && !this.gone.has(id) && !this.acceptAsUnused(fact, deletedBy))
        this.spare(fact, event.time, deletedBy);
    }
    const deletion = this.deleted.get(id)?.deletion;
    this.checkSize();
    if (deletion) deletion.really = deletedBy ? 'Deleted' : 'Gone';
    return this.gone.has(id) || this.spared.has(id);
  }

  /** A snapshot does not show for how long an object had been unused by then, so a real deletion is believed. */
  private acceptAsUnused(fact: Fact, { policy }: DeletedBy): boolean {
    const finding = this.verdicts.rulingsOn(fact).find((each) => each.policy === policy)?.unused;
    if (!finding || !this.asRecorded || this.span.start === -Infinity) return false;
    const message = 'nothing uses it, as Gleaner had watched since before the start of the replay';
    this.deleted.set(idOfFact(fact), { deletion: { ...finding, message, time: iso(this.now), really: 'Deleted' } });
    return true;
  }

  private async judge(only?: Fact): Promise<void> {
    for await (const judgements of this.verdicts.refresh(this.policies, this.now, only)) {
      for (const judgement of judgements) {
        this.note(judgement);
        if (this.pace.isTurnUp) await this.pace.giveWay();
      }
      this.checkSize();
      await this.pace.giveWay();
    }
    if (only) return;
    this.staleSince = undefined;
    this.plans.advance(this.now, (policy) => this.verdicts.countsUnder(policy));
  }

  private checkSize(): void {
    const { mostListed = Infinity } = this.options;
    if (this.pending.size + this.deleted.size + this.spared.size > mostListed)
      throw new UserError(
        `the replay would list more than ${mostListed.toLocaleString('en')} objects; narrow its range or its policies`,
      );
  }

  private note({ id, fact, rulings }: Judged): void {
    if (!fact) return this.dropPending(id);
    const earlier = this.pending.get(id) ?? [];
    const proposed = rulings.flatMap((ruling): PendingDeletion[] => {
      const { proposal, finding, recheckAt } = ruling;
      if (recheckAt !== undefined && recheckAt > this.now) this.lookAgain(recheckAt, fact);
      const policy = this.policies.find(({ name }) => name === finding.policy);
      if (!policy) return [];
      const { name, digest } = policy;
      const was = earlier.find((each) => each.finding.policy === name && each.digest === digest);
      if (proposal) {
        const kept = was && staysInPlan(was.proposal, proposal) ? was.item : undefined;
        return [{ ...ruling, fact, proposal, digest, item: this.plans.place(fact, policy, proposal, this.now, kept) }];
      }
      if (!was || !staysWhileBlind({ planState: was.item.plan.state }, finding)) return [];
      return [
        { ...was, ...ruling, fact, proposal: was.proposal, item: this.plans.keep(was.item), blind: finding.message },
      ];
    });
    this.dropPending(id);
    if (proposed.length > 0) this.pending.set(id, proposed);
    for (const pending of proposed) this.schedule(pending);
  }

  private dropPending(id: string): void {
    for (const { item } of this.pending.get(id) ?? []) this.plans.withdraw(item);
    this.pending.delete(id);
  }

  private schedule(pending: PendingDeletion): void {
    const { fact, proposal, item } = pending;
    if (proposal.needs.length === 0) this.lookAgain(this.holdOn(pending)?.until ?? item.dueAt, fact);
  }

  private lookAgain(time: number, fact: Fact): void {
    if (time <= this.span.end) this.agenda.add(time, fact);
  }

  /** The windows that hold a deletion, once its grace period has ended. */
  private holdOn({ fact: { cluster }, finding: { policy }, item }: PendingDeletion): Hold | undefined {
    return this.windows.holdAt({ cluster, policy }, Math.max(this.now, item.dueAt));
  }

  /** The first blind stream that the deletion rests on, in words. */
  private blindness({ basis, blind }: PendingDeletion): string | undefined {
    const key = basis.find((each) => this.past.streams.get(each)?.blind !== undefined);
    return key === undefined ? blind : `the stream ${key} is blind`;
  }

  /** Deletes the object if its grace period has ended and its windows are open. `real` is the deletion that Gleaner really made at this time. */
  private deleteIfDue(fact: Fact, real?: DeletedBy): void {
    const id = idOfFact(fact);
    if (this.verdicts.rulingsOn(fact).some(({ recheckAt = Infinity }) => recheckAt <= this.now))
      this.verdicts.queue(fact);
    const asked = this.pending.get(id) ?? [];
    const pending = asked.find((each) => {
      const { finding, proposal, item } = each;
      if (each.blind !== undefined) return false;
      const same = real?.policy === finding.policy;
      // The real grace period ran on the database's clock, and may have begun before the snapshot.
      if (same && this.asRecorded) return true;
      const allowed = proposal.needs.length === 0 || (same && real.approvedBy !== undefined);
      const isDue = item.dueAt <= this.now && !this.holdOn(each);
      return allowed && isDue && this.blindness(each) === undefined;
    });
    if (pending) this.delete(pending);
    else for (const each of asked) if (this.holdOn(each)) this.schedule(each);
  }

  private delete({ fact, finding, proposal, item }: PendingDeletion): void {
    const { source } = this.past;
    const really = this.spared.delete(idOfFact(fact)) ? 'Deleted' : 'Kept';
    const hold = this.windows.holdAt({ cluster: fact.cluster, policy: finding.policy }, item.dueAt);
    this.deleted.set(idOfFact(fact), {
      deletion: { ...finding, planNumber: Number(item.plan.id), time: iso(this.now), really },
      member: { item, proposal, isDeleted: true, hold },
    });
    this.plans.delete(fact, item, this.now);
    const contents = proposal.contents.flatMap((uid) => source.withUid(fact.cluster, uid));
    for (const each of [fact, ...contents]) {
      this.gone.add(idOfFact(each));
      this.dropPending(idOfFact(each));
      source.amend(each.cluster, each.kind, each.object.metadata.uid, (known) =>
        markDeleted(known, this.now, known.object),
      );
      this.verdicts.touch([each]);
    }
  }

  private spare(fact: Fact, time: string, { policy, plan }: DeletedBy): void {
    const id = idOfFact(fact);
    const [pending] = this.pending.get(id) ?? [];
    const finding = pending?.finding ?? this.verdicts.rulingsOn(fact)[0];
    const waits = pending && pending.blind === undefined ? `, but ${this.delayOf(pending)}` : '';
    const message = finding ? `${finding.verdict}: ${finding.message}${waits}` : 'no policy applies to it';
    this.spared.set(id, { object: refOf(fact), time, policy, plan, message });
  }

  private delayOf(pending: PendingDeletion): string {
    const { proposal, item } = pending;
    const held = holdInWords(heldBy(this.holdOn(pending)));
    if (held !== undefined) return held;
    return proposal.needs.length > 0
      ? `it needs approval for ${proposal.needs.join(', ')}`
      : `it waits until ${iso(item.dueAt)}`;
  }
}
