import {
  type AuditRecord,
  type Evidence,
  type Finding,
  type Lifecycle,
  type Obstacle,
  type Pause,
  type PlanStatus,
  formatDuration,
  iso,
  pauseInWords,
  rejectionInWords,
  saying,
  scopeInWords,
  toSecond,
} from '#contracts';
import { approvalClause, collectableAt, describe, holdInWords } from '#ownership';
import { factOf } from './life.js';
import { type ObjectRecord, type Decision, rejectedPlanOf } from './object-record.js';

type Snoozed = Extract<NonNullable<Evidence['veto']>, { type: 'Snoozed' }>;

function bySnooze({ until, plan, along }: Snoozed, record?: AuditRecord): Obstacle {
  const kept = `${along ? `It would take along ${describe(along)}, which` : 'It'} is kept until ${toSecond(until)}`;
  if (plan === undefined)
    return { type: 'Snoozed', message: `${kept}. To end that sooner, change or remove gleaner.dev/keep-until.`, until };
  const did = record
    ? `${record.actor} snoozed plan ${plan} at ${toSecond(record.time)}${saying(record.reason)}`
    : `plan ${plan} was snoozed`;
  const message = `${kept}, since ${did}. The snooze can be ended sooner.`;
  return { type: 'Snoozed', message, until, command: ['gleaner', 'snooze', plan, '--for', '0s'] };
}

function byUse({ unusedSince, evidence: { unusedFor, planAt } = {} }: Finding): Obstacle[] {
  if (unusedFor === undefined) return [];
  const since = unusedSince ? ` It has been unused since ${toSecond(unusedSince)}.` : '';
  const when = planAt ? ` If nothing uses it and Gleaner goes on watching, that is at ${toSecond(planAt)}.` : '';
  const message = `It gets a plan once Gleaner has watched it stay unused for ${unusedFor}.${when}${since}`;
  return [{ type: 'UnusedFor', message, until: planAt }];
}

function byVerdict({ life, at, now }: ObjectRecord, { deciding, policy, rejection, snooze }: Decision): Obstacle[] {
  const { verdict, reason, message, evidence, expiresAt, plan } = deciding.finding;
  if (reason === 'NotExpired')
    return [{ type: 'NotExpired', message: `It has not expired: ${message}.`, until: expiresAt }];
  if (verdict === 'Owned') return [{ type: 'Owned', message: `It has an owner: ${message}.`, until: expiresAt }];
  if (evidence?.veto?.type === 'Snoozed' && verdict === 'Kept') return [bySnooze(evidence.veto, snooze)];
  if (verdict === 'Kept') {
    const rejected = rejectedPlanOf(deciding);
    if (rejected === undefined) return [{ type: 'Veto', message: `It is kept (${reason}): ${message}.` }];
    const words = `Plan ${rejected} was ${rejectionInWords(rejection)}. That stands until someone takes it back.`;
    return [{ type: 'Rejected', message: words, command: ['gleaner', 'approve', rejected, '--undo-rejection'] }];
  }
  if (reason === 'Blind') {
    const words = `Gleaner deletes nothing while it cannot read what the verdict depends on: ${evidence?.blind ?? message}.`;
    return [{ type: 'Blind', message: words, command: ['gleaner', 'status'] }];
  }
  if (verdict === 'Unknown' && plan === undefined)
    return [{ type: 'Doubt', message: `Gleaner cannot tell (${reason}): ${message}. Fix that, or change the policy.` }];

  const due =
    policy && life?.version && verdict === 'Stray' && collectableAt(policy.policy, factOf(life, life.version));
  if (plan !== undefined || !due || due <= (at ?? now)) return [];
  const until = iso(due < Infinity ? due : undefined);
  const age = formatDuration(policy.policy.strayMinAgeMs);
  const when = until ? `which it is at ${toSecond(until)}` : 'and its age is unknown';
  return [{ type: 'TooYoung', message: `A stray is left alone until it is ${age} old, ${when}.`, until }];
}

