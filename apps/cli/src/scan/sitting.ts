import { EXIT, type Finding, type OwnerRef, type Plan, type Status, UsageError, UserError } from '#contracts';
import { describe, ownerKey } from '#ownership';
import { sleep } from '#runtime';
import type { Service } from '#service';
import type { Client, Parameters } from '../client.js';
import type { Consent } from '../output/consent.js';
import type { Progress } from '../output/progress.js';
import { align } from '../output/table.js';
import { commandLine, counted, printable, remark } from '../output/text.js';
import { placeOf } from '../output/views.js';
import { type NamedOwner, OwnerNames } from './owner-names.js';

const POLL_MS = 200;
/** Without any progress. What is left stays approved, and goes on when this is run again. */
const PATIENCE_MS = 45_000;
const MOST_OBJECTS_SHOWN = 40;

export interface SittingFlags {
  readonly namespace?: string;
  readonly approve?: readonly string[];
  readonly reason?: string;
}

/** What is not approved. Its owners are those that `--approve` could mean. */
export interface Remaining {
  readonly waiting: readonly Plan[];
  readonly rejected: readonly Plan[];
  /** The strays that have no plan. */
  readonly young: readonly Finding[];
  readonly names: OwnerNames;
}

function planText({ id, owner, cluster, policy, cause, reasons, objects, deletions }: Plan): string[] {
  const inside = deletions > objects.length ? `, and ${counted(deletions - objects.length, 'object')} inside them` : '';
  const also = reasons.filter((reason) => reason !== 'Mode');
  return [
    '',
    `Plan ${id}: ${counted(objects.length, 'object')} of ${describe(owner, cluster)} in cluster ${cluster}${inside}`,
    `  policy ${policy}, ${cause}${also.length > 0 ? `; needs approval for ${also.join(', ')}` : ''}`,
    ...align(objects.slice(0, MOST_OBJECTS_SHOWN).map((object) => [object.kind, placeOf(object)])).map(
      (line) => `    ${line}`,
    ),
    ...(objects.length > MOST_OBJECTS_SHOWN ? [`    and ${objects.length - MOST_OBJECTS_SHOWN} more`] : []),
  ];
}

export const isOf = ({ keys }: NamedOwner, { owner }: Plan): boolean => keys.includes(ownerKey(owner));

export const approving = (owner: OwnerRef, { names }: Remaining): string =>
  commandLine(['--approve', names.nameOf(owner)]);

/** If several owners share the name: that, and how to name each. */
function sharing(name: string, remaining: Remaining): string[] {
  const owners = remaining.names.matching(name);
  if (owners.length < 2) return [];
  const rows = owners.map((owner) => {
    const plans = remaining.waiting.filter((plan) => isOf(owner, plan));
    const idle = remaining.rejected.some((plan) => isOf(owner, plan)) ? 'its plan was rejected' : 'it has no plan yet';
    const holds = plans.length > 0 ? counted(plans.flatMap(({ objects }) => objects).length, 'object') : idle;
    return [approving(owner.ref, remaining), `${describe(owner.ref, '')}: ${holds}`].map(printable);
  });
  return [
    `${counted(owners.length, 'owner')} go by the name ${printable(name)}, so nothing is approved; name the ones that you mean:`,
    ...align(rows)
      .sort()
      .map((line) => `  ${line}`),
  ];
}

/** One sitting of a person with a Gleaner that runs just for it. */
export class Sitting {
  readonly approved = new Set<string>();
  /** By `--approve`, the owner that it was found to mean. It never comes to mean another. */
  readonly named = new Map<string, NamedOwner>();
  private readonly owners: OwnerRef[] = [];
  private readonly declined = new Set<string>();
  private approvals = 0;

  constructor(
    private readonly client: Client,
    private readonly flags: SittingFlags,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  async all<Item>(route: string, parameters: Parameters): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.client.pages<Item>(route, parameters)) items.push(...page);
    return items;
  }

  /** Waits until nothing is left to list, judge or delete, or until nothing has moved for a while. */
  async settle(service: Service): Promise<void> {
    for (let [last, movedAt] = ['', performance.now()]; ; await sleep(POLL_MS, this.signal)) {
      this.signal.throwIfAborted();
      const listing = service.readiness.waitingFor().join('; ');
      const { lag, plans } = await this.client.get<Status>('status');
      const running = plans.Running ? await this.all<Plan>('plans', { state: 'Running' }) : [];
      const left = running.flatMap(({ objects }) => objects).filter(({ state }) => state === 'Pending').length;
      if (!listing && lag.objects + lag.keys + running.length + (plans.Waiting ?? 0) === 0) break;
      const doing =
        listing ||
        (left > 0 ? `deleting: ${counted(left, 'object')} to go` : `judging: ${counted(lag.objects, 'object')} to go`);
      if (doing !== last) [last, movedAt] = [doing, performance.now()];
      else if (!listing && performance.now() - movedAt > PATIENCE_MS) break;
      this.progress.show(doing);
    }
    this.progress.stop();
  }

  /** Earlier owners stay among the `names`, so that a name that is printed now was not another's a moment ago. */
  async remaining(): Promise<Remaining> {
    const waiting = await this.all<Plan>('plans', { state: 'NeedsApproval' });
    const rejected = await this.all<Plan>('plans', { state: 'Rejected', namespace: this.flags.namespace });
    const young = (await this.all<Finding>('findings', { verdict: 'Stray' })).filter(({ plan }) => plan === undefined);
    for (const { owner } of [...waiting, ...rejected]) this.owners.push(owner);
    for (const { owners } of young) this.owners.push(...owners.slice(0, 1));
    return { waiting, rejected, young, names: new OwnerNames(this.owners) };
  }

  /** Puts each plan that waits to the person. False when none was approved. */
  async offer(consent: Consent): Promise<boolean> {
    const [remaining, before] = [await this.remaining(), this.approvals];
    const { approve } = this.flags;
    const fresh = approve?.filter((name) => !this.named.has(name)) ?? [];
    const shared = fresh.flatMap((name) => sharing(name, remaining));
    if (shared.length > 0) throw new UsageError(shared.join('\n'));
    for (const name of fresh) for (const owner of remaining.names.matching(name)) this.named.set(name, owner);

    for (const plan of remaining.waiting) {
      if (this.declined.has(plan.id) || (approve && !this.isNamed(plan))) continue;
      planText(plan).forEach(remark);
      if (approve || (await consent.ask('Delete them?', approving(plan.owner, remaining)))) await this.approve(plan);
      else this.declined.add(plan.id);
    }
    return this.approvals > before;
  }

  isNamed(plan: Plan): boolean {
    return [...this.named.values()].some((owner) => isOf(owner, plan));
  }

  /** A plan can change, or be rejected, while its question is open. That is no reason to drop the other plans. */
  private async approve({ id, reasons }: Plan): Promise<void> {
    try {
      await this.client.post('plans/approve', { plans: [{ id, reasons }], reason: this.flags.reason });
      this.approved.add(id);
      this.approvals++;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      remark(`Not approved: ${error.message}`);
      this.declined.add(id);
      process.exitCode = EXIT.failed;
    }
  }
}
