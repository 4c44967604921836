// Advisory locks, which last until the transaction ends. To avoid deadlocks, take them in this order: intake, a partition,
// judging, clusters, budgets.
import { iso } from '#contracts';
import { POLICIES_DUE, windowsDue } from '../queue/unsettled.js';
import type { Sql } from './connection.js';
import { hashed } from './values.js';

export const lockKey = (name: string): number => hashed(`gleaner/${name}`);

const take = async (sql: Sql, how: string, name: string): Promise<boolean> =>
  (await sql.rows<{ taken: unknown }>(`select ${how}($1::bigint) as taken`, lockKey(name)))[0]?.taken !== false;

export const lockMigrations = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'migrations');

/** Waits until no batch of events is being taken in, and keeps it so. Take it before `lockJudging`. */
export const lockIntake = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'intake');

/** Held while the search index is changed. */
export const lockSearchIndex = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'the search index');

/**
 * Waits until no cluster is claimed, and keeps it so. It stops the whole fleet, so it is only for what is rare and
 * concerns all clusters, such as a change of policies.
 */
export async function lockJudging(sql: Sql): Promise<void> {
  const [row] = await sql.rows<{ now: Date }>(
    'select clock_timestamp() as now from pg_advisory_xact_lock($1::bigint)',
    lockKey('judging'),
  );
  sql.noteTime(row?.now);
}

/** Postgres has room for this many locks for each connection. */
const MOST_CLUSTERS_LOCKED = 64;

const keyOfCluster = (name: string): number => lockKey(`cluster/${name}`);

/** In one order for everyone. */
const takeAll = (sql: Sql, keys: readonly number[]): Promise<{ now: Date }[]> =>
  sql.rows(
    'select clock_timestamp() as now from unnest($1::bigint[]) as key, pg_advisory_xact_lock(key)',
    keys.toSorted((a, b) => a - b),
  );

/** Waits until no planner has claimed these clusters, and keeps it so. */
export async function lockClusters(sql: Sql, names: readonly string[]): Promise<void> {
  if (names.length > MOST_CLUSTERS_LOCKED) return lockJudging(sql);
  await take(sql, 'pg_advisory_xact_lock_shared', 'judging');
  sql.noteTime((await takeAll(sql, names.map(keyOfCluster))).at(-1)?.now);
}

export interface Claim {
  /** Those that nobody else held. */
  readonly clusters: readonly string[];
  /** A change of policies or windows has been taken in, or is due, and is not in force yet. */
  readonly isUnsettled: boolean;
}

/** Locks those of the clusters that are free. Only its holder spreads a cluster's keys, judges it or advances its plans. */
export async function claimClusters(sql: Sql, names: readonly string[]): Promise<Claim> {
  const [row] = await sql.rows<Claim & { now: Date }>(
    `select array(select name from unnest($2::text[], $3::bigint[]) as c(name, key) where pg_try_advisory_xact_lock(key)) as clusters,
       ${POLICIES_DUE} or ${windowsDue('coalesce($4::timestamptz, clock_timestamp())')} as "isUnsettled", clock_timestamp() as now
     from pg_advisory_xact_lock_shared($1::bigint)`,
    lockKey('judging'),
    names,
    names.map(keyOfCluster),
    iso(sql.knownTime) ?? null,
  );
  sql.noteTime(row?.now);
  return { clusters: row?.clusters ?? [], isUnsettled: row?.isUnsettled ?? false };
}

/** `budget.owners` counts across clusters, so these are held from that count until the commit. Take them all at once. */
export async function lockBudgets(sql: Sql, policies: readonly string[]): Promise<void> {
  if (policies.length === 0) return;
  await takeAll(
    sql,
    policies.map((name) => lockKey(`budget/${name}`)),
  );
}
