import type { LoggedEvent, Replayed } from '#contracts';
import { type MemorySource, listingIn } from '#ownership';
import { gapsIn } from './gaps.js';
import { type ReplayOptions, Rerun } from './rerun.js';

type Reset = Extract<LoggedEvent, { type: 'cluster.accepted' | 'cluster.retired' }>;
const isReset = (event: LoggedEvent): event is Reset =>
  event.type === 'cluster.accepted' || event.type === 'cluster.retired';

/**
 * In the order in which things happened, which is not that of the log when a partition lagged. A stream, and a cluster's
 * own events, keep their order whatever the clocks said.
 */
function inTimeOrder(events: readonly LoggedEvent[]): { event: LoggedEvent; at: number }[] {
  const latest = new Map<string, number>();
  const resetAt = new Map<string | undefined, number>();
  const timed = events.map((event) => {
    const cluster = 'cluster' in event ? event.cluster : undefined;
    const key = `${cluster}/${'kind' in event ? event.kind : ''}`;
    const at = Math.max(Date.parse(event.time), latest.get(key) ?? 0, resetAt.get(cluster) ?? 0);
    latest.set(key, at);
    if (isReset(event)) resetAt.set(cluster, at);
    return { event, at };
  });
  return timed.sort((a, b) => a.at - b.at);
}

/**
 * The log shows that Gleaner was down only at the list that follows, too late for a timer that ran out meanwhile. So the
 * source learns of each cluster's lists ahead of time, up to the cluster's next reset.
 */
function noteListings(source: MemorySource, events: readonly LoggedEvent[], after?: Reset): void {
  const reset = new Set<string>();
  for (const event of events) {
    if (!('cluster' in event) || (after && (event.cluster !== after.cluster || event.id <= after.id))) continue;
    if (isReset(event)) reset.add(event.cluster);
    if (event.type === 'stream.listed' && !reset.has(event.cluster))
      source.noteListing(event.cluster, event.kind, listingIn(event.data));
  }
}

/** Runs recorded events again, and says what would have been deleted. It only computes, and sends no command. */
export async function replay(events: readonly LoggedEvent[], options: ReplayOptions): Promise<Replayed> {
  const { since, until } = options.range;
  const [start, end] = [since === undefined ? -Infinity : Date.parse(since), Date.parse(until)];
  const wanted = events.filter(({ time }) => Date.parse(time) <= end).sort((a, b) => a.id - b.id);
  const rerun = new Rerun(start, options);
  const { source } = rerun.past;
  // A snapshot lacks the users that had gone by its time.
  source.countFrom(start);
  noteListings(source, wanted);
  for (const { event, at } of inTimeOrder(wanted)) {
    await rerun.take(event, Math.min(at, end));
    if (isReset(event)) noteListings(source, wanted, event);
  }
  await rerun.passTo(end, true);

  // Under the recorded policies a field is read as soon as one needs it, so only a whole kind can be lacking.
  const gaps = gapsIn(wanted, rerun.policies, rerun.past.clusters).filter(
    ({ fields }) => options.policies !== undefined || fields.length === 0,
  );
  options.onClusters?.(rerun.past.clusters);
  return {
    ...rerun.outcome(),
    gaps,
    useCountedFrom: rerun.countsUse ? since : undefined,
    ...options.range,
    events: wanted.length,
  };
}
