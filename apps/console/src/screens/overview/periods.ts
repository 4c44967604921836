import { type AuditCount, iso } from '#contracts';

const HOUR_MS = 3_600_000;

export const RANGES = [
  { name: '24h', words: '24 hours', by: 'hour', periodMs: HOUR_MS, periods: 24 },
  { name: '7d', words: '7 days', by: 'day', periodMs: 24 * HOUR_MS, periods: 7 },
  { name: '30d', words: '30 days', by: 'day', periodMs: 24 * HOUR_MS, periods: 30 },
] as const;
export type Range = (typeof RANGES)[number];

export interface Period {
  readonly since: string;
  readonly until: string;
  readonly count: number;
}

/** The last period is the one that holds `now`. */
export const startOf = ({ periodMs, periods }: Range, now: number): string =>
  iso((Math.floor(now / periodMs) - periods + 1) * periodMs);

/** Every period from `start`, also those in which nothing was counted. */
export function periodsOf({ by, periodMs, periods }: Range, start: string, counts: readonly AuditCount[]): Period[] {
  const byStart = new Map(counts.map((each) => [Date.parse(each[by] ?? ''), each.count]));
  return Array.from({ length: periods }, (_, i) => {
    const since = Date.parse(start) + i * periodMs;
    return { since: iso(since), until: iso(since + periodMs - 1), count: byStart.get(since) ?? 0 };
  });
}
