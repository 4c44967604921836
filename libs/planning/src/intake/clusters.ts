import {
  type ClusterMessage,
  type EventMessage,
  GLEANER_ACTOR,
  type AuditEntry,
  type Typed,
  digestOf,
  groupBy,
} from '#contracts';
import { clusterKey, keysOfKind, mergeCatalogue } from '#ownership';
import {
  type ClusterRow,
  type Sql,
  appendEvents,
  meetClusters,
  offerFingerprint,
  readCatalogue,
  readClusters,
  touchKeys,
  writeCatalogue,
  writeHeartbeats,
} from '#store';

/** The clusters that the messages name. New ones are added. */
export function registerClusters(
  sql: Sql,
  messages: readonly EventMessage[],
  known: Map<string, ClusterRow>,
): Promise<Map<string, ClusterRow>> {
  const seen = new Map<string, string | undefined>();
  for (const { data } of messages)
    seen.set(data.cluster, seen.get(data.cluster) ?? ('fingerprint' in data ? data.fingerprint : undefined));
  return meetClusters(sql, seen, known);
}

async function takeCatalogue(
  sql: Sql,
  { data, time }: Typed<'dev.gleaner.cluster.catalogue'>,
  trail: AuditEntry[],
): Promise<void> {
  const { cluster } = data;
  const row = (await readClusters(sql, [cluster])).get(cluster);
  if (!row || row.retired) return;
  const at = { time: Date.parse(time), cluster };

  const offered = data.fingerprint === row.fingerprint ? null : data.fingerprint;
  if (offered !== row.offeredFingerprint) {
    await offerFingerprint(sql, cluster, offered);
    await appendEvents(sql, [{ ...at, type: 'cluster.fingerprint', data: { known: row.fingerprint, offered } }]);
    const message = offered
      ? `another cluster (${offered}) answers under this name; it is blind until a person accepts it`
      : 'the known cluster answers under this name again';
    trail.push({ actor: GLEANER_ACTOR, action: 'ClusterChange', outcome: 'Done', cluster, message });
  }
  if (offered || digestOf(data.catalogue) === row.publishedDigest) return;

  const before = await readCatalogue(sql, row);
  const after = mergeCatalogue(before, data.catalogue);
  await writeCatalogue(sql, cluster, after, data.catalogue);
  await appendEvents(sql, [{ ...at, type: 'cluster.catalogue', data: { ...after, fingerprint: data.fingerprint } }]);
  const unchanged = new Set(before?.kinds.map(digestOf));
  const changed = after.kinds.filter((info) => !unchanged.has(digestOf(info)));
  await touchKeys(sql, [clusterKey(cluster), ...changed.flatMap((info) => keysOfKind(cluster, info))], [cluster]);
}

/** Returns the audit records, which the caller appends last. */
export async function takeClusterMessages(sql: Sql, messages: readonly ClusterMessage[]): Promise<AuditEntry[]> {
  const trail: AuditEntry[] = [];
  const catalogues = groupBy(
    messages.filter((each) => each.type === 'dev.gleaner.cluster.catalogue'),
    ({ data }) => data.cluster,
  );
  // A turn updates the clusters' rows in the same order, which avoids a deadlock.
  for (const cluster of [...catalogues.keys()].sort())
    for (const message of catalogues.get(cluster) ?? []) await takeCatalogue(sql, message, trail);
  await writeHeartbeats(
    sql,
    messages.flatMap(({ type, data }) => (type === 'dev.gleaner.cluster.heartbeat' ? [data] : [])),
  );
  return trail;
}
