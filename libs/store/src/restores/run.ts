import {
  type AuditEntry,
  type RestoreState,
  type Restorable,
  type RestoredObject,
  UNSTICK_ID,
  commandLine,
} from '#contracts';
import { restoreCommand } from '#forensics';
import { appendAudit } from '../audit/append.js';
import type { Sql } from '../db/database.js';
import { RestoreRow } from '../db/entities.js';
import { json, present } from '../db/values.js';
import { nameHash } from '../deletions/backups.js';
import { endWaitForOwners } from './with-owner.js';

const SEND_AGAIN_MS = 2000;
/** Counted from its last progress, so that nothing comes back long after the person who asked has stopped looking. */
export const RESTORE_LAPSES_MS = 600_000;
/** How long after its last progress a restore waits for what should take only a moment. */
const PATIENCE_MS = 20_000;
/** How long after a deletion the built-in collector is expected to come for what it left. */
const COLLECTOR_MS = 120_000;

export interface PendingRestore extends Restorable {
  readonly plan: string;
  /** `--only` names it. */
  readonly named: boolean;
  /** It is the owner of what the restore was asked for. */
  readonly isOwner: boolean;
  /** The size of its backup. */
  readonly bytes: number;
  /** It, or the object that it went with, was deleted a moment ago. */
  readonly recent: boolean;
  /** It has a message that says why it is pending. */
  readonly explained: boolean;
}

/** What a restore has left to do in one cluster. */
export interface ActiveRestore {
  readonly id: string;
  readonly dryRun: boolean;
  readonly putBack: boolean;
  /** It began, or brought something back, a moment ago. */
  readonly patient: boolean;
  /** Owners are pending, here or in another cluster. `items` are then only those, and what they need. */
  readonly awaitsOwners: boolean;
  /** The new UID of each owner that is back, by its old one. */
  readonly ownerUids: ReadonlyMap<string, string>;
  readonly items: readonly PendingRestore[];
  /** The UIDs that a settled item shares with a pending one, each with its new UID. */
  readonly settled: ReadonlyMap<string, string | undefined>;
}

export interface RestoreResult extends Pick<Restorable, 'uid' | 'kind' | 'name'> {
  /** `Pending` when it may work later. */
  readonly state: RestoreState;
  readonly message?: string;
  readonly newUid?: string;
}

const OUTCOME = { Restored: 'Done', Exists: 'Refused', Failed: 'Failed' } as const;

/** Undefined once it has timed out. */
export async function readPendingRestores(sql: Sql, id: string, cluster: string): Promise<ActiveRestore | undefined> {
  const [request] = await sql.rows<Pick<ActiveRestore, 'dryRun' | 'putBack' | 'patient'>>(
    `select dry_run as "dryRun", put_back as "putBack", moved_at > $3::timestamptz as patient
     from restores where id = $1 and moved_at > $2::timestamptz`,
    id,
    await sql.timestamp(-RESTORE_LAPSES_MS),
    await sql.timestamp(-PATIENCE_MS),
  );
  if (!request) return undefined;
  const first = await sql.rows<Pick<RestoredObject, 'uid' | 'state'> & { newUid: string | null }>(
    `select uid, state, case when is_owner then new_uid end as "newUid" from restore_items
     where restore_id = $1 and goes_first and (is_owner or state = 'Pending')`,
    id,
  );
  const awaitsOwners = first.some(({ state }) => state === 'Pending');
  const items = await sql.rows<PendingRestore>(
    `select plan_id as plan, target_uid as target, uid, kind, nullif(namespace, '') as namespace, name, parents, named,
       is_owner as "isOwner", new_uid as "newUid", message is not null as explained,
       coalesce((select octet_length(sealed) from backups b
         where (b.plan_id, b.target_uid, b.uid, b.name_hash) = (i.plan_id, i.target_uid, i.uid, i.name_hash)),
         (select octet_length(sealed) from owner_backups b where i.is_owner and (b.cluster, b.kind, b.uid) = (i.cluster, i.kind, i.uid)),
         0) as bytes,
       exists (select from intents where uid = i.target_uid and cluster || '' = $2 and time > $3::timestamptz offset 0) as recent
     from restore_items i where restore_id = $1 and cluster = $2 and state = 'Pending' and goes_first = $4`,
    id,
    cluster,
    await sql.timestamp(-COLLECTOR_MS),
    awaitsOwners,
  );
  const settled = await sql.rows<{ uid: string; newUid: string | null }>(
    `select uid, max(new_uid) as "newUid" from restore_items where restore_id = $1 and cluster = $2
     group by uid having bool_or(state = 'Pending') and bool_or(state <> 'Pending')`,
    id,
    cluster,
  );
  return {
    id,
    ...request,
    awaitsOwners,
    ownerUids: new Map(first.flatMap(({ uid, newUid }) => (newUid ? [[uid, newUid]] : []))),
    items: items.map(present),
    settled: new Map(settled.map(({ uid, newUid }) => [uid, newUid ?? undefined])),
  };
}

