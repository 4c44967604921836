import { type FindingFilter, type FindingGroups, SAMPLE, VERDICTS, groupBy } from '#contracts';
import type { Sql } from '../db/database.js';
import { workInMemory } from '../db/work-memory.js';
import { type GroupPage, type GroupRow, groupPageOf, groupsAfter } from './group-page.js';
import { hasKeptGroups, readKeptGroups } from './kept-groups.js';
import { FindingSelection, GROUP, groupId } from './selection.js';

/** Goes through every finding that the filter selects. */
async function countGroups(sql: Sql, filter: FindingFilter, page: GroupPage): Promise<GroupRow[]> {
  const selection = await FindingSelection.of(sql, filter);
  const { where } = selection;
  const after = groupsAfter(page, 'count', 'key', where);
  return sql.rows(
    `with groups as materialized (
       select key, count(*)::integer as count, array_agg(id) as ids,
         ${VERDICTS.map((verdict) => `count(*) filter (where verdict = '${verdict}')::integer as "${verdict}"`).join(', ')}
       from (select ${GROUP} as key, f.object_id as id, ${selection.verdict()} as verdict ${String(selection)} offset 0) selected
       group by key
     )
     select total.*, key, count, ${VERDICTS.map((verdict) => `"${verdict}"`).join(', ')},
       array(select id::text from (select id from unnest(ids) id order by id limit ${SAMPLE.ofGroup}) first) as ids
     from (select count(*)::integer as groups, coalesce(sum(count), 0)::integer as findings from groups) total
     left join (select * from groups where ${after} order by count desc, key limit ${where.bind(page.limit + 1)}) page on true
     order by count desc, key`,
    ...where.parameters,
  );
}

/** Call it in a snapshot. */
export async function groupFindings(sql: Sql, filter: FindingFilter): Promise<FindingGroups> {
  const page = groupPageOf(filter);
  const { limit } = page;
  await workInMemory(sql);
  const rows = await (hasKeptGroups(sql, filter) ? readKeptGroups : countGroups)(sql, filter, page);
  const groups = rows.slice(0, limit).filter((row) => row.key !== null);

  const shown = await FindingSelection.of(sql, filter);
  shown.where.add(
    'f.object_id = any(?::bigint[])',
    groups.flatMap(({ ids }) => ids),
  );
  const samples = groupBy(await shown.read(sql), ({ group }) => group);
  const last = rows.length > limit ? groups.at(-1) : undefined;
  return {
    items: groups
      .filter(({ key }) => samples.has(key))
      .map((group) => {
        const findings = (samples.get(group.key) ?? []).slice(0, SAMPLE.ofGroup).map(({ finding }) => finding);
        const verdicts = Object.fromEntries(
          VERDICTS.filter((each) => group[each] > 0).map((each) => [each, group[each]]),
        );
        return { id: groupId(group.key), owner: findings[0]?.owners[0], count: group.count, verdicts, findings };
      }),
    next: last && `${last.count}:${last.key}`,
    total: { groups: rows[0]?.groups ?? 0, findings: rows[0]?.findings ?? 0 },
  };
}
