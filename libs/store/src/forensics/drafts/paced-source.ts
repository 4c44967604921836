import { type Answer, type FactSource, type Query, scopedSource } from '#ownership';
import type { Database } from '../../db/database.js';
import { ROWS_A_SHORT_READ } from '../../db/pieces.js';
import { RecordedSource } from '../../objects/recorded-source.js';

const WORK_MS = 10;

export class OutOfTime extends Error {}

/** The recorded facts, for a long computation: it holds a connection only while it reads, and lets other work run between reads. */
export class PacedSource implements FactSource {
  private pausedAt = performance.now();

  constructor(
    private readonly database: Database,
    private readonly breathe: () => Promise<void>,
    private readonly end: number,
  ) {}

  readonly isPauseDue = (): boolean => performance.now() - this.pausedAt > WORK_MS;

  async answer(queries: readonly Query[]): Promise<Answer[]> {
    const answers: Answer[] = [];
    do {
      await this.breathe();
      if (performance.now() >= this.end) throw new OutOfTime();
      const some = queries.slice(answers.length, answers.length + ROWS_A_SHORT_READ);
      answers.push(
        ...(await this.database.read((sql) => scopedSource(new RecordedSource(sql), sql.scope).answer(some))),
      );
    } while (answers.length < queries.length);
    this.pausedAt = performance.now();
    return answers;
  }
}
