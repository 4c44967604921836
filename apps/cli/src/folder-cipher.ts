import { existsSync } from 'node:fs';
import { BackupCipher, Key, type keysOf } from '#runtime';
import type { DataFolder } from './data-folder.js';

/** Encrypts with the data folder's own key, unless another is given. Either way, the folder's key still decrypts its backups. */
export async function cipherFor(
  folder: DataFolder,
  { present, earlier }: ReturnType<typeof keysOf>,
): Promise<BackupCipher> {
  if (present && !existsSync(folder.at('backup.key'))) return new BackupCipher(present, earlier);
  const own = await folder.backupKey(
    () => Key.generate(),
    (key) => new Key(key, 'the key'),
  );
  return new BackupCipher(present ?? own, [own, ...earlier]);
}
