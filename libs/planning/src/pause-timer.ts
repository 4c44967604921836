import { type Log, repeat, sleep } from '#runtime';
import { type Database, expirePauses, postponePauses, readNextPauseEnd } from '#store';
import { ClockWatch } from './clock-watch.js';

/** How soon it learns of a new pause, which another process may have written. */
const LOOK_EVERY_MS = 2000;

/** Ends the pauses that have run out. As with a grace period, a jump of the database's clock cuts none short. */
export class PauseTimer {
  /** How long the next step can wait. */
  private waitMs = LOOK_EVERY_MS;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly onEnded: () => void,
    private readonly clock = new ClockWatch(),
  ) {}

  run(signal: AbortSignal): Promise<void> {
    const wait = (): Promise<void> => sleep(this.waitMs, signal);
    return repeat('end the pauses that have run out', this.log, signal, () => this.step(), wait);
  }

  async step(): Promise<void> {
    const started = this.clock.start();
    const { now, next } = await this.database.routine.read(readNextPauseEnd);
    const jump = next < Infinity ? this.clock.jumpAt(now) : 0;
    if (jump > 0) {
      await this.database.transaction((sql) => postponePauses(sql, jump));
      this.log.warn({ ms: jump }, "the database's clock jumped ahead, so pauses end that much later");
    }
    this.clock.accept(now, started);
    this.waitMs = Math.max(0, Math.min(LOOK_EVERY_MS, next + jump - now));
    if (this.waitMs > 0) return;
    const ended = await this.database.transaction((sql) => expirePauses(sql, now));
    for (const { id, name, cluster, policy } of ended)
      this.log.info({ pause: id, pauseName: name, cluster, policy }, 'a pause ran out');
    if (ended.length > 0) this.onEnded();
  }
}
