// The runs are in another process, on the built code: they take over the timers, and a mutant needs a loader hook.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempDir } from '../lab/index.js';
import { MUTANTS, initialize, load } from './mutants.js';
import { Results, runsOf, shareOf, summaryOf } from './results.js';

const run = (file, ...args) =>
  new Promise((resolve) => {
    const command = ['--max-semi-space-size=64', fileURLToPath(new URL(file, import.meta.url)), ...args];
    execFile(process.execPath, command, { maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
const countOf = (output, what) => Number(new RegExp(`^ *(\\d+) ${what}$`, 'm').exec(output)?.[1] ?? 0);
const digestOf = (output, seed) => new RegExp(`^seed ${seed}: .* digest (\\w+)$`, 'm').exec(output)[1];

const FAILURES = {
  'live-proof': /FAILED, wrong deletion/,
  // The object that took the name has no intent, whether or not it is wanted.
  preconditions: /FAILED, (wrong deletion|no intent|no backup)/,
  'proof-age': /FAILED, wrong deletion: .*its owner \S+ lives/,
  'put-back': /FAILED, not put back/,
  'walk-up': /FAILED, (no backup|wrong deletion: .*took the claim)/,
  'finished-list': /FAILED, false death/,
  'list-digest': /FAILED, stale record/,
  'linked-history': /FAILED, (pruned early|leak)/,
  'changed-lifetime': /FAILED, wrong deletion: .*its lifetime \(\d+s\) has not ended/,
  'watched-time': /FAILED, wrong deletion: .*watched unused for only/,
  windows: /FAILED, wrong deletion: .*while the window \w+ was closed/,
};
/** These show only at the end of a run, and in the smallest. */
const CERTAIN = ['list-digest', 'linked-history'];
const sizeFor = (safeguard) => (CERTAIN.includes(safeguard) ? 10 : 100);

let played;
beforeAll(async () => {
  const few = { seed: 3, histories: 21, perRun: 21 };
  const mutants = Object.keys(FAILURES).map((safeguard) => [
    safeguard,
    { safeguard, seed: 1, histories: 10 * sizeFor(safeguard), perRun: sizeFor(safeguard), policies: ['plain'] },
  ]);
  const plays = {
    first: few,
    all: { seed: 1, histories: 420, perRun: 210 },
    again: few,
    ...Object.fromEntries(mutants),
    // Put-backs are too rare to count on in 420 histories. The run that caught their lack has one.
    putBacks: { seedOf: 'put-back', histories: 100, perRun: 100, policies: ['plain'] },
  };
  const { status, stdout, stderr } = await run('suite.js', JSON.stringify(plays));
  if (status !== 0) throw new Error(stderr);
  played = JSON.parse(stdout);
}, 600_000);

describe('420 histories', () => {
  test('break no promise', () => {
    expect(played.all).toEqual({ passed: true, output: expect.stringContaining('Passed: 420 histories') });
  });

  test.each([
    'deletions that the oracle demands: orphan',
    'deletions that the oracle demands: expired',
    'deletions that the oracle demands: unused',
    'deletions after a keep-until',
    'refusals by the executor',
    'deletes stopped by a precondition',
    'deletes withheld, as the proof was old',
    'crashes of the watcher',
    'crashes of the planner',
    'crashes of the executor',
    'lists cut short',
    'messages lost',
    'messages repeated',
    'policy edits',
    'objects taken along',
    'slow reads',
    'watches cut',
    'deletes denied',
    'outages of the database just after a delete',
    'pauses',
    'freezes',
    'relists with no differences',
    'relists with some differences',
    'unlinked objects pruned',
  ])('include %s', (what) => {
    expect(countOf(played.all.output, what)).toBeGreaterThan(0);
  });
});

test('the run that fails without put-backs passes with them', () => {
  expect(played.putBacks).toEqual({ passed: true, output: expect.stringContaining('Passed: 100 histories') });
  expect(countOf(played.putBacks.output, 'put-backs that the oracle demands')).toBeGreaterThan(0);
});

test('only the last run stays in memory, so a million histories fit', () => {
  expect(played.runsInMemory).toBe(1);
});

test('a run replays exactly from its seed, whatever came before it', () => {
  expect(digestOf(played.again.output, 3)).toBe(digestOf(played.first.output, 3));
});

test.each(Object.entries(FAILURES))('the lack of the safeguard %s is caught', (safeguard, failure) => {
  const { passed, output } = played[safeguard];
  expect(output).toMatch(failure);
  expect(output).toMatch(
    new RegExp(`Replay: npm run simulate -- --seed \\d+ --histories ${sizeFor(safeguard)} .* --without ${safeguard}$`),
  );
  expect(passed).toBe(false);
});

test.each(Object.entries(MUTANTS))(
  'the mutant %s fits the built code, and refuses other code',
  async (name, { file }) => {
    const url = new URL(`../../dist/${file}`, import.meta.url);
    initialize([name]);
    const { source } = await load(url.href, {}, async () => ({ source: await readFile(url) }));
    expect(source).toContain(`safeguardOff === '${name}'`);
    await expect(load(url.href, {}, async () => ({ source: '' }))).rejects.toThrow('must hold');
  },
);

test('the oracle imports nothing', async () => {
  for (const file of ['oracle.js', 'oracle-of-time.js', 'testimony.js'])
    expect(await readFile(new URL(file, import.meta.url), 'utf8')).not.toMatch(/\bimport\b/);
});

test('parts share the runs, and their results add up, each once', () => {
  const [runs, file] = [runsOf({ histories: 250, perRun: 100, seed: 5 }), join(tempDir(), 'results.jsonl')];
  const play = (number) => {
    for (const each of shareOf(runs, { number, of: 2 }))
      new Results(['plain'], file).add({ ...each, seconds: 1, commit: 'abc', counts: { deletions: each.seed } });
    return summaryOf(new Results(['plain'], file).of(runs), runs);
  };
  expect(play(1)).toMatch(/ 12 deletions\n\nPassed: 150 histories in 2 runs.*\n100 histories are still to be played/);
  play(1);
  expect(play(2)).toMatch(/ 18 deletions\n\nPassed: 250 histories in 3 runs, in 3 s of processor time, at abc.$/);
  expect(new Results(['purge'], file).of(runs)).toEqual([]);
});

test.each([
  ['--histories', 'many', 'whole number'],
  ['--part', '3/2', 'such as 1/2'],
])('%s %s is refused', async (flag, value, words) => {
  expect(await run('main.js', flag, value)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});
