import os from 'node:os';

export interface Secrets {
  readonly token?: string;
  readonly backupKey?: string;
  readonly oldBackupKeys?: string;
}

/** These have no flags, since other users can see a command line. */
export const secrets = (): Secrets => ({
  token: process.env.GLEANER_TOKEN?.trim(),
  backupKey: process.env.GLEANER_BACKUP_KEY,
  oldBackupKeys: process.env.GLEANER_OLD_BACKUP_KEYS,
});

/** The actor of what is decided with no server: whoever the system let open the data folder. */
export function localActor(): string {
  try {
    return `local:${os.userInfo().username}`;
  } catch {
    return `local:${process.getuid?.() ?? 'unknown'}`; // A container's user may have no name.
  }
}
