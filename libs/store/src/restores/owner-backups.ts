// The encrypted states of owners, which the watcher sends for links with `backup: true`.
// A deletion writes nothing here: the stream's next list notes which owners have left.
import type { ObjectRef, Typed } from '#contracts';
import type { Sealed } from '#runtime';
import type { StreamName } from '../clusters/streams.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { BACKUP_BYTES_A_BATCH, GIVEN_SEALED, MOST_BACKUPS_A_BATCH, packed, within } from '../deletions/backups.js';
import { ownerHash } from '../findings/write.js';

export type OwnerBackupKey = Pick<ObjectRef, 'cluster' | 'kind' | 'uid'>;
export type StoredOwnerBackup = OwnerBackupKey & Sealed;

const GIVEN = `jsonb_to_recordset($1::text::jsonb) as g(cluster text, kind text, uid text, key bigint, "keyId" text,
  was text, terminating boolean, start integer, bytes integer)`;
const HAS_GIVEN_KEY = '(b.cluster, b.kind, b.uid) = (g.cluster, g.kind, g.uid)';
const COLUMNS = `b.cluster, b.kind, b.uid, b.key_id as "keyId", encode(b.sealed, 'base64') as sealed`;

/** An owner that is terminating keeps the backup that it has, from before its finalizers were taken off. */
export async function writeOwnerBackups(sql: Sql, { time, data }: Typed<'dev.gleaner.stream.backups'>): Promise<void> {
  const { cluster, kind, epoch, backups, dropped, left } = data;
  if (left)
    await sql.send(
      `update owner_backups set left_at = $4::timestamptz
       where cluster = $1 and kind = $2 and uid = any($3::text[]) and left_at is null`,
      cluster,
      kind,
      left,
      await sql.timestamp(),
    );
  if (dropped)
    await sql.send(
      'delete from owner_backups where cluster = $1 and kind = $2 and uid = any($3::text[])',
      cluster,
      kind,
      dropped,
    );
  if (backups.length === 0) return;
  const rows = [...new Map(backups.map((each) => [each.uid, each])).values()].map(({ sealed = '', ...each }) => ({
    ...each,
    cluster,
    kind,
    key: ownerHash({ cluster, kind, uid: each.uid }),
    sealed,
  }));
  await sql.count(
    `with kept as (
       update owner_backups b set epoch = $3, left_at = null from ${GIVEN}
       where ${HAS_GIVEN_KEY} and g.terminating and b.sealed is not null returning b.uid
     )
     insert into owner_backups (cluster, kind, uid, owner_key, epoch, key_id, sealed, time)
     select cluster, kind, uid, key, $3, "keyId", nullif(${GIVEN_SEALED}, ''), $4::timestamptz
     from ${GIVEN} where uid not in (select uid from kept)
     on conflict (cluster, kind, uid) do update set
       epoch = excluded.epoch, key_id = excluded.key_id, sealed = excluded.sealed, time = excluded.time, left_at = null`,
    ...packed(rows),
    epoch,
    time,
  );
}

/**
 * After a whole list, deals with the backups that it did not bring again. That of a live owner would go out of date
 * unnoticed, so it is removed. That of a deleted one starts to age.
 */
export async function settleOwnerBackups(sql: Sql, lists: readonly (StreamName & { epoch: string })[]): Promise<void> {
  await sql.send(
    `with unlisted as (
       select b.* from jsonb_to_recordset($1::text::jsonb) as q(cluster text, kind text, epoch text), lateral (
         select cluster, kind, uid, exists (
           select from objects o where o.uid = b.uid and o.cluster || '' = b.cluster and o.kind = b.kind and o.lived_until is null
           offset 0) as lives
         from owner_backups b where cluster = q.cluster and kind = q.kind and epoch <> q.epoch offset 0) b
     ), removed as (
       delete from owner_backups b using unlisted g
       where b.cluster = any(array(select cluster from unlisted where lives)) and ${HAS_GIVEN_KEY} and g.lives
     )
     update owner_backups b set left_at = $2::timestamptz from unlisted g
     where b.cluster = any(array(select cluster from unlisted where not lives)) and ${HAS_GIVEN_KEY} and not g.lives and left_at is null`,
    json(lists),
    await sql.timestamp(),
  );
}

