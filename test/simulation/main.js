import { Command, InvalidArgumentError, Option } from 'commander';
import { MUTANTS } from './mutants.js';
import { FAMILIES } from './policies.js';
import { openSimulation } from './simulate.js';

/** Exit status. A crash of the simulation itself gives 1, and bad arguments give 2. */
const BROKEN_PROMISE = 3;

const wholeFrom = (least) => (text) => {
  if (!/^\d{1,15}$/.test(text) || Number(text) < least)
    throw new InvalidArgumentError(`Give a whole number of at least ${least}.`);
  return Number(text);
};

function partOf(text) {
  const [number, of] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(number >= 1 && number <= of)) throw new InvalidArgumentError('Give a part such as 1/2, the first of two.');
  return { number, of };
}

const { without, ...options } = new Command('npm run simulate --')
  .description('Plays random histories through the real watcher, planner and executor, under faults.')
  .option('--histories <count>', 'how many to play', wholeFrom(1), 1000)
  .option('--seed <number>', 'of the first run; each further run takes the next', wholeFrom(0), 1)
  .option('--per-run <count>', 'how many share one schedule of faults', wholeFrom(1), 1000)
  .option('--part <number/count>', 'play only this share of the runs, such as 1/2', partOf)
  .addOption(
    new Option('--results <file>', 'note passed runs here, skip those noted, and add up all').conflicts('without'),
  )
  .addOption(new Option('--policies <names...>', 'play only the histories of these').choices(Object.keys(FAMILIES)))
  .addOption(
    new Option('--without <safeguards...>', 'take each out in turn, to see that caught').choices(Object.keys(MUTANTS)),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const simulation = await openSimulation(without);
for (const safeguard of without ?? [undefined]) {
  if (safeguard) console.log(`\nWithout ${safeguard}:`);
  if (!(await simulation.play({ ...options, safeguard }, console.log))) process.exitCode = BROKEN_PROMISE;
}
await simulation.close();
