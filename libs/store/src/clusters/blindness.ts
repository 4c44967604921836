import type { Sql } from '../db/database.js';

/** A watcher sends a heartbeat every 5 seconds. */
export const SILENT_AFTER_SECONDS = 30;

/**
 * The streams that are blind at a time, as a subquery with `key`, `cluster`, `kind` and `reason`.
 * Blindness is applied through this whenever a verdict is read, and is never written onto findings.
 */
export const blindStreams = (now: string): string => `(
  select * from (
    select s.cluster || '/' || s.kind as key, s.cluster, s.kind, coalesce(
      case when c.offered_fingerprint is not null then 'another cluster now answers under this name' end,
      case when s.phase = 'stopped' then 'it is not being watched' end,
      case when w.heard_at is null or w.heard_at < ${now}::timestamptz - interval '${SILENT_AFTER_SECONDS} seconds'
        then 'its watcher is silent' end,
      s.blind,
      w.blind,
      case when not s.listed then 'its first list has not finished' end
    ) as reason
    from streams s
    join clusters c on c.name = s.cluster
    left join watchers w on w.cluster = s.cluster and w.id = s.watcher
  ) every_stream where reason is not null
)`;

/** The blind streams by key, as words. A verdict inside a scope may rest on a stream outside it. */
export async function readBlindness(sql: Sql): Promise<Map<string, string>> {
  const rows = await sql.unscoped.rows<{ key: string; cluster: string; kind: string; reason: string }>(
    `select * from ${blindStreams('$1')} b`,
    await sql.timestamp(),
  );
  return new Map(
    rows.map(({ key, cluster, kind, reason }) => [key, `${kind} in cluster ${cluster} is blind: ${reason}`]),
  );
}
