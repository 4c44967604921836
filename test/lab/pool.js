// What the test files of one run of jest share. pool-server.js keeps it.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { hold } from './resources.js';

const SERVER = fileURLToPath(new URL('pool-server.js', import.meta.url));

let server;

/** Starts a pool for this process and its workers. It ends when this process does, or starts another. */
export async function startPool() {
  server?.stdin.end();
  process.env.LAB_POOL_SECRET ??= randomUUID();
  server = spawn(process.execPath, [SERVER], { stdio: ['pipe', 'pipe', 'inherit'] });
  for await (const path of createInterface({ input: server.stdout })) {
    process.env.LAB_POOL = path;
    for (const handle of [server, server.stdin, server.stdout]) handle.unref();
    return;
  }
  throw new Error('the pool of test servers ended at its start');
}

export const hasPool = () => 'LAB_POOL' in process.env;

async function connectToPool() {
  const socket = connect(process.env.LAB_POOL);
  await once(socket, 'connect');
  const answers = createInterface({ input: socket })[Symbol.asyncIterator]();
  const close = () => {
    release();
    socket.destroy();
  };
  const release = hold(close);
  async function call(...words) {
    socket.write(`${JSON.stringify(words)}\n`);
    const { done, value } = await answers.next();
    const { result, error } = done ? { error: 'the pool of test servers has ended' } : JSON.parse(value);
    if (error) throw new Error(error);
    return result;
  }
  return { call, close };
}

/** A control plane that is as new, and that nobody else uses until `close` or `closeAll`. */
export async function borrowControlPlane() {
  const { call, close } = await connectToPool();
  const remote = (name) => [name, (...args) => call(name, ...args)];
  return {
    ...(await call('borrow')),
    ...Object.fromEntries(['stop', 'resume', 'copyEtcd', 'restoreEtcd', 'reset'].map(remote)),
    close,
  };
}

/** The path of a data folder with a migrated database, to be copied. */
export async function sharedDataFolder() {
  const { call, close } = await connectToPool();
  return call('dataFolder').finally(close);
}
