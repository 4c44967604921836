import { type BlindSpell, iso } from '#contracts';
import type { BlindPeriod } from '#ownership';
import type { Sql } from '../db/database.js';
import { whyBlind } from './blindness.js';
import { json } from '../db/values.js';
import type { StreamName } from './streams.js';

/** The newest are returned. */
const MOST_PERIODS_A_READ = 1000;

export async function addBlindPeriods(sql: Sql, periods: readonly (StreamName & BlindPeriod)[]): Promise<void> {
  if (periods.length === 0) return;
  await sql.send(
    `insert into blind_spells select * from jsonb_to_recordset($1::text::jsonb)
       as p(cluster text, kind text, since timestamptz, until timestamptz, reason text)`,
    json(periods.map((period) => ({ ...period, since: iso(period.since), until: iso(period.until) }))),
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
