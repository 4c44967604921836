import type { Subject } from '#forensics';
import type { Fact } from '#ownership';

/** An object's row. */
export interface Entry extends Subject {
  readonly number: number;
  readonly bytes: number;
  readonly fact?: Fact;
}

/** The rows that were used last, by number and by id. When the newer half is full, the older half goes. */
export class EntryCache {
  private newer = new Map<number | string, Entry>();
  private older = new Map<number | string, Entry>();
  private bytes = 0;

  constructor(private readonly mostBytes: number) {}

  get(key: number | string): Entry | undefined {
    const recent = this.newer.get(key);
    if (recent) return recent;
    const earlier = this.older.get(key);
    return earlier && this.set(earlier);
  }

  set(entry: Entry): Entry {
    if (this.bytes > this.mostBytes / 2)
      [this.older, this.newer, this.bytes] = [this.newer, new Map<string | number, Entry>(), 0];
    this.bytes += entry.bytes - (this.newer.get(entry.number)?.bytes ?? 0);
    this.newer.set(entry.number, entry).set(entry.id, entry);
    return entry;
  }

  clear(): void {
    this.newer.clear();
    this.older.clear();
    this.bytes = 0;
  }
}
