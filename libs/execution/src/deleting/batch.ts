import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '#contracts';
import { KubeError } from '#kube';
import { type Policy, type Proof, isBlind, isDataKind, propagationOf, uidOf, unrecorded, withFrees } from '#ownership';
import { sleep } from '#runtime';
import { type IntentSnapshot, type RecordedCluster, readIntents, readRecordedCluster, readRunningPlans } from '#store';
import { CascadeBackup, type Listed, withVersions } from '../cascades/backup.js';
import type { ExecutorContext } from '../context.js';
import { LiveSource, type ReachedCluster } from '../live-source.js';
import { type BatchItem, type ReadItem, intentFor, resultOf } from './batch-items.js';
import type { Result } from './ledger.js';
import { FRESH_MS, Prover } from './prover.js';
import { readObjects } from './read-objects.js';

const MOST_CONFLICTS = 3;
/** The outcomes wait no longer for the recheck: until they are committed, a crash would leave them recorded as `AlreadyGone`. */
const LONGEST_RECHECK_MS = 2000;
/** Round 1 backs everything up, and round 2 what appeared or changed meanwhile. Round 3 is for an item that was first proved in round 2. */
const MOST_BACKUP_ROUNDS = 3;

/** The batch before another. `deleted` resolves once it sends no more deletes, whether or not it failed. */
export interface PreviousBatch {
  readonly items: readonly BatchItem[];
  readonly deleted: Promise<unknown>;
}

/** What the database held before an attempt read its objects, so that `intend` can tell if another executor has backed up a newer version since. */
export interface Recorded {
  readonly snapshot: IntentSnapshot;
  readonly cluster: RecordedCluster;
  /** What to add to `elapsedMs` to get the database's time. */
  readonly epoch: number;
}

const isRead = (each: ReadItem | Result): each is ReadItem => 'raw' in each;

/** `Changed`: it must be read again. `Late`: the proof expired while the delete was queued. `Stopped`: its plan is no longer running. */
type Step = Result | 'Changed' | 'Late' | 'Stopped';

/**
 * Deletes one batch of objects in one cluster. Others can act between any two steps, so each step guards against one race:
 *
 * 1. Read the objects, and commit their intents and backups. After a crash, the intents show what may have been deleted.
 * 2. While that commits, prove each verdict again on live reads, since the recorded state may lag behind the cluster.
 * 3. Check that the plan is still running, since a person may have paused or rejected it during the proof.
 * 4. Delete, on condition of the UID and resourceVersion that were backed up. If the object changed, start again.
 * 5. Read the owners again. No precondition can cover another object, so an owner may have come back after step 2.
 * 6. Commit the outcomes, with a restore of whatever step 5 found to be owned.
 */
export class Batch {
  /** This batch's id in the intents, which list everyone who may have sent a delete. */
  private readonly sender = randomBytes(6).toString('hex');
  /** By UID. */
  private readonly results = new Map<string, Result>();
  /** The UIDs for which this batch holds an intent, and which it has certainly not deleted. */
  private readonly unsent = new Set<string>();
  private readonly deleted = new Map<Prover, ReadItem[]>();
  /** The UIDs whose proof expired in the last attempt. It only chooses the failure's message. */
  private readonly late = new Set<string>();

  /** It reads and proves at once, but deletes nothing until the `previous` batch has sent its last delete. */
  constructor(
    private readonly context: ExecutorContext,
    private readonly cluster: string,
    private readonly policies: readonly Policy[],
    private readonly previous?: PreviousBatch,
  ) {}

  /** `settled` commits the outcomes, and returns those that are new to the audit trail. */
  start(items: readonly BatchItem[], recorded: Recorded): PreviousBatch & { readonly settled: Promise<Result[]> } {
    const attempts = this.attempts(items, recorded);
    return { items, deleted: Promise.allSettled([this.previous?.deleted, attempts]), settled: this.settle(attempts) };
  }

  /** Records what has happened even if the batch then failed, and only afterwards throws that failure. */
  private async settle(attempts: Promise<void>): Promise<Result[]> {
    await Promise.allSettled([attempts]);
    // The embedded database has one connection. The next batch's step 3 gets it first, because that batch's proof is expiring.
    await setImmediate();
    // If the recheck fails or is slow, the intents still ask for it, and `followUp` does it later.
    const waited = new AbortController();
    const rechecks = Promise.allSettled([...this.deleted].map(([prover, items]) => this.recheck(prover, items)));
    await Promise.race([rechecks, sleep(LONGEST_RECHECK_MS, waited.signal)]);
    waited.abort();
    const recorded = await this.context.ledger.settle(this.cluster, [...this.results.values()], {
      sender: this.sender,
      uids: [...this.unsent],
    });
    await attempts;
    return recorded;
  }

