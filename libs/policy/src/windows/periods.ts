// Reads the schedules, dates and time zones of windows. Each reader returns its value, or what is wrong as text.
import { Cron, CronDate } from 'croner';
import { LAST_YEAR, messageOf } from '#contracts';
import type { Period, TimeSpan } from '#ownership';
import { quoted } from '../language/issues.js';

const DAY_MS = 86_400_000;
const ZONE_FIX = 'write a name from the IANA database, such as Europe/Berlin, or UTC';
const CRON_FIX = "write minute, hour, day, month and weekday, as in '0 9 * * 1-5'";
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? *(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

export function zoneProblem(timeZone: string): string | undefined {
  // Node takes BST for Bangladesh, and IST for India.
  if (/^(?:[a-z]{1,4}|[+-].*)$/i.test(timeZone) && !/^(?:UTC|GMT)$/i.test(timeZone))
    return `${quoted(timeZone)} is an abbreviation or an offset, which says nothing of daylight saving; ${ZONE_FIX}`;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return undefined;
  } catch {
    return `${quoted(timeZone)} is not a known time zone; ${ZONE_FIX}`;
  }
}

/** A date stands for the start of that day, or for its end if it is an `until`. */
export function readMoment(text: string, timeZone: string, field: 'from' | 'until'): number | string {
  const [, date, hour, minute = '00', second = '00', fraction = '', offset] = MOMENT.exec(text.trim()) ?? [];
  if (date === undefined)
    return `${quoted(text)} is not a date or a time; write 2026-12-18, 2026-12-18T17:00 or 2026-12-18T17:00:00+01:00`;
  const day = Date.parse(`${date}T00:00:00Z`);
  // Date.parse turns 30 February into 2 March.
  if (Number.isNaN(day) || !new Date(day).toISOString().startsWith(date))
    return `the calendar has no day ${date}; write the year, the month and the day, in that order`;
  const wall =
    hour === undefined
      ? day + (field === 'until' ? DAY_MS : 0)
      : Date.parse(`${date}T${hour.padStart(2, '0')}:${minute}:${second}${fraction}Z`);
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(offset ?? '') ?? [];
  if (Number.isNaN(wall) || Number(hours) > 14 || Number(minutes) > 59)
    return `${quoted(text)} is not a time of day; write hours from 00 to 23, and minutes from 00 to 59`;
  if (offset) return wall - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  // As in `until: 9999-12-31`.
  if (new Date(wall).getUTCFullYear() > LAST_YEAR) return Infinity;
  return new CronDate(new Date(wall).toISOString().slice(0, 19), timeZone).getDate().getTime();
}

export const between =
  (span: TimeSpan): Period =>
  (time) =>
    time < span.end ? span : undefined;

function cronOf(schedule: string, timezone: string): Cron | string {
  if (/^(?:CRON_)?TZ=/.test(schedule)) return 'has a time zone; move that to spec.timeZone';
  // The library would take a sixth field for seconds, where others mean a year, and text with a colon for one date.
  if (!/^@[a-z]+$|^[^\s:]+(?:\s+[^\s:]+){4}$/i.test(schedule))
    return `${quoted(schedule)} is not a cron expression of five fields; ${CRON_FIX}`;
  try {
    // As in Vixie cron, `0 2,14 * * *` keeps its start in an hour that daylight saving skips.
    return new Cron(schedule, { timezone, mode: '5-part', sloppyRanges: true, fixedTimeRule: 'no-wildcard' });
  } catch (error) {
    const cause = messageOf(error).replace(/^CronPattern: |\.$/g, '');
    return `${quoted(schedule)} is not a cron expression (${cause}); ${CRON_FIX}`;
  }
}

export function readSchedule(schedule: string, durationMs: number, timeZone: string): Period | string {
  const cron = cronOf(schedule.trim(), timeZone);
  if (typeof cron === 'string') return cron;
  if (!cron.nextRun(new Date(0)))
    return `${quoted(schedule)} names a day that never comes; check the day and the month`;
  let last: { askedAt: number; span: TimeSpan } | undefined;
  return (time) => {
    if (last && time >= last.askedAt && time < last.span.end) return last.span;
    const start = cron.nextRun(new Date(time - durationMs))?.getTime();
    if (start === undefined) return undefined;
    last = { askedAt: time, span: { start, end: start + durationMs } };
    return last.span;
  };
}
