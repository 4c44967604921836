import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import { messageOf } from '#contracts';
import { type Log, repeat, sleep } from '#runtime';

export const WRITE_GAP_MS = 100;
/** All of a fleet's executors ask whose turn it is, and only one has the cluster. The others ask less and less often. */
const LONGEST_PAUSE_MS = 30_000;

/** Keeps the status of one of Gleaner's own kinds up to date. `whose` names it in the log. */
export abstract class StatusLoop implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  protected readonly signal = this.stopping.signal;
  private loop?: Promise<void>;
  private failure?: string;

  protected constructor(
    private readonly whose: string,
    private readonly pollMs: number,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    let pauseMs = this.pollMs;
    const look = async (): Promise<void> => {
      pauseMs = (await this.look()) === 'Elsewhere' ? Math.min(LONGEST_PAUSE_MS, pauseMs * 1.25) : this.pollMs;
    };
    const pause = (): Promise<void> => sleep(pauseMs, this.signal);
    this.loop = repeat(`write ${this.whose} status`, this.log, this.signal, look, pause);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.loop;
  }

  /** `Elsewhere`: the objects are in none of this executor's clusters. */
  protected abstract look(): Promise<'Elsewhere' | undefined>;

  /** Gives undefined if the write failed. The same failure is logged once. */
  protected async attempt<Result>(write: Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await write;
      this.failure = undefined;
      return result;
    } catch (error) {
      if (this.failure !== messageOf(error) && !this.signal.aborted)
        this.log.warn({ error: messageOf(error) }, `cannot write ${this.whose} status; will keep trying`);
      this.failure = messageOf(error);
      return undefined;
    }
  }
}
