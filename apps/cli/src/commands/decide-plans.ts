// What `approve`, `reject` and `snooze` share.
import {
  MOST_PLANS_A_DECISION,
  type Plan,
  type PlanState,
  UsageError,
  UserError,
  counted,
  planFilter,
} from '#contracts';
import { Client } from '../client.js';
import { type FilterFlags, filterOf } from '../filters.js';
import { Consent } from '../output/consent.js';
import { Table } from '../output/table.js';
import { remark } from '../output/text.js';
import { type DecisionFlags, decide } from './decide.js';
import { plansView } from './plans/output.js';
import { remarkRejected } from './reject/output.js';

export interface PlanFlags extends DecisionFlags, FilterFlags {
  readonly yes?: boolean;
  readonly undoRejection?: boolean;
  readonly for?: string;
}

export const UNFINISHED: readonly PlanState[] = ['Reported', 'Waiting', 'NeedsApproval', 'Running'];

const PARTICIPLES = { approve: 'approved', reject: 'rejected', snooze: 'snoozed' };
type Verb = keyof typeof PARTICIPLES;

async function matching(client: Client, states: readonly PlanState[], flags: PlanFlags): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const state of states)
    for await (const page of client.list('listPlans', { ...filterOf(planFilter, flags), state })) plans.push(...page);
  return plans;
}

/** Whoever approves what is in a namespace may not mean the whole Namespace, or a CRD with its objects everywhere. */
function withoutContainers(plans: readonly Plan[], flags: PlanFlags): Plan[] {
  const { namespace, kind } = filterOf(planFilter, flags);
  if (namespace === undefined || kind !== undefined) return [...plans];
  const isInside = ({ objects }: Plan): boolean => objects.some((object) => object.namespace === namespace);
  for (const { id } of plans.filter((plan) => !isInside(plan)))
    remark(`Left out: plan ${id}, which deletes the Namespace itself or a CRD. To approve it, name it by its id.`);
  return plans.filter(isInside);
}

/** Shows the plans that the filters match, and gives them once a person has said yes. */
async function chosen(client: Client, verb: Verb, states: readonly PlanState[], flags: PlanFlags): Promise<Plan[]> {
  const matched = await matching(client, states, flags);
  const plans = verb === 'approve' ? withoutContainers(matched, flags) : matched;
  if (verb === 'approve' && !flags.undoRejection) remarkRejected(await matching(client, ['Rejected'], flags), flags);
  const wanted = flags.undoRejection ? 'rejected plan' : `plan that can be ${PARTICIPLES[verb]}`;
  if (plans.length === 0) throw new UserError(`no ${wanted} matches; \`gleaner plans\` lists them`);
  if (plans.length > MOST_PLANS_A_DECISION)
    throw new UsageError(
      `${counted(plans.length, 'plan')} match, and one command takes at most ${MOST_PLANS_A_DECISION}; add a filter`,
    );
  process.stderr.write(new Table(plansView('table').columns, false).render(plans));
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

export function decidePlans(
  verb: Verb,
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
    if (verb === 'reject') return decide(client, 'rejectPlans', { plans }, flags);
    if (verb === 'snooze') return decide(client, 'snoozePlans', { plans, for: flags.for ?? '' }, flags);
    return decide(client, 'approvePlans', { plans, undoRejection: flags.undoRejection }, flags);
  });
}
