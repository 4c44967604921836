// The times that people give in filters and questions. Any time that Gleaner prints can be pasted back.
import { UsageError } from '../errors.js';
import { parseDuration } from './duration.js';
import { LATEST_TIME } from './time.js';

/** Unlike a mark on an object, a time of day needs its zone here: the person may well mean their own. */
const WRITTEN =
  /^(\d{4}-\d\d)(?:(-\d\d)(?:(?:T|\s+)(\d\d:\d\d)(?:(:\d\d)(\.\d+)?)?\s*(Z|UTC|[+-]\d\d(?::?\d\d)?))?)?$/i;

/** In milliseconds since 1970. Both ends belong to it. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

/** The whole month, day, minute or second that a text names. With a fraction of a second, it is one instant. */
export function writtenSpan(text: string): Span | undefined {
  const [, month, day, minute, second, fraction = '', zone = 'Z'] = WRITTEN.exec(text.trim()) ?? [];
  const date = `${month}${day ?? '-01'}`;
  const [, hours, minutes = '00'] = /^([+-]\d\d):?(\d\d)?$/.exec(zone) ?? [];
  const first = Date.parse(
    `${date}T${minute ?? '00:00'}${second ?? ''}${fraction}${hours ? `${hours}:${minutes}` : 'Z'}`,
  );
  // Date.parse turns 30 February into 2 March.
  if (!month || Number.isNaN(first) || !new Date(date).toISOString().startsWith(date)) return undefined;
  const length = fraction ? 1 : second ? 1000 : minute ? 60_000 : 86_400_000;
  const end = day ? first + length : new Date(first).setUTCMonth(new Date(first).getUTCMonth() + 1);
  return { first, last: end - 1 };
}

/** A written time, or a duration ago such as `2h` or `2h ago`. Undefined for anything else. */
export function spanOf(text: string, now: number): Span | undefined {
  const ago = parseDuration(text.trim().replace(/\s+ago$/, ''));
  return ago === undefined ? writtenSpan(text) : { first: now - ago, last: now - ago };
}

/** The first instant of a valid `moment`. */
export const timeOf = (text: string, now: number): number => spanOf(text, now)?.first ?? NaN;

export interface TimeRange<Time> {
  readonly since?: Time;
  readonly until?: Time;
}

/** From the start of what `since` names to the end of what `until` names, within the years that Postgres can be given. */
export function rangeOf({ since, until }: TimeRange<string>, now: number): TimeRange<number> {
  const first = since === undefined ? undefined : timeOf(since, now);
  const last = until === undefined ? undefined : (spanOf(until, now)?.last ?? NaN);
  if (first !== undefined && last !== undefined && first > last)
    throw new UsageError(`since: it is later than until (${since} is after ${until}); swap the two`);
  const bounded = (time?: number): number | undefined => time && Math.min(Math.max(0, time), LATEST_TIME);
  return { since: bounded(first), until: bounded(last) };
}