/** Nobody asked for a put-back, so one that fails says how to ask. */
async function withCommands(
  sql: Sql,
  restore: string,
  cluster: string,
  results: readonly RestoreResult[],
): Promise<readonly RestoreResult[]> {
  const failed = results.filter(({ state }) => state === 'Failed').map(({ uid }) => uid);
  if (failed.length === 0) return results;
  const items = await sql.rows<Pick<PendingRestore, 'plan' | 'uid' | 'kind' | 'namespace' | 'name'>>(
    `select plan_id as plan, uid, kind, nullif(namespace, '') as namespace, name
     from restores r join restore_items i on i.restore_id = r.id
     where r.id = $1 and r.put_back and i.cluster = $2 and i.uid = any($3::text[]) and i.new_uid is null`,
    restore,
    cluster,
    failed,
  );
  const keyOf = ({ uid, kind, name }: Pick<RestoreResult, 'uid' | 'kind' | 'name'>): string => json([uid, kind, name]);
  const commands = new Map(items.map(present).map((item) => [keyOf(item), restoreCommand(item.plan, item)]));
  return results.map((result) => {
    const command = result.state === 'Failed' && commands.get(keyOf(result));
    return command
      ? { ...result, message: `${result.message}. Once that is fixed, run: ${commandLine(command)}` }
      : result;
  });
}

/** Settles items, each once, and returns the records that this added to the audit trail. What exists again has not failed. */
export async function writeRestoreResults(
  sql: Sql,
  restore: string,
  cluster: string,
  results: readonly RestoreResult[],
): Promise<AuditEntry[]> {
  // The sender locks a restore before its items. Locking in the same order avoids a deadlock.
  const request = await sql.manager.findOne(RestoreRow, {
    where: { id: restore },
    lock: { mode: 'for_no_key_update' },
  });
  if (!request) return [];
  const rows = await sql.rows<RestoreResult & Pick<PendingRestore, 'plan' | 'namespace'> & { goesFirst: boolean }>(
    `update restore_items i set new_uid = coalesce(g."newUid", i.new_uid),
       message = nullif(concat_ws('; ', g.message, case when g.state in ('Restored', 'WouldRestore') then i.caveat end), ''),
       state = case when g.state = 'Failed' and i.new_uid is not null then 'Restored' else g.state end,
       settled_at = case when g.state <> 'Pending' then $4::timestamptz end
     from jsonb_to_recordset($3::text::jsonb) as g(uid text, kind text, name text, state text, message text, "newUid" text)
     where i.restore_id = $1 and i.cluster = $2 and i.uid = g.uid and i.name_hash = ${nameHash('g')} and i.state || '' = 'Pending'
     returning i.kind, nullif(i.namespace, '') as namespace, i.name, i.uid, i.plan_id as plan, i.state, i.message,
       i.new_uid as "newUid", i.goes_first as "goesFirst"`,
    restore,
    cluster,
    json(await withCommands(sql, restore, cluster, results)),
    await sql.timestamp(),
  );
  if (rows.some(({ state }) => state !== 'Pending' && state !== 'Failed'))
    await sql.send('update restores set moved_at = $2 where id = $1', restore, await sql.timestamp());
  if (rows.some(({ goesFirst, state }) => goesFirst && state !== 'Pending')) await endWaitForOwners(sql, restore);
  const { actor, reason, dryRun } = present(request);
  const records = rows.map(present).flatMap(({ state, plan, message, newUid, goesFirst, ...object }): AuditEntry[] => {
    if (dryRun || !(state === 'Restored' || state === 'Exists' || state === 'Failed')) return [];
    const said = [newUid && `it is back as ${newUid}`, message].filter(Boolean).join('; ');
    const outcome = OUTCOME[state];
    return [
      {
        actor,
        action: 'Restore',
        outcome,
        cluster,
        object: { cluster, ...object },
        ...(plan !== '' && !UNSTICK_ID.test(plan) && { plan }),
        reason,
        message: said,
      },
    ];
  });
  await appendAudit(sql, records);
  return records;
}

/** The restores whose command is to be sent, or sent again. Those that have timed out fail instead. */
export async function takeOutgoingRestores(sql: Sql): Promise<{ restore: string; cluster: string }[]> {
  const due = await sql.rows<{ restore: string; cluster: string; lapsed: RestoreResult[] | null }>(
    `with due as (
       update restores set sent_at = $1::timestamptz
       where id in (select restore_id from restore_items where state = 'Pending')
         and (sent_at is null or sent_at not between $2::timestamptz and $1::timestamptz)
       returning id, moved_at <= $3::timestamptz as late
     )
     select id as restore, cluster, jsonb_agg(jsonb_build_object(
       'uid', uid, 'kind', kind, 'name', name, 'state', 'Failed', 'message', coalesce(message, 'no executor has access to its cluster'))) filter (where late) as lapsed
     from due join restore_items on restore_id = id and state = 'Pending' group by 1, 2`,
    await sql.timestamp(),
    await sql.timestamp(-SEND_AGAIN_MS),
    await sql.timestamp(-RESTORE_LAPSES_MS),
  );
  for (const { restore, cluster, lapsed } of due) if (lapsed) await writeRestoreResults(sql, restore, cluster, lapsed);
  return due.filter(({ lapsed }) => !lapsed).map(({ restore, cluster }) => ({ restore, cluster }));
}
