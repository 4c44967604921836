// Finds the requests behind an object's relabels. An audit event does not show what a write changed, so every write
// near the time fits. But each relabel had a request of its own, and they came in the same order.
import type { Authorship } from '#contracts';
import { authorshipOf, onlyCandidates, requestersOf } from './authorship.js';
import type { KubeRequest } from './request.js';
import { FAR_MS, NEAR_MS, overlaps } from './timing.js';

const fits = (request: KubeRequest, seenAt: number, slackMs = NEAR_MS): boolean =>
  overlaps(request, { from: seenAt, to: seenAt }, slackMs);

/** Splits the times where no request can fit both neighbours. */
function runsOf(times: readonly number[]): number[][] {
  const runs: number[][] = [];
  times.forEach((time, i) => {
    if (time - (times[i - 1] ?? -Infinity) > 2 * NEAR_MS) runs.push([]);
    runs.at(-1)?.push(time);
  });
  return runs;
}

/** For each time, the first request that fits it and follows the one before. Undefined if there are too few. */
function firstFits(times: readonly number[], requests: readonly KubeRequest[]): number[] | undefined {
  const places: number[] = [];
  requests.forEach((request, i) => {
    const time = times[places.length];
    if (time !== undefined && fits(request, time)) places.push(i);
  });
  return places.length === times.length ? places : undefined;
}

/** `spare`: the requests that fit no relabel. */
function ofRun(times: readonly number[], all: readonly KubeRequest[], spare: readonly KubeRequest[]): Authorship[] {
  const span = { from: Math.min(...times), to: Math.max(...times) };
  const requests = all.filter((each) => overlaps(each, span, NEAR_MS));
  const [earliest, latest] = [firstFits(times, requests), firstFits(times.toReversed(), requests.toReversed())];
  return times.map((time, i) => {
    const near = requests.filter((each) => fits(each, time));
    if (near.length === 0) return {};
    if (!earliest || !latest) return onlyCandidates(near, 'EventsMissing');
    const between = requests.slice(earliest[i], requests.length - (latest.at(-1 - i) ?? 0));
    // Of two requests that were in progress together, either may have been stored first.
    const during = between.map(({ receivedAt: from, answeredAt: to }) => ({ from, to }));
    const fitting = near.filter((each) => during.some((other) => overlaps(each, other)));
    const found = authorshipOf(fitting);
    // If the clocks differ or the watch was late, it was one of the others.
    const others = spare.filter((each) => fits(each, time, FAR_MS));
    return found.by && requestersOf([...fitting, ...others]).length > 1 ? { ...found, doubt: 'OthersNearby' } : found;
  });
}

/** `times`: when a watch showed each relabel of the object with this UID, in the log's order. */
export function relabelersOf(uid: string, times: readonly number[], requests: readonly KubeRequest[]): Authorship[] {
  const own = requests.filter((each) => (each.uid ?? uid) === uid).sort((a, b) => a.receivedAt - b.receivedAt);
  const spare = own.filter((each) => !times.some((time) => fits(each, time)));
  return runsOf(times).flatMap((run) => ofRun(run, own, spare));
}
