import { randomUUID } from 'node:crypto';
import {
  EXIT,
  type PolicyEntry,
  UsageError,
  UserError,
  type WindowEntry,
  commandLine,
  counted,
  groupBy,
  messageOf,
  parseDuration,
  printable,
} from '#contracts';
import { holdInWords, matchesAny } from '#ownership';
import { type PolicyDocument, loadChosen } from '#policy';
import { hosted, secrets } from '#runtime';
import { Client } from '../../../client.js';
import { type RunSettings, startEmbedded } from '../../../embedded.js';
import { localActor } from '../../../local-actor.js';
import type { Format } from '../../../options.js';
import { Consent } from '../../../output/consent.js';
import { printList } from '../../../output/lists.js';
import { remark } from '../../../output/text.js';
import { hasExpired, pauseText } from '../../pause/output.js';
import { plansView } from '../../plans/output.js';
import { remarkRejected } from '../../reject/output.js';
import { type ApprovalFlags, Approvals, approveFlag, isOf } from './approvals.js';

const MOST_OWNERS_SHOWN = 10;

export interface ApplyFlags extends Omit<RunSettings, 'listen'>, ApprovalFlags {
  readonly from?: readonly string[];
  readonly failOn?: readonly string[];
  readonly output: Format;
}

/** Nothing has been watched, so an unused object's age counts instead. */
function byAge({ unusedFor, strayMinAge = '1h' }: PolicyDocument['spec']): object {
  if (unusedFor === undefined) return {};
  const isLonger = (parseDuration(unusedFor) ?? 0) > (parseDuration(strayMinAge) ?? 0);
  return { unusedFor: '0s', strayMinAge: isLonger ? unusedFor : strayMinAge };
}

/** The policy as a person applies it: each plan asks, at once, and nothing else is written. */
function inApproveMode({ document, implied }: PolicyEntry, namespace: string | undefined): PolicyEntry[] {
  const { spec, ...rest } = document as PolicyDocument;
  const { scope, namespaces = ['*'] } = spec.dependents;
  if (namespace !== undefined && (scope === 'Cluster' || !matchesAny(namespaces, namespace))) return [];
  const dependents =
    namespace === undefined ? spec.dependents : { ...spec.dependents, scope: 'Namespaced', namespaces: [namespace] };
  return [
    {
      implied,
      document: { ...rest, spec: { ...spec, ...byAge(spec), dependents, mode: 'Approve', grace: '0s', marks: [] } },
    },
  ];
}

async function report(approvals: Approvals, flags: ApplyFlags): Promise<void> {
  const plans = (await Promise.all([...approvals.approved].map((plan) => approvals.plans({ plan })))).flat();
  await printList(
    [plans],
    { ...plansView(flags.output), none: 'Nothing was approved, so nothing was deleted.' },
    flags.output,
  );
  const remaining = await approvals.remaining();
  const { waiting, held, rejected, young } = remaining;
  if (waiting.length > 0)
    remark(`Left alone: ${counted(waiting.length, 'plan')}.${flags.approve ? ' To approve more, add:' : ''}`);
  if (flags.approve) {
    const hints = [...new Set(waiting.map(({ owner }) => approveFlag(owner, remaining)))];
    for (const hint of hints.slice(0, MOST_OWNERS_SHOWN)) remark(`  ${hint}`);
    if (hints.length > MOST_OWNERS_SHOWN) remark(`  and ${counted(hints.length - MOST_OWNERS_SHOWN, 'more owner')}`);
  }
  for (const [hold, same] of groupBy(held, (plan) => holdInWords(plan)))
    remark(`Left alone: ${counted(same.length, 'plan')}${same.length > 1 ? '. For each,' : ', since'} ${hold}.`);
  const snoozed = await approvals.findings({ reason: 'Snoozed' });
  if (snoozed.length > 0) remark(`Not offered: ${counted(snoozed.length, 'object')}, snoozed.`);
  if (young.length > 0)
    remark(
      `Not offered: ${counted(young.length, 'stray')}, younger than strayMinAge${young.some(({ reason }) => reason === 'Unused') ? ' or unusedFor,' : ''} or being deleted already.`,
    );
  const overruling = flags.approve ? rejected.filter((plan) => approvals.isNamed(plan)) : rejected;
  remarkRejected(overruling, { dataDir: flags.dataDir });
  const unmatched = (flags.approve ?? []).filter((name) => {
    const owner = approvals.named.get(name);
    return !owner || ![...plans, ...waiting, ...held, ...rejected].some((plan) => isOf(owner, plan));
  });
  if (unmatched.length > 0)
    remark(`No plan has the owner ${unmatched.join(', ')}; scan without --apply shows the owners.`);
  const refused = [...overruling, ...held.filter((plan) => approvals.isNamed(plan))];
  if (unmatched.length > 0 || (flags.approve && refused.length > 0) || plans.some(({ state }) => state !== 'Done'))
    process.exitCode = EXIT.failed;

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
  const { entries, windows, warnings } = await loadChosen(flags);
  for (const warning of warnings) remark(`warning: ${warning}`);
  const feed = {
    follow: (changed: (entries: PolicyEntry[], windows: WindowEntry[]) => void): void =>
      changed(
        entries.flatMap((entry) => inApproveMode(entry, flags.namespace)),
        windows,
      ),
  };

  await hosted('warn', async (host, progress) => {
    progress.show('starting');
    const token = randomUUID();
    const service = await startEmbedded({ ...flags, ...secrets(), token, listen: '127.0.0.1:0' }, host, {
      feed,
      actor: localActor(),
    });
    host.defer(() => service.close());
    const [client, consent] = [Client.at(service.url, token), new Consent(host.signal)];
    host.defer(() => consent.close());
    // The planner is about to end those that have expired.
    const pauses = (await client.call('getStatus', { streams: 'blind' })).pauses.filter((pause) => !hasExpired(pause));
    if (pauses.length > 0)
      throw new UserError(
        [
          'deletions are paused in this data folder; `gleaner resume ID`, with the same --data-dir, ends a pause',
          ...pauses.map(pauseText).map(printable),
        ].join('\n'),
      );

    const approvals = new Approvals(client, flags, progress, host.signal);
    try {
      await approvals.waitUntilIdle(service);
      // Only now are the clusters known that a window may fail to name.
      for (const window of (await client.call('getStatus', { streams: 'blind' })).windows ?? [])
        for (const warning of window.warnings)
          if (!warnings.some((said) => said.endsWith(warning))) remark(`warning: window ${window.name}: ${warning}`);
      while (await approvals.offer(consent)) await approvals.waitUntilIdle(service);
    } catch (error) {
      process.exitCode = EXIT.failed;
      if (approvals.approved.size === 0) throw error;
      if (!host.signal.aborted) messageOf(error).split('\n').forEach(remark);
    }
    progress.stop();
    await report(approvals, flags);
  });
}
