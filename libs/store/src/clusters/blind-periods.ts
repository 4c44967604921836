import { type BlindSpell, iso } from '#contracts';
import type { BlindPeriod } from '#ownership';
import type { Sql } from '../db/database.js';
import { json, storable } from '../db/values.js';
import { whyBlind } from './blindness.js';
import type { StreamName } from './streams.js';

/** The newest are returned. */
const MOST_PERIODS_A_READ = 1000;

export async function addBlindPeriod(sql: Sql, cluster: string, kind: string, period: BlindPeriod): Promise<void> {
  await sql.rows(
    'insert into blind_spells values ($1, $2, $3, $4, $5)',
    cluster,
    kind,
    iso(period.since) ?? null,
    iso(period.until),
    storable(period.reason),
  );
}

/** The blind periods of some streams that overlap a period, oldest first. One that lasts still has no `until`. */
export async function readBlindPeriods(
  sql: Sql,
  streams: readonly StreamName[],
  from: number | undefined,
  to: number | undefined,
): Promise<BlindSpell[]> {
  // They may be the streams of an owner outside the caller's scope.
  const rows = await sql.unscoped.rows<StreamName & { since: Date | null; until: Date | null; reason: string }>(
    `with wanted as (select distinct * from jsonb_to_recordset($1::text::jsonb) as w(cluster text, kind text))
     select * from (
       select cluster, kind, since, until, reason from wanted join blind_spells using (cluster, kind)
       where until >= coalesce($2::timestamptz, '-infinity')
       union all
       select cluster, kind, nullif(s.heard_at, 'epoch'), null, reason
       from wanted join streams s using (cluster, kind), lateral (select ${whyBlind('$4')} as reason offset 0) b where reason is not null
     ) periods
     where since is null or since <= coalesce($3::timestamptz, 'infinity')
     order by until desc limit ${MOST_PERIODS_A_READ}`,
    json(streams.map(({ cluster, kind }) => ({ cluster, kind }))),
    iso(from) ?? null,
    iso(to) ?? null,
    await sql.timestamp(),
  );
  return rows.reverse().map((row) => ({ ...row, since: row.since?.toISOString(), until: row.until?.toISOString() }));
}
