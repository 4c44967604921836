import { randomUUID } from 'node:crypto';
import { EXIT, type Finding, type Plan, type PolicyEntry, type Status, UsageError, UserError } from '#contracts';
import { describe, matchesAny } from '#ownership';
import { type PolicyDocument, loadChosen } from '#policy';
import { sleep } from '#runtime';
import type { Service } from '#service';
import { Client } from '../client.js';
import { type RunSettings, startEmbedded } from '../embedded.js';
import { hosted } from '../hosting.js';
import type { Format } from '../options.js';
import { Consent } from '../output/consent.js';
import { printList } from '../output/lists.js';
import type { Progress } from '../output/progress.js';
import { align } from '../output/table.js';
import { commandLine, counted, remark } from '../output/text.js';
import { PLANS, placeOf } from '../output/views.js';
import { localActor, secrets } from '../secrets.js';

const POLL_MS = 200;
/** Without any progress. What is left stays approved, and goes on when this is run again. */
const PATIENCE_MS = 45_000;
const MOST_OBJECTS_SHOWN = 40;

export interface ApplyFlags extends Omit<RunSettings, 'listen'> {
  readonly namespace?: string;
  readonly from?: readonly string[];
  readonly failOn?: readonly string[];
  readonly approve?: readonly string[];
  readonly reason?: string;
  readonly output: Format;
}

/** The policy as a person applies it: each plan asks, at once, and nothing else is written. */
function asked({ document, implied }: PolicyEntry, namespace: string | undefined): PolicyEntry[] {
  const { spec, ...rest } = document as PolicyDocument;
  const { scope, namespaces = ['*'] } = spec.dependents;
  if (namespace !== undefined && (scope === 'Cluster' || !matchesAny(namespaces, namespace))) return [];
  const dependents =
    namespace === undefined ? spec.dependents : { ...spec.dependents, scope: 'Namespaced', namespaces: [namespace] };
  return [{ implied, document: { ...rest, spec: { ...spec, dependents, mode: 'Approve', grace: '0s', marks: [] } } }];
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

/** One sitting of a person with a Gleaner that runs just for it. */
class Sitting {
  readonly approved = new Set<string>();
  readonly named = new Set<string>();
  private readonly declined = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly flags: ApplyFlags,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  async all<Item>(route: string, parameters: Record<string, string>): Promise<Item[]> {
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

  /** Puts each plan that waits to the person. False when none was approved. */
  async offer(consent: Consent): Promise<boolean> {
    const { approve: names, reason } = this.flags;
    let any = false;
    for (const plan of await this.all<Plan>('plans', { state: 'NeedsApproval' })) {
      const name = names?.find(
        (each) => each === plan.owner.name || each === plan.owner.uid || each === plan.owner.labels?.name,
      );
      if (this.declined.has(plan.id) || (names && name === undefined)) continue;
      planText(plan).forEach(remark);
      if (name === undefined && !(await consent.ask('Delete them?'))) {
        this.declined.add(plan.id);
        continue;
      }
      await this.client.post('plans/approve', { plans: [{ id: plan.id, reasons: plan.reasons }], reason });
      this.approved.add(plan.id);
      if (name !== undefined) this.named.add(name);
      any = true;
    }
    return any;
  }
}

async function report(sitting: Sitting, flags: ApplyFlags): Promise<void> {
  const plans = (await Promise.all([...sitting.approved].map((plan) => sitting.all<Plan>('plans', { plan })))).flat();
  await printList([plans], { ...PLANS, none: 'Nothing was approved, so nothing was deleted.' }, flags.output);
  const waiting = (await sitting.all<Plan>('plans', { state: 'NeedsApproval' })).length;
  if (waiting > 0) remark(`Left alone: ${counted(waiting, 'plan')}.`);
  const young = (await sitting.all<Finding>('findings', { verdict: 'Stray' })).filter(
    ({ plan }) => plan === undefined,
  ).length;
  if (young > 0) remark(`Not offered: ${counted(young, 'stray')}, younger than strayMinAge or being deleted already.`);
  const unmatched = flags.approve?.filter((name) => !sitting.named.has(name)) ?? [];
  if (unmatched.length > 0)
    remark(`No plan has the owner ${unmatched.join(', ')}; scan without --apply shows the owners.`);
  if (unmatched.length > 0 || plans.some(({ state }) => state !== 'Done')) process.exitCode = EXIT.failed;

  const deleted = plans.filter(({ objects }) => objects.some(({ state }) => state === 'Deleted')).map(({ id }) => id);
  const where = { '--data-dir': [flags.dataDir], '--kubeconfig': [flags.kubeconfig], '--context': flags.context ?? [] };
  const same = Object.entries(where).flatMap(([flag, values]) =>
    values.flatMap((value) => (value === undefined ? [] : [flag, value])),
  );
  if (deleted.length > 0) remark(`To undo: ${commandLine(['gleaner', 'restore', ...deleted, ...same])}`);
}

/** `scan --apply`: the whole pipeline, for as long as a person is deciding. */
export async function apply(flags: ApplyFlags): Promise<void> {
  if (!flags.policy && !flags.pack)
    throw new UsageError('--apply deletes only under policies that you name; add --policy or --pack');
  if (flags.from || flags.failOn)
    throw new UsageError(
      `--apply works on a live cluster and asks a person; leave out ${flags.from ? '--from' : '--fail-on'}`,
    );
  if (flags.policy?.includes('-') && !flags.approve)
    throw new UsageError('standard input is needed for the answers; put the policy in a file, or give --approve');
  const { entries, warnings } = await loadChosen(flags);
  for (const warning of warnings) remark(`warning: ${warning}`);
  const feed = {
    follow: (changed: (entries: PolicyEntry[]) => void): void =>
      changed(entries.flatMap((entry) => asked(entry, flags.namespace))),
  };

  await hosted('warn', async (host, progress) => {
    progress.show('starting');
    const token = randomUUID();
    const service = await startEmbedded({ ...flags, ...secrets(), token, listen: '127.0.0.1:0' }, host, {
      feed,
      actor: localActor(),
    });
    host.defer(() => service.close());
    const [client, consent] = [Client.at(service.url, token), new Consent('--approve OWNER-NAME', host.signal)];
    host.defer(() => consent.close());
    if ((await client.get<Status>('status')).pauses.length > 0)
      throw new UserError(
        'deletions are paused in this data folder; `gleaner status` says why, and `gleaner resume` ends it',
      );

    const sitting = new Sitting(client, flags, progress, host.signal);
    try {
      do await sitting.settle(service);
      while (await sitting.offer(consent));
    } catch (error) {
      process.exitCode = EXIT.failed;
      if (sitting.approved.size === 0) throw error;
    }
    progress.stop();
    await report(sitting, flags);
  });
}
