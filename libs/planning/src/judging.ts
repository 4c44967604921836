import { digestOf } from '#contracts';
import {
  type Judgement,
  KEEPS_RETURNING,
  type Policy,
  type Refusal,
  type Ruling,
  afterRefusal,
  inOrder,
  isDead,
  judgeAll,
  lapsesAt,
} from '#ownership';
import {
  type FindingName,
  type FindingWrite,
  type Reader,
  type Recorded,
  RecordedSource,
  type Sql,
  dropRefusals,
  endFindings,
  insertPlans,
  placeOf,
  readFactsById,
  readJoinable,
  readPolicies,
  readRecorded,
  readRefusals,
  readReturning,
  reopenRefused,
  takeDirty,
  tryLockCluster,
  writeFindings,
  writeItems,
  writeMarkNeeds,
  writeReaders,
} from '#store';
import { Placing } from './placing.js';

const OBJECTS_A_BATCH = 1000;

const nameOf = ({ id, policy }: FindingName): string => `${id}/${policy}`;
const byName = <Row extends FindingName>(rows: readonly Row[]): Map<string, Row> =>
  new Map(rows.map((row) => [nameOf(row), row]));

/** Turns one batch's judgements into the rows that must change. */
class Recording {
  readonly findings: FindingWrite[] = [];
  readonly readers: Reader[] = [];

  /** Each object takes its own out of `recorded` and `refusals`. What is left over no longer holds. */
  constructor(
    private readonly policies: readonly Policy[],
    readonly recorded: Map<string, Recorded>,
    readonly refusals: Map<string, FindingName & Refusal>,
    private readonly returning: ReadonlySet<string>,
    private readonly placing: Placing,
    private readonly now: number,
  ) {}

  add(id: string, { rulings, keys }: Judgement): void {
    const rechecks = rulings.flatMap(({ recheckAt }) => recheckAt ?? []);
    for (const judged of rulings) {
      const name = nameOf({ id, policy: judged.finding.policy });
      const refusal = this.refusals.get(name);
      if (refusal && refusal.loss === judged.proposal?.loss) this.refusals.delete(name);
      const ruling = afterRefusal(judged, refusal, this.now);
      if (refusal && ruling !== judged) rechecks.push(lapsesAt(refusal));
      if (!ruling) continue;
      this.write(id, ruling, this.recorded.get(name));
      this.recorded.delete(name);
    }
    this.readers.push({ id, keys, recheckAt: rechecks.length > 0 ? Math.min(...rechecks) : undefined });
  }

  private write(id: string, { finding, basis, proposal, link }: Ruling, recorded: Recorded | undefined): void {
    const policy = this.policies.find(({ name }) => name === finding.policy);
    let plan: string | undefined;
    if (proposal && policy) {
      const needs = this.returning.has(placeOf(finding.object))
        ? inOrder([...proposal.needs, 'KeepsReturning'])
        : proposal.needs;
      plan = this.placing.place(id, policy, { ...proposal, needs }, recorded);
    } else if (recorded) this.placing.withdraw(recorded);

    const { verdict, reason, message, owners } = finding;
    const policyDigest = policy?.digest ?? '';
    const row = { id, policy: finding.policy, policyDigest, link, verdict, reason, message, owners, basis, plan };
    const digest = digestOf(row);
    if (digest !== recorded?.digest) this.findings.push({ ...row, digest });
  }
}

/** Judges the next batch of a cluster's queue. Gives how many objects that was: none if another planner is at it. */
export async function judgeNext(sql: Sql, cluster: string): Promise<number> {
  if (!(await tryLockCluster(sql, cluster))) return 0;
  const ids = await takeDirty(sql, cluster, OBJECTS_A_BATCH);
  if (ids.length === 0) return 0;
  const [{ policies }, now, facts] = [await readPolicies(sql), await sql.now(), await readFactsById(sql, ids)];
  const judgements = await judgeAll(facts, policies, new RecordedSource(sql), now);

  const proposing = judgements.flatMap(({ rulings }) => rulings.filter(({ proposal }) => proposal));
  const losses = new Set(proposing.flatMap(({ proposal }) => proposal?.loss ?? []));
  const places = proposing.map(({ finding }) => placeOf(finding.object));
  const placing = new Placing(cluster, await readJoinable(sql, cluster, [...losses]), now);
  const recording = new Recording(
    policies,
    byName(await readRecorded(sql, ids)),
    byName(await readRefusals(sql, ids)),
    await readReturning(sql, places, KEEPS_RETURNING.deletions, KEEPS_RETURNING.withinMs),
    placing,
    now,
  );
  judgements.forEach((judgement, i) => recording.add(facts[i]?.id ?? '', judgement));
  const ended = [...recording.recorded.values()];
  for (const recorded of ended) placing.withdraw(recorded);

  await insertPlans(sql, placing.plans);
  await writeItems(sql, placing.items);
  await writeFindings(sql, recording.findings);
  await endFindings(sql, ended);
  await dropRefusals(sql, [...recording.refusals.values()]);
  await writeReaders(sql, recording.readers);
  await writeMarkNeeds(
    sql,
    cluster,
    facts.map((fact, i) => ({ id: fact.id, dead: isDead(fact), policies: judgements[i]?.marking?.policies })),
  );
  await reopenRefused(
    sql,
    cluster,
    facts.flatMap(({ object, deletion, livedUntil, since }) =>
      deletion ? [{ uid: object.metadata.uid, at: livedUntil ?? since }] : [],
    ),
  );
  return ids.length;
}
