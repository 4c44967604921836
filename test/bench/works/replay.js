// The peak memory of `gleaner replay` for a million events and for 100,000. It hardly varies, so there is one round.
import { deepStrictEqual } from 'node:assert';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { exportText } from '../../../dist/apps/cli/src/commands/export/file.js';
import { startProcess } from '../../lab/index.js';
import { GLEANER } from '../../support/command.js';
import { figure } from '../figures.js';
import { ORPHANS, generatedLog } from '../generated-log.js';

const REPORT_USAGE = `process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;
const LOGS = { 'all live objects': false, 'nearly all churn': true };

async function replay(count, isChurn) {
  const [node, main] = GLEANER;
  const args = ['--import', `data:text/javascript,${REPORT_USAGE}`, main, 'replay', '--from', '-', '-o', 'json'];
  // Not the lab's environment, which tunes Node for short commands.
  const { child, ended } = startProcess(node, args, { stdio: 'pipe', env: { TMPDIR: process.env.TMPDIR } });
  const [status, stdout, stderr] = await Promise.all([
    ended,
    text(child.stdout),
    text(child.stderr),
    // If the command stops reading, its own message says why.
    pipeline(exportText(generatedLog(count, isChurn)), child.stdin).catch(() => undefined),
  ]);
  if (status !== 0) throw new Error(`the replay failed (${status}): ${stderr}`);
  const { events, items, waiting, gaps, unknown } = JSON.parse(stdout);
  deepStrictEqual([events, items.length, waiting, gaps, unknown], [count, ORPHANS, [], [], 0]);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { mebibytes: maxRSS / 1024, micros: (userCPUTime + systemCPUTime) / count };
}

export default async function* ({ sized, say }) {
  const [few, many] = [Math.max(1000, sized(100_000)), Math.max(1000, sized(1_000_000))];
  say(`replaying ${few} and ${many} events of each sort, the two sorts side by side`);
  const results = await Promise.all(
    Object.values(LOGS).map(async (isChurn) => [await replay(few, isChurn), await replay(many, isChurn)]),
  );
  for (const [i, name] of Object.keys(LOGS).entries()) {
    const [small, large] = results[i];
    const compared = (unit, field) => ({ unit, values: [large[field]], baseline: [small[field]], against: `${few}` });
    yield figure(`Peak memory of a replay of ${many} events, ${name}`, {
      ...compared('MiB', 'mebibytes'),
      atMost: 1.5,
    });
    yield figure(`Its CPU time for an event`, compared('µs', 'micros'));
  }
}
