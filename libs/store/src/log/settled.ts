import { sleep } from '#runtime';
import type { Database } from '../db/database.js';

const LOOK_EVERY_MS = 20;

/** A transaction that has drawn an event's id holds this lock until it ends. */
const WRITERS = `select virtualtransaction as writer from pg_locks
  where locktype = 'relation' and mode = 'RowExclusiveLock' and relation = pg_get_serial_sequence('events', 'id')::regclass
    and database = (select oid from pg_database where datname = current_database())`;

const readWriters = async (database: Database): Promise<string[]> =>
  (await database.read((sql) => sql.unscoped.rows<{ writer: string }>(WRITERS))).map(({ writer }) => writer);

/**
 * Ids are given out before the commit. Once this resolves, no event can still appear below an id that was visible when
 * it was called. It takes no lock, since intake would have to queue behind one.
 */
export async function awaitEarlierEvents(database: Database): Promise<void> {
  for (let writers = await readWriters(database); writers.length > 0;) {
    await sleep(LOOK_EVERY_MS);
    const still = await readWriters(database);
    writers = writers.filter((writer) => still.includes(writer));
  }
}
