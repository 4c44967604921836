import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { startProcess } from '../lab/index.js';
import { GLEANER } from '../support/command.js';

const REPORT_USAGE = `process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Runs a command of Gleaner's on `input`. Gives its JSON, its peak memory and its CPU time. */
export async function meteredCommand(words, input = []) {
  const [node, main] = GLEANER;
  const args = ['--import', `data:text/javascript,${REPORT_USAGE}`, main, ...words, '-o', 'json'];
  // Not the lab's environment, which tunes Node for short commands.
  const { child, ended } = startProcess(node, args, { stdio: 'pipe', env: { TMPDIR: process.env.TMPDIR } });
  const [status, stdout, stderr] = await Promise.all([
    ended,
    text(child.stdout),
    text(child.stderr),
    // If the command stops reading, its own message says why.
    pipeline(input, child.stdin).catch(() => undefined),
  ]);
  if (status !== 0) throw new Error(`${words[0]} failed (${status}): ${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { result: JSON.parse(stdout), mebibytes: maxRSS / 1024, micros: userCPUTime + systemCPUTime };
}
