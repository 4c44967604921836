import type { AuditEntry, RestoreState } from '#contracts';
import type { Revivable } from '#ownership';
import type { Sql } from '../database.js';
import { appendAudit } from './audit.js';
import { json, present } from './values.js';

const SEND_AGAIN_MS = 2000;
/** So that nothing comes back long after the person who asked has stopped looking. */
export const RESTORE_LAPSES_MS = 600_000;

export interface PendingRestore extends Revivable {
  readonly plan: string;
}

export interface RestoreResult {
  readonly uid: string;
  /** `Pending` when it may work later. */
  readonly state: RestoreState;
  readonly message?: string;
  readonly newUid?: string;
}

const OUTCOME = { Restored: 'Done', Exists: 'Refused', Failed: 'Failed' } as const;

export async function readPendingRestores(
  sql: Sql,
  restore: string,
  cluster: string,
): Promise<{ dryRun: boolean; putBack: boolean; items: PendingRestore[] }> {
  const [request] = await sql.rows<{ dryRun: boolean; putBack: boolean }>(
    'select dry_run as "dryRun", put_back as "putBack" from restores where id = $1 and created_at > $2::timestamptz',
    restore,
    await sql.timestamp(-RESTORE_LAPSES_MS),
  );
  const items = await sql.rows<PendingRestore>(
    `select plan_id as plan, target_uid as target, uid, kind, nullif(namespace, '') as namespace, name, parents
     from restore_items where restore_id = $1 and cluster = $2 and state = 'Pending'`,
    restore,
    cluster,
  );
  return {
    dryRun: request?.dryRun ?? true,
    putBack: request?.putBack ?? false,
    items: request ? items.map(present) : [],
  };
}

/** Settles items, each once, and gives the records that this added to the trail. */
export async function writeRestoreResults(
  sql: Sql,
  restore: string,
  cluster: string,
  results: readonly RestoreResult[],
): Promise<AuditEntry[]> {
  const rows = await sql.rows<
    Required<RestoreResult> &
      Omit<PendingRestore, 'parents' | 'target'> & { actor: string; reason?: string; dryRun: boolean }
  >(
    `update restore_items i set state = g.state, message = g.message, new_uid = g."newUid",
       settled_at = case when g.state <> 'Pending' then $4::timestamptz end
     from jsonb_to_recordset($3::text::jsonb) as g(uid text, state text, message text, "newUid" text), restores r
     where r.id = $1 and i.restore_id = $1 and i.cluster = $2 and i.uid = g.uid and i.state = 'Pending'
     returning i.kind, nullif(i.namespace, '') as namespace, i.name, i.uid, i.plan_id as plan, i.state, i.message,
       i.new_uid as "newUid", r.actor, r.reason, r.dry_run as "dryRun"`,
    restore,
    cluster,
    json(results),
    await sql.timestamp(),
  );
  const records = rows
    .map(present)
    .flatMap(({ state, dryRun, actor, reason, plan, message, newUid, ...object }): AuditEntry[] => {
      if (dryRun || !(state === 'Restored' || state === 'Exists' || state === 'Failed')) return [];
      const said = [newUid && `it is back as ${newUid}`, message].filter(Boolean).join('; ');
      return [
        {
          actor,
          action: 'Restore',
          outcome: OUTCOME[state],
          cluster,
          object: { cluster, ...object },
          plan,
          reason,
          message: said,
        },
      ];
    });
  await appendAudit(sql, records);
  return records;
}

/** The restores to command, again if need be. Those that have lapsed fail instead. */
export async function takeOutgoingRestores(sql: Sql): Promise<{ restore: string; cluster: string }[]> {
  const due = await sql.rows<{ restore: string; cluster: string; lapsed: RestoreResult[] | null }>(
    `with due as (
       update restores set sent_at = $1::timestamptz
       where id in (select restore_id from restore_items where state = 'Pending')
         and (sent_at is null or sent_at not between $2::timestamptz and $1::timestamptz)
       returning id, created_at <= $3::timestamptz as late
     )
     select id as restore, cluster, jsonb_agg(jsonb_build_object(
       'uid', uid, 'state', 'Failed', 'message', coalesce(message, 'no executor has access to its cluster'))) filter (where late) as lapsed
     from due join restore_items on restore_id = id and state = 'Pending' group by 1, 2`,
    await sql.timestamp(),
    await sql.timestamp(-SEND_AGAIN_MS),
    await sql.timestamp(-RESTORE_LAPSES_MS),
  );
  for (const { restore, cluster, lapsed } of due) if (lapsed) await writeRestoreResults(sql, restore, cluster, lapsed);
  return due.filter(({ lapsed }) => !lapsed).map(({ restore, cluster }) => ({ restore, cluster }));
}
