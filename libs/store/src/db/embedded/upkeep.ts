import { messageOf } from '#contracts';
import { type Log, sleep } from '#runtime';
import type { Database } from '../database.js';

const EVERY_MS = 5000;
/** With more rows written since the last look, a sync or a cascade is under way, and the work waits for its end, but not for ever. */
const BUSY = { rows: 5000, looks: 12 };
/** Asking which tables need it would be a fifth of an idle process's work, so that waits for this many written rows. */
const FEW_ROWS = 200;

/** A table's file grows by its dead rows until they are vacuumed, so near the database's limit fewer may gather. */
const DEAD_SHARE = { usual: 0.2, tight: 0.05 };

/** Autovacuum's rule, with a higher floor: the work blocks everything else. A few large values are many rows of TOAST. */
const NEEDING_UPKEEP = `
  select * from (
    select relid::regclass::text as name,
      n_dead_tup + pg_stat_get_dead_tuples(reltoastrelid) > 1000 + $1::float8 * n_live_tup as "hasDead",
      n_mod_since_analyze > 1000 + 0.5 * n_live_tup as "hasChanged"
    from pg_stat_user_tables join pg_class c on c.oid = relid) each
  where "hasDead" or "hasChanged"`;

interface Needing {
  readonly name: string;
  readonly hasChanged: boolean;
}

async function rowsWritten(database: Database): Promise<number> {
  const [row] = await database.routine.read((sql) =>
    sql.rows<{ rows: number }>(
      'select sum(n_tup_ins + n_tup_upd + n_tup_del)::float8 as rows from pg_stat_user_tables',
    ),
  );
  return row?.rows ?? 0;
}

/** Returns the tables that needed it. */
export async function vacuum(database: Database): Promise<string[]> {
  const tables = await database.read(async (sql) => {
    await sql.rows('select pg_stat_force_next_flush()');
    return sql.rows<Needing>(NEEDING_UPKEEP, DEAD_SHARE[database.health.volume?.warning ? 'tight' : 'usual']);
  });
  // Each statement by itself, so that other work goes on in between.
  for (const { name, hasChanged } of tables) {
    await database.read((sql) => sql.rows(`vacuum ${name}`));
    if (hasChanged)
      await database.transaction(async (sql) => {
        // A tenth of the usual sample, whose 30,000 rows would hold up all other work for most of a second.
        await sql.rows('set local default_statistics_target = 10');
        await sql.rows(`analyze ${name}`);
      });
  }
  if (tables.length > 0) await database.read((sql) => sql.rows('checkpoint'));
  return tables.map(({ name }) => name);
}

/** Returns a function that says at each look, from all the rows written so far, whether to vacuum. */
export function vacuumPace(): (written: number) => boolean {
  let [lastLook, lastVacuum, putOff] = [0, -Infinity, 0];
  return (written) => {
    const busy = written - lastLook > BUSY.rows;
    lastLook = written;
    if (Math.abs(written - lastVacuum) < FEW_ROWS || (busy && ++putOff < BUSY.looks)) return false;
    [lastVacuum, putOff] = [written, 0];
    return true;
  };
}

/** Does what PGlite has no background process for, until the signal aborts. */
export async function keepUp(database: Database, log: Log, signal: AbortSignal): Promise<void> {
  const isDue = vacuumPace();
  const look = async (): Promise<void> => {
    if (isDue(await rowsWritten(database))) await vacuum(database);
  };
  for (await sleep(EVERY_MS, signal); !signal.aborted; await sleep(EVERY_MS, signal))
    await look().catch((error: unknown) => {
      if (!signal.aborted) log.warn({ error: messageOf(error) }, 'cannot vacuum the embedded database');
    });
}
