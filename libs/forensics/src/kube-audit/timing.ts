// Requests are timed by the API server's clock, and the event log by the watcher's.
import { POD } from '#ownership';
import type { KubeRequest } from './request.js';

/** How far a request may be from its event, for the watch's delay and the clocks together, and still fit it. */
export const NEAR_MS = 2000;
/** Up to here it is kept, and offered as a candidate. */
export const FAR_MS = 60_000;
/** The cluster's timestamps are cut to the second. */
export const STAMP_MS = 1000;

export interface Span {
  readonly from: number;
  readonly to: number;
}

export const overlaps = ({ receivedAt, answeredAt }: KubeRequest, { from, to }: Span, slackMs = 0): boolean =>
  answeredAt >= from - slackMs && receivedAt <= to + slackMs;

/** An event of the log, as far as it tells when something happened. */
export interface Sighting {
  readonly seenAt: number;
  readonly via: 'list' | 'watch';
  /** Of a deletion that only a list showed. */
  readonly livedUntil?: number;
  /** The object's deletionTimestamp. */
  readonly stampedAt?: number;
  readonly createdAt?: number;
}

export interface Beginning extends Span {
  /** `stamp` is on the API server's own clock. `blind` is a stretch in which nothing watched. */
  readonly source: 'stamp' | 'watch' | 'blind';
}

/** When a deletion began, by the first event that shows it. */
export function beginningOf(kind: string, { seenAt, via, livedUntil, stampedAt, createdAt }: Sighting): Beginning {
  // A Pod's stamp is the end of its grace period, whose length is not recorded.
  if (stampedAt !== undefined && kind !== POD)
    return { from: stampedAt, to: stampedAt + STAMP_MS - 1, source: 'stamp' };
  if (via === 'watch') return { from: seenAt, to: seenAt, source: 'watch' };
  return { from: livedUntil ?? createdAt ?? 0, to: seenAt, source: 'blind' };
}

/** Whether a request is worth keeping for an event that shows a deletion or, if it is no delete, a relabel. */
export function mayExplain(request: KubeRequest, uid: string, event: Sighting): boolean {
  if (request.uid !== undefined && request.uid !== uid) return false;
  if (!request.deletes) return overlaps(request, { from: event.seenAt, to: event.seenAt }, FAR_MS);
  const beginning = beginningOf(request.kind, event);
  const isFinal = request.uid === uid && (request.real === true || request.answeredAt > beginning.from);
  return isFinal || overlaps(request, beginning, FAR_MS);
}
