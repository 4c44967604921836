import type { Sql } from '../database.js';
import { PauseRow } from '../entities.js';
import { storable } from './values.js';

/** Whether the plan `p` is paused. */
export const PAUSED = `exists (select from pauses x where x.cluster in ('', p.cluster) and x.policy in ('', p.policy))`;

export const readPauses = (sql: Sql): Promise<PauseRow[]> => sql.manager.find(PauseRow, { order: { time: 'ASC' } });

/** False if that pause was in force already. */
export async function addPause(sql: Sql, pause: Omit<PauseRow, 'time'>): Promise<boolean> {
  const { cluster, policy, actor, reason } = storable(pause);
  const added = await sql.rows(
    'insert into pauses values ($1, $2, $3, $4, $5) on conflict do nothing returning true',
    cluster,
    policy,
    actor,
    reason,
    await sql.timestamp(),
  );
  return added.length > 0;
}
