import { messageOf } from '#contracts';
import type { BackupCipher, Log } from '#runtime';
import { type BackupKey, type Database, expireBackups, readBackupsUnder, resealBackups } from '#store';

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
  const expired = await database.transaction((sql) => expireBackups(sql, life.ms, clusters));
  if (expired > 0) log.info({ expired }, 'dropped expired backups');

  let resealed = 0;
  let after: BackupKey | undefined;
  while (cipher.earlierKeyIds.length > 0) {
    const backups = await database.read((sql) => readBackupsUnder(sql, cipher.earlierKeyIds, after, clusters));
    if (!(after = backups.at(-1))) break;
    const moved = backups.flatMap((backup) => {
      try {
        return [{ ...backup, ...cipher.seal(backup, cipher.open(backup)), was: backup.keyId }];
      } catch (error) {
        log.error(
          { plan: backup.plan, error: messageOf(error) },
          'cannot re-encrypt a backup, so it still needs its earlier key',
        );
        return [];
      }
    });
    // Each row is replaced only if it still has the key that it `was` under, so a backup that was written meanwhile stays.
    await database.transaction((sql) => resealBackups(sql, moved));
    resealed += moved.length;
  }
  if (resealed > 0) log.info({ resealed }, 'every backup that an earlier key could open is now under the present key');
}
