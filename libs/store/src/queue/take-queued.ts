import type { Refusal, TakenAlong } from '#ownership';
import type { Sql } from '../db/database.js';
import { millis, present } from '../db/values.js';
import type { FindingName, Recorded } from '../findings/write.js';
import { FACT_JSON, type FactJson, type StoredFact, fromJson } from '../objects/read.js';
import type { Read } from './readers.js';

export interface Queued {
  readonly fact: StoredFact;
  /** What its last judgement read. */
  readonly read?: Read;
  /** It has a row in `marks`, which only a judgement of its cluster adds. */
  readonly marked: boolean;
  /** It is being deleted or is gone, and a deletion of it was refused. */
  readonly wasRefused: boolean;
  /** What the executor found that it takes along, beyond what the planner has recorded. */
  readonly inspected?: readonly TakenAlong[];
}

export interface QueuedBatch {
  /** Objects that were pruned meanwhile count too. */
  readonly count: number;
  /** The clusters that gave all that was asked for, and so may have more. */
  readonly full: string[];
  readonly queued: Queued[];
  readonly recorded: Recorded[];
  readonly refusals: (FindingName & Refusal)[];
}

type Row = [
  fact: FactJson | null,
  read: [keys: number[], recheckAt: number | null] | null,
  marked: boolean,
  recorded: Recorded[] | null,
  refusals: (FindingName & Refusal)[] | null,
  inspected: TakenAlong[] | null,
  wasRefused: boolean | null,
  cluster: string,
  entries: number,
];

/** With `cluster = c.name`, Postgres may walk every cluster's entries in the order of ids. */
const TAKE = `
  with taken as (
    delete from dirty where object_id = any(array(
      select d.object_id from unnest($1::text[], $2::integer[]) as c(name, most),
        lateral (select object_id from dirty where cluster between c.name and c.name order by cluster, id limit c.most) d))
    returning object_id as id, cluster
  )
  select json_build_array(
    o.fact,
    (select json_build_array(keys, ${millis('recheck_at')}) from readers where object_id = t.id),
    exists (select from marks where object_id = t.id offset 0),
    (select json_agg(r) from (
      select f.object_id::text as id, f.policy, f.digest, f.plan_id as plan, p.*
      from findings f left join lateral (
        select p.state as "planState", p.loss, i.state as "itemState", i.needs, i.weight, i.holds_data as "holdsData",
          i.takes_digest as "takesDigest", i.frees
        from plans p, plan_items i where p.id = f.plan_id and i.plan_id = f.plan_id and i.object_id = f.object_id offset 0
      ) p on true
      where f.object_id = t.id) r),
    (select json_agg(r) from (
      select object_id::text as id, policy, loss, reason, message, ${millis('time')} as at, count
      from refusals where object_id = t.id) r),
    (select takes from inspections where object_id = t.id),
    o.going and exists (select from intents where uid = o.uid and state = 'Refused' offset 0),
    t.cluster,
    t.entries
  ) as row
  from (select id, cluster, count(*) as entries from taken group by 1, 2 order by 1) t
  left join lateral (
    select ${FACT_JSON} as fact, o.uid, o.deletion is not null as going from objects o where o.id = t.id offset 0
  ) o on true`;

/**
 * Takes each cluster's oldest queued objects, up to its limit and with their later entries, and reads all that is stored
 * of them. It is one statement, and so one snapshot: if intake changes an object meanwhile, the entry for that change
 * stays in the queue.
 */
export async function takeQueued(sql: Sql, limits: ReadonlyMap<string, number>): Promise<QueuedBatch> {
  const rows = await sql.rows<{ row: Row }>(TAKE, [...limits.keys()], [...limits.values()]);
  const batch: QueuedBatch = { count: rows.length, full: [], queued: [], recorded: [], refusals: [] };
  const taken = new Map<string, number>();
  for (const { row } of rows) {
    const [fact, stored, marked, recorded, refusals, inspected, wasRefused, cluster, entries] = row;
    taken.set(cluster, (taken.get(cluster) ?? 0) + entries);
    const read = stored ? { keys: stored[0], recheckAt: stored[1] ?? undefined } : undefined;
    if (fact)
      batch.queued.push({
        fact: fromJson(fact),
        read,
        marked,
        wasRefused: wasRefused === true,
        inspected: inspected ?? undefined,
      });
    if (recorded) batch.recorded.push(...recorded.map(present));
    if (refusals) batch.refusals.push(...refusals.map(present));
  }
  for (const [cluster, count] of taken) if (count >= (limits.get(cluster) ?? 0)) batch.full.push(cluster);
  return batch;
}
