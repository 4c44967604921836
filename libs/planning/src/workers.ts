// The loops that take a planner's turns.
import { messageOf } from '#contracts';
import { FLEET } from '#ownership';
import { type Log, WakeSignal, backoffMs, sleep } from '#runtime';
import type { Pending } from '#store';
import { type Limits, Schedule } from './schedule.js';
import type { Turn } from './turn.js';

/** The second worker for shared turns steps in only when the first takes longer than this, as fewer turns cost less. */
const STAND_BY_MS = 25;
/** A cluster that another planner held, or whose plan waits for another cluster, is tried again after these waits. Then it waits for a poll. */
const RETRY_MS = [10, 20, 40, 80, 160, 320];
const REST_MS = 60_000;

export interface WorkerPorts {
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Whether turns may be taken just now. Call `wake` when that has changed. */
  readonly isReady: () => boolean;
  /** Resolves once the turn is committed. */
  readonly takeTurn: (limits: Limits) => Promise<Turn>;
}

export class Workers {
  private readonly schedule = new Schedule();
  private readonly wakeSignals: WakeSignal[] = [];
  /** By cluster: how many turns in a row have left it something to try again, or have failed. */
  private readonly retries = new Map<string, number>();
  private readonly failures = new Map<string, number>();
  /** Those that wait after a failure. */
  private readonly resting = new Set<string>();
  private cause?: string;

  constructor(private readonly ports: WorkerPorts) {}

  /** Resolves once the signal has aborted. With one connection, a second worker of each kind would only wait for it. */
  run(hasOneConnection: boolean): Promise<unknown> {
    const [shared, backlog] = [() => this.schedule.nextShared(), () => this.schedule.nextBacklog()];
    const more = hasOneConnection ? [] : [this.work(shared, STAND_BY_MS), this.work(backlog)];
    return Promise.all([this.work(shared), this.work(backlog), ...more]);
  }

  wake(): void {
    for (const each of this.wakeSignals) each.wake();
  }

  hear(clusters: Iterable<string>): void {
    for (const name of clusters) if (!this.resting.has(name)) this.schedule.hear(name);
    this.wake();
  }

  find({ touchedClusters, dirtyClusters, waitingClusters }: Pending): void {
    const unknown = dirtyClusters.filter((name) => !this.schedule.hasBacklog(name));
    for (const name of [...waitingClusters, ...touchedClusters, ...unknown])
      if (!this.resting.has(name)) this.schedule.find(name);
    this.wake();
  }

  private async work(next: () => Limits | undefined, standByMs = 0): Promise<void> {
    const { signal, isReady } = this.ports;
    const wakeSignal = new WakeSignal();
    this.wakeSignals.push(wakeSignal);
    while (!signal.aborted) {
      if (standByMs > 0) await sleep(standByMs, signal);
      const limits = isReady() && !signal.aborted ? next() : undefined;
      if (!limits) await wakeSignal.wait(REST_MS, signal);
      else
        await this.ports.takeTurn(limits).then(
          (turn) => this.finish(limits, turn),
          (error: unknown) => this.fail(limits, error),
        );
    }
  }

  private finish(limits: Limits, { claimed, left, others, blocked }: Turn): void {
    this.schedule.finish(limits, left);
    for (const [name, limit] of limits) {
      if (limit > 0 || name === FLEET) this.failures.delete(name);
      if (name === FLEET || (claimed.includes(name) && !blocked.includes(name))) this.retries.delete(name);
      else this.retry(name);
    }
    if (this.cause !== undefined && this.failures.size === 0) {
      this.ports.log.info({}, 'able to judge again');
      this.cause = undefined;
    }
    this.hear(others);
  }

  private retry(name: string): void {
    const tries = this.retries.get(name) ?? 0;
    this.retries.set(name, tries + 1);
    const ms = RETRY_MS[tries];
    if (ms !== undefined) void sleep(ms, this.ports.signal).then(() => this.hear([name]));
  }

  private fail(limits: Limits, error: unknown): void {
    const { log, signal } = this.ports;
    this.schedule.fail(limits);
    if (signal.aborted) return;
    const clusters = [...limits.keys()].filter((name) => name !== FLEET);
    if (this.cause !== messageOf(error))
      log.warn({ error: (this.cause = messageOf(error)), clusters }, 'cannot judge; will keep trying');
    for (const name of limits.keys()) {
      const failures = this.failures.get(name) ?? 0;
      this.failures.set(name, failures + 1);
      this.resting.add(name);
      void sleep(backoffMs(failures), signal).then(() => {
        this.resting.delete(name);
        this.hear([name]);
      });
    }
  }
}
