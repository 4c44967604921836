// Stage 3, judging: judges a batch from the queues of the claimed clusters, and writes the findings and plans that follow.
import { type AuditEntry, groupBy, sha256 } from '#contracts';
import {
  type Judgement,
  type Policy,
  type Refusal,
  type Ruling,
  type TakenAlong,
  afterRefusal,
  isDead,
  judgeAll,
  lapsesAt,
  namesOf,
  staysWhileBlind,
  takenBeyond,
  withUnrecorded,
} from '#ownership';
import {
  type FindingName,
  type FindingWrite,
  type ItemWrite,
  type Queued,
  type QueuedBatch,
  type Reader,
  type Recorded,
  RecordedSource,
  type TurnSetting,
  type Sql,
  type StoredFact,
  addExpiryWarnings,
  addFindings,
  dropInspections,
  dropRefusals,
  endFindings,
  noteGrowth,
  placeOf,
  queueObjects,
  readApprovedTakes,
  readJoinable,
  readReturning,
  reopenRefused,
  writeFindings,
  writeItems,
  writeMarkNeeds,
  writeReaders,
} from '#store';
import { PlanChanges } from './plan-changes.js';

type Judged = Queued & { readonly judgement: Judgement };

const nameOf = ({ id, policy }: FindingName): string => `${id}/${policy}`;
const byName = <Row extends FindingName>(rows: readonly Row[]): Map<string, Row> =>
  new Map(rows.map((row) => [nameOf(row), row]));

/** Turns one batch's judgements into the rows that must change. */
class FindingChanges {
  readonly added: FindingWrite[] = [];
  readonly replaced: FindingWrite[] = [];
  readonly readers: Reader[] = [];

  /** Each object takes its own out of `recorded` and `refusals`. What is left over no longer holds. */
  constructor(
    private readonly policies: readonly Policy[],
    readonly recorded: Map<string, Recorded>,
    readonly refusals: Map<string, FindingName & Refusal>,
    private readonly returning: ReadonlySet<string>,
    private readonly planChanges: PlanChanges,
    private readonly now: number,
  ) {}

  add({ fact, read, inspected }: Queued, { rulings, keys }: Judgement): void {
    const { id, cluster, kind } = fact;
    const rechecks = rulings.flatMap(({ recheckAt }) => recheckAt ?? []);
    for (const judged of rulings) {
      const name = nameOf({ id, policy: judged.finding.policy });
      const refusal = this.refusals.get(name);
      if (refusal && refusal.loss === judged.proposal?.loss) this.refusals.delete(name);
      const ruling = afterRefusal(judged, refusal, this.now);
      if (refusal && ruling !== judged) rechecks.push(lapsesAt(refusal));
      if (!ruling) continue;
      this.write(fact, ruling, this.recorded.get(name), inspected);
      this.recorded.delete(name);
    }
    this.readers.push({
      id,
      cluster,
      kind,
      keys,
      recheckAt: rechecks.length > 0 ? Math.min(...rechecks) : undefined,
      before: read,
    });
  }

  private write(
    fact: StoredFact,
    { finding, basis, proposal: judged, link }: Ruling,
    recorded?: Recorded,
    inspected?: readonly TakenAlong[],
  ): void {
    const policy = this.policies.find(({ name }) => name === finding.policy);
    let plan: string | undefined;
    if (judged && policy) {
      const proposal = inspected ? withUnrecorded(judged, policy, inspected) : judged;
      const isReturning = this.returning.size > 0 && this.returning.has(placeOf(finding.object));
      plan = this.planChanges.place(fact, policy, proposal, isReturning, recorded);
    } else if (recorded && staysWhileBlind(recorded, finding)) plan = recorded.plan;
    else if (recorded) this.planChanges.withdraw(recorded);

    const { verdict, reason, message, evidence, owners } = finding;
    const policyDigest = policy?.digest ?? '';
    const row = {
      id: fact.id,
      policy: finding.policy,
      policyDigest,
      link,
      verdict,
      reason,
      message,
      evidence,
      owners,
      basis,
      plan,
    };
    // Not the canonical form, which is slow: another order of keys would cost only a needless write.
    const digest = sha256(JSON.stringify(row)).slice(0, 32);
    if (digest !== recorded?.digest) (recorded ? this.replaced : this.added).push({ digest, ...row });
  }
}

/** An object that went just after its deletion was refused may have been deleted by another executor. */
function reopenLateDeletions(sql: Sql, cluster: string, judged: readonly Judged[]): Promise<void> {
  const refused = judged.filter(({ wasRefused }) => wasRefused);
  return reopenRefused(
    sql,
    cluster,
    refused.map(({ fact }) => ({ uid: fact.object.metadata.uid, at: fact.livedUntil ?? fact.since })),
  );
}

