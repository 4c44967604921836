import { once } from 'node:events';
import { messageOf } from '#contracts';
import { type LogLevel, sleep } from '#runtime';
import type { Host, Service } from '#service';
import { openLog } from './output/log-lines.js';
import { Progress } from './output/progress.js';

/** Within a Pod's default grace of 30 seconds. Whatever is cut short is settled at the next start. */
const LONGEST_STOP_MS = 25_000;

/** Runs `work` with a signal that SIGINT and SIGTERM abort, and closes what it opened. A second signal exits at once. */
export async function hosted(level: LogLevel, work: (host: Host, progress: Progress) => Promise<void>): Promise<void> {
  const [progress, stopping] = [new Progress(), new AbortController()];
  const log = openLog(level, progress);
  const closers: (() => unknown)[] = [];
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => {
      // npm passes on a Ctrl-C that the terminal has sent already, so one that comes at once is the same.
      if (stopping.signal.aborted)
        return performance.now() - (stopping.signal.reason as number) > 500 && process.exit(1);
      setTimeout(() => process.exit(1), LONGEST_STOP_MS).unref();
      return stopping.abort(performance.now());
    });
  try {
    await work({ log, signal: stopping.signal, defer: (close) => void closers.push(close) }, progress);
  } catch (error) {
    if (!stopping.signal.aborted) throw error;
  } finally {
    progress.stop();
    stopping.abort(performance.now());
    for (const close of closers.reverse())
      await Promise.resolve()
        .then(close)
        .catch((error: unknown) => log.warn({ error: messageOf(error) }, 'did not stop cleanly'));
  }
}

/** Starts a service, shows what it waits for, and keeps it up until it is told to stop. */
export const host = (level: LogLevel, start: (host: Host) => Promise<Service>): Promise<void> =>
  hosted(level, async (host, progress) => {
    const { log, signal } = host;
    progress.show('starting');
    const service = await start(host);
    host.defer(() => service.close());
    for (
      let waiting;
      (waiting = service.readiness.waitingFor()).length > 0 && !signal.aborted;
      await sleep(100, signal)
    )
      progress.show(waiting.join('; '));
    progress.stop();
    if (signal.aborted) return;
    log.info({ url: service.url }, 'ready');
    await once(signal, 'abort');
    log.info({}, 'stopping');
  });
