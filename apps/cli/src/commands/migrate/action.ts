import { existsSync } from 'node:fs';
import { EXIT, UserError } from '#contracts';
import { type Host, type Progress, hosted, secrets } from '#runtime';
import {
  type Database,
  DatabaseInUse,
  moveDatabase,
  openServer,
  placeOfDatabase,
  refuseUsed,
  verifyAudit,
} from '#store';
import { DataFolder } from '../../data-folder.js';
import { openFolderDatabase } from '../../folder-database.js';
import type { Format } from '../../options.js';
import { isData, printValue } from '../../output/lists.js';
import { print } from '../../output/text.js';
import { type Migration, migrationText } from './output.js';

interface MigrateFlags {
  readonly to: string;
  readonly databaseCa?: string;
  readonly dataDir?: string;
  readonly output: Format;
}

/** The messages about a connection name the services' flag. */
function namingTo(error: unknown): never {
  if (error instanceof UserError) error.message = error.message.replaceAll('--database-url', '--to');
  throw error;
}

async function openTarget({ to, databaseCa }: MigrateFlags, folder: DataFolder): Promise<[Database, string]> {
  const settings = { databaseCa, databasePassword: secrets().databasePassword };
  const [place, movedTo] = [placeOfDatabase(to, settings), await folder.movedTo()];
  // The same place is allowed again, since an earlier try may have ended just before its commit.
  if (movedTo !== undefined && movedTo !== place) throw folder.movedError(movedTo);
  try {
    // A database that another release is using must not be upgraded by a typing mistake.
    return [await openServer(to, { ...settings, beforeMigrating: (database) => database.read(refuseUsed) }), place];
  } catch (error) {
    throw error instanceof DatabaseInUse && movedTo !== undefined ? folder.movedError(movedTo) : error;
  }
}

async function move(flags: MigrateFlags, host: Host, progress: Progress): Promise<Migration> {
  const folder = new DataFolder(flags.dataDir);
  if (!existsSync(folder.at('database')))
    throw new UserError(`${folder.path} holds no database; give --data-dir the folder of \`gleaner run\``);
  host.defer(await folder.lock());
  const [target, place] = await openTarget(flags, folder).catch(namingTo);
  host.defer(() => target.close());
  const { database: source } = await openFolderDatabase(folder, host.log, { evenIfMoved: true });
  host.defer(() => source.close());

  const { rows, watermark } = await moveDatabase(source, target, {
    signal: host.signal,
    onTable: (name) => progress.show(`copying ${name}`),
    beforeCommit: () => folder.noteMove(place),
  });
  // Whoever goes back to the folder's own database then finds deletions paused.
  await folder.saveWatermark(watermark);
  progress.show('verifying the audit trail');
  const backupKey = existsSync(folder.at('backup.key')) ? folder.at('backup.key') : undefined;
  return { from: folder.path, to: place, rows, audit: await verifyAudit(target), backupKey };
}

export async function migrate(flags: MigrateFlags): Promise<void> {
  let migration = undefined as Migration | undefined;
  await hosted('warn', async (host, progress) => void (migration = await move(flags, host, progress)));
  if (!migration) throw new UserError('the move was interrupted; run the same command again');
  await (isData(flags.output) ? printValue(migration, flags.output) : print(migrationText(migration, flags.output)));
  if (!migration.audit.intact) process.exitCode = EXIT.checkFailed;
}
