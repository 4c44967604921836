import { type AuditCount, type CountField, STUCK_AFTER_MS, iso } from '#contracts';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { keptCounts } from './kept.js';

/** Of the text of an hour, such as 2026-01-31T09:00:00Z. */
const LENGTHS: Partial<Record<CountField, number>> = { hour: 20, day: 10, month: 7 };

/** The `Deleted` records from a time on, by a period. Nothing, unless it is a period and the time is a whole hour. */
export async function countDeletions(sql: Sql, by: CountField, since?: number): Promise<AuditCount[] | undefined> {
  const length = LENGTHS[by];
  if (length === undefined || (since ?? 0) % 3_600_000 !== 0) return undefined;
  const where = new Conditions().add('name >= ?', iso(since)?.replace('.000', ''));
  return sql.rows(
    `select left(name, ${length}) as "${by}", sum(count)::float8 as count
     from ${keptCounts(sql, where, 'deletions', sql.scope ? undefined : 'deletionsInAllClusters')} k
     where ${String(where)} group by 1 having sum(count) <> 0 order by 1`,
    ...where.parameters,
  );
}

export interface StuckCount {
  readonly cluster: string;
  readonly policy: string;
  readonly count: number;
}

/** The objects that Gleaner deleted a while ago, and that a finalizer still holds. */
export async function countStuck(sql: Sql): Promise<StuckCount[]> {
  const where = new Conditions();
  return sql.rows(
    `select o.cluster, p.policy, sum(o.count)::integer as count from (
       select cluster, name collate "default" as uid, sum(count) as count from ${keptCounts(sql, where, 'terminating')} k
       group by 1, 2 having sum(count) <> 0
     ) o, lateral (
       select p.policy from intents i join plans p on p.id = i.plan_id
       where i.uid = o.uid and i.cluster = o.cluster and i.state in ('Deleted', 'AlreadyGone') and not i.entry ? 'takenWith'
         and i.time < ${where.bind(await sql.timestamp(-STUCK_AFTER_MS))}::timestamptz
       offset 0
     ) p group by 1, 2`,
    ...where.parameters,
  );
}
