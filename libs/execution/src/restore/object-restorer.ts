import { type KindInfo, type KubeObject, type OwnerReference, UserError, messageOf } from '#contracts';
import { KubeError, NamespaceMissing } from '#kube';
import {
  CLAIM,
  NAMESPACE,
  RESTORED_FROM,
  RESTORED_IN,
  WITH_CONTAINER,
  groupOf,
  kindNamed,
  qualifiedKind,
  uidOf,
} from '#ownership';
import type { ActiveRestore, PendingRestore, RestoreResult, StoredOwnerBackup } from '#store';
import { type BackupCipher, MissingKey } from '#runtime';
import type { ReachedCluster } from '../live-source.js';
import { type Note, rebind } from './claim.js';
import {
  type RestoreMarks,
  isFinished,
  isRemade,
  manifestToRestore,
  marksOf,
  servesJob,
  usersReferences,
} from './manifest.js';
import { withNewUids } from './new-uids.js';
import { precedesOwner } from './order.js';
import { withoutTaken } from './service.js';

export interface Outcome extends Pick<RestoreResult, 'state' | 'message' | 'newUid'> {
  /** What a `Pending` one waits for, unless it is just time. */
  readonly awaits?: 'its owners' | 'other objects' | 'other Services';
}

export const retryLater = (message: string): Outcome => ({ state: 'Pending', message });
const skipped = (message: string): Outcome => ({ state: 'Skipped', message });
const statusOf = (error: unknown): number | undefined => (error instanceof KubeError ? error.status : undefined);

/** Whether a retry may succeed: the server is down or busy, or a Namespace or CRD is still terminating. */
function isTransient(error: unknown): boolean {
  if (!(error instanceof KubeError)) return !(error instanceof UserError);
  const { status = 500, message } = error;
  return status >= 500 || [401, 429].includes(status) || /being terminated|is terminating/.test(message);
}

/** Refusals that end once a controller, or the server's own cache, has caught up with what was just restored. */
const isLagging = (status: number, message: string): boolean =>
  [404, 405].includes(status) || /status unknown for quota|not found|no PriorityClass/.test(message);

const VIEW = 'it is a view of another kind with the same UID, and cannot be created by itself';

/** How far the restore has come. */
export interface Progress extends Omit<ActiveRestore, 'items'> {
  /** The UIDs of what has yet to come back. */
  readonly absent: ReadonlySet<string>;
}

/** Brings back the objects of one batch, each by itself. */
export class Restorer {
  private readonly namespaces = new Map<string, Promise<boolean>>();

  constructor(
    private readonly cipher: BackupCipher,
    private readonly reached: ReachedCluster,
    private readonly progress: Progress,
  ) {}

  /** `mayReallocate`: whether a Service may take other addresses and ports than it had. */
  async restore(item: PendingRestore, backup: StoredOwnerBackup | undefined, mayReallocate: boolean): Promise<Outcome> {
    if (!backup) return { state: 'Failed', message: 'its backup has expired' };
    const { dryRun } = this.progress;
    try {
      const object = this.cipher.open(backup);
      if (!item.named && isFinished(item.kind, object))
        return skipped('it had finished; name it with --only to run it again');
      const served = kindNamed(this.reached.catalogue, item.kind);
      if (served && !served.removed) return await this.bringBack(item, object, served, mayReallocate);
      if (dryRun) return { state: 'WouldRestore', message: `once the cluster serves ${item.kind}` };
      return retryLater(`the cluster does not serve ${item.kind}; install or restore its CRD`);
    } catch (error) {
      const mayPass = (isTransient(error) && !dryRun) || this.leavesToAnother(item, error);
      return { state: mayPass ? 'Pending' : 'Failed', message: messageOf(error) };
    }
  }

  /** Executors of other clusters read an owner's cluster too, without the key or the rights of the one that serves it. */
  private leavesToAnother({ isOwner }: PendingRestore, error: unknown): boolean {
    return isOwner && this.progress.patient && (error instanceof MissingKey || statusOf(error) === 403);
  }

