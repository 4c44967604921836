import type { ObjectRef } from '#contracts';
import { pruneFreedObjects } from '../audit/freed.js';
import type { Sql } from '../db/database.js';
import { json, present } from '../db/values.js';

export interface Backup extends ObjectRef {
  readonly plan: string;
  /** The object whose deletion takes this one: itself, its Namespace or CRD, or an owner that Kubernetes deletes it with. */
  readonly target: string;
  /** The UIDs in its ownerReferences, by which a restore is ordered. */
  readonly parents: readonly string[];
  readonly keyId: string;
  /** Base64. */
  readonly sealed: string;
}

/** What tells one backup from all others. Two kinds can share a UID, as OpenShift's ImageStream and its tags do. */
export type BackupKey = Pick<Backup, 'plan' | 'target' | 'uid' | 'kind' | 'name'>;

/** The most bytes of backups that one statement carries, unless a single backup is larger. */
export const BACKUP_BYTES_A_BATCH = 4 * 2 ** 20;

/** SQL for the column `name_hash`, from the kind and name of the row with this alias. */
export const nameHash = (alias: string): string => `sha256(convert_to(${alias}.kind || '/' || ${alias}.name, 'UTF8'))`;

/** The rows `g` of the parameters that `packed` gives. */
const GIVEN = `jsonb_to_recordset($1::text::jsonb) as g(plan text, target text, uid text, cluster text, kind text,
  namespace text, name text, parents text[], "keyId" text, was text, start integer, bytes integer)`;
export const GIVEN_SEALED = 'substring($2::bytea from g.start + 1 for g.bytes)';

/** The ciphertexts travel as one binary parameter: inside JSON, Postgres would copy each several times. */
export function packed(backups: readonly Pick<Backup, 'sealed'>[]): [string, Buffer] {
  const all = Buffer.alloc(backups.reduce((sum, { sealed }) => sum + Buffer.byteLength(sealed, 'base64'), 0));
  let end = 0;
  const rows = backups.map(({ sealed, ...row }) => {
    const start = end;
    end += all.write(sealed, start, 'base64');
    return { ...row, start, bytes: end - start };
  });
  return [json(rows), all];
}

async function insert(sql: Sql, backups: readonly Backup[], how: 'count' | 'send'): Promise<void> {
  await sql[how](
    `insert into backups (plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents, key_id, sealed, time)
     select plan, target, uid, ${nameHash('g')}, cluster, kind, coalesce(namespace, ''), name, parents, "keyId", ${GIVEN_SEALED}, $3::timestamptz
     from (select distinct on (plan, target, uid, kind, name) * from ${GIVEN} order by plan, target, uid, kind, name, start desc) g
     on conflict (plan_id, target_uid, uid, name_hash) do update set
       parents = excluded.parents, key_id = excluded.key_id, sealed = excluded.sealed, time = excluded.time`,
    ...packed(backups),
    await sql.timestamp(),
  );
}

/** A later backup in the same plan replaces the earlier: the version that it held can no longer be deleted. */
export async function writeBackups(sql: Sql, backups: readonly Backup[]): Promise<void> {
  let [chunk, bytes]: [Backup[], number] = [[], 0];
  for (const backup of backups) {
    chunk.push(backup);
    if ((bytes += backup.sealed.length) < BACKUP_BYTES_A_BATCH) continue;
    // Not `send`, which would let every batch wait in memory at once.
    await insert(sql, chunk, 'count');
    [chunk, bytes] = [[], 0];
  }
  if (chunk.length > 0) await insert(sql, chunk, 'send');
}

const COLUMNS = `b.plan_id as plan, b.target_uid as target, b.uid, b.cluster, b.kind, nullif(b.namespace, '') as namespace, b.name,
  b.parents, b.key_id as "keyId", encode(b.sealed, 'base64') as sealed`;

const select = async (sql: Sql, rest: string, ...parameters: unknown[]): Promise<Backup[]> =>
  (await sql.rows<Backup>(`select ${COLUMNS} from ${rest}`, ...parameters)).map(present);

const HAS_GIVEN_KEY = `b.plan_id = g.plan and b.target_uid = g.target and b.uid = g.uid and b.name_hash = ${nameHash('g')}`;

/** In the order asked, with a gap for each that has expired. */
export async function readBackupsOf(sql: Sql, keys: readonly BackupKey[]): Promise<(Backup | undefined)[]> {
  const bare = ({ plan, target, uid, kind, name }: BackupKey): BackupKey => ({ plan, target, uid, kind, name });
  const backups = await select(sql, `${GIVEN} join backups b on ${HAS_GIVEN_KEY}`, json(keys.map(bare)));
  const found = new Map(backups.map((backup) => [json(bare(backup)), backup]));
  return keys.map((key) => found.get(json(bare(key))));
}

/** Whether a backup belongs to one of an executor's clusters, or to a retired one. Null means all. */
export const within = (clusters: string): string =>
  `(${clusters}::text[] is null or cluster = any(${clusters}::text[]) or cluster in (select name from clusters where retired))`;

export const MOST_BACKUPS_A_BATCH = 200;

/** The next batch of the backups that are under these keys. `after` is the last one read. */
export const readBackupsUnder = (
  sql: Sql,
  keyIds: readonly string[],
  after: BackupKey | undefined,
  clusters?: readonly string[],
): Promise<Backup[]> =>
  select(
    sql,
    `(select *, sum(octet_length(sealed)) over (order by plan_id, target_uid, uid, name_hash) - octet_length(sealed) as before
      from (
        select * from backups
        where key_id = any($1::text[]) and ${within('$2')}
          and (plan_id, target_uid, uid, name_hash) > ($3, $4, $5, (select ${nameHash('g')} from (select $6::text as kind, $7::text as name) g))
        order by plan_id, target_uid, uid, name_hash limit ${MOST_BACKUPS_A_BATCH}) next
     ) b where before < ${BACKUP_BYTES_A_BATCH} order by before`,
    keyIds,
    clusters ?? null,
    ...[after?.plan, after?.target, after?.uid, after?.kind, after?.name].map((part) => part ?? ''),
  );

/** `was` is the key that each had: one that has been replaced meanwhile is left alone. */
export async function resealBackups(sql: Sql, backups: readonly (Backup & { was: string })[]): Promise<void> {
  await sql.send(
    `update backups b set key_id = g."keyId", sealed = ${GIVEN_SEALED} from ${GIVEN} where ${HAS_GIVEN_KEY} and b.key_id = g.was`,
    ...packed(backups),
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
  if (row?.count) await pruneFreedObjects(sql);
  return row?.count ?? 0;
}

export async function readOldestBackup(sql: Sql): Promise<number | undefined> {
  return (await sql.rows<{ time: Date | null }>('select min(time) as time from backups'))[0]?.time?.getTime();
}
