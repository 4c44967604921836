#!/usr/bin/env node
// Only commander is loaded up front, and each command imports what it needs, so that --help is quick.
import { CommanderError } from 'commander';
import { printable } from './output/text.js';
import { program } from './program.js';
import { cleanEnvironment } from './options.js';

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  const { message, exitStatus, stack } = (error ?? {}) as Partial<Error & { exitStatus: number }>;
  const lines =
    exitStatus === undefined
      ? [`${message ?? String(error)}; GLEANER_LOG_LEVEL=debug shows where`]
      : (message ?? '').split('\n');
  for (const line of lines)
    process.stderr.write(`${/^\S.*:\d+:\d+: /.test(line) ? '' : 'gleaner: '}${printable(line)}\n`);
  if (process.env.GLEANER_LOG_LEVEL === 'debug' && exitStatus === undefined) process.stderr.write(`${stack}\n`);
  process.exitCode = exitStatus ?? 1;
}

/** Leaves once what was printed has drained, whatever a library still holds open. */
function leave(): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}

// The reader has seen enough, as with `| head`.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error);
  process.exit();
});
process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

try {
  const root = program();
  cleanEnvironment(process.env, root);
  await root.parseAsync();
} catch (error) {
  fail(error);
}
leave();
