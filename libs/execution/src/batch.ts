import { setImmediate } from 'node:timers/promises';
import { messageOf } from '#contracts';
import type { Clusters } from '#kube';
import { type Policy, type Proof, isBlind, uidOf } from '#ownership';
import { type Database, readIntents, readStanding } from '#store';
import { readInBulk } from './bulk-read.js';
import type { Ledger, Result } from './ledger.js';
import { LiveSource, type Reached } from './live-source.js';
import { Prover } from './prover.js';
import { type ReadTarget, type Target, intentFor, readTarget, resultOf } from './targets.js';
import type { Vault } from './vault.js';

const MOST_CONFLICTS = 3;

export interface Means {
  readonly clusters: Clusters;
  readonly database: Database;
  readonly ledger: Ledger;
  readonly vault: Vault;
  /** A clock that never jumps. */
  readonly elapsedMs: () => number;
}

/** The batch before another. `deleted` resolves once it sends no more deletes, however it ended. */
export interface Ahead {
  readonly targets: readonly Target[];
  readonly deleted: Promise<unknown>;
}

const isRead = (each: ReadTarget | Result): each is ReadTarget => 'raw' in each;

/** Takes one batch of targets in one cluster through read, intent, proof and delete. */
export class Batch {
  private readonly results: Result[] = [];

  /** It deletes nothing until the one `ahead` is through. */
  constructor(
    private readonly means: Means,
    private readonly cluster: string,
    private readonly policies: readonly Policy[],
    private readonly ahead?: Ahead,
  ) {}

  /** `settled` commits the outcomes, and gives those that are new to the trail. */
  start(targets: readonly Target[]): Ahead & { readonly settled: Promise<Result[]> } {
    const attempts = this.attempts(targets);
    return { targets, deleted: Promise.allSettled([this.ahead?.deleted, attempts]), settled: this.settle(attempts) };
  }

  private async settle(attempts: Promise<void>): Promise<Result[]> {
    await attempts;
    // The embedded database has one connection, and the next batch's last check should have it first.
    await setImmediate();
    return this.means.ledger.settle(this.cluster, this.results);
  }

  private async attempts(targets: readonly Target[]): Promise<void> {
    let left = targets;
    for (let attempt = 0; attempt < MOST_CONFLICTS && left.length > 0; attempt++) left = await this.attempt(left);
    for (const target of left)
      this.results.push(resultOf(target, 'Failed', { message: 'it keeps changing while it is being proved' }));
  }

  private readonly newSource = (): LiveSource =>
    new LiveSource(this.means.clusters, this.means.database, this.policies);

  /** Gives the targets that changed meanwhile, and must be read again. */
  private async attempt(targets: readonly Target[]): Promise<Target[]> {
    const { database, ledger, vault, elapsedMs } = this.means;
    const uids = targets.map(({ item }) => item.fact.object.metadata.uid);
    const [reached, { epoch, ...prelude }] = await Promise.all([
      // In another cluster everything would look gone.
      this.newSource().reach(this.cluster),
      database.read(async (sql) => {
        const [intents, at] = await Promise.all([readIntents(sql, this.cluster, uids), sql.now()]);
        return { intents, at, epoch: at - elapsedMs() };
      }),
    ]);
    const now = prelude.at;
    if (isBlind(reached)) {
      this.results.push(...targets.map((target) => resultOf(target, 'Failed', { message: reached.blind })));
      return [];
    }
    const listed = await readInBulk(reached, targets, this.ahead?.targets ?? []);
    const looked = await Promise.all(targets.map((target) => readTarget(reached, target, listed)));
    this.results.push(...looked.filter((each): each is Result => !isRead(each)));
    const alive = looked.filter(isRead);
    const intended = await ledger.intend(
      this.cluster,
      alive.map((target) => intentFor(vault, target)),
      prelude,
    );

    const prover = new Prover(this.newSource, this.policies, elapsedMs, epoch);
    const changed: Target[] = [];
    let waiting = alive.filter(({ raw }) => intended.has(uidOf(raw)));
    while (waiting.length > 0) {
      const proofs = await prover.prove(this.cluster, waiting, now, this.ahead?.deleted);
      // A proof can take a while, and a person who says stop means now.
      const plans = [...new Set(waiting.map(({ plan }) => plan.id))];
      const standing = new Set(
        (await database.read((sql) => readStanding(sql, this.cluster, plans))).map(({ id }) => id),
      );
      const steps = await Promise.all(
        waiting.map(async (target, i) =>
          standing.has(target.plan.id) ? this.act(reached, target, proofs[i] as Proof, prover) : 'Stopped',
        ),
      );
      for (const step of steps) if (typeof step !== 'string') this.results.push(step);
      changed.push(...waiting.filter((_, i) => steps[i] === 'Changed'));
      const late = waiting.filter((_, i) => steps[i] === 'Late');
      if (late.length === waiting.length) return [...changed, ...late];
      waiting = late;
    }
    return changed;
  }

  /** `Late`: the proof grew old before the delete had its turn. */
  private async act(
    { client }: Reached,
    target: ReadTarget,
    proof: Proof,
    prover: Prover,
  ): Promise<Result | 'Changed' | 'Late'> {
    if (proof.outcome === 'Unproven')
      return resultOf(target, 'Failed', { message: `it cannot be proved: ${proof.message}` });
    if (proof.outcome === 'Refuted') {
      const reason = proof.finding?.reason;
      return {
        ...resultOf(target, 'Refused', { message: proof.message, ...(reason && { reason }) }),
        refusal: { reason },
      };
    }
    const backedUp = new Set(target.contents.map(({ raw }) => uidOf(raw)));
    if (proof.contents.some((uid) => !backedUp.has(uid))) return 'Changed';

    const { namespace, name, uid = '', resourceVersion = '' } = target.raw.metadata;
    let late = false;
    const sendIf = (): boolean => !(late = !prover.isFresh());
    try {
      const answer = await client.delete(target.info, namespace, name, { uid, resourceVersion }, { sendIf });
      if (answer === 'Conflict') return late ? 'Late' : 'Changed';
      const { owners, message } = proof.finding;
      return answer === 'Deleted'
        ? resultOf(target, 'Deleted', { owners, message, proof: { readAt: prover.readTime, resourceVersion } })
        : resultOf(target, 'AlreadyGone', { message: 'it was gone' });
    } catch (error) {
      return resultOf(target, 'Failed', { message: messageOf(error) });
    }
  }
}
