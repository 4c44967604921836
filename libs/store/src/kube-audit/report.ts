import { type KubeAuditReport, UsageError, canonicalJson, iso } from '#contracts';
import { FAR_MS, type KubeRequest, cutDown, requestOf } from '#forensics';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { hashed, json, millis } from '../db/values.js';
import { readFitting } from './fitting.js';
import { settleWaiting } from './upkeep.js';

/** By watched kind, the time up to which its events are recorded. */
async function readProgress(sql: Sql, cluster: string): Promise<Map<string, number>> {
  const rows = await sql.rows<{ kind: string; heard: string }>(
    `select kind, ${millis('heard_at')} as heard from streams where cluster = $1 and phase <> 'stopped'`,
    cluster,
  );
  return new Map(rows.map(({ kind, heard }) => [kind, Number(heard)]));
}

/** Stores the requests among a cluster's audit events that fit a recorded deletion or relabel, or may yet do so. */
export async function reportKubeAudit(sql: Sql, cluster: string, events: readonly unknown[]): Promise<KubeAuditReport> {
  const catalogue = (await readCatalogues(sql, [cluster])).get(cluster);
  if (!catalogue)
    throw new UsageError(`no watcher has reported a cluster ${cluster}; use a name from \`gleaner cluster list\``);
  const requests = events.flatMap((given) => {
    const event = cutDown(given);
    return (event && requestOf(event, catalogue)) ?? [];
  });
  // Before the events are read, so that one which is recorded in between is not missed by both.
  const progress = await readProgress(sql, cluster);
  const fitting = await readFitting(sql, cluster, requests);
  const isEarly = ({ kind, answeredAt }: KubeRequest): boolean =>
    (progress.get(kind) ?? Infinity) < answeredAt + FAR_MS;
  const rows = requests
    .filter((each) => fitting.has(each) || isEarly(each))
    .map((request) => ({
      request,
      time: iso(request.answeredAt),
      // A client can choose its own audit ID, so that alone would let one request hide another.
      digest: hashed(canonicalJson(request)),
      waits: !fitting.has(request),
    }));
  // In one order, since the webhook and an import may bring the same events at once.
  const stored = await sql.rows<{ waits: boolean }>(
    `insert into kube_requests (cluster, answered_at, digest, kind, namespace, name, deletes, request, waiting_since)
     select $1, time, digest, request ->> 'kind', request ->> 'namespace', request ->> 'name', (request -> 'deletes')::boolean,
       request, case when waits then $3::timestamptz end
     from jsonb_to_recordset($2::text::jsonb) as r(time timestamptz, digest bigint, request jsonb, waits boolean)
     order by time, digest
     on conflict do nothing returning waiting_since is not null as waits`,
    cluster,
    json(rows),
    iso(await sql.now()),
  );
  await settleWaiting(sql, cluster);
  const waiting = stored.filter(({ waits }) => waits).length;
  return {
    added: stored.length - waiting,
    waiting,
    known: rows.length - stored.length,
    ignored: events.length - rows.length,
  };
}
