import { UserError, messageOf } from '#contracts';
import { importJournal } from '#execution';
import { type Log, isNoSpace } from '#runtime';
import { type Database, type DatabaseSettings, Watermark, openEmbedded, openServer } from '#store';
import type { DataFolder } from './data-folder.js';

/** The database of a folder that the caller has locked: its own, unless the settings name a server. If it is an older copy, deletions are paused before this returns. */
export async function openFolderDatabase(
  folder: DataFolder,
  log: Log,
  settings: Partial<DatabaseSettings> & { readonly evenIfMoved?: boolean } = {},
): Promise<{ database: Database; watermark: Watermark }> {
  // A second Gleaner on the old copy would know nothing of later pauses, rejections and budgets.
  const movedTo = settings.databaseUrl === undefined && !settings.evenIfMoved ? await folder.movedTo() : undefined;
  if (movedTo !== undefined) throw folder.movedError(movedTo);
  const watermark = new Watermark(await folder.watermark(), (level) => folder.saveWatermark(level), log);
  const database = await (settings.databaseUrl === undefined
    ? openEmbedded(folder.at('database'))
    : openServer(settings.databaseUrl, settings));
  try {
    await watermark.guard(database, () => Promise.resolve());
    const intents = database.folder ? await importJournal(database, folder.at('journal')) : 0;
    if (intents > 0) log.warn({ intents }, "imported intents and backups from an earlier version's journal");
    return { database, watermark };
  } catch (error) {
    await database.close();
    throw isNoSpace(error) ? new UserError(messageOf(error)) : error;
  }
}
