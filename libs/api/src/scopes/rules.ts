// What each route means for a caller who is limited to a scope. Such a caller is refused on a route that is not here.
// Every route reads through the filtered tables of libs/store/src/scopes, so a rule has only what that cannot do.
import {
  type Input,
  type Lifecycle,
  type ObjectQuery,
  type PlanDecision,
  type Reply,
  type RouteName,
  type Scope,
  ScopeError,
  type Status,
  type Why,
  limitsInWords,
} from '#contracts';
import { coversCluster, isInScope, mayNameContainer, reachesCluster } from '#ownership';
import {
  type Sql,
  countOutside,
  locate,
  lockClustersOfPlans,
  requirePauseInside,
  requirePlansInside,
  requireRestoreInside,
  requireResumeInside,
} from '#store';

export interface Call {
  /** It sees only the scope. */
  readonly sql: Sql;
  readonly scope: Scope;
  readonly actor: string;
}

export interface Rule<In = never, Out = never> {
  /** The route is about all of the cluster that its path names. That is checked before the body is read. */
  readonly clusterInPath?: true;
  /** Runs ahead of the handler. */
  check?(input: In, call: Call): Promise<void>;
  /** Runs around the handler's transaction, which is undone if it throws. A route that changes anything needs it. */
  guard?(input: In, call: Call, work: (sql: Sql) => Promise<Out>): Promise<Out>;
  /** Adds to the reply, or takes from it. */
  amend?(reply: Out, call: Call): Promise<Out> | Out;
}

/** The filtered tables are all that it needs. */
const FILTERED = {};

/** The answer is the same whether the object is outside or nowhere, and never says that it does not exist. */
async function requireRecorded(query: ObjectQuery, { sql, scope }: Call): Promise<void> {
  if ((await locate(sql, query)).length > 0) return;
  throw new ScopeError(
    `${query.kind}/${query.name} is not recorded within your scope (${limitsInWords(scope)}), though it may be outside it; check the name, and that \`gleaner status\` lists its kind`,
  );
}

async function withOutside<Plan extends { id: string }>(plans: readonly Plan[], { sql, scope }: Call): Promise<Plan[]> {
  const ids = plans.map(({ id }) => id);
  const outside = await countOutside(sql, scope, ids);
  return plans.map((plan) => ({ ...plan, outside: outside.get(plan.id) }));
}

/** The lock keeps objects from joining a plan after the check. Each decision then closes the plan to them. */
const deciding = <Out>(doing: string): Rule<PlanDecision, Out> => ({
  async guard({ plans }, { sql, scope }, work) {
    const ids = plans.map(({ id }) => id);
    await lockClustersOfPlans(sql.unscoped, ids);
    await requirePlansInside(sql, scope, ids, doing);
    return work(sql.unscoped);
  },
});

/** A warning that a name matches no cluster would be wrong for someone who sees only some. */
const statusWithin = ({ policies, windows, policyCluster, ...rest }: Status, { scope }: Call): Status => ({
  ...rest,
  policies: policies.map((policy) => ({ ...policy, warnings: [] })),
  windows: windows?.map((window) => ({ ...window, warnings: [] })),
  policyCluster: policyCluster && reachesCluster(scope, policyCluster.name) ? policyCluster : undefined,
  scope,
});

/** An owner outside the scope is named, with its fate. Its own owners are not. */
function ownerWithin(scope: Scope, life: Lifecycle): Lifecycle {
  if (!life.deletion || isInScope(scope, life.object)) return life;
  const { parent, container, ...deletion } = life.deletion;
  const isNamed = container && mayNameContainer(scope, life.object, container);
  return { ...life, deletion: isNamed ? { ...deletion, container } : deletion };
}

const whyWithin = (why: Why, { scope }: Call): Why => ({
  ...why,
  // At a time before the object was seen, they are those of its kind in every cluster.
  blindSpells: why.blindSpells.filter(({ cluster }) => why.lifecycle ?? reachesCluster(scope, cluster)),
  ownerLifecycles: why.ownerLifecycles.map((life) => ownerWithin(scope, life)),
});

/** A text says why no limited caller may use the route. */
export const SCOPE_RULES: { readonly [Name in RouteName]?: Rule<Input<Name>, Reply<Name>> | string } = {
  whoami: FILTERED,
  signIn: FILTERED,
  getOpenApi: FILTERED,
  listClusters: FILTERED,
  listFindings: FILTERED,
  countFindings: FILTERED,
  groupFindings: FILTERED,
  listPlanItems: FILTERED,
  getKnockOn: FILTERED,
  listAudit: FILTERED,
  countAudit: FILTERED,
  exportAudit: FILTERED,
  getFreed: FILTERED,
  searchObjects: FILTERED,
  listEvents: FILTERED,
  replay: FILTERED,
  listPolicies: FILTERED,
  checkDraft: FILTERED,
  previewDraft: FILTERED,
  replayDraft: FILTERED,
  getRestore: FILTERED,
  getUnstick: FILTERED,

  getStatus: { amend: statusWithin },
  listPlans: { amend: async (page, call) => ({ ...page, items: await withOutside(page.items, call) }) },
  summarizePlans: { amend: async (page, call) => ({ ...page, items: await withOutside(page.items, call) }) },
  getPlan: { amend: async (plan, call) => (await withOutside([plan], call))[0] ?? plan },
  getWhy: { check: requireRecorded, amend: whyWithin },
  getHistory: { check: requireRecorded },
  getTree: { check: requireRecorded },

  approvePlans: deciding('approve'),
  rejectPlans: deciding('reject'),
  snoozePlans: deciding('snooze'),
  pause: {
    guard(decision, { sql, scope }, work) {
      requirePauseInside(scope, decision, 'pause');
      return work(sql);
    },
  },
  resume: {
    async guard(decision, { sql, scope, actor }, work) {
      await requireResumeInside(sql, scope, decision, actor);
      return work(sql);
    },
  },
  requestRestore: {
    async guard({ plans = [] }, { sql, scope }, work) {
      await requirePlansInside(sql, scope, plans, 'restore');
      const restore = await work(sql);
      await requireRestoreInside(sql, scope, restore.id);
      return restore;
    },
  },
  requestUnstick: {
    // Only the executor learns whether the kind is namespaced, so the request's namespace proves nothing.
    guard({ cluster }, { sql, scope }, work) {
      if (cluster !== undefined && coversCluster(scope, cluster)) return work(sql);
      throw new ScopeError(
        `removing a finalizer needs --cluster, and a scope that holds all of that cluster; yours is ${limitsInWords(scope)}`,
      );
    },
  },
  reportKubeAudit: { clusterInPath: true, guard: (_, { sql }, work) => work(sql.unscoped) },

  verifyAudit: "the audit trail's chain runs through every team's records",
  verifyLog: 'it compares all of the recorded state with the event log',
  rebuild: 'it rebuilds all of the recorded state',
  acceptCluster: "the cluster's objects may own objects in any other",
  retireCluster: "the cluster's objects may own objects in any other",
};

/** Why the scope shuts the caller out of a route, if it does. `id` is the one in the path. */
export function scopeRefusal(route: RouteName, scope: Scope, id = ''): string | undefined {
  const rule = SCOPE_RULES[route] ?? 'it has no rule for scopes';
  const yours = `yours is limited to ${limitsInWords(scope)}`;
  if (typeof rule === 'string') return `this needs a role that holds everywhere, as ${rule}; ${yours}`;
  if (rule.clusterInPath && !coversCluster(scope, id))
    return `this needs a role that holds in all of cluster ${id}; ${yours}`;
  return undefined;
}
