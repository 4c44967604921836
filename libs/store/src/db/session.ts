// What a connection is set to. Nothing that matters is left to the defaults of the server, the database or the role.
import type { Client } from 'pg';
import type { QueryRunner } from 'typeorm';
import { MIGRATIONS } from '../migrations/migrations.js';

/** No statement of Gleaner's comes near this, except a migration, which has no limit. */
export const LONGEST_STATEMENT_MS = 600_000;

/** Each value is an SQL expression. */
type Settings = Readonly<Record<string, string>>;

const ON_A_SERVER: Settings = {
  // A statement must see what was committed while the one before it waited for a lock.
  default_transaction_isolation: `'read committed'`,
  // A backup must be on disk before its object is deleted. Every value but `off` ensures that.
  synchronous_commit: `coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')`,
  statement_timeout: `'${LONGEST_STATEMENT_MS}'`,
  // It frees the locks of a process that was suspended in a transaction.
  idle_in_transaction_session_timeout: `'60s'`,
  // Lateral look-ups and scopes make a statement look costly, and compiling it takes far longer than running it.
  jit: `'off'`,
  // A trigger reads this, and refuses the writes of a process that is older than the schema.
  'gleaner.migrations': `'${MIGRATIONS.length}'`,
};

/** A query plan is made once, perhaps for an empty table, and must serve a full one too. So it has to use indexes. */
const ROUTINE: Settings = { plan_cache_mode: `'force_generic_plan'`, enable_seqscan: `'off'` };
const USUAL: Settings = Object.fromEntries(Object.keys(ROUTINE).map((name) => [name, 'null']));

const statementFor = (settings: Settings, isLocal: boolean): string =>
  `select ${Object.entries(settings)
    .map(([name, value]) => `set_config('${name}', ${value}, ${isLocal})`)
    .join(', ')}`;

const sessions = new WeakMap<Client, Session>();

/**
 * Behind a pooler such as PgBouncer, each transaction may run on another of the server's connections, which other
 * clients use too. So there the settings last for one transaction, and no statement is prepared under a name.
 */
export class Session {
  private isRoutine = false;

  private constructor(
    readonly connection: Client,
    readonly isPooled: boolean,
  ) {}

  static async of(runner: QueryRunner, isOnServer: boolean): Promise<Session> {
    const connection = (await runner.connect()) as Client & { processID: number };
    let session = sessions.get(connection);
    if (session) return session;
    // A pooler makes up the process id that it gives at the login.
    const backend = isOnServer && (await connection.query<{ id: number }>('select pg_backend_pid() as id')).rows[0];
    session = new Session(connection, backend !== false && backend?.id !== connection.processID);
    if (isOnServer && !session.isPooled) await connection.query(statementFor(ON_A_SERVER, false));
    sessions.set(connection, session);
    return session;
  }

  /** Sets it up for routine work, or for any other. Call it inside a transaction if it is pooled, and otherwise outside. */
  async tune(routine: boolean): Promise<void> {
    if (this.isPooled) await this.connection.query(statementFor({ ...ON_A_SERVER, ...(routine && ROUTINE) }, true));
    else if (routine !== this.isRoutine) await this.connection.query(statementFor(routine ? ROUTINE : USUAL, false));
    this.isRoutine = routine;
  }
}
