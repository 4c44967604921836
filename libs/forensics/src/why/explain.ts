import {
  type Approval,
  type Lifecycle,
  type PlanStatus,
  type Rule,
  type Silence,
  type Why,
  iso,
  unlinkedPruned,
} from '#contracts';
import { NAMESPACE, holdAt } from '#ownership';
import { absenceOf } from './coverage.js';
import { containerIn, gleanersDeletion, lifecycleOf } from './fate.js';
import { type Attempt, type Life, factOf } from './life.js';
import type { ObjectRecord, Decision } from './object-record.js';
import { obstaclesTo } from './obstacles.js';
import { approvalsIn, planStatusAt } from './plan-status.js';
import { restoreFor } from './restoring.js';
import { silenceOf } from './silences.js';
import { summaryOf, toSecond } from './summary.js';
import { whoDeleted } from './who.js';

function ruleOf({ deciding: { finding, policyDigest, link }, policy }: Decision): Rule {
  const spelled = link === undefined ? undefined : policy?.links[link];
  const { lifetime, cause } = finding.evidence ?? {};
  return {
    policy: finding.policy,
    digest: policyDigest,
    mode: policy?.policy.mode,
    linkIndex: link,
    link: spelled,
    expire: lifetime || cause?.type === 'BadExpiry' ? policy?.expire : undefined,
    unusedFor: cause?.type === 'Unused' ? policy?.unusedFor : undefined,
  };
}

function statusOf({ at, now }: ObjectRecord, decision: Decision): PlanStatus | undefined {
  const { plan, decisions, policy, pauses, windows, deciding } = decision;
  if (!plan) return undefined;
  const scope = { cluster: deciding.finding.object.cluster, policy: deciding.finding.policy };
  const hold = holdAt(windows, scope, Math.max(at ?? now, plan.dueAt));
  return planStatusAt(plan, decisions, {
    reports: policy?.policy.mode === 'Audit',
    paused: pauses.length > 0,
    hold,
    at,
  });
}

function approvalsOf({ evidence, at }: ObjectRecord, audited?: Attempt): Approval[] {
  const approvals = approvalsIn(evidence?.decisions ?? [], evidence?.plan, at);
  if (approvals.length > 0 || audited?.approvedBy === undefined) return approvals;
  return [{ actor: audited.approvedBy, waived: [...(evidence?.plan?.waived ?? [])] }];
}

function ownerLifecycles({ evidence, coverage }: ObjectRecord): Lifecycle[] {
  return (evidence?.owners ?? []).map(({ owner, life, successor }): Lifecycle => {
    const watched = coverage.watches(owner);
    if (life) return { ...lifecycleOf(life, watched), successor };
    // The verdict still shows that the deciding owner was deleted, after its record was pruned.
    const pruned = evidence?.deciding.finding.reason === 'OwnerDeleted' && owner === evidence.owners[0]?.owner;
    return { object: owner, fate: pruned ? 'DeletedByOther' : watched ? 'NeverSeen' : 'NotWatched' };
  });
}

function silencesOn({ policies, coverage, uses }: ObjectRecord, life: Life): Silence[] {
  const [{ version }, catalogue] = [life, coverage.catalogues.get(life.object.cluster)];
  if (!version || !catalogue) return [];
  const namespace = life.containers.find(({ object }) => object.kind === NAMESPACE)?.version?.object;
  return policies.map((policy) => silenceOf(policy, factOf(life, version), catalogue, namespace, uses));
}

function notesOn(record: ObjectRecord, life: Life, audited?: Attempt): string[] {
  const { evidence, prunedBefore, unlinkedPrunedBefore, trail } = record;
  const before = `The events before ${toSecond(prunedBefore ?? '')} were pruned`;
  const plan = evidence?.deciding.finding.plan;
  const lostOwner = evidence?.owners.some(({ owner, life }) => !life && owner.uid !== undefined);
  const unseenOwner = evidence?.owners.some(({ life }) => !life);
  return [
    !life.version &&
      'Only the audit trail or a backup knows of it: its kind was not watched, or its events were pruned.',
    prunedBefore && life.version && life.firstSeenAt === undefined && `${before}, and with them its early life.`,
    prunedBefore && lostOwner && `${before}, so an owner's lifecycle, and who deleted it, may be missing.`,
    unlinkedPrunedBefore &&
      unseenOwner &&
      `${unlinkedPruned(unlinkedPrunedBefore)} An owner from before the link may be one.`,
    evidence?.deciding.fromTrail && 'The finding is taken from the audit trail, which does not name the link.',
    evidence && !evidence.policy && 'That version of the policy is no longer stored.',
    plan !== undefined && !evidence?.plan && `Plan ${plan} is no longer stored.`,
    life.intent && audited && trail.length === 0 && 'Its records in the audit trail were pruned.',
    record.moreTrail && `Only its newest ${trail.length} records are given; \`gleaner audit --name\` has all.`,
    record.moreIncarnations && 'More objects have had this name; `gleaner history` lists them.',
  ].filter((note) => typeof note === 'string');
}

/** Why an object was deleted, or was not. */
export function explain(record: ObjectRecord): Why {
  const { life, coverage, evidence, findings, prunedBefore, unlinkedPrunedBefore } = record;
  const at = iso(record.at);
  const asOf = (summary: string): string => (at ? `As of ${toSecond(at)}: ${summary}` : summary);
  const around = {
    trail: [...record.trail],
    otherIncarnations: record.incarnations
      .filter((each) => each !== life)
      .map((each) => lifecycleOf(each, coverage.watches(each.object))),
    blindSpells: [...record.blindPeriods],
    prunedBefore,
    unlinkedPrunedBefore,
  };
  if (!life) {
    const { reason, message } = absenceOf(record.query, coverage, record);
    const nothing = { otherFindings: [], ownerLifecycles: [], approvals: [], obstacles: [], silences: [] };
    return { summary: asOf(message), fate: reason, at, ...nothing, ...around, notes: [] };
  }

  const successor = record.incarnations[record.incarnations.indexOf(life) + 1]?.object;
  const lifecycle = { ...lifecycleOf(life, coverage.watches(life.object)), successor };
  const audited = gleanersDeletion(containerIn(life, lifecycle.deletion) ?? life);
  const [own, ...otherFindings] = findings.map(({ finding }) => finding);
  const deciding = evidence?.deciding.finding;
  const planStatus = evidence && statusOf(record, evidence);
  const obstacles = obstaclesTo(record, lifecycle, planStatus);
  const isThere = lifecycle.fate === 'Present' || lifecycle.fate === 'NotWatched';
  const owners = ownerLifecycles(record);
  const who = whoDeleted(lifecycle, deciding, owners);
  const named = who && !who.command ? ` ${who.message}` : '';
  return {
    summary: asOf(summaryOf(lifecycle, deciding, obstacles) + named),
    fate: lifecycle.fate,
    object: life.object,
    ...own,
    at,
    lifecycle,
    containerFinding: deciding === own ? undefined : deciding,
    otherFindings,
    rule: evidence && ruleOf(evidence),
    ownerLifecycles: owners,
    who,
    proof: audited?.proof && { ...audited.proof, message: audited.message },
    planStatus,
    approvals: approvalsOf(record, audited),
    obstacles,
    silences: isThere && !own ? silencesOn(record, life) : [],
    restore: restoreFor(record, life, lifecycle),
    ...around,
    notes: notesOn(record, life, audited),
  };
}
