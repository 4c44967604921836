import { sleep } from '#runtime';

export interface Pace {
  /** How long a result is reused. */
  readonly restMs: number;
  /** How long after its start a read is waited for. Then callers get the result before it. */
  readonly waitMs: number;
  /** While a read has taken longer than this, there is no result. */
  readonly overdueMs: number;
}

/** A value that is read on demand, one read at a time, and that keeps no caller waiting for long. */
export class Reading<Value> {
  private last?: { value?: Value; at: number };
  private running?: { since: number; waited: Promise<void> };

  constructor(
    private readonly read: () => Promise<Value>,
    private readonly pace: Pace,
    private readonly failed: (error: unknown) => void,
    private readonly now = (): number => performance.now(),
  ) {}

  /** Nothing, if the last read failed. */
  async get(): Promise<{ value: Value; ageMs: number } | undefined> {
    if (!this.running && (!this.last || this.now() - this.last.at >= this.pace.restMs)) this.start();
    await this.running?.waited;
    if (this.running && this.now() - this.running.since > this.pace.overdueMs) return undefined;
    return this.last?.value && { value: this.last.value, ageMs: this.now() - this.last.at };
  }

  private start(): void {
    const [since, done] = [this.now(), new AbortController()];
    const end = (value: Value | undefined): void => {
      this.last = { value, at: this.now() };
      this.running = undefined;
      done.abort();
    };
    this.running = { since, waited: sleep(this.pace.waitMs, done.signal) };
    this.read().then(end, (error: unknown) => {
      end(undefined);
      this.failed(error);
    });
  }
}
