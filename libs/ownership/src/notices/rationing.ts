import { type NoticeSummary, type Occasion, groupBy } from '#contracts';

const MOST_NAMED_IN_A_SUMMARY = 10;

/** An occasion that the record shows, and that has no notification yet. */
export interface Untold {
  /** The same for every replica, and after a restart. */
  readonly key: string;
  readonly occasion: Occasion;
  /** The plan's id, or the cluster's name. */
  readonly subject: string;
  readonly cluster: string;
  readonly policy?: string;
}

/** What one receiver was given in the last minute. */
export interface RecentNotices {
  readonly singles: number;
  readonly summaries: number;
}

/** A receiver gets `most` messages a minute, and one summary of the rest. */
export function rationNotices(count: number, recent: RecentNotices, most: number): 'singly' | 'summary' | 'later' {
  if (recent.singles + count <= most) return 'singly';
  return recent.summaries === 0 && count > 1 ? 'summary' : 'later';
}

export const summaryOf = (untold: readonly Untold[]): NoticeSummary => ({
  occasions: [...groupBy(untold, ({ occasion }) => occasion)].map(([occasion, all]) => ({
    occasion,
    count: all.length,
    subjects: all.slice(0, MOST_NAMED_IN_A_SUMMARY).map(({ subject }) => subject),
  })),
  policies: [...new Set(untold.flatMap(({ policy }) => policy ?? []))].sort(),
});
