// Clients that ask for the same thing again and again. They have a thread of their own, apart from the stopwatch.
import { once } from 'node:events';
import { request } from 'node:http';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';

/** `stop` waits for a first whole answer, and gives the counts. Any status but 200 and 429 fails. */
export async function startReaders(stage, count, method, path) {
  const asked = { count, method, url: `${stage.urlOf()}/api/v1/${path}`, token: stage.env.GLEANER_TOKEN };
  const worker = new Worker(new URL(import.meta.url), { workerData: asked });
  const counts = once(worker, 'message');
  await Promise.race([counts, sleep(1000)]);
  return {
    async stop() {
      worker.postMessage('stop');
      return (await counts.finally(() => worker.terminate()))[0];
    },
  };
}

if (!isMainThread) {
  const { count, method, url, token } = workerData;
  const counts = { answered: 0, refused: 0 };
  async function keepAsking() {
    for (;;) {
      const [reply] = await once(
        request(url, { method, headers: { authorization: `Bearer ${token}` } }).end(),
        'response',
      );
      await finished(reply.resume());
      if (reply.statusCode === 200) counts.answered++;
      else if (reply.statusCode !== 429) throw new Error(`${url} answered ${reply.statusCode}`);
      else await sleep(1000 * reply.headers['retry-after'] * (1 + Math.random() / 4), counts.refused++);
    }
  }
  for (let i = 0; i < count; i++) void keepAsking();
  await once(parentPort, 'message');
  while (counts.answered === 0) await sleep(100);
  parentPort.postMessage(counts);
}
