import { type AuditEntry, type ClusterDecision, type Decided, type KnownCluster, UserError } from '#contracts';
import { clusterKey, keysOfKind } from '#ownership';
import { appendAudit } from '../audit/append.js';
import type { Sql } from '../db/database.js';
import { ClusterRow } from '../db/entities.js';
import { lockIntake, lockJudging } from '../db/locks.js';
import type { Deletion } from '../deletions/intents.js';
import { appendEvents } from '../log/events.js';
import { cancelPlans } from '../plans/write-state.js';
import { touchKeys } from '../queue/queue.js';
import { readCatalogue, readClusters } from './clusters.js';

export async function listClusters(sql: Sql): Promise<KnownCluster[]> {
  return [...(await readClusters(sql)).values()].map(({ name, retired, fingerprint, offeredFingerprint }) => ({
    name,
    state: retired ? 'Retired' : offeredFingerprint ? 'Replaced' : 'Active',
    fingerprint: fingerprint ?? undefined,
    offeredFingerprint: offeredFingerprint ?? undefined,
  }));
}

async function lockCluster(sql: Sql, name: string): Promise<ClusterRow> {
  await lockIntake(sql);
  await lockJudging(sql);
  const row = (await readClusters(sql, [name])).get(name);
  if (!row) throw new UserError(`there is no cluster ${name}; \`gleaner cluster list\` names them`);
  return row;
}

/**
 * The cluster's objects stop being facts, but do not count as deleted, so they orphan nothing. Their rows and events
 * stay, for the plans and the history that name them. Returns the audit records for the intents left open.
 */
async function forget(sql: Sql, row: ClusterRow, why: string): Promise<AuditEntry[]> {
  const [{ name }, now] = [row, await sql.timestamp()];
  await sql.rows(
    `with gone as (
       update objects set forgotten = true, lived_until = coalesce(lived_until, since), gone_at = coalesce(gone_at, $2)
       where cluster = $1 and not forgotten returning id
     )
     insert into dirty (cluster, object_id) select $1, id from gone`,
    name,
    now,
  );
  await cancelPlans(sql, { cluster: name }, why);
  const abandoned = await sql.rows<{ entry: Deletion }>(
    `update intents set state = 'Refused', time = $2 where cluster = $1 and state = 'Open' returning entry`,
    name,
    now,
  );
  const kinds = (await readCatalogue(sql, row))?.kinds ?? [];
  await touchKeys(sql, [clusterKey(name), ...kinds.flatMap((info) => keysOfKind(name, info))], [name]);
  return abandoned.map(({ entry }) => ({
    ...entry,
    outcome: 'Failed',
    message: `${why}, so the outcome cannot be known`,
  }));
}

async function record(
  sql: Sql,
  type: 'cluster.accepted' | 'cluster.retired',
  { cluster, fingerprint, reason }: ClusterDecision,
  actor: string,
  message: string,
  earlier: readonly AuditEntry[],
): Promise<Decided> {
  await appendEvents(sql, [{ type, time: await sql.now(), cluster, data: { fingerprint, actor, reason } }]);
  await appendAudit(sql, [...earlier, { actor, action: 'ClusterChange', outcome: 'Done', cluster, reason, message }]);
  return { changed: true, messages: [message] };
}

/** Accepts the cluster that now answers under the name as the real one, or brings a retired name back. */
export async function acceptCluster(sql: Sql, decision: ClusterDecision, actor: string): Promise<Decided> {
  const row = await lockCluster(sql, decision.cluster);
  const { name, offeredFingerprint: fingerprint } = row;
  if (!row.retired && fingerprint === null)
    throw new UserError(`cluster ${name} has the fingerprint that Gleaner knows; there is nothing to accept`);
  if (decision.fingerprint !== undefined && decision.fingerprint !== fingerprint)
    throw new UserError(
      `the new fingerprint of ${name} is ${fingerprint ?? 'none'}; check \`gleaner cluster list\` again`,
    );

  const trail = await forget(sql, row, 'its cluster was replaced');
  const acceptedAt = new Date(await sql.now());
  await sql.manager.update(
    ClusterRow,
    { name },
    { fingerprint, offeredFingerprint: null, retired: false, publishedDigest: null, acceptedAt },
  );
  await sql.rows(
    `update streams set phase = 'broken', listed = false, relist_after = null, blind = 'the accepted cluster has yet to be listed' where cluster = $1`,
    name,
  );
  const message = `cluster ${name} is accepted${fingerprint ? ` as ${fingerprint}` : ''}; the links witnessed in it before are forgotten`;
  return record(sql, 'cluster.accepted', { ...decision, fingerprint: fingerprint ?? undefined }, actor, message, trail);
}

export async function retireCluster(sql: Sql, decision: ClusterDecision, actor: string): Promise<Decided> {
  const row = await lockCluster(sql, decision.cluster);
  const { name } = row;
  if (row.retired) return { changed: false, messages: [`cluster ${name} was retired already`] };
  const trail = await forget(sql, row, 'its cluster was retired');
  await sql.manager.update(ClusterRow, { name }, { retired: true, offeredFingerprint: null });
  await sql.rows(`update streams set phase = 'stopped', listed = false, blind = null where cluster = $1`, name);
  const message = `cluster ${name} is retired; what its owners had in other clusters is now stray, and waits for a person`;
  return record(sql, 'cluster.retired', decision, actor, message, trail);
}
