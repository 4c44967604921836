import type { AuditEntry } from '#contracts';
import { type Blind, isBlind } from '#ownership';
import {
  BACKUP_BYTES_A_BATCH,
  type PendingRestore,
  type ActiveRestore,
  type Sql,
  type StoredOwnerBackup,
  readBackupsOf,
  readOwnerBackups,
  readPendingRestores,
  writeRestoreResults,
} from '#store';
import type { ExecutorContext } from '../context.js';
import { LiveSource, type ReachedCluster } from '../live-source.js';
import { type Outcome, Restorer, retryLater } from './object-restorer.js';
import { nextToRestore } from './order.js';

const OBJECTS_PER_BATCH = 200;
/** After this long, a restore lets its cluster's deletions run. */
const STEP_MS = 1000;

function* batchesOf(items: readonly PendingRestore[]): Generator<PendingRestore[]> {
  let [batch, bytes]: [PendingRestore[], number] = [[], 0];
  for (const item of items) {
    if (batch.push(item) < OBJECTS_PER_BATCH && (bytes += item.bytes) < BACKUP_BYTES_A_BATCH) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** One pass over what a restore has left to do in one cluster. What stays pending is commanded again. */
class Pass {
  private readonly pending: Set<PendingRestore>;
  /** Tried, and to be tried again by a later pass. */
  private readonly waiting = new Set<PendingRestore>();
  /** Refused, perhaps only for lack of another object, with how many objects had come back before that try. */
  private readonly refused = new Map<PendingRestore, { readonly message?: string; readonly after: number }>();
  private readonly settled: Map<string, string | undefined>;
  private patient: boolean;
  private created = 0;

  constructor(
    private readonly context: ExecutorContext,
    private readonly cluster: string,
    private readonly restore: ActiveRestore,
  ) {
    this.pending = new Set(restore.items);
    this.settled = new Map(restore.settled);
    this.patient = restore.patient;
  }

  /** Yields each batch's records. */
  async *run(): AsyncGenerator<AuditEntry[]> {
    while (this.pending.size > this.waiting.size) {
      let reached: ReachedCluster | Blind | undefined = await this.reach();
      const stalled = new Set([...this.waiting, ...this.refused.keys()]);
      const catalogue = isBlind(reached) ? undefined : reached.catalogue;
      const wave = nextToRestore([...this.pending], stalled, { patient: this.patient, catalogue });
      const absent = new Set([...this.pending].flatMap(({ uid, newUid }) => (newUid ? [] : uid)));

      const displaced: PendingRestore[] = [];
      for (const items of [wave, displaced])
        for (const batch of batchesOf(items)) {
          const outcomes = await this.attempt(reached ?? (await this.reach()), batch, absent, items === displaced);
          // Other work may run during the `yield`, so the cluster's fingerprint is checked again.
          reached = undefined;
          for (const [item, { awaits }] of outcomes)
            if (awaits === 'other Services' && outcomes.delete(item)) displaced.push(item);
          yield await this.record(outcomes);
        }
      if (wave.length > 0) continue;

      // An object that was refused may have lacked one that has been restored since, so it gets another try.
      const overtaken = [...this.refused].filter(([, { after }]) => after < this.created);
      for (const [item] of overtaken) this.refused.delete(item);
      if (overtaken.length > 0) continue;
      // What waits may yet bring what a refused object lacks.
      if (this.refused.size === 0 || (this.waiting.size > 0 && this.patient)) break;
      yield await this.record(
        new Map([...this.refused].map(([item, { message }]) => [item, { state: 'Failed', message }])),
      );
    }
    const untried = [...this.pending].filter(
      (item) => !item.explained && !this.waiting.has(item) && !this.refused.has(item),
    );
    yield await this.record(
      new Map(untried.map((item) => [item, retryLater('it waits for other objects that must be restored first')])),
    );
  }

  /** Afresh each time, since the last batch may have brought a CRD back. */
  private reach(): Promise<ReachedCluster | Blind> {
    return new LiveSource(this.context.clusters, this.context.database, []).reach(this.cluster);
  }

  private async attempt(
    reached: ReachedCluster | Blind,
    batch: readonly PendingRestore[],
    absent: ReadonlySet<string>,
    mayReallocate: boolean,
  ): Promise<Map<PendingRestore, Outcome>> {
    if (isBlind(reached)) return new Map(batch.map((item) => [item, retryLater(reached.blind)]));
    const { patient, settled } = this;
    const restorer = new Restorer(this.context.cipher, reached, { ...this.restore, patient, settled, absent });
    const backups = await this.context.database.read((sql) => this.readBackups(sql, batch));
    return new Map(
      await Promise.all(
        batch.map(async (item, i) => [item, await restorer.restore(item, backups[i], mayReallocate)] as const),
      ),
    );
  }

  /** An owner that Gleaner deleted has the backup of that deletion. Any other has the one that the watcher made. */
  private async readBackups(sql: Sql, batch: readonly PendingRestore[]): Promise<(StoredOwnerBackup | undefined)[]> {
    const backups = await readBackupsOf(sql, batch);
    const owners = batch.filter(({ isOwner }, i) => isOwner && !backups[i]);
    if (owners.length === 0) return backups;
    const keys = owners.map(({ kind, uid }) => ({ cluster: this.cluster, kind, uid }));
    const ofOwners = await readOwnerBackups(sql, keys);
    return batch.map((item, i) => backups[i] ?? ofOwners[owners.indexOf(item)]);
  }

  private async record(outcomes: ReadonlyMap<PendingRestore, Outcome>): Promise<AuditEntry[]> {
    if (outcomes.size === 0) return [];
    const results = [...outcomes].map(([{ uid, kind, name }, outcome]) => ({ uid, kind, name, ...outcome }));
    const records = await this.context.database.transaction((sql) =>
      writeRestoreResults(sql, this.restore.id, this.cluster, results),
    );
    const after = this.created;
    for (const [item, { state, message, newUid, awaits }] of outcomes) {
      if (newUid && !item.newUid) [this.created, this.patient] = [this.created + 1, true];
      this.pending.delete(item);
      this.refused.delete(item);
      if (state !== 'Pending') {
        this.settled.set(item.uid, this.settled.get(item.uid) ?? newUid);
        continue;
      }
      const left = { ...item, newUid: newUid ?? item.newUid, explained: true };
      this.pending.add(left);
      if (awaits === 'other objects') this.refused.set(left, { message, after });
      else if (!awaits) this.waiting.add(left);
    }
    return records;
  }
}

async function* passOver(context: ExecutorContext, cluster: string, id: string): AsyncGenerator<AuditEntry[]> {
  const read = (): Promise<ActiveRestore | undefined> =>
    context.database.read((sql) => readPendingRestores(sql, id, cluster));
  const restore = await read();
  if (restore) yield* new Pass(context, cluster, restore).run();
  // If that brought the owners back, the rest need not wait for the next command.
  const rest = restore?.awaitsOwners && (await read());
  if (rest && !rest.awaitsOwners) yield* new Pass(context, cluster, rest).run();
}

/** Restores all that can be restored now. The rest stays pending, and is commanded again. Returns the records written. */
export async function restoreObjects(context: ExecutorContext, cluster: string, id: string): Promise<AuditEntry[]> {
  const records: AuditEntry[] = [];
  for await (const written of passOver(context, cluster, id)) for (const record of written) records.push(record);
  return records;
}

/** The restores that are under way in one cluster. They go on in turns, so that a large one holds up nothing else. */
export class RestoreQueue {
  private readonly passes = new Map<string, AsyncGenerator<AuditEntry[]>>();

  constructor(
    private readonly context: ExecutorContext,
    private readonly cluster: string,
  ) {}

  get isEmpty(): boolean {
    return this.passes.size === 0;
  }

  add(id: string): void {
    if (!this.passes.has(id)) this.passes.set(id, passOver(this.context, this.cluster, id));
  }

  /** Advances each restore for a while. One that throws has ended, and is commanded again. */
  async step(written: (records: readonly AuditEntry[]) => void): Promise<void> {
    for (const [id, pass] of [...this.passes]) {
      const end = this.context.elapsedMs() + STEP_MS;
      do {
        const step = await pass.next().catch((error: unknown) => {
          this.passes.delete(id);
          throw error;
        });
        if (step.done) this.passes.delete(id);
        else written(step.value);
      } while (this.passes.has(id) && this.context.elapsedMs() < end);
    }
  }
}
