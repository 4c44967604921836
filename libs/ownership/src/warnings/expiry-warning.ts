// Whether and when to warn that an object is about to expire.
import { type ApprovalReason, LATEST_TIME } from '#contracts';
import { isTerminating } from '../facts/fact.js';
import type { Judgement } from '../judging/judge.js';
import type { Policy } from '../judging/policy.js';
import { snoozeEndIn, snoozedUntil } from '../snoozing/snooze.js';

const LONGEST_NOTICE_MS = 86_400_000;
/** With less left, an object that something keeps is not looked at again. */
const LAST_LOOK_MS = 60_000;

export interface ComingExpiry {
  readonly policy: string;
  /** The end of the object's lifetime, or of a snooze that outlasts it. */
  readonly expiresAt: number;
}

/** A policy in Audit deletes nothing, so there is nothing to warn of. An object in a plan has that plan's notifications. */
export function comingExpiries({ fact, rulings }: Judgement, policies: readonly Policy[], now: number): ComingExpiry[] {
  return rulings.flatMap(({ finding: { policy, evidence }, proposal }) => {
    if (evidence?.expiresAt === undefined || proposal || isTerminating(fact.object)) return [];
    if (policies.some(({ name, mode }) => name === policy && mode === 'Audit')) return [];
    const snoozes = [snoozedUntil(fact), snoozeEndIn(evidence.veto) ?? -Infinity];
    const expiresAt = Math.max(Date.parse(evidence.expiresAt), ...snoozes);
    return expiresAt > now && expiresAt < LATEST_TIME ? [{ policy, expiresAt }] : [];
  });
}

/** A day ahead, or halfway if that is later. So a short lifetime that something keeps renewing causes no warnings. */
export const warningDueAt = (expiresAt: number, now: number): number =>
  expiresAt - Math.min(LONGEST_NOTICE_MS, Math.ceil((expiresAt - now) / 2));

export type WarningStep =
  | { readonly step: 'warn'; readonly needs: readonly ApprovalReason[] }
  /** Something would keep the object, which may no longer be so before it expires. */
  | { readonly step: 'postpone'; readonly dueAt: number }
  | { readonly step: 'drop' };

/** What to do with a warning that is due. `present` judges its object now, and `atExpiry` as of its time. */
export function warningStep(
  { policy, expiresAt }: ComingExpiry,
  { present, atExpiry }: { readonly present: Judgement; readonly atExpiry: Judgement },
  policies: readonly Policy[],
  now: number,
): WarningStep {
  const stands = comingExpiries(present, policies, now).some(
    (each) => each.policy === policy && each.expiresAt === expiresAt,
  );
  if (!stands) return { step: 'drop' };
  const proposal = atExpiry.rulings.find(({ finding }) => finding.policy === policy)?.proposal;
  if (proposal) return { step: 'warn', needs: proposal.needs };
  return expiresAt - now < LAST_LOOK_MS ? { step: 'drop' } : { step: 'postpone', dueAt: warningDueAt(expiresAt, now) };
}
