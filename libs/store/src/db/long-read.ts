import pLimit from 'p-limit';
import type { DataSource, QueryRunner } from 'typeorm';
import type { Pace } from '#forensics';

/** The first turn is longer, so that a read of ordinary size sees one snapshot. */
const TURN_MS = { first: 50, later: 10 };

/** Lends a connection, in a snapshot, for as long as `use` takes. */
type Lend = (use: (runner: QueryRunner) => Promise<void>) => Promise<void>;

interface Turn {
  readonly runner: QueryRunner;
  readonly endsAt: number;
  end(): Promise<void>;
}

/** A connection that is given back between two statements whenever its turn is up. Each turn has a new snapshot. */
export class LongRead implements Pace {
  readonly runner: QueryRunner;
  private readonly inOrder = pLimit(1);
  private turn?: Turn;
  private turnMs = TURN_MS.first;
  private hasEnded = false;

  constructor(
    source: DataSource,
    private readonly lend: Lend,
  ) {
    const query = (text: string, parameters?: unknown[], structured?: true): Promise<unknown> =>
      this.inOrder(async () => (await this.current()).runner.query(text, parameters, structured as true));
    this.runner = Object.assign(source.createQueryRunner(), { query });
  }

  /** For a computation between statements, which holds the event loop. */
  readonly giveWay = async (): Promise<void> => {
    if (this.isTurnUp) await this.inOrder(() => this.current());
  };

  end(): Promise<void> {
    this.hasEnded = true;
    return this.inOrder(() => this.endTurn());
  }

  get isTurnUp(): boolean {
    return performance.now() >= (this.turn?.endsAt ?? -Infinity);
  }

  private async endTurn(): Promise<void> {
    const { turn } = this;
    this.turn = undefined;
    await turn?.end();
  }

  private async current(): Promise<Turn> {
    if (this.hasEnded) throw new Error('a statement was made after the end of its read');
    if (this.turn && !this.isTurnUp) return this.turn;
    await this.endTurn();
    this.turn = await new Promise<Turn>((begin, fail) => {
      const lent: Promise<void> = this.lend(
        (runner) =>
          new Promise((giveBack) =>
            begin({ runner, endsAt: performance.now() + this.turnMs, end: () => (giveBack(), lent) }),
          ),
      );
      lent.catch(fail);
    });
    this.turnMs = TURN_MS.later;
    return this.turn;
  }
}
