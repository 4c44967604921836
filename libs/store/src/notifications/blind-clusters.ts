// The recorded state says why a cluster is blind, but not since when. A row here keeps that across restarts and replicas.
import type { ClusterNotificationType, NotifiedCluster, PendingNotification } from '#contracts';
import { CLUSTERS_WITH_WATCHER, blindStreams, whyClusterBlind } from '../clusters/blindness.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

/** Longer than a rollout of the watcher, or a restart of an API server. */
export const BLIND_PATIENCE_MS = 300_000;

export interface BlindnessChange extends NotifiedCluster {
  /** `began` and `passed` send nothing. `passed` ends a blind period that was too short to report, or a retired cluster's. */
  readonly change: 'began' | 'passed' | ClusterNotificationType;
}

/** A cluster is blind when `gleaner status` says so of it, or of every kind that is watched in it. */
export async function readBlindnessChanges(sql: Sql): Promise<BlindnessChange[]> {
  const rows = await sql.rows<Omit<BlindnessChange, 'blindSince'> & { since: Date }>(
    `with all_blind as materialized (
       select cluster, reason from (
         select cluster, min(reason) as reason, count(*) from ${blindStreams('$1')} b where phase <> 'stopped' group by 1
       ) some_blind
       where count = (select count(*) from streams where cluster = some_blind.cluster and phase <> 'stopped')
     ), current_state as (
       select c.name, coalesce(${whyClusterBlind('$1')}, all_blind.reason) as reason
       from ${CLUSTERS_WITH_WATCHER} left join all_blind on all_blind.cluster = c.name
       where not c.retired
     )
     select * from (
       select name, coalesce(b.since, $1::timestamptz) as since, coalesce(s.reason, b.reason) as reason, case
         when b.name is null then case when s.reason is not null then 'began' end
         when s.reason is null then case when b.told and s.name is not null then 'cluster.seeing' else 'passed' end
         when not b.told and b.since <= $2::timestamptz then 'cluster.blind' end as change
       from current_state s full join blind_clusters b using (name)
     ) every_cluster where change is not null order by name`,
    await sql.timestamp(),
    await sql.timestamp(-BLIND_PATIENCE_MS),
  );
  return rows.map(({ since, ...row }) => ({ ...row, blindSince: since.toISOString() }));
}

export function notificationOfBlindness({
  change: occasion,
  name,
  blindSince,
}: BlindnessChange): PendingNotification[] {
  if (occasion === 'began' || occasion === 'passed') return [];
  return [{ key: `${name}/${occasion}/${blindSince}`, occasion, subject: name, cluster: name }];
}

export async function writeBlindnessChanges(sql: Sql, changes: readonly BlindnessChange[]): Promise<void> {
  if (changes.length === 0) return;
  await sql.rows(
    `with given as (
       select * from jsonb_to_recordset($1::text::jsonb) as g(name text, "blindSince" timestamptz, reason text, change text)
     ), ended as (
       delete from blind_clusters where name in (select name from given where change in ('passed', 'cluster.seeing'))
     )
     insert into blind_clusters
     select name, "blindSince", reason, change = 'cluster.blind' from given where change in ('began', 'cluster.blind')
     on conflict (name) do update set reason = excluded.reason, told = excluded.told`,
    json(changes),
  );
}
