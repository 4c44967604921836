// Stage 4, judging: judges a batch of one cluster's queue, and writes the findings and plans that follow.
import { groupBy, sha256 } from '#contracts';
import {
  type Fact,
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
  type Reader,
  type Recorded,
  RecordedSource,
  type Sql,
  addExpiryWarnings,
  addFindings,
  appendAudit,
  dropInspections,
  dropRefusals,
  endFindings,
  insertPlans,
  noteGrowth,
  placeOf,
  readApprovedTakes,
  readJoinable,
  readPolicies,
  readRefusedUids,
  readReturning,
  reopenRefused,
  takeQueued,
  tryLockCluster,
  writeFindings,
  writeItems,
  writeMarkNeeds,
  writeReaders,
} from '#store';
import { PlanChanges } from './plan-changes.js';

const OBJECTS_A_BATCH = 1000;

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

  add({ fact: { id, kind }, read, inspected }: Queued, { rulings, keys }: Judgement): void {
    const rechecks = rulings.flatMap(({ recheckAt }) => recheckAt ?? []);
    for (const judged of rulings) {
      const name = nameOf({ id, policy: judged.finding.policy });
      const refusal = this.refusals.get(name);
      if (refusal && refusal.loss === judged.proposal?.loss) this.refusals.delete(name);
      const ruling = afterRefusal(judged, refusal, this.now);
      if (refusal && ruling !== judged) rechecks.push(lapsesAt(refusal));
      if (!ruling) continue;
      this.write(id, ruling, this.recorded.get(name), inspected);
      this.recorded.delete(name);
    }
    this.readers.push({
      id,
      kind,
      keys,
      recheckAt: rechecks.length > 0 ? Math.min(...rechecks) : undefined,
      before: read,
    });
  }

  private write(
    id: string,
    { finding, basis, proposal: judged, link }: Ruling,
    recorded?: Recorded,
    inspected?: readonly TakenAlong[],
  ): void {
    const policy = this.policies.find(({ name }) => name === finding.policy);
    let plan: string | undefined;
    if (judged && policy) {
      const proposal = inspected ? withUnrecorded(judged, policy, inspected) : judged;
      const isReturning = this.returning.size > 0 && this.returning.has(placeOf(finding.object));
      plan = this.planChanges.place(id, policy, proposal, isReturning, recorded);
    } else if (recorded && staysWhileBlind(recorded, finding)) plan = recorded.plan;
    else if (recorded) this.planChanges.withdraw(recorded);

    const { verdict, reason, message, evidence, owners } = finding;
    const policyDigest = policy?.digest ?? '';
    const row = {
      id,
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
async function reopenLateDeletions(sql: Sql, cluster: string, facts: readonly Fact[]): Promise<void> {
  const going = facts.flatMap(({ object, deletion, livedUntil, since }) =>
    deletion ? [{ uid: object.metadata.uid, at: livedUntil ?? since }] : [],
  );
  const refused = await readRefusedUids(
    sql,
    going.map(({ uid }) => uid),
  );
  await reopenRefused(
    sql,
    cluster,
    going.filter(({ uid }) => refused.has(uid)),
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

/**
 * Judges the next batch of a cluster's queue, and returns how many objects that was: none if another planner holds the
 * cluster. Intake goes on meanwhile, so a fact may change just after it was read. That change has touched its keys, and
 * the queueing stage waits for this transaction before it looks their readers up, so the object is judged again.
 */
export async function judgeNext(sql: Sql, cluster: string): Promise<number> {
  if (!(await tryLockCluster(sql, cluster))) return 0;
  const [{ count, queued, recorded, refusals }, { policies }] = await Promise.all([
    takeQueued(sql, cluster, OBJECTS_A_BATCH),
    readPolicies(sql),
  ]);
  if (count === 0) return 0;
  const [now, facts] = [await sql.now(), queued.map(({ fact }) => fact)];
  const judgements = await judgeAll(facts, policies, new RecordedSource(sql), now);

  const proposing = judgements.flatMap(({ rulings }) => rulings.filter(({ proposal }) => proposal));
  const losses = new Set(proposing.flatMap(({ proposal }) => proposal?.loss ?? []));
  const places = proposing.map(({ finding }) => placeOf(finding.object));
  const [joinable, returning] = await Promise.all([
    readJoinable(sql, cluster, [...losses]),
    readReturning(sql, places),
  ]);
  const planChanges = new PlanChanges(cluster, joinable, now);
  const findingChanges = new FindingChanges(policies, byName(recorded), byName(refusals), returning, planChanges, now);
  judgements.forEach((judgement, i) => findingChanges.add(queued[i]!, judgement));
  const ended = [...findingChanges.recorded.values()];
  for (const each of ended) planChanges.withdraw(each);

  const grown = await growthOf(sql, planChanges.altered);
  await insertPlans(sql, planChanges.plans);
  await writeItems(sql, planChanges.items);
  const revoked = await noteGrowth(sql, grown);
  await addFindings(sql, findingChanges.added);
  await writeFindings(sql, findingChanges.replaced);
  await endFindings(sql, ended);
  await dropRefusals(sql, [...findingChanges.refusals.values()]);
  await writeReaders(sql, cluster, findingChanges.readers);
  await addExpiryWarnings(
    sql,
    cluster,
    facts.map(({ id }) => id),
    judgements,
    policies,
  );
  const marks = queued.flatMap(({ fact, marked }, i) => {
    const policies = judgements[i]?.marking?.policies;
    return marked || policies ? [{ id: fact.id, dead: isDead(fact), policies }] : [];
  });
  if (marks.length > 0) await writeMarkNeeds(sql, cluster, marks);
  const spared = queued.filter(
    ({ inspected }, i) =>
      inspected && !judgements[i]?.rulings.some(({ proposal, finding }) => proposal ?? finding.reason === 'Blind'),
  );
  await dropInspections(
    sql,
    spared.map(({ fact }) => fact.id),
  );
  await reopenLateDeletions(sql, cluster, facts);
  await appendAudit(sql, revoked);
  return count;
}
