import type { Database, Sql } from '../database.js';
export const readTrailStart = (_: Sql): Promise<Date | undefined> => Promise.resolve(undefined);
export const pruneAudit = (_: Database, __: number): Promise<number> => Promise.resolve(0);