  private async recheck(prover: Prover, items: readonly ReadItem[]): Promise<void> {
    for (const [i, owned] of (await prover.recheck(items)).entries()) {
      const result = this.results.get(uidOf((items[i] as ReadItem).raw));
      if (result && !(owned && isBlind(owned))) this.note({ ...result, rechecked: { owned } });
    }
  }

  private note(result: Result): void {
    this.results.set(result.entry.object.uid, result);
  }

  private async attempts(items: readonly BatchItem[], recorded: Recorded): Promise<void> {
    let left = items;
    for (let attempt = 0; attempt < MOST_CONFLICTS && left.length > 0; attempt++)
      left = await this.attempt(left, attempt === 0 ? recorded : await this.readRecorded(left));
    for (const item of left) {
      const message = this.late.has(item.fact.object.metadata.uid)
        ? 'the API server is too slow for its owners to be read within two seconds of the delete'
        : 'it keeps changing between its backup and the delete';
      this.note(resultOf(item, 'Failed', { message }));
    }
  }

  private readRecorded(items: readonly BatchItem[]): Promise<Recorded> {
    const uids = items.map(({ fact }) => fact.object.metadata.uid);
    return this.context.database.read(async (sql) => {
      const [cluster, intents, at] = await Promise.all([
        readRecordedCluster(sql, this.cluster),
        readIntents(sql, this.cluster, uids),
        sql.now(),
      ]);
      return { cluster, snapshot: { intents, at }, epoch: at - this.context.elapsedMs() };
    });
  }

  /** Returns the items that changed meanwhile, and must be read again. */
  private async attempt(items: readonly BatchItem[], { snapshot, cluster, epoch }: Recorded): Promise<BatchItem[]> {
    const { clusters, database, elapsedMs } = this.context;
    const source = new LiveSource(clusters, database, this.policies).knowing(this.cluster, cluster);
    const prover = new Prover(source, this.cluster, this.policies, elapsedMs, { now: snapshot.at, epoch });
    const read = await readObjects(source, this.cluster, items, this.previous?.items ?? []);
    if (isBlind(read)) {
      for (const item of items) this.note(resultOf(item, 'Failed', { message: read.blind }));
      return [];
    }
    const { reached, looked } = read;
    for (const each of looked) if (!isRead(each)) this.note(each);
    const alive = looked.filter(isRead);
    if (alive.length === 0) return [];

    const [startedAt, intending] = [elapsedMs(), this.intend(alive, snapshot)];
    const commitMs = intending.then(() => elapsedMs() - startedAt);
    const ready = commitMs.then(() => this.previous?.deleted);
    const proving = prover.prove(alive, ready);
    // If either fails, the other must still be over before the outcomes are committed.
    await Promise.allSettled([ready, proving]);
    const [intended, early] = [await intending, await proving];
    // During a slow commit, an object may have gained a child that must be kept or backed up.
    const wasSlow = (await commitMs) > FRESH_MS;
    if (wasSlow) prover.forgetCascades();
    const proofs = wasSlow ? await prover.prove(alive) : early;
    const isIntended = alive.map(({ raw }) => intended.has(uidOf(raw)));
    return this.proveAndDelete(
      reached,
      alive.filter((_, i) => isIntended[i]),
      proofs.filter((_, i) => isIntended[i]),
      prover,
      new CascadeBackup(this.context, reached, this.sender, snapshot.intents),
    );
  }

  /** Returns the UIDs whose intents and backups are on disk. */
  private async intend(items: readonly ReadItem[], snapshot: IntentSnapshot): Promise<Set<string>> {
    // The embedded database has one connection. The proof gets it first, so that its live reads run during the commit.
    await setImmediate();
    const intents = items.map((item) => intentFor(this.context.cipher, item, this.sender));
    const intended = await this.context.ledger.intend(intents, snapshot);
    for (const uid of intended) this.unsent.add(uid);
    return intended;
  }

