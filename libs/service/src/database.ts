import { messageOf } from '#contracts';
import { type Log, backoffMs, sleep } from '#runtime';
import type { Database, DatabaseSettings } from '#store';

/** Services start in any order, so one that finds Postgres away waits for it. A refusal ends it at once. */
export async function awaitDatabase(settings: DatabaseSettings, log: Log, signal: AbortSignal): Promise<Database> {
  // Loaded here, since a watcher has no database.
  const { DatabaseAway, openServer } = await import('#store');
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await openServer(settings.databaseUrl, settings);
    } catch (error) {
      if (!(error instanceof DatabaseAway)) throw error;
      if (failures === 0) log.warn({ error: messageOf(error) }, 'waiting for Postgres');
      await sleep(backoffMs(failures), signal);
    }
  }
}
