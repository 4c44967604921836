import type { LatestDecision } from '../api/latest-decision.js';
import { printable } from './printable.js';
import { saying, toSecond } from './saying.js';

const DEEDS = {
  Approve: 'approved it',
  Reject: 'rejected it',
  Snooze: 'snoozed it',
  Revoke: 'revoked its approval',
} as const;

/** As in `ada approved it`. A snooze that lasts no longer than its own record was being ended. */
export function whoDecided({ action, actor, time }: LatestDecision, snoozedUntil?: string): string {
  const ended = action === 'Snooze' && snoozedUntil !== undefined && Date.parse(snoozedUntil) <= Date.parse(time);
  return `${printable(actor)} ${ended ? 'ended its snooze' : DEEDS[action]}`;
}

/** As in `ada approved it at 2026-01-31T09:00:00Z, saying "ticket 7"`. */
export const decisionInWords = (decision: LatestDecision, snoozedUntil?: string): string =>
  `${whoDecided(decision, snoozedUntil)} at ${toSecond(decision.time)}${saying(decision.reason)}`;
