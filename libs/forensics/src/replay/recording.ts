import type { LogRange, LoggedEvent, Replayed } from '#contracts';
import { type MemorySource, listingIn } from '#ownership';
import type { Pace } from '../pace.js';
import { RecordedFields } from './recorded-fields.js';
import { type ReplayOptions, Rerun } from './rerun.js';
import type { Workspace } from './workspace.js';

type Reset = Extract<LoggedEvent, { type: 'cluster.accepted' | 'cluster.retired' }>;
const isReset = (event: LoggedEvent): event is Reset =>
  event.type === 'cluster.accepted' || event.type === 'cluster.retired';

/** A range of the event log, wherever it came from. It can be replayed several times, one after the other. */
export class Recording {
  private readonly end: number;
  private count = 0;
  private readonly recorded = new RecordedFields('the log');
  /** The lists and the resets. */
  private readonly landmarks: LoggedEvent[] = [];
  /** By stream, or by cluster for its own events. */
  private readonly latest = new Map<string, number>();
  private readonly resetAt = new Map<string | undefined, number>();

  constructor(
    private readonly range: LogRange,
    private readonly workspace: Workspace,
    private readonly pace: Pace,
  ) {
    this.end = Date.parse(range.until);
  }

  /** Give it the events in the order of the log. */
  add(event: LoggedEvent): void {
    if (Date.parse(event.time) > this.end) return;
    this.count++;
    this.workspace.add({ event, at: this.timeOf(event) });
    if (event.type === 'stream.listed' || isReset(event)) this.landmarks.push(event);
    if (event.type === 'stream.listed') this.recorded.list(event.cluster, event.kind);
    if ('kind' in event && 'since' in event.data)
      this.recorded.add(event.cluster, event.kind, event.data.paths ?? [], event.data.object, event.time);
  }

  /** Runs the events again, and says what would have been deleted. It only computes, and sends no command. */
  async replay(options: ReplayOptions): Promise<Replayed> {
    const { range, end, pace } = this;
    const start = range.since === undefined ? -Infinity : Date.parse(range.since);
    const rerun = new Rerun({ start, end, scope: range.scope }, options, this.workspace.begin(), pace);
    const { source, clusters } = rerun.past;
    // A snapshot lacks the users that had gone by its time.
    source.countFrom(start);
    this.noteListings(source);
    for (const { event, at } of this.workspace.events()) {
      await rerun.take(event, at);
      if (isReset(event)) this.noteListings(source, event);
      await pace.giveWay();
    }
    await rerun.passTo(end, true);

    // Under the recorded policies a field is read as soon as one needs it, so only a whole kind can be lacking.
    const gaps = this.recorded
      .gaps(rerun.policies, clusters)
      .filter(({ fields }) => options.policies !== undefined || fields.length === 0);
    options.onClusters?.(clusters);
    return {
      ...rerun.outcome(),
      gaps,
      useCountedFrom: rerun.countsUse ? range.since : undefined,
      ...range,
      events: this.count,
    };
  }

  /**
   * Its place in the order in which things happened, which is not that of the log when a partition lagged. A stream, and
   * a cluster's own events, keep their order whatever the clocks said.
   */
  private timeOf(event: LoggedEvent): number {
    const cluster = 'cluster' in event ? event.cluster : undefined;
    const key = `${cluster}/${'kind' in event ? event.kind : ''}`;
    const at = Math.max(Date.parse(event.time), this.latest.get(key) ?? 0, this.resetAt.get(cluster) ?? 0);
    this.latest.set(key, at);
    if (isReset(event)) this.resetAt.set(cluster, at);
    return at;
  }

  /**
   * The log shows that Gleaner was down only at the list that follows, too late for a timer that ran out meanwhile. So the
   * source learns of each cluster's lists ahead of time, up to the cluster's next reset.
   */
  private noteListings(source: MemorySource, after?: Reset): void {
    const reset = new Set<string>();
    for (const event of this.landmarks) {
      if (!('cluster' in event) || (after && (event.cluster !== after.cluster || event.id <= after.id))) continue;
      if (isReset(event)) reset.add(event.cluster);
      if (event.type === 'stream.listed' && !reset.has(event.cluster))
        source.noteListing(event.cluster, event.kind, listingIn(event.data));
    }
  }
}
