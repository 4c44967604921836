import type { ObjectRef } from '#contracts';
import type { Sql } from '../database.js';
import { json } from './values.js';

export interface Backup extends ObjectRef {
  readonly plan: string;
  /** The object whose deletion takes this one: itself, or its Namespace or CRD. */
  readonly target: string;
  readonly keyId: string;
  /** Base64. */
  readonly sealed: string;
}

const MOST_BYTES_A_STATEMENT = 16 * 2 ** 20;

async function insert(sql: Sql, backups: readonly Backup[]): Promise<void> {
  await sql.rows(
    `insert into backups
     select distinct on (plan, target, uid)
       plan, target, uid, cluster, kind, coalesce(namespace, ''), name, "keyId", decode(sealed, 'base64'), $2::timestamptz
     from jsonb_to_recordset($1::text::jsonb) as b(
       plan text, target text, uid text, cluster text, kind text, namespace text, name text, "keyId" text, sealed text)
     on conflict (plan_id, target_uid, uid) do update set key_id = excluded.key_id, sealed = excluded.sealed, time = excluded.time`,
    json(backups),
    await sql.timestamp(),
  );
}

/** A later backup in the same plan replaces the earlier: the version that it held can no longer be deleted. */
export async function writeBackups(sql: Sql, backups: readonly Backup[]): Promise<void> {
  let [chunk, bytes]: [Backup[], number] = [[], 0];
  for (const backup of backups) {
    chunk.push(backup);
    if ((bytes += backup.sealed.length) < MOST_BYTES_A_STATEMENT) continue;
    await insert(sql, chunk);
    [chunk, bytes] = [[], 0];
  }
  if (chunk.length > 0) await insert(sql, chunk);
}

export async function readBackups(sql: Sql, plan: string): Promise<Backup[]> {
  const rows = await sql.rows<Backup & { namespace: string }>(
    `select plan_id as plan, target_uid as target, uid, cluster, kind, namespace, name, key_id as "keyId",
       encode(sealed, 'base64') as sealed
     from backups where plan_id = $1 order by target_uid, uid`,
    plan,
  );
  return rows.map((row) => ({ ...row, namespace: row.namespace || undefined }));
}
