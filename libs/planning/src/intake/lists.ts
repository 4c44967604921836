// What the end of a list says about its stream. A watcher that starts ends hundreds at once, so they are stored together.
import { canonicalJson, streamKey } from '#contracts';
import { type ListedData, type Stream, blindPeriodEndedBy } from '#ownership';
import {
  type LogEvent,
  type Sql,
  type StreamName,
  addBlindPeriods,
  dropListPages,
  queueKinds,
  readLastListings,
  settleOwnerBackups,
} from '#store';

export interface EndedList extends StreamName {
  readonly at: number;
  /** The stream just before. Its `listStartedAt` is when the list was requested. */
  readonly before: Stream;
}

/** The event for a list that begins a stretch of watching. */
function listingOf({ cluster, kind, at, before }: EndedList): LogEvent {
  const period = blindPeriodEndedBy(before);
  const since = period ? period.since : before.listStartedAt;
  const gap = {
    ...(since !== undefined && { since: new Date(since).toISOString() }),
    until: new Date(before.listStartedAt).toISOString(),
  };
  return { type: 'stream.listed', time: at, cluster, kind, data: { paths: before.paths, gap } satisfies ListedData };
}

/** Stores the blind periods that the lists end, and returns the events to log. */
export async function endBlindPeriods(sql: Sql, lists: readonly EndedList[]): Promise<LogEvent[]> {
  const ending = lists.flatMap((list) => {
    const period = blindPeriodEndedBy(list.before);
    return period ? [{ list, period: { cluster: list.cluster, kind: list.kind, ...period } }] : [];
  });
  await addBlindPeriods(
    sql,
    ending.map(({ period }) => period),
  );
  return ending.map(({ list }) => listingOf(list));
}

/** Call it once the objects that the lists lack are stored as deleted. Returns the events to log. */
export async function closeWholeLists(sql: Sql, lists: readonly EndedList[]): Promise<LogEvent[]> {
  await dropListPages(sql, lists);
  await settleOwnerBackups(
    sql,
    lists.map(({ cluster, kind, before }) => ({ cluster, kind, epoch: before.epoch })),
  );
  const firsts = new Map<string, string[]>();
  for (const { cluster, kind } of lists.filter(({ before }) => !before.listed))
    (firsts.get(cluster) ?? firsts.set(cluster, []).get(cluster))?.push(kind);
  for (const [cluster, kinds] of firsts) await queueKinds(sql, cluster, kinds);

  // Most lists only go on from the last one, with the same paths, and are not logged.
  const unbroken = lists.filter(({ before }) => !blindPeriodEndedBy(before));
  const seeing = ({ before }: EndedList): boolean => before.listed && before.blind === undefined;
  const lasts = await readLastListings(sql, unbroken.filter(seeing));
  const beginning = unbroken.filter(({ cluster, kind, before }) => {
    const last = lasts.get(streamKey(cluster, kind));
    return !last?.gap || canonicalJson(last.paths) !== canonicalJson(before.paths);
  });
  return [...(await endBlindPeriods(sql, lists)), ...beginning.map(listingOf)];
}
