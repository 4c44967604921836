// Plays runs one after another, on one database.
import { execFileSync } from 'node:child_process';
import { register } from 'node:module';
import { MUTANTS, switchOff } from './mutants.js';
import { FAMILIES } from './policies.js';
import { Results, runsOf, shareOf, summaryOf } from './results.js';

const readCommit = () =>
  execFileSync('git', ['describe', '--always', '--dirty'], {
    cwd: new URL('.', import.meta.url),
    encoding: 'utf8',
  }).trim();

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Loads Gleaner, with a switch on each of these safeguards. Call it once in a process. */
export async function openSimulation(safeguards = []) {
  if (safeguards.length > 0) register('./mutants.js', import.meta.url, { data: safeguards });
  const [{ openDatabase }, { World }] = await Promise.all([import('./database.js'), import('./world.js')]);
  const database = await openDatabase();

  /** Takes the command's options, with one `safeguard` to do without. It stops at the first failure, and gives false. */
  async function play({ policies, part = { number: 1, of: 1 }, results: file, safeguard, ...size }, say) {
    switchOff(safeguard);
    const needed = MUTANTS[safeguard]?.policy;
    const families = needed ? [needed] : (policies ?? Object.keys(FAMILIES));
    const [runs, results, commit] = [runsOf(size), new Results(families, file), file && readCommit()];
    for (const run of shareOf(runs, part)) {
      if (results.of([run]).length > 0) continue;
      const [{ seed, histories }, before] = [run, cpuSeconds()];
      const { counts, digest, failure } = await new World(database, seed, families).run(histories);
      const seconds = Number((cpuSeconds() - before).toFixed(1));
      say(`seed ${seed}: ${histories} histories, ${counts.deletions ?? 0} deletions, ${seconds} s, digest ${digest}`);
      if (!failure) {
        results.add({ ...run, digest, seconds, commit, counts });
        continue;
      }
      const replay = [
        `--seed ${seed} --histories ${histories} --per-run ${histories}`,
        ...(policies ? ['--policies', ...families] : []),
        ...(safeguard ? ['--without', safeguard] : []),
      ].join(' ');
      say(['', ...failure.story, ''].join('\n'));
      say(`FAILED, ${failure.kind}: ${failure.words}${failure.policy ? ` (policy ${failure.policy})` : ''}`);
      say(`Replay: npm run simulate -- ${replay}`);
      return false;
    }
    say(`\n${summaryOf(results.of(runs), runs)}`);
    return true;
  }

  return { play, close: () => database.close() };
}
