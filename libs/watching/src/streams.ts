import { messageOf } from '#contracts';
import type { Need } from '#ownership';
import type { Source } from './attempt.js';
import type { Context } from './context.js';
import { Epoch } from './epoch.js';
import { Stream } from './stream.js';

/** The streams of one cluster. */
export class Streams {
  private readonly byKind = new Map<string, Stream>();
  /** Kinds that the planner asked about, whose `stream.stopped` is still to be decided on or handed over. */
  private readonly asked = new Set<string>();
  private decided = false;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
  ) {}

  get all(): Stream[] {
    return [...this.byKind.values()];
  }

  /** Starts, changes and stops streams to meet the needs. The others are left alone. */
  meet(needs: ReadonlyMap<string, Need>): void {
    for (const [kind, stream] of this.byKind) {
      if (needs.has(kind)) continue;
      this.byKind.delete(kind);
      stream.stop().catch((error: unknown) => this.unsaid(kind, error));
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
    if (this.decided) return;
    this.decided = true;
    const early = [...this.asked];
    this.asked.clear();
    for (const kind of early) this.relist(kind);
  }

  relist(kind: string): void {
    const stream = this.byKind.get(kind);
    if (stream) return stream.relist();
    if (this.asked.has(kind)) return;
    this.asked.add(kind);
    // Without policies and a catalogue, "stopped" would be a guess.
    if (!this.decided) return;
    new Epoch(this.context, this.source.cluster.name, kind)
      .publish([{ type: 'dev.gleaner.stream.stopped', time: this.context.now(), data: {} }])
      .catch((error: unknown) => this.unsaid(kind, error))
      .finally(() => this.asked.delete(kind));
  }

  waitingFor(): string | undefined {
    const { all } = this;
    const listing = all.filter((stream) => !stream.settled).length;
    if (listing === 0) return undefined;
    const objects = all.reduce((sum, stream) => sum + stream.listed, 0).toLocaleString('en-US');
    return `listing ${listing} of ${all.length} kinds in ${this.source.cluster.name} (${objects} objects so far)`;
  }

  /** The planner asks again about a stream that it still expects. */
  private unsaid(kind: string, error: unknown): void {
    const fields = { cluster: this.source.cluster.name, kind, error: messageOf(error) };
    this.context.log.debug(fields, 'could not say that a stream has stopped');
  }
}
