// The process that keeps control planes for all the test files of one run of jest. It lends each to one borrower at a
// time, for as long as that borrower's connection lasts. It ends with its standard input, that is, with jest.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startControlPlane } from './control-plane.js';
import { makeDataFolder } from './pglite.js';
import { tempDir } from './resources.js';

/** An idle control plane takes as much processor time in a few minutes as a new one takes to start. */
const LONGEST_IDLE_MS = 90_000;

const idle = [];
let dataFolder;

async function take() {
  if (idle.length === 0) {
    const plane = await startControlPlane();
    await plane.snapshot();
    return plane;
  }
  const { plane, timer, wasReset } = idle.pop();
  clearTimeout(timer);
  try {
    // Once more, in case the children of a borrower that was killed wrote something in their last moments.
    await wasReset.then(plane.reset);
    return plane;
  } catch {
    await plane.close();
    return take();
  }
}

function giveBack(plane) {
  const entry = { plane, wasReset: plane.reset() };
  entry.wasReset.catch(() => {}); // `take` deals with it.
  entry.timer = setTimeout(() => idle.splice(idle.indexOf(entry), 1)[0].plane.close(), LONGEST_IDLE_MS);
  idle.push(entry);
}

async function serve(socket) {
  let plane;
  const calls = {
    borrow: async () => (plane = await take()),
    dataFolder: () => (dataFolder ??= makeDataFolder()),
  };
  try {
    for await (const line of createInterface({ input: socket.on('error', () => {}) })) {
      const [name, ...args] = JSON.parse(line);
      const answer = await (calls[name] ?? plane[name])(...args).then(
        (result) => ({ result }),
        (error) => ({ error: error.message }),
      );
      socket.write(`${JSON.stringify(answer)}\n`);
    }
  } catch {
    // The borrower was killed.
  }
  if (plane) giveBack(plane);
}

const path = join(tempDir(), 'pool');
await once(createServer(serve).listen(path), 'listening');
console.log(path);
process.stdin.resume().on('end', () => process.exit());
