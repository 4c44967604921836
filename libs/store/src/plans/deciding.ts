// What approving, rejecting and snoozing share.
import {
  type ApprovalReason,
  type AuditEntry,
  type OwnerRef,
  type PlanDecision,
  type PlanState,
  type Reason,
  type Rejection,
  UserError,
} from '#contracts';
import { type PlanEvent, keysTouchedBy, nextState } from '#ownership';
import type { Sql } from '../db/database.js';
import { lockClusters } from '../db/locks.js';
import { readFactsById } from '../objects/read.js';
import { queueObjects, touchKeys } from '../queue/queue.js';
import { noSuchPlan } from './selection.js';

export interface LockedPlan {
  id: string;
  cluster: string;
  policy: string;
  policyDigest: string;
  owner: OwnerRef;
  loss: string;
  cause: Reason;
  state: PlanState;
  reasons: ApprovalReason[];
  revision: number;
  rejection: Rejection | null;
  snoozedUntil: Date | null;
}

/** Says why a decision cannot be made on a plan, in words that follow its id. */
type Objection = (plan: LockedPlan) => string | undefined;

export const refuseUnless =
  (events: readonly PlanEvent[], otherwise: string): Objection =>
  ({ state }) =>
    events.some((event) => nextState(state, event)) ? undefined : `is ${state}, ${otherwise}`;

/** Keeps the planner from changing the plans, or judging their objects, until the commit. */
export async function lockClustersOfPlans(sql: Sql, ids: readonly string[]): Promise<void> {
  const rows = await sql.rows<{ cluster: string }>(
    'select distinct cluster from plans where id = any($1::text[])',
    ids,
  );
  await lockClusters(
    sql,
    rows.map(({ cluster }) => cluster),
  );
}

/**
 * Locks the plans, and fails if there is an objection to any: a person who named one wrongly may have misread the others.
 * Their clusters' locks keep the planner from changing them meanwhile, and the row locks do the same for executors.
 */
export async function lockPlans(sql: Sql, { plans }: PlanDecision, objectionTo: Objection): Promise<LockedPlan[]> {
  const ids = plans.map(({ id }) => id);
  await lockClustersOfPlans(sql, ids);
  const rows = await sql.rows<LockedPlan>(
    `select id, cluster, policy, policy_digest as "policyDigest", owner, loss, cause, state, reasons, revision,
       rejection, snoozed_until as "snoozedUntil"
     from plans where id = any($1::text[]) order by id for update`,
    ids,
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  for (const { id, reasons: shown } of plans) {
    const row = byId.get(id);
    if (!row) throw noSuchPlan(id);
    const objection = objectionTo(row);
    if (objection !== undefined) throw new UserError(`plan ${id} ${objection}; nothing was changed`);
    const unseen = shown && row.reasons.filter((reason) => !shown.includes(reason));
    if (unseen?.length)
      throw new UserError(`plan ${id} now needs approval for ${unseen.join(', ')} too; look at it again`);
  }
  return rows;
}

/** Has the objects judged again, and their containers, which the decision keeps too. Returns their UIDs. */
export async function rejudge(sql: Sql, cluster: string, changed: readonly { id: string }[]): Promise<string[]> {
  const ids = changed.map(({ id }) => id);
  const facts = await readFactsById(sql, ids);
  await queueObjects(sql, cluster, ids);
  await touchKeys(sql, new Set(facts.flatMap(keysTouchedBy)));
  return facts.map(({ object }) => object.metadata.uid);
}

export const auditEntryOf = (
  { id, cluster, policy, policyDigest, owner }: LockedPlan,
  decision: Pick<AuditEntry, 'action' | 'actor' | 'reason' | 'message'>,
): AuditEntry => ({ ...decision, outcome: 'Done', cluster, owners: [owner], policy, policyDigest, plan: id });