  /** Items that take nothing along are deleted first. The others are proved again once their cascade's backups are durable. */
  private async proveAndDelete(
    reached: ReachedCluster,
    items: ReadItem[],
    firstProofs: readonly Proof[],
    prover: Prover,
    backup: CascadeBackup,
  ): Promise<BatchItem[]> {
    const again: BatchItem[] = [];
    this.late.clear();
    for (let [waiting, rounds] = [items, 0]; waiting.length > 0;) {
      const proofs = waiting === items ? firstProofs : await prover.prove(waiting);
      // A proof can take seconds, and a pause or rejection during that time must still stop the deletes.
      const plans = [...new Set(waiting.map(({ plan }) => plan.id))];
      const running = new Set(
        (await this.context.database.read((sql) => readRunningPlans(sql, this.cluster, plans))).map(({ id }) => id),
      );
      const unsaved: Listed[] = [];
      const steps = await Promise.all(
        waiting.map(async (item, i): Promise<Step | undefined> => {
          const proof = proofs[i] as Proof;
          if (!running.has(item.plan.id)) return 'Stopped';
          if (proof.outcome !== 'Proven') return refusalOf(reached, item, proof);
          const listed = { item, takes: withVersions(withFrees(proof.takes, proof.frees), prover.versionOf) };
          return backup.isSaved(listed) ? this.delete(reached, item, proof, prover) : void unsaved.push(listed);
        }),
      );
      for (const step of steps) if (typeof step === 'object') this.note(step);
      again.push(...waiting.filter((_, i) => steps[i] === 'Changed'));
      const late = waiting.filter((_, i) => steps[i] === 'Late');
      // Late items are proved again for as long as each round gets some others done.
      if (late.length === waiting.length) for (const { raw } of late) this.late.add(uidOf(raw));
      if (late.length === waiting.length || (unsaved.length > 0 && ++rounds > MOST_BACKUP_ROUNDS))
        return [...again, ...late, ...unsaved.map(({ item }) => item)];
      waiting = late;
      if (unsaved.length === 0) continue;

      // Contents can change during their backup, so they are listed again. Only once, or a busy Namespace would never be deleted.
      if (rounds === 1 && unsaved.some((listed) => backup.missing(listed).length > 0)) prover.forgetCascades();
      for (const [i, obstacle] of (await backup.save(unsaved)).entries()) {
        const { item } = unsaved[i] as Listed;
        if (typeof obstacle === 'object') this.note(resultOf(item, 'Failed', { message: obstacle.failure }));
        else (obstacle ? again : waiting).push(item);
      }
    }
    return again;
  }

  private async delete(
    { client }: ReachedCluster,
    item: ReadItem,
    { finding, frees }: Proven,
    prover: Prover,
  ): Promise<Step> {
    const { namespace, name, uid = '', resourceVersion = '', finalizers } = item.raw.metadata;
    const [readAt, propagation] = [prover.readTime(item), propagationOf(finalizers ?? [])];
    // The request may wait for a connection, so the client asks `sendIf` at the last moment. If it declines, it answers `Conflict`.
    let late = false;
    const sendIf = (): boolean => !(late = !prover.isFresh(item));
    try {
      const answer = await client.delete(item.info, namespace, name, { uid, resourceVersion }, { sendIf, propagation });
      if (answer === 'Conflict') return late ? 'Late' : 'Changed';
      if (answer === 'Gone') return resultOf(item, 'AlreadyGone', { message: 'it was gone' });
      this.unsent.delete(uid);
      (this.deleted.get(prover) ?? this.deleted.set(prover, []).get(prover))?.push(item);
      const { owners, message } = finding;
      return resultOf(item, 'Deleted', { owners, message, frees: frees?.[uid], proof: { readAt, resourceVersion } });
    } catch (error) {
      // Without a refusal from the server itself, the delete may have arrived.
      if (!(error instanceof KubeError) || (error.status ?? 500) >= 500) this.unsent.delete(uid);
      return resultOf(item, 'Failed', { message: messageOf(error) });
    }
  }
}

type Proven = Extract<Proof, { outcome: 'Proven' }>;

function refusalOf({ needs: watched }: ReachedCluster, item: ReadItem, proof: Exclude<Proof, Proven>): Result {
  const { message } = proof;
  if (proof.outcome === 'Unproven') return resultOf(item, 'Failed', { message: `it cannot be proved: ${message}` });
  const reason = proof.finding?.reason;
  const refused = resultOf(item, 'Refused', { message, ...(reason && { reason }) });
  if (proof.outcome === 'Refuted') return { ...refused, refusal: { reason } };
  const found = unrecorded(uidOf(item.raw), proof.takes, (kind) => watched.has(kind));
  // If it only needs approval for data that the proof found, the next plan asks for that. Otherwise the recorded state is behind
  // the cluster, and the refusal must override its finding for a while.
  const asks = proof.needs.every((need) => need === 'DataLoss' && found.some(({ kind }) => isDataKind(kind)));
  return { ...refused, found, refusal: asks ? undefined : { reason } };
}
