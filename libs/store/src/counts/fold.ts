// Moves the changes that triggers have appended into the sums. No count is altered by it: it only keeps them quick to read.
import { VERDICTS } from '#contracts';
import type { Database, Sql } from '../db/database.js';
import { COUNTS_LOCK } from '../migrations/1798502400000/counts.js';

/** The embedded database does nothing else meanwhile. */
const CHANGES_A_STEP = 2000;

/** A basis can outgrow an index. */
const DIGEST = `sha256(convert_to(row(name, state, basis)::text, 'UTF8'))`;
const VERDICT_COLUMNS = VERDICTS.map((verdict) => `"${verdict}"`);

const FOLD = `
  with taken as (
    delete from count_changes where ctid = any(array(select ctid from count_changes limit $1)) returning *
  ), by_cluster as (
    insert into cluster_counts as c
    select counted, cluster, name, ${DIGEST}, state, basis, sum(count) from (
      select counted, cluster, name, state, basis, count from taken where counted not in ('owners', 'pastPlans')
      union all select 'objectsOfAllKinds', cluster, '', '', '{}', count from taken where counted = 'objects'
      union all select 'deletionsInAllClusters', '', name, '', '{}', count from taken where counted = 'deletions'
    ) changes group by counted, cluster, name, state, basis having sum(count) <> 0
    on conflict (counted, cluster, name, digest) do update set count = c.count + excluded.count
    returning ctid, count
  ), by_namespace as (
    insert into namespace_counts as c
    select counted, cluster, namespace, ${DIGEST}, name, state, basis, sum(count) from taken where namespace <> ''
    group by counted, cluster, namespace, name, state, basis having sum(count) <> 0
    on conflict (counted, cluster, namespace, digest) do update set count = c.count + excluded.count
    returning ctid, count
  ), by_owner as (
    insert into owner_counts as c (owner, ${VERDICT_COLUMNS.join(', ')})
    select name::bigint, ${VERDICTS.map((verdict) => `coalesce(sum(count) filter (where state = '${verdict}'), 0)`).join(', ')}
    from taken where counted = 'owners' group by name
    on conflict (owner) do update set ${VERDICT_COLUMNS.map((each) => `${each} = c.${each} + excluded.${each}`).join(', ')}
    returning ctid, 0 = all(array[${VERDICT_COLUMNS.join(', ')}]) as empty
  )
  select (select count(*)::integer from taken) as changes,
    array(select ctid from by_cluster where count = 0)::text as clusters,
    array(select ctid from by_namespace where count = 0)::text as namespaces,
    array(select ctid from by_owner where empty)::text as owners`;

async function foldStep(sql: Sql, most: number): Promise<number> {
  const [lock] = await sql.rows<{ taken: boolean }>('select pg_try_advisory_xact_lock($1) as taken', COUNTS_LOCK);
  if (!lock?.taken) return 0;
  const [row] = await sql.rows<{ changes: number } & Record<'clusters' | 'namespaces' | 'owners', string>>(FOLD, most);
  if (!row) return 0;
  await sql.send(
    `with clusters as (delete from cluster_counts where ctid = any($1::text::tid[])),
       namespaces as (delete from namespace_counts where ctid = any($2::text::tid[]))
     delete from owner_counts where ctid = any($3::text::tid[])`,
    row.clusters,
    row.namespaces,
    row.owners,
  );
  return row.changes;
}

/** Folds some of the changes, unless another process is doing so. True if more are waiting. */
export async function foldCounts({ routine }: Database, most = CHANGES_A_STEP): Promise<boolean> {
  const waiting = await routine.read((sql) => sql.rows('select from count_changes limit 1'));
  return waiting.length > 0 && (await routine.unsyncedTransaction((sql) => foldStep(sql, most))) === most;
}

/** Counts every row again. It is for tables that were written with the triggers off. */
export async function recount(sql: Sql): Promise<void> {
  await sql.rows('select recount()');
}
