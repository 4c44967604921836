import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { inPackage } from '#runtime';
import type { Engine } from './engine.js';

const BODY = inPackage('dist/libs/store/src/embedded/engine-thread.js');

/** Postgres in a thread of its own, so that a statement holds up no watch, request or deletion. A crash there ends the process. */
export async function startThreadedEngine(dataDir: string): Promise<Engine> {
  const worker = new Worker(BODY, { workerData: dataDir });
  await once(worker, 'message');
  const waiting: ((answer: Uint8Array) => void)[] = [];
  worker.on('message', (answer: Uint8Array) => waiting.shift()?.(answer));
  return {
    ask(request) {
      // A copy, as a small Buffer shares its memory with others.
      const own = new Uint8Array(request);
      worker.postMessage(own, [own.buffer]);
      return new Promise((resolve) => waiting.push(resolve));
    },
    async close() {
      worker.postMessage(null);
      await once(worker, 'exit');
    },
  };
}