function byPause(pause: Pause): Obstacle {
  const { id, actor, reason, time, until } = pause;
  return {
    type: 'Pause',
    message: `${actor} paused ${scopeInWords(pause)} at ${toSecond(time)}${saying(reason)} (${pauseInWords(pause)}).`,
    until,
    command: ['gleaner', 'resume', id],
  };
}

/** The object's own failure, or that of one which must go before it. */
function byFailure({ now, trail }: ObjectRecord, evidence: Decision, plan: PlanStatus): Obstacle[] {
  const failure = evidence.plan?.failure;
  const until = failure?.retryAt;
  if (failure && failure.object.uid !== evidence.deciding.finding.object.uid) {
    const message = `It waits for ${describe(failure.object)}, which goes first and cannot be deleted: ${failure.message}.`;
    return [{ type: 'Failure', message, until, command: ['gleaner', 'plans', '--plan', plan.id] }];
  }
  const last = trail.findLast(
    (each) => each.action === 'Delete' && each.plan === plan.id && each.outcome !== 'Intended',
  );
  if (last?.outcome !== 'Failed') return [];
  const next = until !== undefined && Date.parse(until) > now ? ` The next attempt is at ${toSecond(until)}.` : '';
  const message = `The last attempt failed, and is tried again: ${last.message} (since ${toSecond(last.time)}).${next}`;
  return [{ type: 'Failure', message, until }];
}

function byPlan(record: ObjectRecord, evidence: Decision, plan: PlanStatus): Obstacle[] {
  const { at, now } = record;
  const found: Obstacle[] = [];
  if (plan.state === 'NeedsApproval')
    found.push({
      type: 'Approval',
      message: `Plan ${plan.id} needs approval: ${plan.reasons.map((need) => `${approvalClause(need, evidence.deciding.finding.reason)} (${need})`).join('; ')}.`,
      command: ['gleaner', 'approve', plan.id],
    });
  const left = Date.parse(plan.dueAt) - (at ?? now);
  if (left > 0 && (plan.state === 'Waiting' || plan.state === 'NeedsApproval'))
    found.push({
      type: 'Grace',
      message: `Its grace period ends in ${formatDuration(left)}, at ${toSecond(plan.dueAt)}.`,
      until: plan.dueAt,
    });
  const hold = holdInWords(plan);
  if (hold)
    found.push({
      type: 'Window',
      message: `Plan ${plan.id} may run only while its deletion windows are open: ${hold}.`,
      until: plan.opensAt,
      command: ['gleaner', 'status'],
    });
  if (plan.paused) found.push(...evidence.pauses.map(byPause));
  return plan.finishedAt === undefined ? [...found, ...byFailure(record, evidence, plan)] : found;
}

/** What keeps an object from being deleted, and what a person can do about it. */
export function obstaclesTo(record: ObjectRecord, { fate, finalizers }: Lifecycle, plan?: PlanStatus): Obstacle[] {
  if (fate === 'BeingDeleted' && finalizers?.length) {
    const message = `It waits for ${finalizers.join(', ')}. Look at the controller that should remove it; \`gleaner stuck\` says more.`;
    return [{ type: 'Finalizers', message }];
  }
  const { evidence } = record;
  if (fate !== 'Present' || !evidence) return [];
  const { verdict, policy } = evidence.deciding.finding;
  const found = [...byVerdict(record, evidence), ...(verdict === 'Stray' ? byUse(evidence.deciding.finding) : [])];
  if (evidence.policy?.policy.mode === 'Audit' && (plan || verdict === 'Orphan' || verdict === 'Stray'))
    found.push({
      type: 'AuditMode',
      message: `Policy ${policy} is in Audit mode, and only reports. Set its mode to Approve or Enforce.`,
    });
  return plan ? [...found, ...byPlan(record, evidence, plan)] : found;
}
