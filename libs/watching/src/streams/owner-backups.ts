import { type KubeObject, type OwnerBackup, sha256 } from '#contracts';
import type { WatchEvent } from '#kube';
import { LARGEST_OWNER_BYTES, NO_READS, type Need, POD, takeSnapshot, uidOf } from '#ownership';
import type { BackupCipher, Log } from '#runtime';
import type { Draft } from './epoch.js';
import { MESSAGE_BYTES, MESSAGE_OBJECTS } from './packing.js';

/** A restore reads the status only of these, to tell whether they had finished. */
const FINISHING = [POD, 'Job.batch'];

/** What a restore uses. The rest changes often, and can be most of the object. */
function stateOf(kind: string, { status, metadata, ...rest }: KubeObject): KubeObject {
  const { managedFields, resourceVersion, generation, ...lasting } = metadata;
  return { ...rest, metadata: lasting, ...(FINISHING.includes(kind) && { status }) };
}

/** Encrypts the owners that one epoch reads. Whole objects go no further than this class. */
export class OwnerBackups {
  /** For each UID, a digest of the state that was last published. It would confirm a guess, so it is never sent. */
  private readonly published = new Map<string, string>();
  /** The owners with a backup that were deleted since the last list. */
  private readonly left = new Set<string>();

  constructor(
    private readonly cipher: BackupCipher,
    private readonly cluster: string,
    private readonly need: Need,
    private readonly log: Log,
  ) {}

  /** A deletion adds nothing: the backup to keep is the one from before it. */
  ofEvents(events: readonly WatchEvent[], time: number): Draft[] {
    const changed = events.flatMap((event) =>
      event.type === 'BOOKMARK' || event.type === 'DELETED' ? [] : event.object,
    );
    const drafts = this.ofObjects(changed, time);
    for (const event of events) if (event.type === 'DELETED') this.forget(uidOf(event.object));
    return drafts;
  }

  /** After a repeated list, which lacked these UIDs. The backups of all who have left then start to age. */
  afterList(gone: readonly string[], time: number): Draft[] {
    for (const uid of gone) this.forget(uid);
    const [left, drafts] = [[...this.left], [] as Draft[]];
    this.left.clear();
    for (let i = 0; i < left.length; i += MESSAGE_OBJECTS) {
      const data = { backups: [], left: left.slice(i, i + MESSAGE_OBJECTS) };
      drafts.push({ type: 'dev.gleaner.stream.backups', time, data });
    }
    return drafts;
  }

  ofObjects(objects: readonly KubeObject[], time: number): Draft[] {
    const [backups, dropped] = [new Map<string, OwnerBackup>(), new Set<string>()];
    for (const raw of objects) {
      const uid = uidOf(raw);
      // A restore of etcd can bring an owner back, and the planner still has its old backup.
      if (this.left.delete(uid)) this.published.set(uid, 'out of date');
      // Controllers take their finalizers off while it terminates, and it must come back with them.
      if (raw.metadata.deletionTimestamp && this.published.has(uid)) continue;
      if (this.isWanted(raw)) {
        const backup = this.backupOf(raw);
        if (backup) backups.set(uid, backup);
        dropped.delete(uid);
      } else if (this.published.delete(uid)) {
        backups.delete(uid);
        dropped.add(uid);
      }
    }
    const parts = [
      ...packBackups([...backups.values()]).map((part) => ({ backups: part })),
      ...(dropped.size > 0 ? [{ backups: [], dropped: [...dropped] }] : []),
    ];
    return parts.map((data) => ({ type: 'dev.gleaner.stream.backups', time, data }));
  }

  private forget(uid: string): void {
    if (this.published.delete(uid)) this.left.add(uid);
  }

  private isWanted(raw: KubeObject): boolean {
    return (this.need.backups ?? []).some(({ wants }) => {
      const owner = takeSnapshot(raw, this.need.kind, wants.reads.owner ?? NO_READS);
      try {
        return wants.evaluate({ owner, object: owner, namespaceObject: null });
      } catch {
        // In doubt, the owner can be restored.
        return true;
      }
    });
  }

  /** Undefined if the last one still holds. */
  private backupOf(raw: KubeObject): OwnerBackup | undefined {
    const [{ cluster }, { kind }, uid] = [this, this.need.kind, uidOf(raw)];
    const state = stateOf(kind, raw);
    const text = JSON.stringify(state);
    const isTooLarge = Buffer.byteLength(text) > LARGEST_OWNER_BYTES;
    const digest = isTooLarge ? 'too large' : sha256(text);
    if (this.published.get(uid) === digest) return undefined;
    this.published.set(uid, digest);
    const { namespace, name, deletionTimestamp } = raw.metadata;
    if (isTooLarge) this.log.warn({ cluster, kind, namespace, name }, 'an owner is too large to back up');
    return {
      uid,
      ...(isTooLarge ? { keyId: this.cipher.keyId } : this.cipher.seal({ cluster, uid }, state)),
      ...(deletionTimestamp && { terminating: true as const }),
    };
  }
}

/** Divides backups into the contents of messages. A large one travels alone. */
function packBackups(backups: readonly OwnerBackup[]): OwnerBackup[][] {
  const parts: OwnerBackup[][] = [];
  let bytes = Infinity;
  for (const backup of backups) {
    const size = backup.sealed?.length ?? 0;
    if (bytes + size > MESSAGE_BYTES || parts.at(-1)?.length === MESSAGE_OBJECTS) {
      parts.push([]);
      bytes = 0;
    }
    parts.at(-1)?.push(backup);
    bytes += size;
  }
  return parts;
}
