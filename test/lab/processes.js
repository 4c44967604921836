import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cacheFolder } from './cache.js';
import { hold, tempDir } from './resources.js';
import { SHORT_LIVED_ENV } from './short-lived.js';
import { until } from './waiting.js';

const LONGEST_START_MS = 120_000;
const TAIL_LINES = 15;
const USERS_OWN = /^(KUBERNETES_|KUBECONFIG$|GLEANER_|XDG_|HELM_|ETCD_|PG|LAB_POOL)/;

/** An environment in which a child cannot find the user's clusters, databases or Gleaner settings, or the pool. */
export const cleanEnv = (extra = {}) => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !USERS_OWN.test(name))),
  HOME: extra.HOME ?? tempDir(),
  // A child that uses the lab itself still finds the fetched servers.
  LAB_CACHE: cacheFolder(),
  ...SHORT_LIVED_ENV,
  ...extra,
});

export const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/**
 * Starts a child that cannot outlive the lab. Its output is appended to the file `log`, and other options go to `spawn`.
 * `ended` resolves to its exit status, or the name of the signal that ended it, or why it could not start.
 */
export function startProcess(command, args, options = {}) {
  const { log = join(tempDir(), 'log'), stopSignal = 'SIGKILL', env = cleanEnv(), ...rest } = options;
  const fd = openSync(log, 'a');
  const child = spawn(command, args, { stdio: ['ignore', fd, fd], env, ...rest });
  closeSync(fd);
  child.unref();

  let running = true;
  const stop = (signal = stopSignal) => {
    child.ref();
    if (running && child.pid) {
      child.kill(signal);
      child.kill('SIGCONT');
    }
    return ended;
  };
  const release = hold(() => stop(), child.pid && { pid: child.pid, signal: stopSignal });
  const ended = new Promise((resolve) => {
    child.on('exit', (status, signal) => resolve(status ?? signal)).on('error', (error) => resolve(error.message));
  }).finally(() => {
    running = false;
    release();
  });

  const output = () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  const failure = (what) => {
    const tail = output().trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
    return new Error(`${basename(command)} ${what}${tail && `. Its log ends:\n${tail}`}`);
  };
  return {
    pid: child.pid,
    child,
    log,
    output,
    failure,
    stop,
    running: () => running,
    get ended() {
      child.ref();
      return ended;
    },
    /** Waits until `check` passes. Fails at once, with the end of the log, if the child ends first. */
    async ready(check, ms = LONGEST_START_MS) {
      try {
        await until('its start', async () => !running || (await check()), ms);
      } catch (error) {
        await stop();
        throw failure(`is not ready: ${error.message}`);
      }
      if (!running) throw failure(`ended at its start (${await ended})`);
    },
  };
}

/** Runs a child to its end, and fails with the end of its log unless it succeeds. */
export async function runProcess(command, args, options) {
  const child = startProcess(command, args, options);
  const status = await child.ended;
  if (status !== 0) throw child.failure(`failed (${status})`);
}

/** Starts a server that can be stopped abruptly and resumed, on the same ports and data. */
export async function startServer(launch, check) {
  let child;
  const resume = async () => {
    if (!child?.running()) child = launch();
    await child.ready(check);
  };
  await resume();
  return { resume, stop: async (signal) => void (await child.stop(signal)), pid: () => child.pid };
}
