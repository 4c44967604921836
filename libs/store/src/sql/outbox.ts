import type { Sql } from '../database.js';
import { blindStreams } from './blindness.js';
import { PAUSED } from './pauses.js';

const SEND_AGAIN_MS = 5000;

export interface Outgoing {
  readonly plan: string;
  readonly cluster: string;
  /** In the order of deletion, and within a rank in that of the API server's lists. */
  readonly uids: readonly string[];
}

/** Running plans are the outbox: one that makes no progress is sent again. What rests on a blind stream stays back. */
export async function takeOutgoing(sql: Sql): Promise<Outgoing[]> {
  const rows = await sql.rows<Outgoing>(
    `with due as (
       update plans set sent_at = $1::timestamptz where id = any(array(
         select id from plans p
         where state = 'Running' and (sent_at is null or sent_at not between $2::timestamptz and $1::timestamptz + interval '1 minute')
           and not ${PAUSED}
         for update skip locked))
       returning id, number, cluster, policy
     ), blind as materialized (select array(select key from ${blindStreams('$1')} b) as keys)
     select id as plan, cluster, array(
       select o.uid from plan_items i, lateral (select uid, kind, namespace, name from objects where id = i.object_id offset 0) o
       where i.plan_id = due.id and i.state = 'Pending' and (select keys = '{}' or not exists (
         select from findings f where f.object_id = i.object_id and f.policy = due.policy and f.basis && keys offset 0) from blind)
       order by i.rank, o.kind collate "C", o.namespace collate "C", o.name collate "C"
     ) as uids
     from due order by number`,
    await sql.timestamp(),
    await sql.timestamp(-SEND_AGAIN_MS),
  );
  return rows.filter(({ uids }) => uids.length > 0);
}
