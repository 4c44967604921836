import { iso } from '#contracts';
import type { Answers, DeletionWindow, Policy } from '#ownership';
import { readCatalogue } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import type { ClusterRow } from '../db/entities.js';
import { needsLook } from '../plans/advance.js';
import { compiledPolicies, readPolicies } from '../policies/policies.js';
import { compiledWindows, readWindows } from '../windows/windows.js';

/** What judging and advancing need to know besides the objects. */
export interface TurnSetting {
  readonly policies: readonly Policy[];
  readonly windows: readonly DeletionWindow[];
  /** Those of the clusters whose kinds are known. */
  readonly clusters: ReadonlyMap<string, Exclude<Answers['cluster'], { blind: string }>>;
  /** Those in which a plan has changed, or may start. */
  readonly waiting: readonly string[];
}

type Row = ClusterRow & { policies: string | null; windows: string | null; waiting: boolean };

/**
 * Policies, windows and catalogues are kept by their revisions, so this is usually one statement. Call it after taking
 * from the queues, never before: a catalogue that is older than an entry would swallow the change that queued it.
 */
export async function readSetting(sql: Sql, names: readonly string[], now: number): Promise<TurnSetting> {
  const rows = await sql.rows<Row>(
    `select given as name, coalesce(retired, false) as retired, catalogue_digest as "catalogueDigest",
       (select revision from policy_sets order by id desc limit 1) as policies, (select revision from window_sources) as windows,
       exists (select from plans p where ${needsLook('given', '$2::timestamptz')} offset 0) as waiting
     from unnest($1::text[]) as given left join lateral (select * from clusters where name = given offset 0) c on true`,
    names,
    iso(now),
  );
  const clusters = new Map<string, Exclude<Answers['cluster'], { blind: string }>>();
  for (const row of rows) {
    const catalogue = await readCatalogue(sql, row);
    if (catalogue) clusters.set(row.name, { catalogue, retired: row.retired });
  }
  const { policies } = compiledPolicies(rows[0]?.policies) ?? (await readPolicies(sql));
  const { windows } = compiledWindows(rows[0]?.windows) ?? (await readWindows(sql));
  return { policies, windows, clusters, waiting: rows.filter(({ waiting }) => waiting).map(({ name }) => name) };
}
