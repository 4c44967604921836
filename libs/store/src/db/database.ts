import type { Scope } from '#contracts';
import type { Sql } from './connection.js';
import type { Health } from './health.js';
import { migrate } from './migrate.js';
import type { Mode, Pool, Work } from './pool.js';

export type { Sql } from './connection.js';

/** How a limited caller's work gets its connection. */
interface Limited {
  readonly scope: Scope;
  lend<Result>(sql: Sql, work: Work<Result>): Promise<Result>;
}

export class Database {
  /**
   * The same database and connections, for the statements that the planner and the executor repeat all day. Each is
   * prepared once for a connection, and a transaction sends its writes without waiting for each answer.
   */
  readonly routine: Database;
  readonly health: Health;
  /** Set if the database is embedded. */
  readonly folder?: string;
  /** What the caller may see, if that is not everything. */
  readonly scope?: Scope;

  constructor(
    private readonly pool: Pool,
    private readonly isRoutine = false,
    private readonly limited?: Limited,
  ) {
    this.routine = isRoutine || limited ? this : new Database(pool, true);
    this.scope = limited?.scope;
    this.health = pool.health;
    this.folder = pool.folder;
  }

  /** Stands in for the database's clock where there is no need to ask it: in this process, or in a simulation. */
  get clock(): (() => number) | undefined {
    return this.pool.clock;
  }

  set clock(clock: (() => number) | undefined) {
    this.pool.clock = clock;
  }

  limitedTo(limited: Limited): Database {
    return new Database(this.pool, false, limited);
  }

  connect(): Promise<void> {
    return this.pool.connect();
  }

  /** Brings the schema up to date, in turn with any other process. */
  migrate(): Promise<void> {
    return this.transaction(migrate);
  }

  /** Inside `work`, use only its `Sql`: the embedded database has a single connection. */
  read<Result>(work: Work<Result>): Promise<Result> {
    return this.run(work);
  }

  /** Resolves once the commit is on disk. */
  transaction<Result>(work: Work<Result>): Promise<Result> {
    return this.run(work, 'READ COMMITTED');
  }

  /**
   * A transaction whose commit does not wait for the disk, for what nobody is shown and what can be worked out again.
   * A crash may undo it, but only with all that came after it.
   */
  unsyncedTransaction<Result>(work: Work<Result>): Promise<Result> {
    return this.transaction(async (sql) => {
      await sql.send('set local synchronous_commit = off');
      return work(sql);
    });
  }

  /** Reads from one snapshot, so that several queries agree. */
  snapshot<Result>(work: Work<Result>): Promise<Result> {
    return this.run(work, 'REPEATABLE READ');
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private run<Result>(work: Work<Result>, isolation?: Mode['isolation']): Promise<Result> {
    const { limited, isRoutine } = this;
    if (!limited) return this.pool.run(work, { isolation, isRoutine });
    // Always in a transaction, so that its settings end with it.
    return this.pool.run((sql) => limited.lend(sql, work), { isolation: isolation ?? 'READ COMMITTED', isRoutine });
  }
}
