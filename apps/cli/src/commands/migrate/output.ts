import { type ChainCheck, counted } from '#contracts';
import type { Format } from '../../options.js';
import { paragraphs } from '../../output/wrap.js';

export interface Migration {
  readonly from: string;
  /** The server and the database, without a login. */
  readonly to: string;
  /** By table. */
  readonly rows: Record<string, number>;
  readonly audit: ChainCheck;
  /** The file of the folder's own key, if it has one. */
  readonly backupKey?: string;
}

export function migrationText({ from, to, rows, audit, backupKey }: Migration, format: Format): string {
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  const lines = [
    `Moved ${counted(total, 'row')} from ${from} to Postgres at ${to}.`,
    audit.intact
      ? `The audit trail is intact, with ${counted(audit.records, 'record')}. Its head is ${audit.head}.`
      : `The audit trail was moved as it was, and it is broken: ${audit.problem?.message}.`,
    'Start Gleaner with --database-url, and with the same policies and cluster names as before.',
    backupKey === undefined
      ? 'Executors and watchers need the same GLEANER_BACKUP_KEY as before.'
      : `The backups need the key in ${backupKey}. Give it to executors and watchers as GLEANER_BACKUP_KEY, or in GLEANER_OLD_BACKUP_KEYS if they have another key.`,
  ];
  return paragraphs(lines, format === 'wide');
}
