import { openInMemory } from '#store';

const WITHOUT_FOREIGN_KEYS = `
  select relname as name from pg_class c where relkind = 'r' and relnamespace = 'public'::regnamespace
  and not exists (select from pg_constraint where contype = 'f' and c.oid in (conrelid, confrelid))`;

/** Gleaner's own schema, in memory. It never crashes, so its tables need no write-ahead log. */
export async function openDatabase() {
  const database = await openInMemory();

  await database.read(async (sql) => {
    const tables = await sql.rows(WITHOUT_FOREIGN_KEYS);
    for (const { name } of tables) await sql.rows(`alter table ${name} set unlogged`);
    // For the oracle, which looks backups up by their objects.
    await sql.rows('create index on backups (uid)');
  });
  return database;
}
