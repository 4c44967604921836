import { type Labelling, type Snapshot, digestOf } from '#contracts';
import { labellingOf } from '#ownership';
import { LabellingCodec } from './labelling-codec.js';

const DIGEST_LENGTH = digestOf(null).length;

export type Change = { type: 'created' | 'changed' } | { type: 'relabeled'; before: Labelling; after: Labelling };

/** Tells what kind of change an event is. For each UID it keeps the labels, annotations and ownerReferences, and a digest of the rest. */
export class ChangeTracker {
  private byUid = new Map<string, string>();
  /** During a relist, those that it has not shown yet. Each moves over when it does, so memory does not grow. */
  private unlisted?: Map<string, string>;
  private readonly codec = new LabellingCodec();

  get size(): number {
    return this.byUid.size;
  }

  startList(): void {
    [this.unlisted, this.byUid] = [this.byUid, new Map<string, string>()];
  }

  /** Forgets the objects that were not noted since `startList`, and returns their UIDs. */
  finishList(): string[] {
    const gone = [...(this.unlisted?.keys() ?? [])];
    this.unlisted = undefined;
    return gone;
  }

  /** Remembers the object, and says how it differs from the last time. */
  note(object: Snapshot): Change | undefined {
    const { uid } = object.metadata;
    const [before, after] = [this.byUid.get(uid) ?? this.unlisted?.get(uid), this.compact(object)];
    this.unlisted?.delete(uid);
    this.byUid.set(uid, before === after ? before : after);
    if (before === after) return undefined;
    if (before === undefined) return { type: 'created' };
    const labelling = before.slice(DIGEST_LENGTH);
    if (labelling === after.slice(DIGEST_LENGTH)) return { type: 'changed' };
    return { type: 'relabeled', before: this.codec.read(labelling), after: labellingOf(object) };
  }

  forget(object: Snapshot): void {
    this.byUid.delete(object.metadata.uid);
  }

  private compact(object: Snapshot): string {
    const { labels, annotations, ownerReferences, ...metadata } = object.metadata;
    // `join` makes one flat string, where `+` would keep every part alive.
    return [digestOf({ ...object, metadata }), this.codec.write(object.metadata)].join('');
  }
}
