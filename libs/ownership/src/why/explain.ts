import type { Approval, Lifecycle, PlanStatus, Rule, Silence, Why } from '#contracts';
import { NAMESPACE } from '../kinds.js';
import { absenceOf } from './coverage.js';
import type { Dossier, Evidence } from './dossier.js';
import { containerIn, gleanersDeletion, lifecycleOf } from './fate.js';
import { type Attempt, type Life, factOf, isoOf } from './life.js';
import { obstaclesTo } from './obstacles.js';
import { approvalsIn, planStatusAt } from './plan-status.js';
import { restoreFor } from './restoring.js';
import { silenceOf } from './silences.js';
import { summaryOf, toSecond } from './summary.js';

function ruleOf({ deciding: { finding, policyDigest, link }, policy }: Evidence): Rule {
  const spelled = link === undefined ? undefined : policy?.links[link];
  return { policy: finding.policy, digest: policyDigest, mode: policy?.policy.mode, linkIndex: link, link: spelled };
}

function statusOf({ plan, decisions, policy, pauses }: Evidence, at?: number): PlanStatus | undefined {
  return (
    plan && planStatusAt(plan, decisions, { reports: policy?.policy.mode === 'Audit', paused: pauses.length > 0, at })
  );
}

function approvalsOf({ evidence, at }: Dossier, record?: Attempt): Approval[] {
  const approvals = approvalsIn(evidence?.decisions ?? [], at);
  if (approvals.length > 0 || record?.approvedBy === undefined) return approvals;
  return [{ actor: record.approvedBy, waived: [...(evidence?.plan?.waived ?? [])] }];
}

function ownerLifecycles({ evidence, coverage }: Dossier): Lifecycle[] {
  return (evidence?.owners ?? []).map(({ owner, life, successor }): Lifecycle => {
    const watched = coverage.watches(owner);
    if (life) return { ...lifecycleOf(life, watched), successor };
    // The verdict still shows that the deciding owner was deleted, after its record was pruned.
    const pruned = evidence?.deciding.finding.reason === 'OwnerDeleted' && owner === evidence.owners[0]?.owner;
    return { object: owner, fate: pruned ? 'DeletedByOther' : watched ? 'NeverSeen' : 'NotWatched' };
  });
}

function silencesOn({ policies, coverage }: Dossier, life: Life): Silence[] {
  const [{ version }, catalogue] = [life, coverage.catalogues.get(life.object.cluster)];
  if (!version || !catalogue) return [];
  const namespace = life.containers.find(({ object }) => object.kind === NAMESPACE)?.version?.object;
  return policies.map((policy) => silenceOf(policy, factOf(life, version), catalogue, namespace));
}

function notesOn(dossier: Dossier, life: Life, record?: Attempt): string[] {
  const { evidence, prunedBefore, trail } = dossier;
  const before = `The events before ${toSecond(prunedBefore ?? '')} were pruned`;
  const plan = evidence?.deciding.finding.plan;
  const lostOwner = evidence?.owners.some(({ owner, life }) => !life && owner.uid !== undefined);
  return [
    !life.version && 'Only the trail or a backup knows of it: its kind was not watched, or its events were pruned.',
    prunedBefore && life.version && life.firstSeenAt === undefined && `${before}, and with them its early life.`,
    prunedBefore && lostOwner && `${before}, so an owner's lifecycle, and who deleted it, may be missing.`,
    evidence?.deciding.fromTrail && 'The finding is taken from the trail, which does not name the link.',
    evidence && !evidence.policy && 'That version of the policy is no longer on record.',
    plan !== undefined && !evidence?.plan && `Plan ${plan} is no longer on record.`,
    life.intent && record && trail.length === 0 && 'Its records in the trail were pruned.',
    dossier.moreTrail && `Only its newest ${trail.length} records are given; \`gleaner audit --name\` has all.`,
    dossier.moreIncarnations && 'More objects have had this name; `gleaner history` lists them.',
  ].filter((note) => typeof note === 'string');
}

/** Why an object was deleted, or was not. */
export function explain(dossier: Dossier): Why {
  const { life, coverage, evidence, findings, prunedBefore } = dossier;
  const at = isoOf(dossier.at);
  const asOf = (summary: string): string => (at ? `As of ${toSecond(at)}: ${summary}` : summary);
  const around = {
    trail: [...dossier.trail],
    otherIncarnations: dossier.incarnations
      .filter((each) => each !== life)
      .map((each) => lifecycleOf(each, coverage.watches(each.object))),
    blindSpells: [...dossier.spells],
    prunedBefore,
  };
  if (!life) {
    const { reason, message } = absenceOf(dossier.query, coverage, prunedBefore);
    const nothing = { otherFindings: [], ownerLifecycles: [], approvals: [], obstacles: [], silences: [] };
    return { summary: asOf(message), fate: reason, at, ...nothing, ...around, notes: [] };
  }

  const successor = dossier.incarnations[dossier.incarnations.indexOf(life) + 1]?.object;
  const lifecycle = { ...lifecycleOf(life, coverage.watches(life.object)), successor };
  const record = gleanersDeletion(containerIn(life, lifecycle.deletion) ?? life);
  const [own, ...otherFindings] = findings.map(({ finding }) => finding);
  const deciding = evidence?.deciding.finding;
  const planStatus = evidence && statusOf(evidence, dossier.at);
  const obstacles = obstaclesTo(dossier, lifecycle, planStatus);
  const isThere = lifecycle.fate === 'Present' || lifecycle.fate === 'NotWatched';
  return {
    summary: asOf(summaryOf(lifecycle, deciding, obstacles)),
    fate: lifecycle.fate,
    object: life.object,
    ...own,
    at,
    lifecycle,
    containerFinding: deciding === own ? undefined : deciding,
    otherFindings,
    rule: evidence && ruleOf(evidence),
    ownerLifecycles: ownerLifecycles(dossier),
    proof: record?.proof && { ...record.proof, message: record.message },
    planStatus,
    approvals: approvalsOf(dossier, record),
    obstacles,
    silences: isThere && !own ? silencesOn(dossier, life) : [],
    restore: restoreFor(dossier, life, lifecycle),
    ...around,
    notes: notesOn(dossier, life, record),
  };
}
