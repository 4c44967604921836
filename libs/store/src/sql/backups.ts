import type { ObjectRef } from '#contracts';
import type { Sql } from '../database.js';
import { json, present } from './values.js';

export interface Backup extends ObjectRef {
  readonly plan: string;
  /** The object whose deletion takes this one: itself, or its Namespace or CRD. */
  readonly target: string;
  /** The UIDs in its ownerReferences, by which a restore is ordered. */
  readonly parents: readonly string[];
  readonly keyId: string;
  /** Base64. */
  readonly sealed: string;
}

const MOST_BYTES_A_STATEMENT = 16 * 2 ** 20;

async function insert(sql: Sql, backups: readonly Backup[]): Promise<void> {
  await sql.send(
    `insert into backups
     select distinct on (plan, target, uid)
       plan, target, uid, cluster, kind, coalesce(namespace, ''), name, parents, "keyId", decode(sealed, 'base64'), $2::timestamptz
     from jsonb_to_recordset($1::text::jsonb) as b(
       plan text, target text, uid text, cluster text, kind text, namespace text, name text, parents text[], "keyId" text, sealed text)
     on conflict (plan_id, target_uid, uid) do update set
       parents = excluded.parents, key_id = excluded.key_id, sealed = excluded.sealed, time = excluded.time`,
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

async function select(sql: Sql, rest: string, ...parameters: unknown[]): Promise<Backup[]> {
  const rows = await sql.rows<Backup>(
    `select plan_id as plan, target_uid as target, uid, cluster, kind, nullif(namespace, '') as namespace, name, parents,
       key_id as "keyId", encode(sealed, 'base64') as sealed
     from backups ${rest}`,
    ...parameters,
  );
  return rows.map(present);
}

export const readBackups = (sql: Sql, plan: string): Promise<Backup[]> =>
  select(sql, 'where plan_id = $1 order by target_uid, uid', plan);

/** By UID. */
export async function readBackupsOf(
  sql: Sql,
  names: readonly Pick<Backup, 'plan' | 'target' | 'uid'>[],
): Promise<Map<string, Backup>> {
  const backups = await select(
    sql,
    `join jsonb_to_recordset($1::text::jsonb) as n(plan_id text, target_uid text, uid text) using (plan_id, target_uid, uid)`,
    json(names.map(({ plan, target, uid }) => ({ plan_id: plan, target_uid: target, uid }))),
  );
  return new Map(backups.map((backup) => [backup.uid, backup]));
}

/** Whether a backup is an executor's to look after: it is of one of its clusters, or of a retired one. Null means all. */
const within = (clusters: string): string =>
  `(${clusters}::text[] is null or cluster = any(${clusters}::text[]) or cluster in (select name from clusters where retired))`;

/** `after` is the plan, target and UID of the last one read. */
export const readBackupsUnder = (
  sql: Sql,
  keyIds: readonly string[],
  after: readonly string[],
  limit: number,
  clusters?: readonly string[],
): Promise<Backup[]> =>
  select(
    sql,
    `where key_id = any($1::text[]) and (plan_id, target_uid, uid) > ($2, $3, $4) and ${within('$6')} order by plan_id, target_uid, uid limit $5`,
    keyIds,
    ...after,
    limit,
    clusters ?? null,
  );

/** `was` is the key that each had: one that has been replaced meanwhile is left alone. */
export async function resealBackups(sql: Sql, backups: readonly (Backup & { was: string })[]): Promise<void> {
  await sql.send(
    `update backups b set key_id = g."keyId", sealed = decode(g.sealed, 'base64')
     from jsonb_to_recordset($1::text::jsonb) as g(plan text, target text, uid text, was text, "keyId" text, sealed text)
     where b.plan_id = g.plan and b.target_uid = g.target and b.uid = g.uid and b.key_id = g.was`,
    json(backups),
  );
}

/** A backup's life counts from the end of its deletion, so none expires under a deletion that is still to be made. */
export async function expireBackups(sql: Sql, lifeMs: number, clusters?: readonly string[]): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `with expired as (
       delete from backups b where time < $1::timestamptz and ${within('$2')} and not exists (
         select from intents i
         where i.uid = b.target_uid and i.cluster = b.cluster and i.plan_id || '' = b.plan_id and (i.state = 'Open' or i.time >= $1::timestamptz))
       returning true)
     select count(*)::integer as count from expired`,
    await sql.timestamp(-lifeMs),
    clusters ?? null,
  );
  return row?.count ?? 0;
}
