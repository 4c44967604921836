import { constants } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { closeAll } from '../lab/index.js';
import { reportOf } from './report.js';
import { soak } from './run.js';

/** Exit status. A failure of the soak itself gives 1, and bad arguments give 2. */
const BROKEN_PROMISE = 3;

const whole = (least, most) => (text) => {
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  return Number(text);
};

const options = new Command('npm run soak --')
  .description('Churns two real clusters while the services, Kafka and Postgres are killed at random.')
  .option('--minutes <count>', 'how long the churn and the kills go on', whole(1, 240), 20)
  .option('--seed <number>', 'of the moves and the kills', whole(0, 2 ** 32), 1)
  .option('--rate <count>', 'the most moves in a second; half as many unlinked objects come and go', whole(1, 100), 5)
  .option('--embedded', 'soak `gleaner run` with its embedded database, instead of a fleet')
  .showSuggestionAfterError(false)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

// On exit the lab ends its processes and removes its folders.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(signal, () => process.exit(128 + constants.signals[signal]));

const result = await soak(options, console.error).catch((error) => {
  console.error(`The soak could not go on: ${error.message}`);
  process.exit(1);
});
console.log(reportOf(options, result));
await closeAll();
process.exitCode = result.failures.length > 0 ? BROKEN_PROMISE : 0;
