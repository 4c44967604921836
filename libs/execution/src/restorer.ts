import { type AuditEntry, type KindInfo, type KubeObject, type OwnerReference, UserError, messageOf } from '#contracts';
import { KubeError } from '#kube';
import {
  RESTORED_FROM,
  RESTORED_IN,
  isBlind,
  isRemade,
  kindNamed,
  nextToRevive,
  qualifiedKind,
  revive,
  uidOf,
  usersReferences,
  withoutAllocations,
} from '#ownership';
import {
  type Backup,
  type PendingRestore,
  type RestoreResult,
  readBackupsOf,
  readPendingRestores,
  writeRestoreResults,
} from '#store';
import type { Means } from './batch.js';
import { LiveSource, type Reached } from './live-source.js';

const OBJECTS_A_BATCH = 200;

type Outcome = Omit<RestoreResult, 'uid'>;
const later = (message: string): Outcome => ({ state: 'Pending', message });

/** Whether waiting may mend it: the server is away or busy, a kind is not served yet, or a Namespace is still going. */
function mayPass(error: unknown): boolean {
  if (!(error instanceof KubeError)) return !(error instanceof UserError);
  const { status = 500, message } = error;
  return status >= 500 || [401, 405, 429].includes(status) || /being terminated|is terminating|not serve/.test(message);
}

/** Brings back one batch of objects in one cluster. */
class Restorer {
  constructor(
    private readonly means: Means,
    private readonly reached: Reached,
    private readonly id: string,
    private readonly dryRun: boolean,
    private readonly putBack: boolean,
  ) {}

  async restore(item: PendingRestore, backup: Backup | undefined): Promise<Outcome> {
    if (!backup) return { state: 'Failed', message: 'its backup has expired' };
    try {
      const object = this.means.vault.open(backup);
      const served = kindNamed(this.reached.catalogue, item.kind);
      if (served && !served.removed) return await this.create(item, object, served);
      if (this.dryRun) return { state: 'WouldRestore', message: `once the cluster serves ${item.kind}` };
      return later(`the cluster does not serve ${item.kind}; install or restore its CRD`);
    } catch (error) {
      return { state: mayPass(error) && !this.dryRun ? 'Pending' : 'Failed', message: messageOf(error) };
    }
  }

  private async create(item: PendingRestore, backup: KubeObject, served: KindInfo): Promise<Outcome> {
    const { client } = this.reached;
    const present = await client.get(served, item.namespace, item.name, { metadataOnly: true });
    if (present) return this.beside(present);
    const references = (
      await Promise.all(usersReferences(backup).map((each) => this.liveReference(each, item.namespace)))
    ).flat();
    if (isRemade(item.kind, references)) return { state: 'Skipped', message: 'its controller makes it again' };
    if (this.dryRun) return { state: 'WouldRestore' };

    // In the version in which it was read, whichever is preferred now.
    const info = { ...served, version: backup.apiVersion?.split('/').at(-1) ?? served.version };
    const object = revive(backup, item.kind, this.id, references);
    if (this.putBack) delete object.metadata.annotations?.['gleaner.dev/keep'];
    let message: string | undefined;
    const made = await client.create(info, object).catch((error: unknown) => {
      if (item.kind !== 'Service' || !(error instanceof KubeError) || error.status !== 422) throw error;
      message = 'its address or a node port had been taken, so it has new ones';
      return client.create(info, withoutAllocations(object));
    });
    return made === 'Exists'
      ? later('another object has just taken its name')
      : { state: 'Restored', newUid: uidOf(made), message };
  }

  /** Nothing is ever overwritten. */
  private beside(present: KubeObject): Outcome {
    const { annotations, deletionTimestamp } = present.metadata;
    if (annotations?.[RESTORED_IN] === this.id) return { state: 'Restored', newUid: uidOf(present) };
    if (!deletionTimestamp) return { state: 'Exists', message: 'an object has its name, and stays as it is' };
    const message = 'an object of its name is still being deleted';
    return this.dryRun ? { state: 'WouldRestore', message } : later(message);
  }

  /** The reference as it must be now, or none. One to a dead owner would have the built-in collector delete the object again. */
  private async liveReference(reference: OwnerReference, namespace: string | undefined): Promise<OwnerReference[]> {
    const info = kindNamed(this.reached.catalogue, qualifiedKind(reference));
    if (!info || info.removed || (info.namespaced && namespace === undefined)) return [];
    const owner = await this.reached.client
      .get(info, namespace, reference.name, { metadataOnly: true })
      .catch((error: unknown) => {
        if (mayPass(error)) throw error;
        return undefined;
      });
    if (!owner || owner.metadata.deletionTimestamp) return [];
    const same = uidOf(owner) === reference.uid || owner.metadata.annotations?.[RESTORED_FROM] === reference.uid;
    return same ? [{ ...reference, uid: uidOf(owner) }] : [];
  }
}

/** Restores all that can be restored now. The rest stays pending, and is commanded again. Gives the records written. */
export async function restoreObjects(means: Means, cluster: string, id: string): Promise<AuditEntry[]> {
  const { clusters, database } = means;
  const { dryRun, putBack, items } = await database.read((sql) => readPendingRestores(sql, id, cluster));
  const pending = new Map(items.map((item) => [item.uid, item]));
  const [stalled, records]: [Set<string>, AuditEntry[]] = [new Set(), []];

  for (let batch; (batch = nextToRevive([...pending.values()], stalled).slice(0, OBJECTS_A_BATCH)).length > 0;) {
    const wanted = batch;
    // Afresh each time, since the last batch may have brought a CRD back.
    const reached = await new LiveSource(clusters, database, []).reach(cluster);
    const backups = await database.read((sql) => readBackupsOf(sql, wanted));
    const results = await Promise.all(
      wanted.map(async (item, i): Promise<RestoreResult> => {
        const outcome = isBlind(reached)
          ? later(reached.blind)
          : await new Restorer(means, reached, id, dryRun, putBack).restore(item, backups[i]);
        return { uid: item.uid, ...outcome };
      }),
    );
    records.push(...(await database.transaction((sql) => writeRestoreResults(sql, id, cluster, results))));
    for (const { uid, state } of results)
      if (state === 'Pending') stalled.add(uid);
      else pending.delete(uid);
  }
  return records;
}
