import {
  type Decided,
  type SnoozeDecision,
  UsageError,
  iso,
  parseDuration,
  printable,
  saying,
  toSecond,
} from '#contracts';
import { appendAudit } from '../audit/append.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { appendEvents } from '../log/events.js';
import { type LockedPlan, auditEntryOf, lockPlans, refuseUnless, rejudge } from './deciding.js';
import { writeSnoozes } from './write-state.js';

const inWords = (time: number): string => toSecond(iso(time));

/** Once a snooze has ended, its objects may be in a plan that is running, which changing the old one would not stop. */
function objectionTo(plan: LockedPlan, now: number): string | undefined {
  const end = plan.snoozedUntil?.getTime();
  if (end === undefined) return refuseUnless(['snooze'], 'so it has nothing to put off')(plan);
  if (end > now) return undefined;
  return `was snoozed until ${inWords(end)}, which has passed; \`gleaner plans\` shows the plan that has its objects now`;
}

/** Returns the objects. A change of the end keeps the `heldLoss` of the plan's first snooze. */
function snoozeObjects(sql: Sql, plan: LockedPlan, until: number): Promise<{ id: string; heldLoss: string | null }[]> {
  return sql.rows(
    `update objects set snoozes = coalesce(snoozes, '{}')
       || jsonb_build_object($1::text, coalesce(snoozes -> $1::text, '{}') || $2::text::jsonb)
     where id = any(array(select object_id from plan_items where plan_id = $1::text and (state = 'Pending' or not $3)))
       and ($3 or snoozes ? $1::text)
     returning id, snoozes -> $1::text ->> 'heldLoss' as "heldLoss"`,
    plan.id,
    json({ until, ...(plan.reasons.includes('Budget') && { heldLoss: plan.loss }) }),
    plan.snoozedUntil === null,
  );
}

function outcomeOf(count: number, until: number, now: number): string {
  const objects = count === 1 ? 'its object is' : `its ${count} objects are`;
  return until > now
    ? `snoozed; ${objects} kept until ${inWords(until)}`
    : `the snooze is ended, and ${objects} judged again`;
}

/** Keeps what the plans have not deleted yet for a while, under every policy. For a snoozed plan, it moves the end. */
export async function snoozePlans(sql: Sql, decision: SnoozeDecision, actor: string): Promise<Decided> {
  const { reason } = decision;
  const now = await sql.now();
  const plans = await lockPlans(sql, decision, (plan) => objectionTo(plan, now));
  const until = now + (parseDuration(decision.for) ?? 0);
  const awake = until > now ? undefined : plans.find(({ snoozedUntil }) => !snoozedUntil);
  if (awake)
    throw new UsageError(`plan ${awake.id} is not snoozed, so there is no snooze to end; give a duration such as 3d`);

  const did = until > now ? `snoozed by ${printable(actor)} until` : `its snooze was ended by ${printable(actor)} at`;
  await writeSnoozes(
    sql,
    plans.map(({ id }) => id),
    until,
    `${did} ${inWords(until)}${saying(reason)}`,
  );
  const done = [];
  for (const plan of plans) {
    const kept = await snoozeObjects(sql, plan, until);
    const data = {
      plan: plan.id,
      uids: await rejudge(sql, plan.cluster, kept),
      until: iso(until),
      heldLoss: kept[0]?.heldLoss ?? undefined,
      actor,
      reason,
    };
    done.push({ plan, data, message: outcomeOf(kept.length, until, now) });
  }
  await appendEvents(
    sql,
    done.map(({ plan, data }) => ({ type: 'plan.snoozed', time: now, cluster: plan.cluster, data })),
  );
  await appendAudit(
    sql,
    done.map(({ plan, message }) => auditEntryOf(plan, { action: 'Snooze', actor, reason, message })),
  );
  return { changed: true, messages: done.map(({ plan, message }) => `${plan.id}: ${message}`) };
}
