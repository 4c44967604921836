import { UserError, codeOf, messageOf } from '#contracts';
import { isUnresolved, tlsFaultOf } from '#runtime';
import { Database } from './database.js';
import type { Dialling } from './server-client.js';
import { type DatabaseSettings, targetOf } from './server-target.js';
import { lockMigrations } from './sql/locks.js';

export type { DatabaseSettings };

const WRONG_PASSWORD = '28P01';
/** SQLSTATE classes that waiting does not mend: a wrong login, database or schema, or missing rights. */
const PERMANENT = /^(28|3D|3F|42)/;
const TLS_FIXES = {
  name: "give --database-url a host that is in the server's certificate",
  untrusted: 'check --database-ca',
  client: 'check sslcert and sslkey in --database-url',
  protocol: 'check sslmode and the port in --database-url',
};

/** Postgres did not answer. A service waits for it; a command gives up. */
export class DatabaseAway extends UserError {
  constructor(
    message: string,
    readonly isUnresolved = false,
  ) {
    super(message);
  }
}

/** The fix for a failure that is more than an outage. */
function fixFor(error: unknown): string | undefined {
  const [fault, code, message] = [tlsFaultOf(error), codeOf(error) ?? '', messageOf(error)];
  if (fault) return TLS_FIXES[fault];
  if (code === WRONG_PASSWORD || /SASL/.test(message))
    return 'check GLEANER_DATABASE_PASSWORD and the login in --database-url';
  if (/client certificate|certificate authentication/.test(message)) return TLS_FIXES.client;
  if (/SSL|no encryption/.test(message)) return TLS_FIXES.protocol;
  return PERMANENT.test(code) ? 'check --database-url' : undefined;
}

function explained(error: unknown, host: string): UserError {
  if (error instanceof UserError) return error;
  const [cause, fix] = [messageOf(error), fixFor(error)];
  if (fix) return new UserError(`cannot use Postgres at ${host}: ${cause}; ${fix}`);
  const advice = isUnresolved(error) ? 'check --database-url' : 'start it, or check --database-url';
  return new DatabaseAway(`cannot reach Postgres at ${host}: ${cause}; ${advice}`, isUnresolved(error));
}

const migrateInTurn = (database: Database): Promise<void> =>
  database.transaction(async (sql) => {
    await lockMigrations(sql);
    await database.migrate();
  });

/** Connects to a Postgres server and migrates it, in turn with any other service that starts. */
export async function openServer(url: string, settings: Partial<DatabaseSettings> = {}): Promise<Database> {
  const target = targetOf(url, settings);
  // Loaded here, since most commands need no driver.
  const { clientFor, lacksTls } = await import('./server-client.js');
  const overTls = target.mode !== 'disable' && target.mode !== 'allow';
  const dialling: Dialling = { overTls };
  const database = new Database({
    url: target.login().url,
    applicationName: 'gleaner',
    connectTimeoutMS: 5000,
    extra: {
      Client: clientFor(target, dialling),
      pipeline: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      // It frees the locks of a process that was suspended in a transaction.
      idle_in_transaction_session_timeout: 60_000,
    },
  });
  try {
    await database.connect().catch(async (first: unknown) => {
      if (dialling.overTls === overTls) throw first;
      // If the other way is barred altogether, the first refusal is the one to mend.
      await database.connect().catch((second: unknown) => {
        throw !lacksTls(first) && dialling.overTls === overTls ? first : second;
      });
    });
    await migrateInTurn(database);
  } catch (error) {
    await database.close();
    throw explained(error, target.host);
  }
  // From here on a refusal is logged by whoever meets it, and tried again.
  dialling.onFailure = (error) => {
    const fix = fixFor(error);
    if (fix) error.message += `; ${fix}`;
  };
  let repair: Promise<void> | undefined;
  database.onMissingTable = () => {
    // The caller tries again, and so meets a failure of this itself.
    repair ??= migrateInTurn(database)
      .catch(() => undefined)
      .finally(() => (repair = undefined));
  };
  return database;
}
