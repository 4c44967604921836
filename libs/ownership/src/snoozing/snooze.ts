// Keeping an object until a time: by its own mark, or because a person snoozed its plan.
import { LATEST_TIME, type VetoEvidence, iso, parseTime } from '#contracts';
import { type Fact, refOf } from '../facts/fact.js';
import { KEEP_UNTIL } from '../marks/keep-marks.js';
import type { Veto } from '../vetoes/veto.js';

const DAY_MS = 86_400_000;
const ONLY_A_DATE = /^[\d-]+$/;
const LONGEST_TEXT_SHOWN = 64;

/** A mark that cannot be read has no end. */
type Snooze = { readonly until: number; readonly plan?: string; readonly unreadable?: string };

/** A date includes its day. */
function ofMark(text: string): Snooze {
  const time = parseTime(text);
  if (time === undefined) return { until: Infinity, unreadable: text.slice(0, LONGEST_TEXT_SHOWN) };
  return { until: Math.min(LATEST_TIME, ONLY_A_DATE.test(text.trim()) ? time + DAY_MS : time) };
}

function snoozesOf({ object: { metadata }, snoozes = {} }: Fact): Snooze[] {
  const marks = [metadata.labels[KEEP_UNTIL], metadata.annotations[KEEP_UNTIL]];
  // In the order of their plans, so that a tie falls the same way whatever stored them.
  const plans = Object.entries(snoozes).sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    ...marks.flatMap((text) => (text === undefined ? [] : ofMark(text))),
    ...plans.map(([plan, { until }]) => ({ plan, until })),
  ];
}

/** When the last of the object's snoozes ends, or ended. `-Infinity` if it has none. */
export const snoozedUntil = (fact: Fact): number => Math.max(...snoozesOf(fact).map(({ until }) => until));

function evidenceOf({ until, plan, unreadable }: Snooze): Extract<VetoEvidence, { type: 'Snoozed' | 'BadKeepUntil' }> {
  if (unreadable !== undefined) return { type: 'BadKeepUntil', text: unreadable };
  return { type: 'Snoozed', until: iso(until), ...(plan !== undefined && { plan }) };
}

/** The object's own snooze or, given what its deletion would take `along`, theirs. Of several, the one that ends last. */
export function snoozeVeto(fact: Fact, now: number, along?: readonly Fact[]): Veto | undefined {
  let last: { snooze: Snooze; of: Fact } | undefined;
  for (const each of along ?? [fact])
    for (const snooze of snoozesOf(each)) if (snooze.until > (last?.snooze.until ?? now)) last = { snooze, of: each };
  if (!last) return undefined;
  const cause = evidenceOf(last.snooze);
  return along ? { reason: 'ContainsKept', cause: { ...cause, along: refOf(last.of) } } : { reason: 'Snoozed', cause };
}

/** When time alone lifts the veto. */
export const snoozeEndIn = (veto: VetoEvidence | undefined): number | undefined =>
  veto?.type === 'Snoozed' ? Date.parse(veto.until) : undefined;

/** Only an approval releases a plan that the budget holds. Snoozing it does not, though the budget has room by the end. */
export const wasHeldForBudget = ({ snoozes = {} }: Fact, loss: string): boolean =>
  Object.values(snoozes).some(({ heldLoss }) => heldLoss === loss);
