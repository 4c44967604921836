// What the windows in force are made from. It is one row, which the planners lock to change it.
import { type PolicyObject, type WindowEntry, iso } from '#contracts';
import type { DeletionWindow } from '#ownership';
import type { Sql } from '../db/database.js';
import { json, likePattern } from '../db/values.js';

/** How far the policy cluster's DeletionWindow objects have been read. It is stored as JSON. */
export interface WindowReading {
  readonly cluster: string;
  /** Whether the cluster has the CRD. Undefined until a watcher has said. */
  installed?: boolean;
  /** The id of the list that is under way. */
  openReading?: string | null;
  recentReadings: string[];
  /** The last finished list. */
  objects: PolicyObject[];
  /** When that was. Undefined if none has finished since a planner started. */
  readAt?: number;
  problem?: string;
}

export interface WindowSources {
  /** The windows in the planner's files. */
  readonly files: readonly WindowEntry[];
  readonly reading: WindowReading | null;
}

/** Take it after the lock of the policies' sources, and before any cluster's row. */
export async function lockWindowSources(sql: Sql): Promise<WindowSources> {
  const [row] = await sql.rows<WindowSources>(
    'insert into window_sources default values on conflict (one) do update set one = true returning files, reading',
  );
  return row ?? { files: [], reading: null };
}

export async function readWindowReading(sql: Sql): Promise<WindowReading | undefined> {
  const [row] = await sql.rows<Pick<WindowSources, 'reading'>>('select reading from window_sources');
  return row?.reading ?? undefined;
}

/** The policy cluster, if it has any windows. */
export async function readWindowCluster(sql: Sql): Promise<{ cluster: string; settledAt: Date } | undefined> {
  const [row] = await sql.rows<{ cluster: string; settledAt: Date }>(
    `select reading ->> 'cluster' as cluster, settled_at as "settledAt" from window_sources where reading -> 'objects' <> '[]'`,
  );
  return row;
}

export interface Settlement extends WindowSources {
  readonly revision: string;
  readonly entries: readonly WindowEntry[];
  readonly closed: readonly DeletionWindow[];
  /** When time alone may next change any of this. */
  readonly settleAt: number;
}

export async function writeSettlement(sql: Sql, settlement: Settlement): Promise<void> {
  const { files, reading, revision, entries, closed, settleAt } = settlement;
  await sql.rows(
    `update window_sources set files = $1::text::jsonb, reading = $2::text::jsonb, revision = $3, entries = $4::text::jsonb,
       settled_at = $5, settle_at = $6`,
    json(files),
    reading && json(reading),
    revision,
    json(entries),
    await sql.timestamp(),
    iso(settleAt),
  );
  await sql.rows('delete from closed_windows');
  await sql.rows(
    `insert into closed_windows select * from jsonb_to_recordset($1::text::jsonb)
       as w(position integer, name text, clusters text[], policies text[])`,
    json(
      closed.map(({ name, clusters, policies }, position) => ({
        position,
        name,
        clusters: clusters.map(likePattern),
        policies: policies.map(likePattern),
      })),
    ),
  );
}
