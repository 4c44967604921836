import { messageOf } from '#contracts';
import type { Need } from '#ownership';
import type { Context } from '../context.js';
import type { Source } from './attempt.js';
import { Epoch } from './epoch.js';
import { Stream } from './stream.js';

/** The streams of one cluster. */
export class Streams {
  private readonly byKind = new Map<string, Stream>();
  /** Kinds without a stream that the planner asked to have relisted, and that have not been answered yet. */
  private readonly asked = new Set<string>();
  /** False until the first `sync`, which needs both the policies and a discovery. */
  private hasSynced = false;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
  ) {}

  get all(): Stream[] {
    return [...this.byKind.values()];
  }

  /** Starts, changes and stops streams to meet the needs. The others are left alone. */
  sync(needs: ReadonlyMap<string, Need>): void {
    for (const [kind, stream] of this.byKind) {
      if (needs.has(kind)) continue;
      this.byKind.delete(kind);
      stream.stop().catch((error: unknown) => this.logUnpublished(kind, error));
    }
    for (const [kind, need] of needs) {
      const known = this.byKind.get(kind);
      if (known) {
        known.follow(need);
      } else {
        const stream = new Stream(this.context, this.source, need);
        this.byKind.set(kind, stream);
        stream.start();
      }
    }
    if (this.hasSynced) return;
    this.hasSynced = true;
    const early = [...this.asked];
    this.asked.clear();
    for (const kind of early) this.relist(kind);
  }

  relist(kind: string, seen?: readonly string[]): void {
    const stream = this.byKind.get(kind);
    if (stream) return stream.relist(seen);
    if (this.asked.has(kind)) return;
    this.asked.add(kind);
    // The request can arrive before it is known whether the kind is needed. The first `sync` answers it then.
    if (!this.hasSynced) return;
    new Epoch(this.context, this.source.cluster.name, kind)
      .publish([{ type: 'dev.gleaner.stream.stopped', time: this.context.now(), data: {} }])
      .catch((error: unknown) => this.logUnpublished(kind, error))
      .finally(() => this.asked.delete(kind));
  }

  waitingFor(): string | undefined {
    const { all } = this;
    const listing = all.filter((stream) => !stream.settled).length;
    if (listing === 0) return undefined;
    const objects = all.reduce((sum, stream) => sum + stream.listed, 0).toLocaleString('en-US');
    return `listing ${listing} of ${all.length} kinds in ${this.source.cluster.name} (${objects} objects so far)`;
  }

  /** No retry is needed: the planner asks again about a stream that it still expects. */
  private logUnpublished(kind: string, error: unknown): void {
    const fields = { cluster: this.source.cluster.name, kind, error: messageOf(error) };
    this.context.log.debug(fields, 'could not publish that a stream has stopped');
  }
}
