import { hash } from 'node:crypto';
import { messageOf } from '#contracts';
import type { BackupCipher, Log } from '#runtime';
import {
  type Backup,
  type Database,
  type Sql,
  type StoredOwnerBackup,
  expireBackups,
  expireOwnerBackups,
  readBackupsUnder,
  readOwnerBackupsUnder,
  resealBackups,
  resealOwnerBackups,
} from '#store';

/** How long a backup is kept after its deletion. */
export class BackupLife {
  constructor(readonly ms: number) {}
}

/**
 * Drops expired backups, and moves the rest to the present key, so that earlier keys can be thrown away. With
 * `clusters`, it leaves those of other clusters to executors that may have another key, and keep them longer.
 */
export async function keepBackups(
  database: Database,
  cipher: BackupCipher,
  life: BackupLife,
  log: Log,
  { clusters }: { clusters?: readonly string[] } = {},
): Promise<void> {
  const expired = await database.transaction(
    async (sql) => (await expireBackups(sql, life.ms, clusters)) + (await expireOwnerBackups(sql, life.ms, clusters)),
  );
  if (expired > 0) log.info({ expired }, 'dropped expired backups');
  if (cipher.earlierKeyIds.length === 0) return;

  /** Each row is replaced only if it still is what it `was`, so a backup that was written meanwhile stays. */
  async function reseal<Each extends StoredOwnerBackup>(
    read: (sql: Sql, after: Each | undefined) => Promise<Each[]>,
    was: (backup: Each) => string,
    write: (sql: Sql, moved: (Each & { was: string })[]) => Promise<void>,
  ): Promise<number> {
    for (let [count, after]: [number, Each?] = [0]; ;) {
      const backups = await database.read((sql) => read(sql, after));
      if (!(after = backups.at(-1))) return count;
      const moved = backups.flatMap((backup) => {
        try {
          return [{ ...backup, ...cipher.seal(backup, cipher.open(backup)), was: was(backup) }];
        } catch (error) {
          log.error(
            { cluster: backup.cluster, uid: backup.uid, error: messageOf(error) },
            'cannot re-encrypt a backup, so it still needs its earlier key',
          );
          return [];
        }
      });
      await database.transaction((sql) => write(sql, moved));
      count += moved.length;
    }
  }

  let resealed = await reseal<Backup>(
    (sql, after) => readBackupsUnder(sql, cipher.earlierKeyIds, after, clusters),
    ({ keyId }) => keyId,
    resealBackups,
  );
  for (const keyId of cipher.earlierKeyIds)
    resealed += await reseal<StoredOwnerBackup>(
      (sql, after) => readOwnerBackupsUnder(sql, keyId, after, clusters),
      ({ sealed }) => hash('sha256', Buffer.from(sealed, 'base64')),
      resealOwnerBackups,
    );
  if (resealed > 0) log.info({ resealed }, 'every backup that an earlier key could open is now under the present key');
}
