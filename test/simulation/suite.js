// What simulation.test.js plays. It is one process, since loading Gleaner and Postgres costs more than most runs do.
import { queryObjects } from 'node:v8';
import { openSimulation } from './simulate.js';

const plays = JSON.parse(process.argv[2]);
const simulation = await openSimulation(Object.values(plays).flatMap(({ safeguard }) => safeguard ?? []));
const results = {};
for (const [name, { seedOf, ...options }] of Object.entries(plays)) {
  // `seedOf` names an earlier play, and stands for the seed at which that one failed.
  if (seedOf) options.seed = Number(/^Replay: .* --seed (\d+)/m.exec(results[seedOf].output)?.[1] ?? 1);
  const lines = [];
  results[name] = { passed: await simulation.play(options, (line) => lines.push(line)), output: lines.join('\n') };
}
const runsInMemory = queryObjects((await import('./world.js')).World, { format: 'count' });
await simulation.close();
console.log(JSON.stringify({ ...results, runsInMemory }));
