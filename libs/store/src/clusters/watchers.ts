import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { SILENT_AFTER_SECONDS } from './blindness.js';

const FORGET_AFTER_MS = 86_400_000;

/** Changes with a restart or a failover of Postgres, and with any way of loading a dump. */
const INCARNATION = `extract(epoch from pg_postmaster_start_time()) || '/' || pg_relation_filenode('watchers')`;

/**
 * Whether this very database has taken in a heartbeat of the cluster. That transaction detects and pauses a
 * restored database. Until then it may lack a pause or a rejection, so nothing is written to the cluster.
 */
export const isCurrent = (cluster: string): string =>
  `exists (select from watchers w where w.cluster = ${cluster} and w.incarnation = ${INCARNATION})`;

export interface Heartbeat {
  readonly cluster: string;
  readonly watcher: string;
  readonly policies?: string;
  readonly catalogue?: string;
  readonly blind?: string;
  readonly leaving?: true;
  readonly noBackupKey?: true;
}

/** Goes by the time of arrival, so that a watcher's clock does not matter. One that leaves counts as silent at once. */
export async function writeHeartbeats(sql: Sql, beats: readonly Heartbeat[]): Promise<void> {
  if (beats.length === 0) return;
  const last = new Map(beats.map((beat) => [`${beat.watcher}/${beat.cluster}`, beat]));
  await sql.send(
    `insert into watchers (cluster, id, policies, catalogue_digest, blind, no_backup_key, heard_at, incarnation)
     select cluster, watcher, policies, catalogue, blind, "noBackupKey",
       case when leaving then $3::timestamptz else $2::timestamptz end, ${INCARNATION}
     from jsonb_to_recordset($1::text::jsonb) as b(cluster text, watcher text, policies text, catalogue text, blind text, leaving boolean,
       "noBackupKey" boolean)
     on conflict (cluster, id) do update set
       policies = excluded.policies, catalogue_digest = excluded.catalogue_digest, blind = excluded.blind,
       no_backup_key = excluded.no_backup_key, heard_at = excluded.heard_at, incarnation = excluded.incarnation`,
    json([...last.values()]),
    await sql.timestamp(),
    await sql.timestamp(-1000 * SILENT_AFTER_SECONDS - 1),
  );
}

/** The last watcher heard in each cluster, unless it is silent. */
export const ALIVE = `(
  select distinct on (cluster) * from watchers
  where heard_at > $1::timestamptz - interval '${SILENT_AFTER_SECONDS} seconds' order by cluster, heard_at desc
)`;

export interface Relist {
  readonly cluster: string;
  readonly watcher: string;
  readonly kind?: string;
  /** Those that the planner has seen of the stream. */
  readonly epochs?: string[];
  readonly streams?: { kind: string; epochs: string[] }[];
}

/** What the live watchers hold, beside what the planner has of their catalogues. */
export async function readLiveWatchers(
  sql: Sql,
): Promise<(Relist & { policies: string | null; catalogueLost: boolean })[]> {
  return sql.rows(
    `select w.cluster, w.id as watcher, w.policies,
       (w.catalogue_digest is not null and w.catalogue_digest is distinct from c.published_digest
         and c.offered_fingerprint is null and not c.retired) as "catalogueLost"
     from ${ALIVE} w join clusters c on c.name = w.cluster order by w.cluster`,
    await sql.timestamp(),
  );
}

export async function forgetOldWatchers(sql: Sql): Promise<void> {
  await sql.send('delete from watchers where heard_at < $1::timestamptz', await sql.timestamp(-FORGET_AFTER_MS));
}
