import type { EntityManager, QueryRunner } from 'typeorm';
import type { Scope } from '#contracts';
import type { Pace } from '#forensics';
import { type Outcome, runPrepared } from './routine.js';
import type { Session } from './session.js';

const nothing = (): void => undefined;

export interface Setting {
  readonly clock?: () => number;
  /** The runner's session, if it is set up for routine work. */
  readonly routine?: Session;
  readonly inTransaction: boolean;
  readonly pace?: Pace;
  /** Set if the runner sees only a scope. `unscoped` is the same connection without that limit. */
  readonly limited?: { readonly scope: Scope; readonly unscoped: Sql };
}

function after<Result>(earlier: Promise<unknown> | undefined, later: Promise<Result>): Promise<Result> {
  if (!earlier) return later;
  later.catch(nothing);
  return earlier.then(() => later);
}

/** One connection, in a transaction or not. Statements run in the order in which they are made, so several can be in flight. */
export class Sql {
  private time?: number;
  /** Ends when all that `send` has sent is answered, and rejects with the first failure. */
  private sent?: Promise<unknown>;

  constructor(
    private readonly runner: QueryRunner,
    private readonly setting: Setting,
  ) {}

  /** The same connection, with each statement and each row passed through `runner`. */
  limitedTo(scope: Scope, wrap: (runner: QueryRunner) => QueryRunner): Sql {
    return new Sql(wrap(this.runner), { ...this.setting, routine: undefined, limited: { scope, unscoped: this } });
  }

  get manager(): EntityManager {
    return this.runner.manager;
  }

  /** What the caller may see, if that is not everything. */
  get scope(): Scope | undefined {
    return this.setting.limited?.scope;
  }

  /** The whole tables, in the same transaction. Whoever uses it answers for what reaches a limited caller. */
  get unscoped(): Sql {
    return this.setting.limited?.unscoped ?? this;
  }

  async rows<Row>(text: string, ...parameters: unknown[]): Promise<Row[]> {
    return (await this.run(text, parameters)).rows as Row[];
  }

  /** Returns how many rows the statement changed. */
  async count(text: string, ...parameters: unknown[]): Promise<number> {
    return (await this.run(text, parameters)).rowCount ?? 0;
  }

  /**
   * For a statement whose answer is not needed. In a routine transaction it resolves once the statement is on its way,
   * so the next is made while this one runs. A failure then surfaces at a later statement, or when the transaction ends.
   */
  async send(text: string, ...parameters: unknown[]): Promise<void> {
    const answered = this.run(text, parameters);
    if (!this.setting.routine || !this.setting.inTransaction) return void (await answered);
    this.sent = answered;
    answered.catch(nothing);
  }

  /** Set in a `longRead`, for the computations between its statements. */
  get pace(): Pace | undefined {
    return this.setting.pace;
  }

  /**
   * Waits for `work`, and for all that it sent. Its COMMIT may follow the last statements before they are answered, so that
   * no lock is held for another round trip. If one of them fails, Postgres rolls back instead, and this rejects.
   */
  complete<Result>(work: Promise<Result>): Promise<Result> {
    // What failed first is the cause: Postgres refuses whatever follows it.
    return work.finally(() => this.sent);
  }

  /** The database's time, read once: every service shares this clock. */
  async now(): Promise<number> {
    this.time ??=
      this.setting.clock?.() ?? (await this.rows<{ now: Date }>('select clock_timestamp() as now'))[0]?.now.getTime();
    return this.time ?? NaN;
  }

  /** `now`, if it is known without a query. */
  get knownTime(): number | undefined {
    return (this.time ??= this.setting.clock?.());
  }

  /** Saves `now` its query, with a time that another statement returned. */
  noteTime(time: Date | undefined): void {
    this.time ??= this.setting.clock?.() ?? time?.getTime();
  }

  async timestamp(offsetMs = 0): Promise<string> {
    return new Date((await this.now()) + offsetMs).toISOString();
  }

  private async run(text: string, parameters: unknown[]): Promise<Outcome> {
    const { routine } = this.setting;
    if (routine) return after(this.sent, runPrepared(this.runner, routine, text, parameters));
    const { records, affected } = await this.runner.query(text, parameters, true);
    return { rows: records, rowCount: affected ?? 0 };
  }
}
