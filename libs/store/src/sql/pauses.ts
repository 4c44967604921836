import type { Status } from '#contracts';
import { type AuditEntry, type Decided, type PauseDecision, UserError } from '#contracts';
import type { Sql } from '../database.js';
import { PauseRow } from '../entities.js';
import { appendAudit } from './audit.js';
import { readClusters } from './clusters.js';
import { appendEvents } from './events.js';
import { readPolicies } from './policies.js';
import { storable } from './values.js';

/** Whether the plan `p` is paused. */
export const PAUSED = `exists (select from pauses x where x.cluster in ('', p.cluster) and x.policy in ('', p.policy))`;

export const readPauses = (sql: Sql): Promise<PauseRow[]> => sql.manager.find(PauseRow, { order: { time: 'ASC' } });

const scopeOf = ({ cluster, policy }: Pick<PauseDecision, 'cluster' | 'policy'>): string =>
  [policy && `policy ${policy}`, cluster && `cluster ${cluster}`].filter(Boolean).join(' in ') || 'everything';

/** Logs a change, and gives its entry for the trail. */
async function logged(
  sql: Sql,
  action: 'Pause' | 'Resume',
  decision: PauseDecision,
  actor: string,
): Promise<AuditEntry> {
  const { cluster, policy, reason } = decision;
  const type = action === 'Pause' ? 'paused' : 'resumed';
  await appendEvents(sql, [{ type, time: await sql.now(), cluster, data: { policy, actor, reason } }]);
  return { actor, action, outcome: 'Done', cluster, policy, reason, message: `${type} ${scopeOf(decision)}` };
}

/** Gives the entry for the trail, or none if that pause was in force already. */
export async function addPause(sql: Sql, decision: PauseDecision, actor: string): Promise<AuditEntry[]> {
  const { cluster = '', policy = '', reason = null } = storable(decision);
  const added = await sql.rows(
    'insert into pauses values ($1, $2, $3, $4, $5) on conflict do nothing returning true',
    cluster,
    policy,
    actor,
    reason,
    await sql.timestamp(),
  );
  return added.length > 0 ? [await logged(sql, 'Pause', decision, actor)] : [];
}

/** A pause of a mistyped name would hold nothing, and look as if it did. */
async function checkNames(sql: Sql, { cluster, policy }: PauseDecision): Promise<void> {
  const clusters = [...(await readClusters(sql)).keys()];
  const policies = (await readPolicies(sql)).policies.map(({ name }) => name);
  if (cluster !== undefined && !clusters.includes(cluster))
    throw new UserError(`there is no cluster ${cluster}; \`gleaner cluster list\` names them`);
  if (policy !== undefined && !policies.includes(policy))
    throw new UserError(`there is no policy ${policy}; \`gleaner status\` names them`);
}

export async function pause(sql: Sql, decision: PauseDecision, actor: string): Promise<Decided> {
  await checkNames(sql, decision);
  const trail = await addPause(sql, decision, actor);
  await appendAudit(sql, trail);
  return { changed: trail.length > 0, messages: [trail[0]?.message ?? `${scopeOf(decision)} was paused already`] };
}

/** Ends the pause with exactly this scope. Others stay, since someone else may have set them. */
export async function resume(sql: Sql, decision: PauseDecision, actor: string): Promise<Decided> {
  const { cluster = '', policy = '' } = decision;
  const { affected } = await sql.manager.delete(PauseRow, { cluster, policy });
  if (!affected) await checkNames(sql, decision);
  const trail = affected ? [await logged(sql, 'Resume', decision, actor)] : [];
  const left = (await readPauses(sql)).map((each) => `still paused: ${scopeOf(each)}, by ${each.actor}`);
  await appendAudit(sql, trail);
  return {
    changed: trail.length > 0,
    messages: [trail[0]?.message ?? `there was no pause of ${scopeOf(decision)}`, ...left],
  };
}

export const listPauses = async (sql: Sql): Promise<Status['pauses']> =>
  (await readPauses(sql)).map(({ cluster, policy, actor, reason, time }) => ({
    cluster: cluster || undefined,
    policy: policy || undefined,
    actor,
    reason: reason ?? undefined,
    time: time.toISOString(),
  }));
