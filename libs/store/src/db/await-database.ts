import { UserError, messageOf } from '#contracts';
import { type Log, NAME_PATIENCE_MS, backoffMs, sleep } from '#runtime';
import type { Database } from './database.js';
import { DatabaseAway, type DatabaseSettings, openServer } from './server.js';

/**
 * Services start in any order, so this waits for a Postgres that is down. It fails at once if Postgres refuses the
 * connection's settings, and after `patienceMs` if the host name is not in DNS.
 */
export async function awaitDatabase(
  settings: DatabaseSettings & { readonly connections?: number },
  log: Log,
  signal: AbortSignal,
  patienceMs = NAME_PATIENCE_MS,
): Promise<Database> {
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
