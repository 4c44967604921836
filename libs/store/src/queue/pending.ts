import { iso } from '#contracts';
import type { Sql } from '../db/database.js';
import { clustersToLookAt } from '../plans/advance.js';
import { waits } from '../plans/selection.js';
import { WINDOW_CLOSED } from '../windows/windows.js';
import { POLICIES_DUE, windowsDue } from './unsettled.js';

export interface Pending {
  /** The clusters whose keys were touched, or in which a recheck is due. */
  readonly touchedClusters: readonly string[];
  readonly dirtyClusters: readonly string[];
  /** Those in which a plan has changed, or may start. */
  readonly waitingClusters: readonly string[];
  readonly policiesDue: boolean;
  /** A window may have opened or closed. */
  readonly windowsDue: boolean;
  /** There may be a command to send. */
  readonly outgoing: boolean;
  /** The database's time. */
  readonly now: number;
}

const NOW = '(select coalesce($1::timestamptz, clock_timestamp()))';

/** It skips through the index from one cluster to the next, and so reads one row for each that has any. */
const clustersIn = (table: string): string => `(
  with recursive found(name) as (
    select min(cluster) from ${table}
    union all select (select min(cluster) from ${table} where cluster > name) from found where name is not null
  ) select name from found where name is not null)`;

const PENDING = `select
  array(${clustersIn('touched')} union select cluster from readers where recheck_at <= ${NOW}) as "touchedClusters",
  array${clustersIn('dirty')} as "dirtyClusters",
  array${clustersToLookAt(NOW)} as "waitingClusters",
  ${POLICIES_DUE} as "policiesDue",
  ${windowsDue(NOW)} as "windowsDue",
  exists (select from plans p where state = 'Running' and not ${WINDOW_CLOSED}) or
    exists (select from plans p where inspect_at <= ${NOW} and ${waits(NOW)}) or
    exists (select from marks where due_at <= ${NOW}) or
    exists (select from unsticks where state in ('Pending', 'Intended')) or
    exists (select from restore_items where state = 'Pending') as outgoing,
  ${NOW} as now`;

/** What there is to do, in one query that reads nothing of a cluster with no work. */
export async function readPending(sql: Sql): Promise<Pending> {
  const [row] = await sql.rows<Omit<Pending, 'now'> & { now: Date }>(PENDING, iso(sql.knownTime) ?? null);
  return { ...row!, now: row!.now.getTime() };
}
