import { register } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { prepareInMemory } from '../lab/pglite.js';
import { MUTANTS, switchOff } from './mutants.js';
import { FAMILIES } from './policies.js';

/** Exit status. A crash of the simulation itself gives 1, and bad arguments give 2. */
const BROKEN_PROMISE = 3;

const wholeFrom = (least) => (text) => {
  if (!/^\d{1,15}$/.test(text) || Number(text) < least)
    throw new InvalidArgumentError(`Give a whole number of at least ${least}.`);
  return Number(text);
};

const { histories, seed, perRun, policies, without } = new Command('npm run simulate --')
  .description('Plays random histories through the real watcher, planner and executor, under faults.')
  .option('--histories <count>', 'how many to play', wholeFrom(1), 1000)
  .option('--seed <number>', 'of the first run; each further run takes the next', wholeFrom(0), 1)
  .option('--per-run <count>', 'how many share one schedule of faults', wholeFrom(1), 1000)
  .addOption(new Option('--policies <names...>', 'play only the histories of these').choices(Object.keys(FAMILIES)))
  .addOption(
    new Option('--without <safeguards...>', 'take each out in turn, to see that caught').choices(Object.keys(MUTANTS)),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

if (without) register('./mutants.js', import.meta.url, { data: without });
const { openInMemory } = await import('#store');
const { World } = await import('./world.js');

prepareInMemory();
const database = await openInMemory();

/** Plays runs until one fails. */
async function simulate(safeguard) {
  switchOff(safeguard);
  const needed = MUTANTS[safeguard]?.policy;
  const families = needed ? [needed] : (policies ?? Object.keys(FAMILIES));
  const [totals, startedAt] = [{}, Date.now()];
  let runs = 0;
  for (let left = histories; left > 0; left -= perRun, runs++) {
    const size = Math.min(left, perRun);
    const { counts, digest, failure } = await new World(database, seed + runs, families).run(size);
    console.log(`seed ${seed + runs}: ${size} histories, ${counts.deletions ?? 0} deletions, digest ${digest}`);
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
    if (!failure) continue;
    const replay = [
      `--seed ${seed + runs} --histories ${size} --per-run ${size}`,
      ...(policies ? ['--policies', ...families] : []),
      ...(safeguard ? ['--without', safeguard] : []),
    ].join(' ');
    console.log(['', ...failure.story, ''].join('\n'));
    console.log(`FAILED, ${failure.kind}: ${failure.words}${failure.policy ? ` (policy ${failure.policy})` : ''}`);
    console.log(`Replay: npm run simulate -- ${replay}`);
    process.exitCode = BROKEN_PROMISE;
    return;
  }
  console.log();
  for (const what of Object.keys(totals).sort()) console.log(`${String(totals[what]).padStart(9)} ${what}`);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const { user, system } = process.cpuUsage();
  const took = `${seconds} s (${Math.round((user + system) / 1e6)} s of processor time)`;
  console.log(`\nPassed: ${histories} histories in ${runs} ${runs === 1 ? 'run' : 'runs'}, ${took}.`);
}

for (const safeguard of without ?? [undefined]) {
  if (safeguard) console.log(`\nWithout ${safeguard}:`);
  await simulate(safeguard);
}
await database.close();
