import { type Database, type Pending, lockJudging, postponePlans, readPending } from '#store';
import type { ClockWatch } from './clock-watch.js';
import { settleWindows } from './window-sources.js';

/**
 * Looks for the work that no message announces, and does the part that concerns the whole fleet: it notes the windows
 * that have opened or closed, and postpones grace periods if the database's clock has jumped ahead.
 */
export async function poll(database: Database, clock: ClockWatch): Promise<Pending> {
  const started = clock.start();
  const pending = await database.routine.read(readPending);
  const jump = clock.jumpAt(pending.now);
  if (jump > 0)
    await database.transaction(async (sql) => {
      await lockJudging(sql);
      await postponePlans(sql, jump);
    });
  // Only after the commit, so that a failed transaction sees the jump again.
  clock.accept(pending.now, started);
  if (!pending.windowsDue) return pending;
  await database.transaction(settleWindows);
  return database.routine.read(readPending);
}
