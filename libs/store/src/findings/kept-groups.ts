// The largest groups of the whole fleet, from the counts by owner. Blindness and the latest changes are applied to those.
import { type FindingFilter, SAMPLE, VERDICTS } from '#contracts';
import { readBlindness, restsOnAny } from '../clusters/blindness.js';
import { keptCounts } from '../counts/kept.js';
import { readLeaving } from '../counts/queue.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { GROUP_SIZES } from '../migrations/1798502400000/counts.js';
import { countLivingFindings } from './count.js';
import { type GroupPage, type GroupRow, groupsAfter } from './group-page.js';
import { GROUP } from './selection.js';

const COLUMNS = VERDICTS.map((verdict) => `"${verdict}"`);

/** The counts by owner know nothing of policies or places. */
export const hasKeptGroups = (sql: Sql, { verdict, all, cursor, limit, ...narrower }: FindingFilter): boolean =>
  !sql.scope && Object.values(narrower).every((value) => value === undefined);

export async function readKeptGroups(sql: Sql, filter: FindingFilter, page: GroupPage): Promise<GroupRow[]> {
  const list = filter.verdict ?? (filter.all ? 'All' : 'NotOwned');
  const listed = VERDICTS.filter(
    (each) => list === each || list === 'All' || (list === 'NotOwned' && each !== 'Owned'),
  );
  const size = `(${GROUP_SIZES[list]})`;
  const [blindness, leaving] = [await readBlindness(sql), await readLeaving(sql)];
  const counts = await countLivingFindings(sql, blindness, leaving);
  const findings = counts.reduce((sum, { verdict, count }) => sum + (listed.includes(verdict) ? count : 0), 0);

  // Postgres cannot tell that each look-up finds few rows.
  await sql.rows('set local enable_seqscan = off');
  const where = new Conditions();
  const isBlind = restsOnAny('f.basis', blindness, where);
  const isLeaving = `f.object_id = any(${where.bind(leaving)}::bigint[])`;
  const blindedIn = where.bind([...new Set(counts.filter(({ blinded }) => blinded).map(({ cluster }) => cluster))]);
  const isListed = `case when ${isBlind} then 'Unknown' else f.verdict end = any(${where.bind(listed)}::text[])`;
  const [after, most] = [groupsAfter(page, size, 'owner', where), `${where.bind(page.limit + 1)}::integer`];
  return sql.rows(
    `with moved as materialized (
       select owner, ${VERDICTS.map((verdict) => `coalesce(sum(count) filter (where verdict = '${verdict}'), 0)::integer as "${verdict}"`).join(', ')}
       from (
         select name::bigint as owner, state as verdict, count from count_changes where counted = 'owners'
         union all
         select ${GROUP}, verdict, -1 from findings f where ${isLeaving}
         union all
         select ${GROUP}, move.* from unnest(${blindedIn}::text[]) blinded,
           lateral (select * from findings f where object_cluster = blinded and ${isBlind} and not ${isLeaving} offset 0) f,
           lateral (values (f.verdict, -1), ('Unknown', 1)) move
       ) moves group by 1
     ), adjusted as materialized (
       select m.owner, ${COLUMNS.map((each) => `m.${each} + coalesce(s.${each}, 0) as ${each}`).join(', ')}, s.had_some
       from moved m left join lateral (select *, ${size} > 0 as had_some from owner_counts where owner = m.owner offset 0) s on true
     ), page as (
       select owner, ${size} as count, ${COLUMNS.join(', ')} from (
         select distinct on (owner) * from (
           select 0 as place, owner, ${COLUMNS.join(', ')} from adjusted
           union all
           (select 1, owner, ${COLUMNS.join(', ')} from owner_counts where ${size} > 0 and ${after}
            order by -${size}, owner limit ${most} + (select count(*) from moved))
         ) candidates order by owner, place
       ) latest where ${size} > 0 and ${after} order by count desc, owner limit ${most}
     )
     select total.*, owner as key, count, ${VERDICTS.map((verdict) => `${listed.includes(verdict) ? '' : '0 as '}"${verdict}"`).join(', ')}, array(
       select object_id::text from (
         select object_id from (
           select object_id, verdict, basis from findings f where page.owner <> -1 and owner_keys @> array[page.owner] and ${GROUP} = page.owner
           union all
           select object_id, verdict, basis from findings where page.owner = -1 and owner_keys = '{}'
           offset 0
         ) f where ${isListed} order by object_id offset 0
       ) f where exists (select from objects where id = f.object_id and lived_until is null offset 0) limit ${SAMPLE.ofGroup}) as ids
     from (
       select ${where.bind(findings)}::integer as findings,
         ((select coalesce(sum(count), 0) from ${keptCounts(sql, where, 'groups')} k where name = '${list}')
           + (select count(*) filter (where ${size} > 0) - count(*) filter (where had_some) from adjusted))::integer as groups
     ) total left join page on true
     order by count desc, owner`,
    ...where.parameters,
  );
}
