import type { BlindSpell, ObjectQuery, ObjectRef, OwnerRef } from '#contracts';
import {
  type Coverage,
  type DatedFinding,
  type ObjectRecord,
  type Decision,
  type Life,
  attributionOf,
  bornAt,
  containerIn,
  findingsOn,
  isKnown,
  periodOverlaps,
  periodsAsOf,
  usesOf,
  type WrittenPolicy,
} from '#forensics';
import { readBlindPeriods } from '../../clusters/blind-periods.js';
import type { Sql } from '../../db/database.js';
import { readFailureBefore } from '../../deletions/failures.js';
import { readPruned, unprunedTime } from '../../log/log-start.js';
import { incarnationAt } from '../../objects/locate.js';
import { readFactsById } from '../../objects/read.js';
import { RecordedSource } from '../../objects/recorded-source.js';
import { readBlindnessAt, streamOf } from './blindness.js';
import { keyOf } from './lives.js';
import {
  readDatedFindings,
  readPausesOver,
  readPlanDecisions,
  readPlanFacts,
  readRejection,
  readSnooze,
  readTrailOf,
} from './records.js';
import { type StoredLife, readLives, readRestorableOwners, readSuccessors } from './relatives.js';
import { locateAll, readCoverage, readPoliciesAt, readPolicyVersion, readWindowsAt } from './setting.js';

/** Of each, the newest are given. */
const MOST_TRAIL_RECORDS = 50;
const MOST_OTHER_INCARNATIONS = 20;
const MOST_SPELLS = 20;

async function readIncarnations(sql: Sql, query: ObjectQuery, { catalogues }: Coverage, at?: number) {
  const all = await locateAll(sql, query);
  const then = incarnationAt(all, at);
  // A creation time is cut to the second and is on another clock, so what had been seen by then decides.
  const upTo = at === undefined ? all : all.slice(0, (then ? all.indexOf(then) : -1) + 2);
  const read = upTo.filter(({ uid }, i) => uid === query.uid || i >= upTo.length - MOST_OTHER_INCARNATIONS - 1);
  const incarnations = (await readLives(sql, read, catalogues, at)).filter(isKnown);
  const life = incarnations.findLast(({ object }) => query.uid === undefined || object.uid === query.uid);
  return { life, incarnations, moreIncarnations: read.length < upTo.length };
}

const wasSeen = (owner: OwnerRef): owner is ObjectRef => owner.uid !== undefined && owner.name !== undefined;

async function readEvidence(sql: Sql, deciding: DatedFinding, coverage: Coverage, at?: number): Promise<Decision> {
  const { object, owners, policy, plan } = deciding.finding;
  const lives = (await readLives(sql, owners.filter(wasSeen), coverage.catalogues, at)).filter(isKnown);
  const successors = await readSuccessors(sql, lives, at);
  const facts = plan === undefined ? undefined : await readPlanFacts(sql, plan);
  return {
    deciding,
    policy: await readPolicyVersion(sql, policy, deciding.policyDigest, deciding.writtenAt),
    owners: owners.map((owner) => {
      const life = lives.find((each) => keyOf(each.object) === keyOf(owner));
      return { owner, life, successor: successors.get(life) };
    }),
    plan: facts && { ...facts, failure: at === undefined ? await readFailureBefore(sql, facts.id, object) : undefined },
    decisions: plan === undefined ? [] : await readPlanDecisions(sql, plan),
    pauses: plan === undefined ? [] : await readPausesOver(sql, object.cluster, policy, at),
    windows: plan === undefined ? [] : await readWindowsAt(sql, at),
    snooze: await readSnooze(sql, deciding, at),
    rejection: await readRejection(sql, deciding, at),
  };
}

/** Those of its own stream, its owners' and any other that the verdict rests on, during its life. */
async function readSpellsOver(sql: Sql, life: Life, evidence?: Decision, at?: number): Promise<BlindSpell[]> {
  const basis = (evidence?.deciding.basis ?? []).map(streamOf);
  const streams = [life.object, ...(evidence?.deciding.finding.owners ?? []), ...basis];
  const [from, to] = [bornAt(life) || life.firstSeenAt, life.gone?.at ?? life.forgottenAt ?? at];
  if (from === undefined) return [];
  const blindPeriods = await readBlindPeriods(sql, streams, from, to);
  // The time before the first list hides something only from a stray, whose owner may have gone in it.
  return blindPeriods.filter(
    (period) =>
      periodOverlaps(period, from, to ?? Infinity) &&
      (period.since !== undefined || period.until === undefined || evidence?.deciding.finding.verdict === 'Stray'),
  );
}

async function readUses(
  sql: Sql,
  { id }: StoredLife,
  written: readonly WrittenPolicy[],
): Promise<ObjectRecord['uses']> {
  const [fact] = await readFactsById(sql, id === undefined ? [] : [id]);
  const policies = written.map(({ policy }) => policy);
  return fact && usesOf(fact, policies, new RecordedSource(sql));
}

/** Gathers what `explain` needs. Call it in a snapshot. */
export async function readObjectRecord(sql: Sql, query: ObjectQuery): Promise<ObjectRecord> {
  const at = query.at === undefined ? undefined : await unprunedTime(sql, query.at);
  const policies = await readPoliciesAt(sql, at);
  const coverage = await readCoverage(sql, policies, at);
  const named = await readIncarnations(sql, query, coverage, at);
  const base = { query, at, now: await sql.now(), ...(await readPruned(sql)), policies, coverage, ...named };
  const shown = (blindPeriods: readonly BlindSpell[]): BlindSpell[] =>
    periodsAsOf(blindPeriods, at).slice(-MOST_SPELLS);
  const { life } = named;
  if (!life) {
    const streams = coverage.streamsFor(query).filter((stream) => coverage.watches(stream));
    const blindPeriods = shown(await readBlindPeriods(sql, streams, undefined, at));
    return { ...base, findings: [], trail: [], moreTrail: false, blindPeriods };
  }

  const acts = (name: string): boolean =>
    policies.some(({ policy }) => policy.name === name && policy.mode !== 'Audit');
  const findingsOf = async (each: StoredLife): Promise<DatedFinding[]> => {
    const all = await readDatedFindings(sql, each, at);
    const basis = all.flatMap((dated) => dated.basis);
    return findingsOn(each, all, await readBlindnessAt(sql, basis, at), acts);
  };
  const [findings, deletion] = [await findingsOf(life), attributionOf(life)];
  const container = deletion?.by === 'Gleaner' ? containerIn(life, deletion) : undefined;
  const [deciding] = container ? await findingsOf(container) : findings;
  const evidence = deciding && (await readEvidence(sql, deciding, coverage, at));
  const trail = await readTrailOf(sql, life.object, MOST_TRAIL_RECORDS + 1, at);
  return {
    ...base,
    findings,
    evidence,
    uses: findings.length === 0 && at === undefined && !life.gone ? await readUses(sql, life, policies) : undefined,
    restorableOwners: deletion && (await readRestorableOwners(sql, [life, evidence?.owners[0]?.life])),
    trail: trail.slice(-MOST_TRAIL_RECORDS),
    moreTrail: trail.length > MOST_TRAIL_RECORDS,
    blindPeriods: shown(await readSpellsOver(sql, life, evidence, at)),
  };
}
