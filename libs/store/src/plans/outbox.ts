import { restsOnBlind } from '../clusters/blindness.js';
import type { Sql } from '../db/database.js';
import { HELD } from './selection.js';

const SEND_AGAIN_MS = 5000;
const LONGEST_BACKOFF_MS = 300_000;

/** Whether the item `i` must wait after a failure. A time further off than any wait means that the clock was set back. */
const BACKS_OFF = `i.retry_at > $1::timestamptz and i.retry_at <= $1::timestamptz + interval '${LONGEST_BACKOFF_MS} milliseconds'`;

/** Doubles the wait for the next attempt at these items. A failure that is reported twice counts once. */
export async function backOff(sql: Sql, items: readonly { plan: string; id: string }[]): Promise<void> {
  if (items.length === 0) return;
  await sql.send(
    `update plan_items i set failures = least(failures + 1, 30),
       retry_at = $1::timestamptz + least(${SEND_AGAIN_MS} * (2 ^ failures - 1), ${LONGEST_BACKOFF_MS}) * interval '1 millisecond'
     where ctid = any(array(
         select r.ctid from unnest($2::text[], $3::bigint[]) as g(plan, id),
         lateral (select ctid from plan_items where plan_id = g.plan and object_id = g.id offset 0) r))
       and state || '' = 'Pending' and (${BACKS_OFF}) is not true`,
    await sql.timestamp(),
    items.map(({ plan }) => plan),
    items.map(({ id }) => id),
  );
}

export interface Outgoing {
  readonly plan: string;
  readonly cluster: string;
  /** In the order of deletion, and within a rank in that of the API server's lists. */
  readonly uids: readonly string[];
}

/**
 * Running plans are the outbox: one that makes no progress is sent again. An object is left out if its verdict rests on
 * a blind stream, or if it, or one that must go before it, waits after a failure. With `skip locked`, two planners
 * never take the same plan at once. It takes from all running plans, or `only` from some.
 */
export async function takeOutgoing(sql: Sql, only?: readonly string[]): Promise<Outgoing[]> {
  const rows = await sql.rows<Outgoing>(
    `with due as (
       update plans set sent_at = $1::timestamptz where id = any(array(
         select id from plans p
         where ${only ? `id = any($3::text[]) and state || ''` : 'state'} = 'Running'
           and (sent_at is null or sent_at not between $2::timestamptz and $1::timestamptz + interval '1 minute')
           and not ${HELD}
         for update skip locked))
       returning id, number, cluster, policy,
         (select min(rank) from plan_items i where plan_id = plans.id and state = 'Pending' and ${BACKS_OFF}) as last_rank
     ), blind as materialized (
       select array(select stream from (
         select distinct unnest(f.basis) as stream from due,
           lateral (select object_id from plan_items where plan_id = due.id and state = 'Pending' offset 0) i,
           lateral (select basis from findings where object_id = i.object_id and policy = due.policy offset 0) f
         offset 0) rested_on where ${restsOnBlind('array[stream]', '$1')}) as keys
     )
     select id as plan, cluster, array(
       select o.uid from plan_items i, lateral (select uid, kind, namespace, name from objects where id = i.object_id offset 0) o
       where i.plan_id = due.id and i.state = 'Pending' and (i.rank > due.last_rank or ${BACKS_OFF}) is not true and (select keys = '{}' or not exists (
         select from findings f where f.object_id = i.object_id and f.policy = due.policy and f.basis && keys offset 0) from blind)
       order by i.rank, o.kind collate "C", o.namespace collate "C", o.name collate "C"
     ) as uids
     from due order by number`,
    await sql.timestamp(),
    await sql.timestamp(-SEND_AGAIN_MS),
    ...(only ? [only] : []),
  );
  return rows.filter(({ uids }) => uids.length > 0);
}
