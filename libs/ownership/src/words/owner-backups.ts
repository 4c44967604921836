import { type BackedUpOwner, type OwnerBackupStatus, counted } from '#contracts';

/** The most JSON of one owner that is backed up. Encrypted and in base64, it still fits a Kafka message. */
export const LARGEST_OWNER_BYTES = 512 * 1024;

/** Why owners in a cluster have no backup although a policy asks for one. */
export const ownerBackupWarnings = ({ noBackupKey, ownersTooLarge }: OwnerBackupStatus): string[] => [
  ...(noBackupKey
    ? ["no owner is backed up, because the watcher has no backup key; give it the executor's GLEANER_BACKUP_KEY"]
    : []),
  ...(ownersTooLarge
    ? [
        `there is no backup of ${counted(ownersTooLarge, 'owner')} larger than ${LARGEST_OWNER_BYTES / 1024} KiB; the watcher's log has the names`,
      ]
    : []),
];

export const staleBackupWarning = ({ asOf }: Pick<BackedUpOwner, 'asOf'>): string =>
  `Gleaner did not see its deletion, so its backup may lack changes made after ${asOf.replace(/\.\d+Z$/, 'Z')}`;
