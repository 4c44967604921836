// The runs of a long simulation, which several processes can share and add up.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';

/** Each has a `seed` and a number of `histories`. */
export const runsOf = ({ histories, perRun, seed }) =>
  Array.from({ length: Math.ceil(histories / perRun) }, (_, i) => ({
    seed: seed + i,
    histories: Math.min(perRun, histories - i * perRun),
  }));

export const shareOf = (runs, { number, of }) => runs.filter((_, i) => i % of === number - 1);

/** The runs that have passed under some policies. With a `file`, they are kept there, a line of JSON for each. */
export class Results {
  #own = [];

  constructor(policies, file) {
    Object.assign(this, { policies: policies.join(), file });
  }

  add(result) {
    const entry = { ...result, policies: this.policies };
    this.#own.push(entry);
    if (this.file) appendFileSync(this.file, `${JSON.stringify(entry)}\n`);
  }

  /** The result of each of these runs that has one. A run that two processes played counts once. */
  of(runs) {
    const keyOf = ({ seed, histories, policies = this.policies }) => `${seed} ${histories} ${policies}`;
    const known = new Map(this.#read().map((result) => [keyOf(result), result]));
    return runs.flatMap((run) => known.get(keyOf(run)) ?? []);
  }

  #read() {
    if (!this.file || !existsSync(this.file)) return this.#own;
    const lines = readFileSync(this.file, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}

export function summaryOf(results, runs) {
  const sum = (items, field) => items.reduce((all, item) => all + item[field], 0);
  const totals = {};
  for (const { counts } of results)
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  const rows = Object.keys(totals)
    .sort()
    .map((what) => `${String(totals[what]).padStart(9)} ${what}`);
  const played = `${sum(results, 'histories')} histories in ${results.length} ${results.length === 1 ? 'run' : 'runs'}`;
  const commits = [...new Set(results.flatMap(({ commit }) => commit ?? []))];
  const took = `${Math.round(sum(results, 'seconds'))} s of processor time`;
  const left = sum(runs, 'histories') - sum(results, 'histories');
  return [
    ...rows,
    '',
    `Passed: ${played}, in ${took}${commits.length > 0 ? `, at ${commits.join(' and ')}` : ''}.`,
    ...(left > 0 ? [`${left} histories are still to be played by the other parts.`] : []),
  ].join('\n');
}
