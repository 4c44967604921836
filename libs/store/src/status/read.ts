import type { Status } from '#contracts';
import { unservedWarnings } from '#policy';
import { SILENT_AFTER_SECONDS, blindStreams, readBlindness } from '../clusters/blindness.js';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { countUnreadCascades, readFailedPutBacks, readFailures } from '../deletions/failures.js';
import { listPauses } from '../pauses/pauses.js';
import { SHOWN_STATE } from '../plans/selection.js';
import { readPolicies } from '../policies/policies.js';
import { readPolicyOrigins } from '../policies/status.js';
import { readWindowStates } from '../windows/states.js';

type ClusterStatus = Status['clusters'][number];

async function readClusterStatus(sql: Sql): Promise<ClusterStatus[]> {
  const now = await sql.timestamp();
  const clusters = await sql.rows<Omit<ClusterStatus, 'streams' | 'heardAt'> & { heardAt: Date | null }>(
    `select c.name, c.fingerprint, w.heard_at as "heardAt", coalesce(
       case when c.offered_fingerprint is not null then 'another cluster now answers under this name' end,
       case when w.heard_at is null or w.heard_at < $1::timestamptz - interval '${SILENT_AFTER_SECONDS} seconds'
         then 'its watcher is silent' end,
       w.blind) as blind, w.no_backup_key as "noBackupKey",
       (select nullif(count(*), 0)::integer from owner_backups
        where cluster = c.name and sealed is null and left_at is null) as "ownersTooLarge"
     from clusters c
     left join lateral (select * from watchers where cluster = c.name order by heard_at desc limit 1) w on true
     where not c.retired order by c.name`,
    now,
  );
  const streams = await sql.rows<ClusterStatus['streams'][number] & { cluster: string }>(
    `select s.cluster, s.kind, coalesce(o.objects, 0) as objects, b.reason as blind,
       nullif(not s.listed and s.phase = 'listing', false) as listing
     from streams s
     left join ${blindStreams('$1')} b using (cluster, kind)
     left join (select cluster, kind, count(*)::integer as objects from objects where lived_until is null group by 1, 2) o
       using (cluster, kind)
     where s.phase <> 'stopped' order by s.kind`,
    now,
  );
  const byName = new Map(
    clusters.map(({ heardAt, ...row }): [string, ClusterStatus] => [
      row.name,
      { ...present(row), heardAt: heardAt?.toISOString(), streams: [] },
    ]),
  );
  for (const { cluster, ...stream } of streams) byName.get(cluster)?.streams.push(present(stream));
  return [...byName.values()];
}

export async function readStatus(sql: Sql): Promise<Status> {
  const findings = await sql.rows<{ policy: string; verdict: string; count: number }>(
    `select policy, case when basis && $1::text[] then 'Unknown' else verdict end as verdict, count(*)::integer as count
     from findings group by 1, 2 order by 2`,
    [...(await readBlindness(sql)).keys()],
  );
  const plans = await sql.rows<{ state: string; count: number }>(
    `select ${SHOWN_STATE} as state, count(*)::integer as count from plans p group by 1 order by 1`,
  );
  const [counts] = await sql.rows<{ messages: number; keys: number; objects: number; unreadable: number }>(
    `select (select coalesce(sum(greatest(end_offset - next_offset, 0)), 0)::float8 from offsets) as messages,
       (select coalesce(sum(cardinality(keys) + cardinality(clusters)), 0)::integer from touched) as keys,
       (select count(distinct object_id)::integer from dirty) as objects,
       (select count(*)::integer from unreadable_messages) as unreadable`,
  );
  const catalogues = await readCatalogues(sql);
  const { sourceOf, policyCluster } = await readPolicyOrigins(sql);
  const windows = await readWindowStates(sql);
  return {
    clusters: await readClusterStatus(sql),
    policies: (await readPolicies(sql)).policies.map((policy) => ({
      name: policy.name,
      mode: policy.mode,
      digest: policy.digest,
      source: sourceOf(policy),
      warnings: unservedWarnings(policy, catalogues, sql.scope),
      findings: Object.fromEntries(
        findings.filter((row) => row.policy === policy.name).map((row) => [row.verdict, row.count]),
      ),
    })),
    policyCluster,
    plans: Object.fromEntries(plans.map(({ state, count }) => [state, count])),
    pauses: await listPauses(sql),
    windows: windows.length > 0 ? windows : undefined,
    lag: {
      messages: counts?.messages ?? 0,
      keys: counts?.keys ?? 0,
      objects: counts?.objects ?? 0,
      cascades: await countUnreadCascades(sql),
    },
    failures: await readFailures(sql),
    failedPutBacks: await readFailedPutBacks(sql),
    unreadableMessages: counts?.unreadable ?? 0,
  };
}
