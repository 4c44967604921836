import type { FindingCounts } from '#contracts';
import { type Blindness, readBlindness, restsOnAny } from '../clusters/blindness.js';
import { keptCounts } from '../counts/kept.js';
import { readLeaving } from '../counts/queue.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';

export type FindingCount = FindingCounts['items'][number] & {
  /** Some of them read as `Unknown` only because they rest on a blind stream. */
  readonly blinded: boolean;
};

/** Without the findings of the `leaving` objects. */
export async function countLivingFindings(
  sql: Sql,
  blindness: Blindness,
  leaving: readonly string[],
): Promise<FindingCount[]> {
  const where = new Conditions();
  return sql.rows(
    `select policy, cluster, case when blind then 'Unknown' else verdict end as verdict, sum(count)::integer as count,
       bool_or(blind and verdict <> 'Unknown') as blinded
     from (
       select policy, cluster, verdict, count, ${restsOnAny('basis', blindness, where)} as blind from (
         select name collate "default" as policy, cluster, split_part(state, '/', 1) as verdict, basis, count
         from ${keptCounts(sql, where, 'findings')} k
         union all
         select policy, object_cluster, verdict, basis, -1 from findings where object_id = any(${where.bind(leaving)}::bigint[])
       ) stored offset 0
     ) counts group by 1, 2, 3 having sum(count) <> 0 order by 1, 2, 3`,
    ...where.parameters,
  );
}

/** Call it in a snapshot. */
export async function countFindings(sql: Sql): Promise<FindingCounts> {
  const counts = await countLivingFindings(sql, await readBlindness(sql), await readLeaving(sql));
  return { items: counts.map(({ blinded, ...item }) => item) };
}