  private async bringBack(
    item: PendingRestore,
    backup: KubeObject,
    info: KindInfo,
    mayReallocate: boolean,
  ): Promise<Outcome> {
    const { dryRun } = this.progress;
    const present = await this.find(item, info);
    if (present) return this.handleExisting(item, backup, info, present);
    const references = await this.liveReferences(item, backup);
    const wanted = item.named && isFinished(item.kind, backup);
    if (!wanted && isRemade(item.kind, references)) return skipped('its controller makes it again');
    if (!item.named && servesJob(item.kind, backup))
      return skipped('it runs only as part of its Job; name it with --only to run it alone');
    if (dryRun) return { state: 'WouldRestore' };

    // In the version in which it was read, whichever is preferred now.
    const versioned = { ...info, version: backup.apiVersion?.split('/').at(-1) ?? info.version };
    const renewed = withNewUids(backup, this.progress.ownerUids);
    let object = manifestToRestore(renewed, item.kind, this.restoreMarks(item), references);
    const taken: string[] = [];
    for (;;) {
      let made;
      try {
        made = await this.reached.client.create(versioned, object);
      } catch (error) {
        const freed = item.kind === 'Service' && (await withoutTaken(this.reached.client, versioned, object, error));
        if (!freed) return this.refused(item, info, error);
        // A new address could be the very one that another Service is about to ask for.
        if (!mayReallocate) return { ...retryLater(messageOf(error)), awaits: 'other Services' };
        object = freed.service;
        taken.push(freed.what);
        continue;
      }
      if (made !== 'Exists') {
        const notes = taken.map((what) => ({ message: `it has given up ${what}` }));
        return this.complete(item, backup, info, made, notes, references);
      }
      // The name was taken between the read and the create, perhaps by another executor that runs the same restore.
      const other = await this.find(item, info);
      if (other) return this.handleExisting(item, backup, info, other);
      return this.isView(item) ? skipped(VIEW) : retryLater('another object has just taken its name');
    }
  }

  private find({ namespace, name }: PendingRestore, info: KindInfo): Promise<KubeObject | undefined> {
    return this.reached.client.get(info, namespace, name, { metadataOnly: true });
  }

  /** Whether another kind with its UID has been handled. */
  private isView(item: PendingRestore): boolean {
    return this.progress.settled.has(item.uid);
  }

  private async refused(item: PendingRestore, info: KindInfo, error: unknown): Promise<Outcome> {
    if (isTransient(error)) throw error;
    const [status = 0, message] = [statusOf(error), messageOf(error)];
    if (this.isView(item) && [400, 405, 422].includes(status)) return skipped(VIEW);
    const refusal = (why: string): Outcome =>
      this.leavesToAnother(item, error) ? retryLater(why) : { ...retryLater(why), awaits: 'other objects' };
    if (error instanceof NamespaceMissing)
      return refusal(`its Namespace ${item.namespace} does not exist; restore or create that first`);
    // The server's message about a Secret is withheld, so the cause has to be looked up.
    if (status === 403 && item.namespace !== undefined && (await this.isTerminating(item.namespace)))
      return retryLater(`its Namespace ${item.namespace} is still being deleted`);
    if (status === 403 && (item.kind === 'Secret' || /cannot create resource/.test(message))) {
      const resource = [info.plural, groupOf(info.kind)].filter(Boolean).join('.');
      return refusal(
        `${message}. Check that the executor has the right to create ${resource}, which \`gleaner rbac --restore\` gives`,
      );
    }
    return this.progress.patient && isLagging(status, message) ? retryLater(message) : refusal(message);
  }

  private isTerminating(namespace: string): Promise<boolean> {
    const { client, catalogue } = this.reached;
    const info = kindNamed(catalogue, NAMESPACE);
    if (!info) return Promise.resolve(false);
    const state =
      this.namespaces.get(namespace) ??
      client.get(info, undefined, namespace, { metadataOnly: true }).then(
        (found) => Boolean(found?.metadata.deletionTimestamp),
        () => false,
      );
    this.namespaces.set(namespace, state);
    return state;
  }

  /** For when an object of the name exists. It may be this restore's own, from before a crash. Nothing is ever overwritten. */
  private async handleExisting(
    item: PendingRestore,
    backup: KubeObject,
    info: KindInfo,
    present: KubeObject,
  ): Promise<Outcome> {
    const { id, dryRun, settled } = this.progress;
    const { annotations, deletionTimestamp } = present.metadata;
    const references = present.metadata.ownerReferences ?? [];
    if (settled.get(item.uid) === uidOf(present)) return { state: 'Restored', newUid: uidOf(present) };
    if (annotations?.[RESTORED_IN] === id && annotations[RESTORED_FROM] === item.uid)
      return this.complete(item, backup, info, present);

    const going = (message: string): Outcome => (dryRun ? { state: 'WouldRestore', message } : retryLater(message));
    if (deletionTimestamp) return going('an object of its name is still being deleted');
    // This may be the original, which Kubernetes' garbage collector is about to delete because its owner is gone.
    const left = references.length > 0 && references.every(({ uid }) => item.parents.includes(uid));
    if (uidOf(present) === item.uid && item.uid !== item.target && left) {
      const rescued = await this.rescue(item, backup, info, present);
      if (rescued) return this.complete(item, backup, info, rescued);
      return item.recent
        ? going('Kubernetes has yet to delete it with its owner')
        : { state: 'Exists', message: 'Kubernetes has not deleted it; if it still does, restore it again' };
    }

    if (item.isOwner) {
      if (uidOf(present) === item.uid) return { state: 'Exists', message: 'it has not been deleted' };
      return annotations?.[RESTORED_FROM] === item.uid
        ? { state: 'Exists', newUid: uidOf(present), message: 'an earlier restore brought it back' }
        : { state: 'Exists', message: 'another object has its name, and was left unchanged' };
    }
    const earlier = item.kind === CLAIM && annotations?.[RESTORED_FROM] === item.uid && !dryRun;
    const note = earlier ? await rebind(this.reached, backup, present) : undefined;
    return {
      state: 'Exists',
      message: note?.message ?? 'an object with its name already exists, and was left unchanged',
    };
  }

