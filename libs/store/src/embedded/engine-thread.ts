// The body of the database's thread. It says that it is ready, answers each request, and ends on null.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '#contracts';
import { startEngine } from './engine.js';

const port = parentPort!;
// What PGlite throws need not be an Error, and would lose its message on the way.
const engine = await startEngine(workerData as string).catch((error: unknown) =>
  Promise.reject(new Error(messageOf(error))),
);

port.on('message', (request: Uint8Array | null) => {
  if (request === null) void engine.close().then(() => process.exit());
  else void engine.ask(request).then((answer) => port.postMessage(answer, [answer.buffer as ArrayBuffer]));
});
port.postMessage('ready');
