import { DataSource, type DataSourceOptions, type QueryRunner } from 'typeorm';
import { codeOf } from '#contracts';
import { MIGRATIONS } from '../migrations/migrations.js';
import { Sql } from './connection.js';
import { ENTITIES } from './entities.js';
import { Health, type Probe } from './health.js';
import { useIndexes } from './indexes.js';
import { LongRead } from './long-read.js';
import { Session } from './session.js';
import { type Capacity, type Lane, Turns } from './turns.js';

const UNDEFINED_TABLE = '42P01';
const READ_ONLY = '25006';

type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;
export type Work<Result> = (sql: Sql) => Promise<Result>;

const ONE_CONNECTION: Capacity = { Pause: 1, Pipeline: 1, Reader: 1, all: 1 };

/** Whose work it is. Once the signal aborts, nobody wants the result. */
export interface Caller {
  readonly lane: Lane;
  readonly signal?: AbortSignal;
}

export interface Mode extends Caller {
  /** Absent outside a transaction. */
  readonly isolation?: 'READ COMMITTED' | 'REPEATABLE READ';
  readonly isRoutine: boolean;
}

/** The connections to one database. It lends one to each piece of work, set up as that work needs. */
export class Pool {
  clock?: () => number;
  /** Called when a table turns out to be missing, as after the database was emptied. The call still fails. */
  onMissingTable?: () => void;
  readonly health: Health;
  readonly turns: Turns;
  private readonly source: DataSource;

  /** `folder` holds an embedded database, which no other process uses. */
  constructor(
    options: Partial<PostgresOptions>,
    readonly folder?: string,
    probe?: Probe,
    capacity = ONE_CONNECTION,
  ) {
    // With connections of their own, readers take only the event loop from the pipeline.
    const meter = (): number => (capacity.all === 1 ? performance.now() : performance.eventLoopUtilization().active);
    this.turns = new Turns(capacity, meter);
    this.health = new Health(folder, probe);
    this.source = new DataSource({
      ...options,
      type: 'postgres',
      entities: ENTITIES,
      migrations: MIGRATIONS,
      migrationsTableName: 'gleaner_migrations',
      installExtensions: false,
      logger: SILENT,
    });
  }

  async connect(): Promise<void> {
    if (!this.source.isInitialized) await this.source.initialize();
  }

  async close(): Promise<void> {
    this.health.close();
    if (this.source.isInitialized) await this.source.destroy();
  }

  run<Result>(work: Work<Result>, mode: Mode): Promise<Result> {
    return this.turns.take(mode.lane, () => this.lend(work, mode), mode.signal);
  }

  async runLong<Result>(work: Work<Result>, caller: Caller): Promise<Result> {
    const mode: Mode = { ...caller, isolation: 'REPEATABLE READ', isRoutine: false };
    const read = new LongRead(this.source, (use) =>
      this.run(async (sql) => {
        await useIndexes(sql);
        await use(sql.manager.queryRunner!);
      }, mode),
    );
    try {
      return await work(new Sql(read.runner, { clock: this.clock, inTransaction: true, pace: read }));
    } catch (error) {
      throw this.health.explain(error);
    } finally {
      await read.end();
    }
  }

  private async lend<Result>(work: Work<Result>, mode: Mode): Promise<Result> {
    const runner = this.source.createQueryRunner();
    let session: Session | undefined;
    try {
      session = await Session.of(runner, (this.source.options as PostgresOptions).driver === undefined);
      return await this.runIn(session, runner, work, mode);
    } catch (error) {
      if (codeOf(error) === UNDEFINED_TABLE) this.onMissingTable?.();
      // A primary that has become a standby keeps its connections, and the pool would use this one first.
      if (codeOf(error) === READ_ONLY) void session?.connection.end();
      throw this.health.explain(error);
    } finally {
      await runner.release();
    }
  }

  private async runIn<Result>(
    session: Session,
    runner: QueryRunner,
    work: Work<Result>,
    { isolation, isRoutine }: Mode,
  ): Promise<Result> {
    const setting = { clock: this.clock, routine: isRoutine ? session : undefined, inTransaction: !!isolation };
    const sql = new Sql(runner, setting);
    const run = async (): Promise<Result> => work(sql);
    const tune = (): Promise<void> => session.tune(isRoutine);
    const { manager } = runner;
    if (session.isPooled)
      return sql.complete(manager.transaction(isolation ?? 'READ COMMITTED', () => tune().then(run)));
    await tune();
    if (!isolation) return sql.complete(run());
    // The session has named the usual level, which saves a round trip.
    return sql.complete(
      isolation === 'READ COMMITTED' ? manager.transaction(run) : manager.transaction(isolation, run),
    );
  }
}

// TypeORM's own logger prints migrations to standard output, which is for results.
const nothing = (): void => undefined;
const SILENT = {
  log: nothing,
  logQuery: nothing,
  logQueryError: nothing,
  logQuerySlow: nothing,
  logSchemaBuild: nothing,
  logMigration: nothing,
};
