// Blindness is applied whenever a verdict is read, and is never written onto findings.
import type { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';

/** A watcher sends a heartbeat every 5 seconds. */
export const SILENT_AFTER_SECONDS = 30;

const isSilent = (now: string): string =>
  `(w.heard_at is null or w.heard_at < ${now}::timestamptz - interval '${SILENT_AFTER_SECONDS} seconds')`;

/** Why the stream `s` is blind at a time, or null. */
export const whyBlind = (now: string): string => `(
  select coalesce(
    case when c.offered_fingerprint is not null then 'another cluster now answers under this name' end,
    case when s.phase = 'stopped' then 'it is not being watched' end,
    case when ${isSilent(now)} then 'its watcher is silent' end,
    s.blind,
    w.blind,
    case when not s.listed then 'its first list has not finished' end)
  from clusters c left join watchers w on w.cluster = s.cluster and w.id = s.watcher where c.name = s.cluster
)`;

/** Why the whole cluster `c` is blind at a time, or null. `w` is the watcher that was last heard there. */
export const whyClusterBlind = (now: string): string => `coalesce(
  case when c.offered_fingerprint is not null then 'another cluster now answers under this name' end,
  case when ${isSilent(now)} then 'its watcher is silent' end,
  w.blind)`;

export const CLUSTERS_WITH_WATCHER = `clusters c
  left join lateral (select * from watchers where cluster = c.name order by heard_at desc limit 1) w on true`;

/** As the index `streams_not_watched` has it. */
const BLIND_BY_ITSELF = `(phase = 'stopped' or blind is not null or not listed)`;

const watcherOfStreams = (which: 'min' | 'max'): string =>
  `(select ${which}(watcher) from streams where cluster = c.name and phase <> 'stopped')`;

/**
 * The streams that are blind at a time, as a subquery with `key`, `cluster`, `kind`, `phase`, `listed` and `reason`.
 * It does not go through the streams of a cluster in which one sound watcher has them all.
 */
export const blindStreams = (now: string): string => `(
  select * from (
    select s.cluster || '/' || s.kind as key, s.cluster, s.kind, s.phase, s.listed, ${whyBlind(now)} as reason from (
      select cluster, kind, watcher, phase, listed, blind from streams where ${BLIND_BY_ITSELF}
      union all
      select others.* from (
        select name from clusters c
        where offered_fingerprint is not null or not exists (
          select from watchers w
          where w.cluster = c.name and w.blind is null and not ${isSilent(now)}
            and w.id || '' = ${watcherOfStreams('min')} and w.id || '' = ${watcherOfStreams('max')} offset 0)
        offset 0
      ) c, lateral (
        select cluster, kind, watcher, phase, listed, blind from streams where cluster = c.name and not ${BLIND_BY_ITSELF} offset 0
      ) others
    ) s offset 0
  ) doubtful where reason is not null
)`;

/** Whether one of the streams of a finding's basis is blind at a time. It reads only those. A kind has no slash. */
export const restsOnBlind = (basis: string, now: string): string => `exists (
  select from unnest(${basis}) key, split_part(reverse(key), '/', 1) last_part, lateral (
    select * from streams where cluster = left(key, -1 - length(last_part)) and kind = reverse(last_part) offset 0) s
  where ${whyBlind(now)} is not null)`;

/** The blind streams by key, as words. */
export type Blindness = ReadonlyMap<string, string>;

/** A verdict inside a scope may rest on a stream outside it. */
export async function readBlindness(sql: Sql): Promise<Map<string, string>> {
  const rows = await sql.unscoped.rows<{ key: string; cluster: string; kind: string; reason: string }>(
    `select key, cluster, kind, reason from ${blindStreams('$1')} b`,
    await sql.timestamp(),
  );
  return new Map(
    rows.map(({ key, cluster, kind, reason }) => [key, `${kind} in cluster ${cluster} is blind: ${reason}`]),
  );
}

/** `&&` compares every pair, so with more blind streams than this, Postgres is made to look each one up in a hash. */
const MOST_COMPARED = 50;

/** `restsOnBlind` for many findings at once, and blindness that has been read. Not for a prepared statement. */
export function restsOnAny(basis: string, blindness: Blindness, where: Conditions): string {
  if (blindness.size === 0) return 'false';
  const keys = `${where.bind([...blindness.keys()])}::text[]`;
  return blindness.size <= MOST_COMPARED
    ? `${basis} && ${keys}`
    : `exists (select from unnest(${basis}) key where key = any(${keys}))`;
}
