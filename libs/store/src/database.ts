import { DataSource, type DataSourceOptions, type QueryRunner } from 'typeorm';
import { UserError, codeOf } from '#contracts';
import { Sql } from './connection.js';
import { ENTITIES } from './entities.js';
import { Initial1798156800000 } from './migrations/1798156800000-initial.js';
import { FormatTwo1798502400000 } from './migrations/1798502400000-format-2.js';
import { tune } from './routine.js';

export { Sql };

export const MIGRATIONS = [Initial1798156800000, FormatTwo1798502400000];

const UNDEFINED_TABLE = '42P01';

type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;

type Run<Result> = (work: (sql: Sql) => Promise<Result>, inTransaction: boolean) => Promise<Result>;

export class Database {
  /** The database's clock, where there is no need to ask it: in this process, or in a simulation. */
  clock?: () => number;
  /** Called when a table turns out to be missing, as after the database was emptied. The call still fails. */
  onMissingTable?: () => void;
  private readonly source: DataSource;
  private readonly isRoutine: boolean = false;

  /** `folder` is where an embedded database lies. No other process uses such a one. */
  constructor(
    options: Partial<PostgresOptions>,
    readonly folder?: string,
  ) {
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

  /** This database for the pipeline's own statements, each of which is then planned once, to go by index. */
  get routine(): Database {
    return Object.create(this, { isRoutine: { value: true } }) as Database;
  }

  async connect(): Promise<void> {
    if (!this.source.isInitialized) await this.source.initialize();
  }

  /** Brings the schema up to date. The caller keeps other processes out meanwhile. */
  async migrate(): Promise<void> {
    await this.source.showMigrations();
    const applied = await this.read((sql) => sql.rows<{ name: string }>('select name from gleaner_migrations'));
    const newer = applied.find(({ name }) => !MIGRATIONS.some((known) => known.name === name));
    if (newer) throw new UserError(`the database was written by a newer Gleaner (${newer.name}); upgrade this one`);
    await this.source.runMigrations({ transaction: 'all' });
  }

  /** Inside `work`, use only its `Sql`: the embedded database has a single connection. */
  async read<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.withRunner((_, run) => run(work, false));
  }

  async transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.withRunner((runner, run) => runner.manager.transaction(() => run(work, true)));
  }

  /**
   * A transaction whose commit does not wait for the disk, for what can be worked out again. A crash may undo it, but
   * only with all that came after it: any later commit that does wait, such as an intent's, makes this one durable too.
   */
  async derivation<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.withRunner(async (runner, run) => {
      try {
        await runner.query('start transaction; set local synchronous_commit = off');
        const result = await run(work, true);
        await runner.query('commit');
        return result;
      } catch (error) {
        await runner.query('rollback').catch(() => undefined);
        throw error;
      }
    });
  }

  /** Reads from one snapshot, so that several queries agree. */
  async snapshot<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.withRunner((runner, run) => runner.manager.transaction('REPEATABLE READ', () => run(work, true)));
  }

  async close(): Promise<void> {
    if (this.source.isInitialized) await this.source.destroy();
  }

  private async withRunner<Result>(use: (runner: QueryRunner, run: Run<Result>) => Promise<Result>): Promise<Result> {
    const runner = this.source.createQueryRunner();
    try {
      return await tune(runner, this.isRoutine)
        .then((routine) =>
          use(runner, (work, inTransaction) =>
            new Sql(runner, { clock: this.clock, routine, inTransaction }).complete(work),
          ),
        )
        .finally(() => runner.release());
    } catch (error) {
      if (codeOf(error) === UNDEFINED_TABLE) this.onMissingTable?.();
      throw error;
    }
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
