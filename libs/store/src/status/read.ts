import { MOST_BLIND_STREAMS_LISTED, type Status, type StatusQuery, groupBy } from '#contracts';
import { CLUSTERS_WITH_WATCHER, readBlindness, whyClusterBlind } from '../clusters/blindness.js';
import { countVerdicts } from '../counts/findings.js';
import { countPlansByState } from '../counts/plans.js';
import { countQueued } from '../counts/queue.js';
import { readClusterTotals, readStreamStatus } from '../counts/streams.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { countUnreadCascades, readFailedPutBacks, readFailures } from '../deletions/failures.js';
import { listPauses } from '../pauses/pauses.js';
import { readPolicies } from '../policies/policies.js';
import { readPolicyOrigins } from '../policies/status.js';
import { readWindowStates } from '../windows/states.js';
import { countTouchedKeys, readMessageCounts } from './lag.js';
import { readPolicyWarnings } from './warnings.js';

type ClusterStatus = Status['clusters'][number];

async function readClusterStatus(sql: Sql, query: StatusQuery): Promise<ClusterStatus[]> {
  const clusters = await sql.rows<Omit<ClusterStatus, 'streams' | 'totals' | 'heardAt'> & { heardAt: Date | null }>(
    `select c.name, c.fingerprint, w.heard_at as "heardAt", ${whyClusterBlind('$1')} as blind, w.no_backup_key as "noBackupKey",
       (select nullif(count(*), 0)::integer from owner_backups
        where cluster = c.name and sealed is null and left_at is null) as "ownersTooLarge"
     from ${CLUSTERS_WITH_WATCHER} where not c.retired order by c.name`,
    await sql.timestamp(),
  );
  const totals = await readClusterTotals(sql);
  const troubled = clusters.filter(({ name, blind }) => !blind && totals.get(name)?.blind).map(({ name }) => name);
  const blindIn = { clusters: troubled, most: Math.ceil(MOST_BLIND_STREAMS_LISTED / troubled.length) };
  const streams = groupBy(
    await readStreamStatus(sql, query.streams === 'blind' ? blindIn : undefined),
    ({ cluster }) => cluster,
  );
  return clusters.map(({ heardAt, ...row }) => ({
    ...present(row),
    heardAt: heardAt?.toISOString(),
    totals: totals.get(row.name) ?? { streams: 0, blind: 0, listing: 0, objects: 0 },
    streams: (streams.get(row.name) ?? []).map(({ cluster, ...stream }) => stream),
  }));
}

async function readPolicyStatus(sql: Sql): Promise<Pick<Status, 'policies' | 'policyCluster'>> {
  const { policies } = await readPolicies(sql);
  const warnings = await readPolicyWarnings(sql, policies);
  const { sourceOf, policyCluster } = await readPolicyOrigins(sql);
  const verdicts = groupBy(await countVerdicts(sql, await readBlindness(sql)), ({ policy }) => policy);
  return {
    policies: policies.map((policy, i) => {
      const findings: Record<string, number> = {};
      for (const { verdict, count } of verdicts.get(policy.name) ?? [])
        findings[verdict] = (findings[verdict] ?? 0) + count;
      const { name, mode, digest } = policy;
      return { name, mode, digest, source: sourceOf(policy), warnings: warnings[i] ?? [], findings };
    }),
    policyCluster,
  };
}

/** Call it in a snapshot. It reads no row for each object, finding or plan. */
export async function readStatus(sql: Sql, query: StatusQuery = {}): Promise<Status> {
  const { messages, unreadable } = await readMessageCounts(sql);
  const windows = await readWindowStates(sql);
  return {
    clusters: await readClusterStatus(sql, query),
    ...(await readPolicyStatus(sql)),
    plans: await countPlansByState(sql),
    pauses: await listPauses(sql),
    windows: windows.length > 0 ? windows : undefined,
    lag: {
      messages,
      keys: await countTouchedKeys(sql),
      objects: await countQueued(sql),
      cascades: await countUnreadCascades(sql),
    },
    failures: await readFailures(sql),
    failedPutBacks: await readFailedPutBacks(sql),
    unreadableMessages: unreadable,
  };
}