  /** Removes a Secret's or claim's references to deleted owners before the garbage collector acts on them, which saves a claim's data. */
  private async rescue(
    item: PendingRestore,
    backup: KubeObject,
    info: KindInfo,
    present: KubeObject,
  ): Promise<KubeObject | undefined> {
    if (this.progress.dryRun || !precedesOwner(item) || item.kind === NAMESPACE) return undefined;
    // An owner that still exists is next in the cascade.
    if ((await this.liveReferences(item, backup)).some(({ uid }) => item.parents.includes(uid))) return undefined;
    const annotations = marksOf(item.uid, this.restoreMarks(item));
    const metadata = { resourceVersion: present.metadata.resourceVersion, ownerReferences: null, annotations };
    const patched = await this.reached.client
      .patch(info, item.namespace, item.name, { metadata })
      .catch((error: unknown) => {
        if (isTransient(error)) throw error;
      });
    return patched === 'Patched' ? this.find(item, info) : undefined;
  }

  /** An owner may be nobody's dependent, and must not keep its Namespace for ever on that account. */
  private restoreMarks({ uid, target, isOwner }: PendingRestore): RestoreMarks {
    const { id, putBack } = this.progress;
    return { restore: id, mark: putBack ? undefined : uid === target && !isOwner ? 'true' : WITH_CONTAINER };
  }

  /** What is left to do once the object exists. `created` are the references with which it has just been made. */
  private async complete(
    item: PendingRestore,
    backup: KubeObject,
    info: KindInfo,
    object: KubeObject,
    notes: (Note | undefined)[] = [],
    created?: readonly OwnerReference[],
  ): Promise<Outcome> {
    const newUid = uidOf(object);
    try {
      if (item.kind === CLAIM) notes.push(await rebind(this.reached, backup, object));
      if (precedesOwner(item) && item.parents.some((uid) => uid !== item.uid && this.progress.absent.has(uid)))
        return {
          ...retryLater('it is restored, and waits for its owner, to refer to it again'),
          newUid,
          awaits: 'its owners',
        };
      if (!created) notes.push(await this.refer(item, info, object, await this.liveReferences(item, backup)));
    } catch (error) {
      if (isTransient(error)) return { ...retryLater(messageOf(error)), newUid };
      notes.push({ message: messageOf(error) });
    }
    const message = notes.flatMap((note) => note?.message ?? []).join('; ') || undefined;
    return {
      state: this.progress.patient && notes.some((note) => note?.again) ? 'Pending' : 'Restored',
      newUid,
      message,
    };
  }

  /** Adds the references to owners that came back after the object. A controller that has adopted it meanwhile keeps it. */
  private async refer(
    { namespace, name }: PendingRestore,
    info: KindInfo,
    { metadata: { resourceVersion, ownerReferences } }: KubeObject,
    references: readonly OwnerReference[],
  ): Promise<Note | undefined> {
    const present = ownerReferences ?? [];
    const missing = references.filter(
      (wanted) => !present.some(({ uid, controller }) => uid === wanted.uid || (controller && wanted.controller)),
    );
    if (missing.length === 0) return undefined;
    const lacks = `it lacks its ownerReference to ${missing.map((each) => `${each.kind} ${each.name}`).join(', ')}`;
    try {
      const metadata = { resourceVersion, ownerReferences: [...present, ...missing] };
      const patched = await this.reached.client.patch(info, namespace, name, { metadata });
      return patched === 'Patched' ? undefined : { message: `${lacks}, as it keeps changing`, again: true };
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      return { message: `${lacks}, which takes the right to patch ${info.plural}` };
    }
  }

  private async liveReferences({ namespace }: PendingRestore, backup: KubeObject): Promise<OwnerReference[]> {
    return (await Promise.all(usersReferences(backup).map((each) => this.liveReference(each, namespace)))).flat();
  }

  /** The reference as it must be now, or none. One to a deleted owner would make the garbage collector delete the object again. */
  private async liveReference(reference: OwnerReference, namespace: string | undefined): Promise<OwnerReference[]> {
    const info = kindNamed(this.reached.catalogue, qualifiedKind(reference));
    if (!info || info.removed || (info.namespaced && namespace === undefined)) return [];
    const owner = await this.reached.client
      .get(info, namespace, reference.name, { metadataOnly: true })
      .catch((error: unknown) => {
        if (isTransient(error)) throw error;
        return undefined;
      });
    if (!owner || owner.metadata.deletionTimestamp) return [];
    const same = uidOf(owner) === reference.uid || owner.metadata.annotations?.[RESTORED_FROM] === reference.uid;
    return same ? [{ ...reference, uid: uidOf(owner) }] : [];
  }
}