/** The plans that would now delete more than was approved, or than they have shown so far, with the names of what is new. */
async function growthOf(sql: Sql, altered: readonly ItemWrite[]): Promise<{ plan: string; more: string }[]> {
  if (altered.length === 0) return [];
  const before = await readApprovedTakes(sql, altered);
  const added = altered.flatMap(({ plan, takes = [] }, i) =>
    takenBeyond(before[i] ?? [], takes).map((each) => ({ plan, ...each })),
  );
  return [...groupBy(added, ({ plan }) => plan)].map(([plan, more]) => ({ plan, more: namesOf(more) }));
}

/** The warnings and the marks that one cluster's judgements call for. True if there are marks to write. */
async function writeNotices(
  sql: Sql,
  cluster: string,
  judged: readonly Judged[],
  policies: readonly Policy[],
): Promise<boolean> {
  await addExpiryWarnings(
    sql,
    cluster,
    judged.map(({ fact }) => fact.id),
    judged.map(({ judgement }) => judgement),
    policies,
  );
  const marks = judged.flatMap(({ fact, marked, judgement }) => {
    const policies = judgement.marking?.policies;
    return marked || policies ? [{ id: fact.id, dead: isDead(fact), policies }] : [];
  });
  if (marks.length > 0) await writeMarkNeeds(sql, cluster, marks);
  return marks.some(({ policies }) => policies);
}

const isSpared = ({ inspected, judgement }: Judged): boolean =>
  inspected !== undefined && !judgement.rulings.some(({ proposal, finding }) => proposal ?? finding.reason === 'Blind');

export interface JudgedBatch {
  /** The clusters in which a plan was made or changed. */
  readonly planned: readonly string[];
  /** Those in which objects were queued again. */
  readonly requeued: readonly string[];
  readonly hasMarks: boolean;
  /** The caller appends these last. */
  readonly trail: readonly AuditEntry[];
}

/**
 * Judges what was taken from the queues of the `claimed` clusters. Intake goes on meanwhile, so a fact may change just
 * after it was read. That change has touched its keys. A claimed cluster's keys are spread only after this transaction,
 * which stores who read them. Any other cluster's may be spread before then, so whoever read one of those for the first
 * time is queued again. By its next judgement, either the change has been stored or the reader can be found.
 */
export async function judgeBatch(
  sql: Sql,
  claimed: readonly string[],
  { queued, recorded, refusals }: QueuedBatch,
  { policies, clusters }: TurnSetting,
): Promise<JudgedBatch> {
  const [now, facts] = [await sql.now(), queued.map(({ fact }) => fact)];
  const judgements = await judgeAll(facts, policies, new RecordedSource(sql, clusters), now);
  const judged = queued.map((each, i): Judged => ({ ...each, judgement: judgements[i]! }));

  const proposing = judgements.flatMap(({ rulings }) => rulings.filter(({ proposal }) => proposal));
  const losses = new Set(proposing.flatMap(({ proposal }) => proposal?.loss ?? []));
  const places = proposing.map(({ finding }) => placeOf(finding.object));
  const [joinable, returning] = await Promise.all([
    readJoinable(sql, claimed, [...losses]),
    readReturning(sql, places),
  ]);
  const planChanges = new PlanChanges(joinable, now);
  const findingChanges = new FindingChanges(policies, byName(recorded), byName(refusals), returning, planChanges, now);
  for (const each of judged) findingChanges.add(each, each.judgement);
  const ended = [...findingChanges.recorded.values()];
  for (const each of ended) planChanges.withdraw(each);

  // Intents, inspections and refusals are written in the executor's order, which avoids a deadlock.
  const byCluster = groupBy(judged, ({ fact }) => fact.cluster);
  for (const [cluster, own] of byCluster) await reopenLateDeletions(sql, cluster, own);
  await dropInspections(
    sql,
    judged.filter(isSpared).map(({ fact }) => fact.id),
  );
  await dropRefusals(sql, [...findingChanges.refusals.values()]);

  const grown = await growthOf(sql, planChanges.altered);
  await writeItems(sql, planChanges.items, planChanges.plans);
  const trail = await noteGrowth(sql, grown);
  await addFindings(sql, findingChanges.added);
  await writeFindings(sql, findingChanges.replaced);
  await endFindings(sql, ended);
  const exposed = groupBy(await writeReaders(sql, findingChanges.readers, claimed), ({ cluster }) => cluster);
  for (const [cluster, readers] of exposed)
    await queueObjects(
      sql,
      cluster,
      readers.map(({ id }) => id),
    );
  let hasMarks = false;
  for (const [cluster, own] of byCluster) hasMarks = (await writeNotices(sql, cluster, own, policies)) || hasMarks;

  const moved = new Set(planChanges.items.map(({ id }) => id));
  const planned = new Set(facts.filter(({ id }) => moved.has(id)).map(({ cluster }) => cluster));
  return { planned: [...planned], requeued: [...exposed.keys()], hasMarks, trail };
}
