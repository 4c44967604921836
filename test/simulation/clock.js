import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { Random } from '../support/random.js';

export const START = Date.UTC(2030, 0, 1);

/** Virtual time. One timer fires, and all that follows from it, SQL included, runs before the next. */
export class Clock {
  now = START;
  /** The next to fire is last. */
  #timers = [];

  after(ms, fire) {
    const timer = { at: this.now + Math.max(0, Math.ceil(ms || 0)), ms, fire };
    return this.#add(timer);
  }

  /** Has the timers that were set for between `least` and `most` ms fire now. */
  hasten(least, most) {
    const isDue = ({ ms }) => least <= ms && ms <= most;
    const due = this.#timers.filter(isDue);
    this.#timers = this.#timers.filter((timer) => !isDue(timer));
    for (const timer of due) this.#add(Object.assign(timer, { at: this.now }));
  }

  #add(timer) {
    let [low, high] = [0, this.#timers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#timers[middle].at > timer.at) low = middle + 1;
      else high = middle;
    }
    this.#timers.splice(low, 0, timer);
    return timer;
  }

  sleep = (ms, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => reject(signal.reason);
      signal?.addEventListener('abort', abort, { once: true });
      this.after(ms, () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      });
    });

  async run(ms, stop = () => false) {
    const end = this.now + ms;
    while (this.#timers.at(-1)?.at <= end) {
      const { at, fire } = this.#timers.pop();
      this.now = at;
      if (!fire) continue;
      fire();
      await new Promise(setImmediate);
      if (stop()) return;
    }
    this.now = end;
  }

  /** Takes over the process's timers and randomness. Gives the function that hands them back. */
  install(seed) {
    const [jitter, ids] = [new Random(seed, 'jitter'), new Random(seed, 'ids')];
    const realClear = clearTimeout;
    const swaps = [
      [globalThis, 'setTimeout', (fire, ms) => this.after(ms, fire)],
      [globalThis, 'clearTimeout', (timer) => (timer?.at ? (timer.fire = undefined) : realClear(timer))],
      [timers, 'setTimeout', (ms, _, options) => this.sleep(ms, options?.signal)],
      // PGlite's pool yields through this. Without it a transaction is over before the next timer fires.
      [timers, 'setImmediate', async () => undefined],
      [performance, 'now', () => this.now - START],
      // Postgres's clock follows this.
      [Date, 'now', () => this.now],
      [Math, 'random', () => jitter.next()],
      [crypto, 'randomUUID', () => ids.bytes(16).toString('hex')],
      [crypto, 'randomBytes', ids.bytes],
    ];
    const swap = () => {
      for (const each of swaps) [each[0][each[1]], each[2]] = [each[2], each[0][each[1]]];
      syncBuiltinESMExports();
    };
    swap();
    return swap;
  }
}
