const WITHHELD = 'gleaner-digest:sha256:withheld';

/** Format 1 kept an unkeyed digest of each annotation of a Secret, by which a reader could confirm a guess. */
const withhold = (table: string, column: string, snapshot: string): string => {
  const path = `'{${snapshot}metadata,annotations}'`;
  return `
update ${table} set ${column} = jsonb_set(${column}, ${path}, (
  select jsonb_object_agg(key, case when value like 'gleaner-digest:sha256:%' then '${WITHHELD}' else value end)
  from jsonb_each_text(${column} #> ${path})))
where kind = 'Secret' and ${column} #>> ${path} like '%"gleaner-digest:sha256:%';`;
};

// Only `selects` could decide by a digest. Where a policy gives it annotations, its findings may change.
const JUDGE_AGAIN = `
insert into dirty (cluster, object_id)
select o.cluster, o.id from objects o
where o.lived_until is null
  and (select entries::text ~ 'selects' and entries::text ~ 'annotations' from policy_sets order by id desc limit 1)
  and exists (select from streams s where s.cluster = o.cluster and s.kind = o.kind and s.listed)
  and exists (select from objects where kind = 'Secret' and snapshot #>> '{metadata,annotations}' like '%"${WITHHELD}"%');`;

export const SECRETS =
  withhold('events', 'data', 'object,') +
  withhold('objects', 'snapshot', '') +
  withhold('objects', 'deletion', 'before,') +
  JUDGE_AGAIN;
