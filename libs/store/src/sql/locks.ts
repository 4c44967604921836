import type { Sql } from '../database.js';
import { hashed } from './values.js';

const take = async (sql: Sql, how: string, name: string): Promise<boolean> =>
  (await sql.rows<{ taken: unknown }>(`select ${how}($1::bigint) as taken`, hashed(`gleaner/${name}`)))[0]?.taken !==
  false;

export const lockMigrations = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'migrations');

/** Waits until no batch of events is being taken in, and keeps it so. Take it before `lockJudging`. */
export const lockIntake = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'intake');
export const shareIntake = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock_shared', 'intake');

/** Keeps a planner that has lost its partition from writing beside the one that has it now. */
export const lockPartition = (sql: Sql, partition: number): Promise<boolean> =>
  take(sql, 'pg_advisory_xact_lock', `partition/${partition}`);

/**
 * Waits until no cluster is being judged, and keeps it so. Whatever looks at the keys read, reserves a budget or
 * changes an open plan takes this, so that no judgement in flight can miss it.
 */
export const lockJudging = (sql: Sql): Promise<boolean> => take(sql, 'pg_advisory_xact_lock', 'judging');

/** False when another planner is judging the cluster. */
export async function tryLockCluster(sql: Sql, cluster: string): Promise<boolean> {
  await take(sql, 'pg_advisory_xact_lock_shared', 'judging');
  return take(sql, 'pg_try_advisory_xact_lock', `cluster/${cluster}`);
}
