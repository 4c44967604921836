import type { Verdict } from '#contracts';
import { type Blindness, restsOnAny } from '../clusters/blindness.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { keptCounts } from './kept.js';

export interface VerdictCount {
  readonly policy: string;
  readonly verdict: Verdict;
  /** Whether the reason is `Shared`. */
  readonly shared: boolean;
  readonly count: number;
}

/** Every stored finding, by the verdict that it reads as. */
export async function countVerdicts(sql: Sql, blindness: Blindness): Promise<VerdictCount[]> {
  const where = new Conditions();
  return sql.rows(
    `select name as policy, case when ${restsOnAny('basis', blindness, where)} then 'Unknown' else split_part(state, '/', 1) end as verdict,
       state like '%/Shared' as shared, sum(count)::integer as count
     from ${keptCounts(sql, where, 'findings')} k group by 1, 2, 3 having sum(count) <> 0 order by 2`,
    ...where.parameters,
  );
}
