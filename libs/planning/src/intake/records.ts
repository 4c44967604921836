import { type Snapshot, streamKey } from '#contracts';
import { type Change, type Fact, changedUses, isDead, keysTouchedBy } from '#ownership';
import {
  type ChangedUses,
  type CreatingEvent,
  type Known,
  type LogEvent,
  type ObjectDeletion,
  type ObjectWrite,
  type Sql,
  type StoredFact,
  type StreamName,
  appendAndCreate,
  markObjectsDeleted,
  writeLastUses,
  writeObjects,
} from '#store';

const idOf = ({ cluster, kind }: StreamName, uid: string): string => `${streamKey(cluster, kind)}/${uid}`;

const isStored = (fact: Fact): fact is StoredFact => 'id' in fact;

/** The objects that one batch names, and the events and rows that have yet to be written for them. */
export class Records {
  /** The keys that have changed. */
  readonly keys = new Set<string>();
  private readonly facts = new Map<string, Fact>();
  private readonly writes = new Map<string, ObjectWrite>();
  /** The objects that have a row, or will have one at the next flush. */
  private readonly stored = new Set<string>();
  private deletions: ObjectDeletion[] = [];
  private events: CreatingEvent[] = [];
  private readonly uses: ChangedUses[] = [];

  constructor(
    private readonly sql: Sql,
    known: Known['objects'],
  ) {
    for (const { fact, forgotten } of known) this.load(fact, forgotten);
  }

  load(fact: StoredFact, forgotten = false): void {
    const id = idOf(fact, fact.object.metadata.uid);
    this.stored.add(id);
    if (!forgotten) this.facts.set(id, fact);
  }

  get(stream: StreamName, uid: Snapshot['metadata']['uid']): Fact | undefined {
    return this.facts.get(idOf(stream, uid));
  }

  log(event: LogEvent): void {
    this.events.push(event);
  }

  /** Until a stream is listed, nothing has read its objects' keys, and nothing is judged. */
  record({ type, fact }: Change, time: number, data: object, listed: boolean): void {
    const { cluster, kind } = fact;
    const { uid } = fact.object.metadata;
    const id = idOf(fact, uid);
    const known = this.facts.get(id);
    if (listed) {
      for (const key of keysTouchedBy(fact)) this.keys.add(key);
      if (known && known.object !== fact.object) for (const key of keysTouchedBy(known)) this.keys.add(key);
    }
    const uses = changedUses(known, fact);
    if (uses) this.uses.push({ cluster, ...uses });
    this.facts.set(id, fact);
    const isNew = type === 'created' && !this.stored.has(id) && !fact.deletion;
    this.stored.add(id);
    if (type === 'deleted' && isStored(fact) && !this.writes.has(id)) this.deletions.push({ fact, goneAt: time });
    else if (!isNew) this.writes.set(id, { fact, judge: listed, goneAt: isDead(fact) ? time : undefined });
    const creates = isNew ? { fact, judge: listed } : undefined;
    this.events.push({ type: `object.${type}`, time, cluster, kind, uid, data, creates });
  }

  async flush(): Promise<void> {
    const { sql, events, deletions } = this;
    // In this order, since a new object may have changed again within the batch, and a deleted one may have come back.
    if (deletions.length > 0 && !events.some(({ creates }) => creates)) {
      await markObjectsDeleted(sql, deletions, events);
    } else {
      await appendAndCreate(sql, events);
      await markObjectsDeleted(sql, deletions);
    }
    await writeObjects(sql, [...this.writes.values()]);
    this.writes.clear();
    [this.deletions, this.events] = [[], []];
  }

  async close(): Promise<void> {
    await this.flush();
    await writeLastUses(this.sql, this.uses);
  }
}
