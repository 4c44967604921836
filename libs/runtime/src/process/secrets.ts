import { UsageError } from '#contracts';
import { type Secret, followFile } from '../setting-files.js';

export interface Secrets {
  readonly token?: string;
  readonly backupKey?: string;
  readonly oldBackupKeys?: string;
  readonly webhookUrl?: string;
  readonly webhookSecret?: string;
  readonly oidcClientSecret?: Secret;
  readonly kafkaPassword?: Secret;
  readonly kafkaToken?: Secret;
  readonly databasePassword?: Secret;
}

/** The value of the variable NAME, or the content of the file that NAME_FILE names. */
function secretOf(variable: string, value = process.env[variable], given = variable): Secret | undefined {
  const setting = `${variable}_FILE`;
  const path = process.env[setting];
  if (path === undefined) return value === undefined ? undefined : () => value;
  if (value !== undefined) throw new UsageError(`${given} and ${setting} are both set; keep one`);
  return followFile({ setting, path });
}

export const apiToken = (): string | undefined => secretOf('GLEANER_TOKEN')?.().trim();

export const kafkaSecrets = (): Pick<Secrets, 'kafkaPassword' | 'kafkaToken'> => ({
  kafkaPassword: secretOf('GLEANER_KAFKA_PASSWORD'),
  kafkaToken: secretOf('GLEANER_KAFKA_TOKEN'),
});

/** These have no flags, since other users can see a command line. */
export const secrets = (): Secrets => ({
  token: apiToken(),
  backupKey: secretOf('GLEANER_BACKUP_KEY')?.(),
  oldBackupKeys: secretOf('GLEANER_OLD_BACKUP_KEYS')?.(),
  webhookUrl: secretOf('GLEANER_WEBHOOK_URL')?.().trim(),
  webhookSecret: secretOf('GLEANER_WEBHOOK_SECRET')?.(),
  oidcClientSecret: secretOf('GLEANER_OIDC_CLIENT_SECRET'),
  ...kafkaSecrets(),
  databasePassword: secretOf('GLEANER_DATABASE_PASSWORD'),
});

/** For the commands that take `--database-url`, which may hold a password and so may come from a file. */
export function databaseSecrets(flag?: string): { databaseUrl?: string; latestDatabaseUrl?: Secret } {
  const latest = secretOf('GLEANER_DATABASE_URL', flag, 'GLEANER_DATABASE_URL (--database-url)');
  return latest ? { databaseUrl: latest(), latestDatabaseUrl: latest } : {};
}
