import type { Scope } from '#contracts';
import type { Sql } from './connection.js';
import type { Health } from './health.js';
import { migrate } from './migrate.js';
import type { Caller, Mode, Pool, Work } from './pool.js';
import type { Lane } from './turns.js';

export type { Sql } from './connection.js';

/** How a limited caller's work gets its connection. */
interface Limited {
  readonly scope: Scope;
  lend<Result>(sql: Sql, work: Work<Result>): Promise<Result>;
}

/** For how long a computation holds the event loop at a time. */
const SLICE_MS = 5;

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
  private sliceEndsAt = -Infinity;

  constructor(
    private readonly pool: Pool,
    private readonly isRoutine = false,
    private readonly limited?: Limited,
    private readonly caller: Caller = { lane: 'Pipeline' },
  ) {
    this.routine = isRoutine || limited ? this : new Database(pool, true, undefined, caller);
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

  /** How many pieces of work can run at once in its lane. */
  get connections(): number {
    return this.pool.turns.capacity[this.caller.lane];
  }

  limitedTo(limited: Limited): Database {
    return new Database(this.pool, false, limited, this.caller);
  }

  /** The same database, for other work than the pipeline's. Once the signal aborts, work that has not begun fails. */
  inLane(lane: Lane, signal?: AbortSignal): Database {
    return new Database(this.pool, false, this.limited, { lane, signal });
  }

  get isTurnUp(): boolean {
    return performance.now() >= this.sliceEndsAt;
  }

  /** Await it often in a long computation, outside any read. It lets other work run, as a read of this lane would. */
  readonly giveWay = async (): Promise<void> => {
    if (!this.isTurnUp) return;
    await this.pool.turns.take(this.caller.lane, () => Promise.resolve(), this.caller.signal);
    this.sliceEndsAt = performance.now() + SLICE_MS;
  };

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

  /**
   * A snapshot for as long as it is short. After that it lets other work in between its statements, which then see later
   * states. Its statements use indexes wherever they can.
   */
  longRead<Result>(work: Work<Result>): Promise<Result> {
    const { limited } = this;
    return this.pool.runLong(limited ? (sql) => limited.lend(sql, work) : work, this.caller);
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private run<Result>(work: Work<Result>, isolation?: Mode['isolation']): Promise<Result> {
    const { limited, isRoutine, caller } = this;
    if (!limited) return this.pool.run(work, { ...caller, isolation, isRoutine });
    // Always in a transaction, so that its settings end with it.
    return this.pool.run((sql) => limited.lend(sql, work), {
      ...caller,
      isolation: isolation ?? 'READ COMMITTED',
      isRoutine,
    });
  }
}
