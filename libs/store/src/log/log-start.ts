import { UserError, timeOf } from '#contracts';
import type { Sql } from '../db/database.js';
import { LogStartRow } from '../db/entities.js';
import { readUnlinkedStart } from '../pruning/position.js';

/** The time before which events were pruned, if any were. */
export async function readLogStart(sql: Sql): Promise<Date | undefined> {
  return (await sql.manager.findOneBy(LogStartRow, { onlyRow: true }))?.time;
}

/** What an answer about the past may lack. */
export async function readPruned(sql: Sql): Promise<{ prunedBefore?: string; unlinkedPrunedBefore?: string }> {
  return { prunedBefore: (await readLogStart(sql))?.toISOString(), unlinkedPrunedBefore: await readUnlinkedStart(sql) };
}

/** A moment that was asked about, in milliseconds. */
export const unprunedTime = async (sql: Sql, moment: string): Promise<number> =>
  unpruned(sql, Math.max(0, timeOf(moment, await sql.now())));

/** It fails for a pruned time, whose answer would be incomplete without showing it. */
export async function unpruned(sql: Sql, time: number): Promise<number> {
  const start = await readLogStart(sql);
  if (start && time < start.getTime())
    throw new UserError(
      `the events before ${start.toISOString()} were pruned (--keep-events); ask about a later time, or ask \`gleaner audit\``,
    );
  return time;
}
