/** Later times have no four-digit year, and Postgres does not read them as JavaScript writes them. */
export const LAST_YEAR = 9999;
export const LATEST_TIME = Date.UTC(LAST_YEAR, 11, 31, 23, 59, 59);

const DATE = /(\d{4})-(\d\d?)-(\d\d?)/.source;
/** A label cannot hold a colon, so Kyverno writes 093000. */
const CLOCK = /(?:(\d\d?):(\d\d?)(?::(\d\d?)(\.\d+)?)?|(\d\d)(\d\d)(\d\d)(\.\d+)?)/.source;
const ZONE = /(?:Z|([+-])([01]\d|2[0-3]):?([0-5]\d))/.source;
const TIME = new RegExp(`^${DATE}(?:[T ]${CLOCK}${ZONE}?)?$`, 'i');

/**
 * Milliseconds since 1970 for `2027-01-31`, `2027-01-31T09:30`, `2027-01-31T093000Z` or an RFC 3339 time. A date is the
 * start of its day, and a time without a zone is in UTC. `Date.parse` would read local time, and turn 02-30 into March.
 */
export function parseTime(text: string): number | undefined {
  const parts = TIME.exec(text.trim());
  if (!parts) return undefined;
  const [year = 0, month = 0, day = 0] = parts.slice(1, 4).map(Number);
  const clock = parts[4] === undefined ? parts.slice(8, 12) : parts.slice(4, 8);
  const [hour = 0, minute = 0, second = 0, fraction = 0] = clock.map((part) => Number(part ?? 0));
  const midnight = new Date(Date.UTC(year, month - 1, day));
  // Go writes a time that was never set as the year 1.
  if (year < 1970 || midnight.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  const offset = (parts[12] === '-' ? -1 : 1) * (Number(parts[13] ?? 0) * 60 + Number(parts[14] ?? 0));
  return midnight.getTime() + Math.round(((hour * 60 + minute - offset) * 60 + second + fraction) * 1000);
}

/** Milliseconds since 1970 as an ISO 8601 time. No time stays none. */
export function iso(time: number): string;
export function iso(time: number | undefined): string | undefined;
export function iso(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