/** A stream may have stopped because its CRD was deleted, with all its owners. So their backups stay, and start to age. */
export async function leaveOwnerBackups(sql: Sql, { cluster, kind }: StreamName): Promise<void> {
  await sql.send(
    'update owner_backups set left_at = $3::timestamptz where cluster = $1 and kind = $2 and left_at is null',
    cluster,
    kind,
    await sql.timestamp(),
  );
}

/** In the order asked, with a gap for each that there is none of. */
export async function readOwnerBackups(
  sql: Sql,
  keys: readonly OwnerBackupKey[],
): Promise<(StoredOwnerBackup | undefined)[]> {
  const bare = ({ cluster, kind, uid }: OwnerBackupKey): OwnerBackupKey => ({ cluster, kind, uid });
  const rows = await sql.rows<StoredOwnerBackup>(
    `select ${COLUMNS} from ${GIVEN} join owner_backups b on ${HAS_GIVEN_KEY} where b.sealed is not null`,
    json(keys.map(bare)),
  );
  const found = new Map(rows.map((row) => [json(bare(row)), row]));
  return keys.map((key) => found.get(json(bare(key))));
}

/** The next batch of those under this key. `after` is the last one read. */
export const readOwnerBackupsUnder = (
  sql: Sql,
  keyId: string,
  after: OwnerBackupKey | undefined,
  clusters?: readonly string[],
): Promise<StoredOwnerBackup[]> =>
  sql.rows(
    `select ${COLUMNS} from (
       select *, sum(octet_length(sealed)) over (order by cluster, kind, uid) - octet_length(sealed) as before from (
         select * from owner_backups
         where key_id = $1 and sealed is not null and ${within('$2')} and (cluster, kind, uid) > ($3, $4, $5)
         order by cluster, kind, uid limit ${MOST_BACKUPS_A_BATCH}) next
     ) b where before < ${BACKUP_BYTES_A_BATCH} order by before`,
    keyId,
    clusters ?? null,
    ...[after?.cluster, after?.kind, after?.uid].map((part) => part ?? ''),
  );

/**
 * `was` is the SHA-256 of the ciphertext that each had, in hex. A watcher that still has the earlier key may have sent a
 * newer state meanwhile, which must stay. A row that intake holds is left for the next time, to avoid a deadlock.
 */
export async function resealOwnerBackups(
  sql: Sql,
  backups: readonly (StoredOwnerBackup & { was: string })[],
): Promise<void> {
  await sql.send(
    `with free as (
       select g.* from ${GIVEN} join owner_backups b on ${HAS_GIVEN_KEY}
       where sha256(b.sealed) = decode(g.was, 'hex') for update of b skip locked
     )
     update owner_backups b set key_id = g."keyId", sealed = ${GIVEN_SEALED} from free g where ${HAS_GIVEN_KEY}`,
    ...packed(backups),
  );
}

/** A deleted owner's backup lasts for as long as one of its dependents is in a plan, and then as long as theirs. */
export async function expireOwnerBackups(sql: Sql, lifeMs: number, clusters?: readonly string[]): Promise<number> {
  await sql.send(
    `update owner_backups set left_at = $1::timestamptz
     where cluster = any(array(select name from clusters where retired)) and left_at is null`,
    await sql.timestamp(),
  );
  return sql.count(
    `delete from owner_backups b where left_at < $1::timestamptz and ${within('$2')}
       and not exists (select from findings where owner_keys @> array[b.owner_key] and plan_id is not null offset 0)
       and not exists (
         select from past_findings
         where owner_keys @> array[b.owner_key] and plan_id is not null and until + interval '0' >= $1::timestamptz offset 0)`,
    await sql.timestamp(-lifeMs),
    clusters ?? null,
  );
}
