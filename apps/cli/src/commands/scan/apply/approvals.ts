import {
  EXIT,
  type Finding,
  type FindingFilter,
  type OwnerRef,
  type Plan,
  type PlanFilter,
  UsageError,
  UserError,
  commandLine,
  counted,
  printable,
} from '#contracts';
import { approvalWords, describe, lossSummary, ownerKey } from '#ownership';
import { type Progress, sleep } from '#runtime';
import { type NamedOwner, OwnerNames } from '#scanning';
import type { Service } from '#service';
import type { Client } from '../../../client.js';
import { placeOf } from '../../../output/cells.js';
import type { Consent } from '../../../output/consent.js';
import { freesSentence } from '../../../output/frees.js';
import { listed } from '../../../output/table.js';
import { remark } from '../../../output/text.js';
import { paragraphs } from '../../../output/wrap.js';
import { consequencesOf } from '../../plans/details.js';

const POLL_MS = 200;
/** Without any progress. What is left stays approved, and goes on when this is run again. */
const STALLED_AFTER_MS = 45_000;
const MOST_OBJECTS_SHOWN = 40;

export interface ApprovalFlags {
  readonly namespace?: string;
  readonly approve?: readonly string[];
  readonly reason?: string;
}

/** What is not approved. Its owners are those that `--approve` could mean. */
export interface Remaining {
  readonly waiting: readonly Plan[];
  /** A closed window holds these. They are not offered, since a yes would take effect at some later run. */
  readonly held: readonly Plan[];
  readonly rejected: readonly Plan[];
  /** The strays that have no plan. */
  readonly young: readonly Finding[];
  readonly names: OwnerNames;
}

const UNWATCHED =
  'Their age counts here, since this command has not watched them: they are older than unusedFor, and nothing uses them at this moment. Something may use them now and then. `gleaner run` waits until it has seen them stay unused.';

/** What a person is asked to approve. */
function offerText(plan: Plan): string {
  const { id, owner, cluster, policy, cause, reasons, objects, message, frees } = plan;
  const also = reasons.filter((reason) => reason !== 'Mode' && !(reason === 'Stray' && cause === 'Unused'));
  const more = (count: number): string =>
    count > MOST_OBJECTS_SHOWN
      ? `    and ${count - MOST_OBJECTS_SHOWN} more; \`gleaner plans --plan ${id}\` lists them all\n`
      : '';
  const heading = [
    '',
    `Plan ${id}: ${lossSummary(owner, cause, objects.length, cluster)}`,
    `  ${cause} (policy ${policy}, cluster ${cluster})`,
    ...(also.length > 0 ? [`  It needs approval because ${approvalWords(also)}.`] : []),
    ...(message === undefined ? [] : [`  ${message}`]),
    ...(cause === 'Unused' ? [`  ${UNWATCHED}`] : []),
    ...freesSentence(frees, objects.length === 1 ? 'it' : 'them').map((text) => `  ${text}`),
  ];
  const rows = objects.slice(0, MOST_OBJECTS_SHOWN).map((object) => [object.kind, placeOf(object)]);
  return [
    paragraphs(heading),
    listed(rows, '    ') + more(objects.length),
    ...consequencesOf(plan).map(
      (each) => `  ${each.heading}\n${each.table(false, '    ', MOST_OBJECTS_SHOWN)}${more(each.count)}`,
    ),
  ].join('');
}

const isHeld = ({ closedWindows }: Plan): boolean => closedWindows !== undefined;

export const isOf = ({ keys }: NamedOwner, { owner }: Plan): boolean => keys.includes(ownerKey(owner));

export const approveFlag = (owner: OwnerRef, { names }: Remaining): string =>
  commandLine(['--approve', names.nameOf(owner)]);

/** If several owners share the name: that, and how to name each. */
function ambiguityLines(name: string, remaining: Remaining): string[] {
  const owners = remaining.names.matching(name);
  if (owners.length < 2) return [];
  const lines = owners.map((owner) => {
    const plans = [...remaining.waiting, ...remaining.held].filter((plan) => isOf(owner, plan));
    const idle = remaining.rejected.some((plan) => isOf(owner, plan)) ? 'its plan was rejected' : 'it has no plan yet';
    const holds = plans.length > 0 ? counted(plans.flatMap(({ objects }) => objects).length, 'object') : idle;
    return printable(`  ${approveFlag(owner.ref, remaining)}   ${describe(owner.ref, '')}: ${holds}`);
  });
  return [
    `${counted(owners.length, 'owner')} have the name ${printable(name)}, so nothing is approved; name the ones that you mean:`,
    ...lines.sort(),
  ];
}

