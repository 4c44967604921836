import { iso, streamKey } from '#contracts';
import { readBlindPeriods } from '../../clusters/blind-periods.js';
import { readBlindness } from '../../clusters/blindness.js';
import type { StreamName } from '../../clusters/streams.js';
import type { Sql } from '../../db/database.js';

/** A watcher that falls silent leaves no event. The planner notices this long after the stream's last message. */
const SURELY_NOTICED_MS = 120_000;

export function streamOf(key: string): StreamName {
  const slash = key.lastIndexOf('/');
  return { cluster: key.slice(0, slash), kind: key.slice(slash + 1) };
}

async function hadSaidSo(sql: Sql, { cluster, kind }: StreamName, at: number): Promise<boolean> {
  const [last] = await sql.rows<{ type: string }>(
    `select type from events
     where uid is null and cluster = $1 and kind = $2 and type like 'stream.%' and time + interval '0' <= $3::timestamptz
     order by id desc limit 1`,
    cluster,
    kind,
    iso(at),
  );
  return last !== undefined && last.type !== 'stream.listed';
}

/** Which of some streams were known to be blind at a time, by key and in words. A blind period begins before it is known. */
export async function readBlindnessAt(sql: Sql, keys: readonly string[], at?: number): Promise<Map<string, string>> {
  if (at === undefined) return readBlindness(sql);
  const blindness = new Map<string, string>();
  for (const { cluster, kind, since, reason } of await readBlindPeriods(sql, keys.map(streamOf), at, at))
    if (at - Date.parse(since ?? '') > SURELY_NOTICED_MS || (await hadSaidSo(sql, { cluster, kind }, at)))
      blindness.set(streamKey(cluster, kind), `${kind} in cluster ${cluster} is blind: ${reason}`);
  return blindness;
}
