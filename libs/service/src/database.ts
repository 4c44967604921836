import { UserError, messageOf } from '#contracts';
import { type Log, NAME_PATIENCE_MS, backoffMs, sleep } from '#runtime';
import type { Database, DatabaseSettings } from '#store';

/** Services start in any order, so one that finds Postgres away waits for it. A refusal ends it at once, and an unknown name soon. */
export async function awaitDatabase(
  settings: DatabaseSettings,
  log: Log,
  signal: AbortSignal,
  patienceMs = NAME_PATIENCE_MS,
): Promise<Database> {
  // Loaded here, since a watcher has no database.
  const { DatabaseAway, openServer } = await import('#store');
  let [resolvedAt, cause] = [performance.now(), ''];
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await openServer(settings.databaseUrl, settings);
    } catch (error) {
      if (!(error instanceof DatabaseAway)) throw error;
      const left = error.isUnresolved ? resolvedAt + patienceMs - performance.now() : Infinity;
      if (left <= 0) throw new UserError(error.message);
      if (!error.isUnresolved) resolvedAt = performance.now();
      const patience = error.isUnresolved ? ` for ${patienceMs / 1000} seconds` : '';
      if (cause !== messageOf(error))
        log.warn({ error: (cause = messageOf(error)) }, `waiting for Postgres${patience}`);
      await sleep(Math.min(left, backoffMs(failures)), signal);
    }
  }
}
