import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { startProcess } from '../lab/index.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The built command, as a program and its first arguments. */
export const GLEANER = [process.execPath, fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url))];

const LONGEST_COMMAND_MS = 120_000;

/** Runs a command to its end. `status` is its exit status, or SIGKILL if it took longer than `ms`. */
export async function execute([command, ...args], { input = '', ms = LONGEST_COMMAND_MS, ...options } = {}) {
  const { child, ended, stop } = startProcess(command, args, { ...options, stdio: 'pipe' });
  const timer = setTimeout(stop, ms);
  child.stdin.on('error', () => {}).end(input);
  const [status, stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
  clearTimeout(timer);
  return { status, stdout, stderr };
}

/** Runs a command that must succeed, and returns its standard output. */
export async function succeed(command, options) {
  const { status, stdout, stderr } = await execute(command, options);
  if (status !== 0) throw new Error(`${command.join(' ')} failed (${status}): ${stderr || stdout}`);
  return stdout;
}

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The same command under util-linux's `script`, which gives it a terminal and passes on what is typed. */
export const onTerminal = (command) => ['script', '-qefc', `exec ${command.map(quoted).join(' ')}`, '/dev/null'];
