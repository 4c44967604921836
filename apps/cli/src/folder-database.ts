import { importJournal } from '#execution';
import type { Log } from '#runtime';
import { type Database, openEmbedded } from '#store';
import type { DataFolder } from './data-folder.js';

/** The embedded database of a folder that the caller has locked. */
export async function openFolderDatabase(folder: DataFolder, log: Log): Promise<Database> {
  const database = await openEmbedded(folder.at('database'));
  try {
    const intents = await importJournal(database, folder.at('journal'));
    if (intents > 0) log.warn({ intents }, 'took intents and backups that the database lacked from the journal');
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
