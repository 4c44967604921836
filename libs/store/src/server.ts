import { UsageError, UserError, codeOf, messageOf } from '#contracts';
import { Database } from './database.js';
import { lockMigrations } from './sql/locks.js';

/** SQLSTATE classes that waiting does not mend: a wrong login, database or schema, or missing rights. */
const PERMANENT = /^(28|3D|3F|42)/;

/** The flags and secrets that say how to reach Postgres. */
export interface DatabaseSettings {
  readonly databaseUrl: string;
}

/** Postgres did not answer. A service waits for it; a command gives up. */
export class DatabaseAway extends UserError {}

function hostOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol !== 'postgres:' && parsed?.protocol !== 'postgresql:')
    throw new UsageError(
      '--database-url is not a Postgres URL; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE',
    );
  return parsed.host || 'the local socket';
}

const migrateInTurn = (database: Database): Promise<void> =>
  database.transaction(async (sql) => {
    await lockMigrations(sql);
    await database.migrate();
  });

/** Connects to a Postgres server and migrates it, in turn with any other service that starts. */
export async function openServer(url: string, _settings: Partial<DatabaseSettings> = {}): Promise<Database> {
  const host = hostOf(url);
  const database = new Database({
    url,
    applicationName: 'gleaner',
    connectTimeoutMS: 5000,
    // The time-out frees the locks of a process that was suspended in a transaction.
    extra: { keepAlive: true, keepAliveInitialDelayMillis: 10_000, idle_in_transaction_session_timeout: 60_000 },
  });
  try {
    await database.connect();
    await migrateInTurn(database);
    let repair: Promise<void> | undefined;
    database.onMissingTable = () => {
      // The caller tries again, and so meets a failure of this itself.
      repair ??= migrateInTurn(database)
        .catch(() => undefined)
        .finally(() => (repair = undefined));
    };
    return database;
  } catch (error) {
    await database.close();
    if (error instanceof UserError) throw error;
    const permanent = PERMANENT.test(codeOf(error) ?? '') || /SASL|SSL|certificate/.test(messageOf(error));
    if (permanent)
      throw new UserError(`Postgres at ${host} refused Gleaner: ${messageOf(error)}; check --database-url`);
    throw new DatabaseAway(`cannot reach Postgres at ${host}: ${messageOf(error)}; start it, or check --database-url`);
  }
}
