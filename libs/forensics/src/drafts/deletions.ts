// What a draft would delete now. It forms plans and advances them by the planner's rules, and stores nothing.
import {
  type ApprovalReason,
  MOST_PREVIEWED,
  type ObjectRef,
  PREVIEW_OUTCOMES,
  type PlanState,
  type PreviewedDeletion,
  type PreviewedDeletions,
  groupBy,
} from '#contracts';
import {
  type DeletionWindow,
  NEW_PLAN,
  type OpenPlan,
  type Policy,
  type Proposal,
  type Ruling,
  advancePlans,
  deletionsByCluster,
  firstState,
  holdAt,
  itemTotals,
  planKey,
  planTotals,
} from '#ownership';
import { heldBy } from '../replay/windows.js';
import type { ForecastRecord } from '../tree/record.js';
import type { Merged } from './merge.js';

/** A plan that has not finished, whether it exists or is supposed. */
export interface StandingPlan {
  /** Absent for a supposed one. */
  readonly id?: string;
  readonly state: PlanState;
  readonly reasons: readonly ApprovalReason[];
  readonly dueAt: number;
}

type Named = Pick<PreviewedDeletion, 'object' | 'policy' | 'message'>;

export interface PlanRecord extends Pick<ForecastRecord, 'windows' | 'returning' | 'commitments' | 'isPaused'> {
  /** The plan that holds each object under that policy now, if any does. */
  plansOf(findings: readonly Named[]): Promise<readonly (StandingPlan | undefined)[]>;
}

interface Candidate extends Named {
  readonly proposal: Proposal;
  /** The policy in force asks for the same, so the object keeps the plan that it has. */
  readonly unchanged: boolean;
}

const named = ({ finding: { object, policy, message } }: Ruling): Named => ({ object, policy, message });
const idOf = ({ cluster, uid }: ObjectRef): string => `${cluster}/${uid}`;
const keyOf = ({ policy, object, proposal }: Candidate): string => planKey(policy, object.cluster, proposal.loss);
const urgency = ({ outcome }: PreviewedDeletion): number => PREVIEW_OUTCOMES.indexOf(outcome);

export class DraftDeletions {
  private readonly candidates: Candidate[] = [];
  private readonly notYet: PreviewedDeletion[] = [];
  private readonly spared: Named[] = [];
  /** How many objects would have a verdict, by policy and then by cluster. */
  private readonly verdicts = new Map<string, Map<string, number>>();

  constructor(
    private readonly policies: Merged,
    private readonly draftedWindows: readonly DeletionWindow[],
    private readonly now: number,
  ) {}

  /** One object's rulings under the policies in force and with the draft. A blind one must have no proposal. */
  take(before: readonly Ruling[], after: readonly Ruling[]): void {
    for (const ruling of after) this.takeRuling(ruling, before);
    const [doomed] = this.acting(before, this.policies.inForce);
    if (!doomed || this.acting(after, this.policies.merged).length > 0) return;
    const ruling = after.find(({ finding }) => finding.policy === doomed.finding.policy);
    // What cannot be judged until more is recorded may still go.
    if (ruling?.finding.reason === 'Blind') return;
    const why = ruling?.proposal ? 'the policy would only report it' : ruling?.finding.message;
    this.spared.push({ ...named(doomed), message: why ?? 'the policy would no longer apply to it' });
  }

  async result(record: PlanRecord): Promise<PreviewedDeletions> {
    const unchanged = this.candidates.filter((each) => each.unchanged);
    const existing = await record.plansOf(unchanged);
    const plans = new Map(unchanged.map((each, i) => [each, existing[i]]));
    const unplanned = this.candidates.filter((each) => !plans.get(each));
    for (const policy of this.policies.merged) {
      const own = unplanned.filter((each) => each.policy === policy.name);
      const supposed = own.length > 0 ? await this.suppose(policy, own, record) : undefined;
      for (const each of own) plans.set(each, supposed?.get(keyOf(each)));
    }
    const others = record.windows.filter(({ name }) => !this.draftedWindows.some((each) => each.name === name));
    const windows = [...others, ...this.draftedWindows];
    const all = [...groupBy(this.candidates, (each) => plans.get(each)?.id ?? keyOf(each)).values()]
      .flatMap((members) => this.itemsOf(members, plans.get(members[0]!)!, windows, record))
      .concat(this.notYet)
      .sort((a, b) => urgency(a) - urgency(b));
    // Of several policies, the first to delete decides.
    const items = [...groupBy(all, ({ object }) => idOf(object)).values()].map(([first]) => first!);
    const count = (outcome: PreviewedDeletion['outcome']): number =>
      items.filter((each) => each.outcome === outcome).length;
    return {
      items: items.slice(0, MOST_PREVIEWED),
      spared: this.spared.slice(0, MOST_PREVIEWED),
      totals: {
        goes: count('Goes'),
        needsApproval: count('NeedsApproval'),
        reported: count('Reported'),
        notYet: count('NotYet'),
        spared: this.spared.length,
      },
    };
  }

