import {
  type Decided,
  type KnownCluster,
  MOST_PLANS_A_DECISION,
  type Plan,
  type PlanState,
  UsageError,
  UserError,
  pauseDecision,
  planFilter,
  resumeDecision,
  valid,
} from '#contracts';
import { Client, type ConnectionFlags } from '../client.js';
import { type FilterFlags, filterOf, flagOf } from '../filters.js';
import type { Format } from '../options.js';
import { Consent } from '../output/consent.js';
import { type View, isData, printList, printValue } from '../output/lists.js';
import { remarkRejected } from '../output/rejections.js';
import { Table } from '../output/table.js';
import { counted, print, printable, remark } from '../output/text.js';
import { PLANS } from '../output/views.js';

interface DecisionFlags extends ConnectionFlags {
  readonly reason?: string;
  readonly output: Format;
}
type PlanFlags = DecisionFlags & FilterFlags & { readonly yes?: boolean; readonly undoRejection?: boolean };
type PauseFlags = DecisionFlags &
  FilterFlags &
  Readonly<{ cluster?: string; name?: string; until?: string; all?: boolean }>;

async function decide(
  client: Client,
  route: string,
  decision: object,
  { reason, output }: DecisionFlags,
): Promise<void> {
  const decided = await client.post<Decided>(route, { ...decision, reason });
  if (isData(output)) await printValue(decided, output);
  else await print(decided.messages.map((message) => `${printable(message)}\n`).join(''));
  if (!client.live) remark('Gleaner is not running. This takes effect when it next runs.');
}

async function matching(client: Client, states: readonly PlanState[], flags: PlanFlags): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const state of states)
    for await (const page of client.pages<Plan>('plans', { ...filterOf(planFilter, flags), state }))
      plans.push(...page);
  return plans;
}

/** Shows the plans that the filters match, and gives them once a person has said yes. */
async function chosen(client: Client, verb: string, states: readonly PlanState[], flags: PlanFlags): Promise<Plan[]> {
  const plans = await matching(client, states, flags);
  if (verb === 'approve' && !flags.undoRejection) remarkRejected(await matching(client, ['Rejected'], flags), flags);
  const wanted = flags.undoRejection ? 'rejected plan' : `plan that one could ${verb}`;
  if (plans.length === 0) throw new UserError(`no ${wanted} matches; \`gleaner plans\` lists them`);
  if (plans.length > MOST_PLANS_A_DECISION)
    throw new UsageError(
      `${counted(plans.length, 'plan')} match, and the most is ${MOST_PLANS_A_DECISION}; add a filter`,
    );
  process.stderr.write(new Table(PLANS.columns, false).render(plans));
  if (flags.yes) return plans;
  const objects = counted(
    plans.reduce((sum, plan) => sum + plan.deletions, 0),
    'object',
  );
  const consent = new Consent();
  const act = flags.undoRejection ? 'Overrule the rejection of' : `${verb[0]?.toUpperCase()}${verb.slice(1)}`;
  const agreed = await consent
    .ask(`${act} ${counted(plans.length, 'plan')} with ${objects} in all?`, '--yes')
    .finally(() => consent.close());
  if (!agreed) throw new UserError('nothing was changed');
  return plans;
}

function decidePlans(
  verb: 'approve' | 'reject',
  states: readonly PlanState[],
  ids: readonly string[],
  flags: PlanFlags,
): Promise<void> {
  const filtered = Object.keys(filterOf(planFilter, flags)).length > 0;
  if (filtered === ids.length > 0)
    throw new UsageError(`name the plans to ${verb}, or else give filters such as --policy-name; see --help`);
  return Client.use(flags, async (client) => {
    const plans = filtered
      ? (await chosen(client, verb, states, flags)).map(({ id, reasons, revision, rejection }) =>
          verb === 'approve' ? { id, reasons, revision, rejectedAt: rejection?.time } : { id },
        )
      : ids.map((id) => ({ id }));
    await decide(client, `plans/${verb}`, { plans, undoRejection: flags.undoRejection }, flags);
  });
}

export const approve = (ids: string[], flags: PlanFlags): Promise<void> =>
  decidePlans('approve', [flags.undoRejection ? 'Rejected' : 'NeedsApproval'], ids, flags);

export const reject = (ids: string[], flags: PlanFlags): Promise<void> =>
  decidePlans('reject', ['Reported', 'Waiting', 'NeedsApproval', 'Running'], ids, flags);

export function pause(flags: PauseFlags): Promise<void> {
  const { cluster, policyName: policy, name, until } = flags;
  const decision = valid(pauseDecision, { cluster, policy, name, until }, flagOf);
  return Client.use(flags, (client) => decide(client, 'pause', decision, flags));
}

export function resume(id: string | undefined, flags: PauseFlags): Promise<void> {
  const { cluster, policyName: policy, name, all } = flags;
  const nameOf = (key: string): string => (key === 'id' || !(key in resumeDecision.shape) ? 'resume' : flagOf(key));
  const decision = valid(resumeDecision, { cluster, policy, id, name, all }, nameOf);
  return Client.use(flags, (client) => decide(client, 'resume', decision, flags));
}

const CLUSTERS: View<KnownCluster> = {
  none: 'No cluster has been heard from.',
  columns: [
    { title: 'CLUSTER', cell: ({ name }) => name },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'FINGERPRINT', cell: ({ fingerprint }) => fingerprint },
    { title: 'ON OFFER', cell: ({ offeredFingerprint }) => offeredFingerprint },
  ],
};

export const listClusters = (flags: DecisionFlags): Promise<void> =>
  Client.use(flags, (client) => printList(client.pages<KnownCluster>('clusters', {}), CLUSTERS, flags.output));

export const acceptCluster = (cluster: string, flags: DecisionFlags & { fingerprint?: string }): Promise<void> =>
  Client.use(flags, (client) => decide(client, 'clusters/accept', { cluster, fingerprint: flags.fingerprint }, flags));

export const retireCluster = (cluster: string, flags: DecisionFlags): Promise<void> =>
  Client.use(flags, (client) => decide(client, 'clusters/retire', { cluster }, flags));
