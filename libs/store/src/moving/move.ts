import { UserError } from '#contracts';
import type { Database, Sql } from '../db/database.js';
import { raiseWatermark } from '../watermark/restored.js';
import { copyTable, readTables, useOneTextForm } from './copy-table.js';

/** A planner leaves a row in one of these as soon as it has started. Every release has them. */
const SIGNS_OF_USE = ['audit', 'clusters', 'policy_sets'];

export class DatabaseInUse extends UserError {
  constructor() {
    super('that database already holds the data of a Gleaner, and two cannot be merged; give --to an empty database');
  }
}

/** It changes nothing, and works on any schema or none. */
export async function refuseUsed(sql: Sql): Promise<void> {
  const tables = await sql.rows<{ name: string }>(
    'select name from unnest($1::text[]) name where to_regclass(name) is not null',
    SIGNS_OF_USE,
  );
  for (const { name } of tables)
    if ((await sql.rows(`select 1 from ${name} limit 1`)).length > 0) throw new DatabaseInUse();
}

async function copySequences(source: Sql, target: Sql): Promise<void> {
  const sequences = await source.rows<{ name: string; value: string }>(`
    select quote_ident(sequencename) as name, last_value::text as value from pg_sequences
    where schemaname = current_schema() and last_value is not null and sequencename not like 'gleaner_migrations%'`);
  for (const { name, value } of sequences) await target.send('select setval($1::regclass, $2::bigint)', name, value);
}

export interface Moved {
  /** How many rows each table has. */
  readonly rows: Record<string, number>;
  /** Above the source's. Whoever keeps it can tell that the source is out of date. */
  readonly watermark: number;
}

export interface MoveHooks {
  readonly signal: AbortSignal;
  readonly onTable: (name: string) => void;
  readonly beforeCommit: () => Promise<void>;
}

/** Copies all of a database that nothing is writing to, into one that was never used: whole, or not at all. */
export function moveDatabase(from: Database, to: Database, hooks: MoveHooks): Promise<Moved> {
  async function move(source: Sql, target: Sql): Promise<Moved> {
    await Promise.all([useOneTextForm(source), useOneTextForm(target)]);
    const tables = await readTables(source);
    // This also locks each table. The triggers guard the trail and keep counts, and both come over as they are.
    for (const { name } of tables) await target.send(`alter table ${name} disable trigger user`);
    await refuseUsed(target);
    await target.send(`truncate ${tables.map(({ name }) => name).join()}`);
    const rows: Record<string, number> = {};
    for (const table of tables) {
      hooks.onTable(table.name);
      rows[table.name] = await copyTable(source, target, table, hooks.signal);
      await target.send(`alter table ${table.name} enable trigger user; analyze ${table.name}`);
    }
    await copySequences(source, target);
    const { level } = await raiseWatermark(target, 0);
    await hooks.beforeCommit();
    return { rows, watermark: level };
  }
  return to.transaction((target) => from.snapshot((source) => move(source, target)));
}
