import type { Snapshot } from '#contracts';
import { ListDigest } from '#ownership';
import type { ChangeTracker } from './change-tracker.js';
import { MESSAGE_BYTES, MESSAGE_OBJECTS, checkedSize } from './packing.js';

/** How a list differs from what was published. It brings `changes` up to date as it goes. */
export class Differences {
  readonly objects: Snapshot[] = [];
  gone: string[] = [];
  readonly digest = new ListDigest();
  private bytes = 0;

  constructor(
    private readonly changes: ChangeTracker,
    private readonly paths: readonly string[],
  ) {
    changes.startList();
  }

  get count(): number {
    return this.objects.length + this.gone.length;
  }

  get fitOneMessage(): boolean {
    return this.count <= MESSAGE_OBJECTS && this.bytes <= MESSAGE_BYTES;
  }

  add(page: readonly Snapshot[]): void {
    for (const object of page) {
      this.digest.add(this.paths, object);
      if (!this.changes.note(object)) continue;
      this.bytes += checkedSize(object);
      this.objects.push(object);
    }
  }

  /** Only after the last page. */
  finish(): void {
    this.gone = this.changes.finishList();
    for (const uid of this.gone) this.bytes += Buffer.byteLength(uid);
  }
}