/** Puts plans to a person, or to `--approve`, and remembers the answers. The Gleaner behind it runs only for this command. */
export class Approvals {
  readonly approved = new Set<string>();
  /** By `--approve`, the owner that it was found to mean. It never comes to mean another. */
  readonly named = new Map<string, NamedOwner>();
  private readonly owners: OwnerRef[] = [];
  private readonly declined = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly flags: ApprovalFlags,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  async plans(filter: PlanFilter): Promise<Plan[]> {
    const plans: Plan[] = [];
    for await (const page of this.client.list('listPlans', filter)) plans.push(...page);
    return plans;
  }

  async findings(filter: FindingFilter): Promise<Finding[]> {
    const findings: Finding[] = [];
    for await (const page of this.client.list('listFindings', filter)) findings.push(...page);
    return findings;
  }

  /** Waits until nothing is left to list, judge or delete, or until nothing has moved for a while. */
  async waitUntilIdle(service: Service): Promise<void> {
    for (let [last, movedAt] = ['', performance.now()]; ; await sleep(POLL_MS, this.signal)) {
      this.signal.throwIfAborted();
      const listing = service.readiness.waitingFor().join('; ');
      const { lag, plans, windows } = await this.client.call('getStatus', { streams: 'blind' });
      const running = plans.Running ? await this.plans({ state: 'Running' }) : [];
      const held = windows && plans.Waiting ? (await this.plans({ state: 'Waiting' })).filter(isHeld).length : 0;
      const left = running.flatMap(({ objects }) => objects).filter(({ state }) => state === 'Pending').length;
      if (!listing && lag.objects + lag.keys + lag.cascades + running.length === 0 && (plans.Waiting ?? 0) <= held)
        break;
      const doing =
        listing ||
        (left > 0
          ? `deleting: ${counted(left, 'object')} to go`
          : `judging: ${counted(lag.objects + lag.cascades, 'object')} to go`);
      if (doing !== last) [last, movedAt] = [doing, performance.now()];
      else if (!listing && performance.now() - movedAt > STALLED_AFTER_MS) break;
      this.progress.show(doing);
    }
    this.progress.stop();
  }

  /** Earlier owners stay among the `names`, so that a name that is printed now was not another's a moment ago. */
  async remaining(): Promise<Remaining> {
    const asking = await this.plans({ state: 'NeedsApproval' });
    const waiting = asking.filter((plan) => !isHeld(plan));
    const held = [...asking, ...(await this.plans({ state: 'Waiting' }))].filter(isHeld);
    const rejected = await this.plans({ state: 'Rejected', namespace: this.flags.namespace });
    const young = (await this.findings({ verdict: 'Stray' })).filter(({ plan }) => plan === undefined);
    for (const { owner } of [...waiting, ...held, ...rejected]) this.owners.push(owner);
    for (const { owners } of young) this.owners.push(...owners.slice(0, 1));
    return { waiting, held, rejected, young, names: new OwnerNames(this.owners) };
  }

  /** Asks about each plan that waits. True if something was approved or has changed, so that more plans may follow. */
  async offer(consent: Consent): Promise<boolean> {
    const remaining = await this.remaining();
    const { approve } = this.flags;
    const fresh = approve?.filter((name) => !this.named.has(name)) ?? [];
    const shared = fresh.flatMap((name) => ambiguityLines(name, remaining));
    if (shared.length > 0) throw new UsageError(shared.join('\n'));
    for (const name of fresh) for (const owner of remaining.names.matching(name)) this.named.set(name, owner);

    let again = false;
    for (const waiting of remaining.waiting) {
      if (this.declined.has(waiting.id) || (approve && !this.isNamed(waiting))) continue;
      const plan = await this.stillWaiting(waiting);
      if (!plan || isHeld(plan)) continue;
      process.stderr.write(offerText(plan));
      if (approve || (await consent.ask('Delete them?', approveFlag(plan.owner, remaining))))
        again = (await this.approve(plan)) || again;
      else this.declined.add(plan.id);
    }
    return again;
  }

  isNamed(plan: Plan): boolean {
    return [...this.named.values()].some((owner) => isOf(owner, plan));
  }

  /** The plan as it is now, with all that goes with it. */
  private async stillWaiting({ id }: Plan): Promise<Plan | undefined> {
    return (await this.plans({ plan: id, state: 'NeedsApproval' }))[0];
  }

  /** While its question is open a plan can grow, and is then offered again, or be rejected. False if it is given up. */
  private async approve(plan: Plan): Promise<boolean> {
    const { id, reasons, revision } = plan;
    // A window can close while the question is open.
    if ((await this.plans({ plan: id })).some(isHeld)) return false;
    try {
      await this.client.call('approvePlans', { plans: [{ id, reasons, revision }], reason: this.flags.reason });
      this.approved.add(id);
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const now = await this.stillWaiting(plan);
      if (now && (now.revision > revision || now.reasons.join() !== reasons.join())) {
        remark(`Plan ${id} has changed since it was shown, so it is not approved yet.`);
        return true;
      }
      remark(`Not approved: ${error.message}`);
      this.declined.add(id);
      process.exitCode = EXIT.failed;
      return false;
    }
  }
}