  private isDrafted(policy: string): boolean {
    return this.policies.drafted.some(({ name }) => name === policy);
  }

  /** The rulings that ask for a deletion under a policy that does more than report. */
  private acting(rulings: readonly Ruling[], policies: readonly Policy[]): Ruling[] {
    return rulings.filter(
      ({ proposal, finding }) =>
        proposal && policies.some((each) => each.name === finding.policy && firstState(each) !== 'Reported'),
    );
  }

  private takeRuling(ruling: Ruling, before: readonly Ruling[]): void {
    const { finding, proposal } = ruling;
    const { policy, object, reason, evidence } = finding;
    const counts = this.verdicts.get(policy) ?? new Map<string, number>();
    this.verdicts.set(policy, counts.set(object.cluster, (counts.get(object.cluster) ?? 0) + 1));
    if (proposal) {
      const isEdited = this.policies.drafted.some(
        (each) => each.name === policy && !this.policies.inForce.includes(each),
      );
      const unchanged =
        !isEdited && before.some((was) => was.finding.policy === policy && was.proposal?.loss === proposal.loss);
      if (!unchanged || this.isDrafted(policy) || this.draftedWindows.length > 0)
        this.candidates.push({ ...named(ruling), proposal, unchanged });
    } else if (finding.verdict === 'Stray' && (evidence?.minAge ?? evidence?.unusedFor) && this.isDrafted(policy))
      this.notYet.push({ ...named(ruling), outcome: 'NotYet', cause: reason, needs: [], graceSeconds: 0, takes: 0 });
  }

  /** The new plans of one policy, by key. */
  private async suppose(policy: Policy, own: Candidate[], record: PlanRecord): Promise<Map<string, StandingPlan>> {
    const returning = await record.returning(own.map(({ object }) => object));
    const items = own.map((each, i) => ({
      each,
      ...itemTotals(policy, each.proposal, returning[i] ?? false, this.now),
    }));
    const plans = [...groupBy(items, ({ each }) => keyOf(each))].map(([id, members]): OpenPlan => {
      const { object, proposal } = members[0]!.each;
      return { ...NEW_PLAN, ...planTotals(members), id, cluster: object.cluster, owner: proposal.lostOwner };
    });
    const state = firstState(policy);
    const steps = state === 'Reported' ? [] : await this.advance(policy, plans, record);
    const byId = new Map(steps.map((step) => [step.id, step]));
    return new Map(
      plans.map(({ id, dueAt }) => [
        id,
        { state: byId.get(id)?.state ?? state, reasons: byId.get(id)?.reasons ?? [], dueAt },
      ]),
    );
  }

  private async advance(
    policy: Policy,
    plans: OpenPlan[],
    record: PlanRecord,
  ): Promise<ReturnType<typeof advancePlans>> {
    const { spent, open } = await record.commitments(policy);
    const covered = deletionsByCluster(spent, 'objects');
    for (const [cluster, count] of this.verdicts.get(policy.name) ?? [])
      covered.set(cluster, (covered.get(cluster) ?? 0) + count);
    // An edit cancels the policy's open plans, but what it has spent stays spent.
    const staying = this.policies.inForce.includes(policy) ? open : [];
    return advancePlans([...staying, ...plans], spent, { ...policy.budget, covered }, this.now);
  }

  /** One plan's objects, or none if the draft has no part in what becomes of them. */
  private itemsOf(
    members: readonly Candidate[],
    { id, state, reasons, dueAt }: StandingPlan,
    windows: readonly DeletionWindow[],
    record: PlanRecord,
  ): PreviewedDeletion[] {
    const { policy, object, proposal } = members[0]!;
    const isReported = state === 'Reported';
    const [held, wasHeld] = [windows, record.windows].map((each) =>
      isReported ? {} : heldBy(holdAt(each, { cluster: object.cluster, policy }, Math.max(dueAt, this.now))),
    );
    const isAffected = this.isDrafted(policy) || JSON.stringify(held) !== JSON.stringify(wasHeld);
    const plan = {
      outcome: isReported ? 'Reported' : state === 'NeedsApproval' ? 'NeedsApproval' : 'Goes',
      plan: id,
      cause: proposal.cause,
      graceSeconds: isReported ? 0 : Math.max(0, Math.ceil((dueAt - this.now) / 1000)),
      ...held,
      ...(!isReported && record.isPaused(object.cluster, policy) && { paused: true }),
    } as const;
    const needs = state === 'NeedsApproval' ? [...reasons] : [];
    return members
      .filter(({ unchanged }) => isAffected || !unchanged)
      .map(({ object, message, proposal }) => ({
        object,
        policy,
        message,
        ...plan,
        needs,
        takes: proposal.takes.length,
      }));
  }
}
