import type { PoolConfig } from 'pg';
import { UserError, codeOf, messageOf } from '#contracts';
import { backoffMs, isNoSpace, isUnresolved, sleep, tlsFaultOf } from '#runtime';
import { Database } from './database.js';
import { Pool } from './pool.js';
import { type DatabaseSettings, serverAddressOf } from './server-address.js';
import type { Dialling } from './server-client.js';
import { LONGEST_STATEMENT_MS } from './session.js';

export type { DatabaseSettings };

const WRONG_PASSWORD = '28P01';
/** SQLSTATE classes that waiting does not fix: a wrong login, database or schema, or missing rights. */
const PERMANENT = /^(28|3D|3F|42)/;
/** A deadlock, and a lock that was not had in time. */
const IN_THE_WAY = ['40P01', '55P03'];
const MIGRATION_TRIES = 6;
/** They are opened when needed, so only a process that serves the API has more than the pipeline's, and the probe's. */
const CONNECTIONS = { Pipeline: 9, Reader: 3, Pause: 1 };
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
  if (isNoSpace(error)) return new UserError(messageOf(error));
  if (IN_THE_WAY.includes(codeOf(error) ?? ''))
    return new DatabaseAway(
      `cannot migrate the database at ${host}: ${messageOf(error)}; stop the earlier release's services, or wait for a dump to end`,
    );
  const [cause, fix] = [messageOf(error), fixFor(error)];
  if (fix) return new UserError(`cannot use Postgres at ${host}: ${cause}; ${fix}`);
  const advice = isUnresolved(error) ? 'check --database-url' : 'start it, or check --database-url';
  return new DatabaseAway(`cannot reach Postgres at ${host}: ${cause}; ${advice}`, isUnresolved(error));
}

/** It has a connection of its own, without a deadline: a migration takes as long as it takes, and so does the wait for another's. */
async function migrateApart(url: string, config: PoolConfig): Promise<void> {
  const database = new Database(new Pool({ url, extra: config }));
  try {
    await database.connect();
    for (let tries = 1; ; tries++) {
      try {
        return await database.migrate();
      } catch (error) {
        if (tries === MIGRATION_TRIES || !IN_THE_WAY.includes(codeOf(error) ?? '')) throw error;
        await sleep(backoffMs(tries));
      }
    }
  } finally {
    await database.close();
  }
}

/** Connects to a Postgres server and migrates it, in turn with any other service that starts. `connections` are the pipeline's. */
export async function openServer(
  url: string,
  settings: Partial<DatabaseSettings> & {
    readonly connections?: number;
    readonly beforeMigrating?: (database: Database) => Promise<void>;
  } = {},
  longestSilenceMs?: number,
): Promise<Database> {
  const target = serverAddressOf(url, settings);
  // Loaded here, since most commands need no driver.
  const [{ clientFor, lacksTls }, { ServerProbe }] = [
    await import('./server-client.js'),
    await import('./server-probe.js'),
  ];
  const overTls = target.mode !== 'disable' && target.mode !== 'allow';
  const dialling: Dialling = { overTls, open: new Set() };
  const config = {
    Client: clientFor(target, dialling),
    application_name: 'gleaner',
    pipeline: true,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 60_000,
    // So that connections follow a name or a proxy that has moved on.
    maxLifetimeSeconds: 600,
  } as PoolConfig;
  const bareUrl = target.login().url;
  const lanes = { ...CONNECTIONS, Pipeline: settings.connections ?? CONNECTIONS.Pipeline };
  const all = lanes.Pipeline + lanes.Reader + lanes.Pause;
  const pool = new Pool(
    // The server ends a statement before this deadline, unless the connection is dead.
    { url: bareUrl, extra: { ...config, max: all, query_timeout: LONGEST_STATEMENT_MS + 10_000 } },
    undefined,
    new ServerProbe(config, target.host, dialling, longestSilenceMs),
    { ...lanes, all },
  );
  const database = new Database(pool);
  try {
    await database.connect().catch(async (first: unknown) => {
      if (dialling.overTls === overTls) throw first;
      // The second try switched TLS on or off. If the server does not allow that at all, the first error is the useful one.
      await database.connect().catch((second: unknown) => {
        throw !lacksTls(first) && dialling.overTls === overTls ? first : second;
      });
    });
    await settings.beforeMigrating?.(database);
    await migrateApart(bareUrl, config);
  } catch (error) {
    await database.close();
    throw explained(error, target.host);
  }
  // From here on, the caller logs a refused connection and tries again.
  dialling.onFailure = (error) => {
    const fix = fixFor(error);
    if (fix) error.message += `; ${fix}`;
  };
  let repair: Promise<void> | undefined;
  pool.onMissingTable = () => {
    // A failure can be ignored here: the caller tries again, and finds the table still missing.
    repair ??= migrateApart(bareUrl, config)
      .catch(() => undefined)
      .finally(() => (repair = undefined));
  };
  return database;
}
