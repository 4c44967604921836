import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execute, ROOT, startOnTerminal } from '../e2e/command.js';
import { cleanEnv, closeAll, tempDir, until } from '../lab/index.js';

const DEMO = [process.execPath, join(ROOT, 'test/demo/main.js')];

afterAll(closeAll);

/** All that the demo makes lies under its own temporary folder, which every child has in its environment. */
function sandbox() {
  const folder = tempDir();
  const processes = () =>
    execFileSync('ps', ['axeww', '-o', 'command'], { encoding: 'utf8', maxBuffer: 1 << 28 })
      .split('\n')
      .filter((line) => line.includes(`TMPDIR=${folder}`))
      .map((line) => line.split(' ', 3).join(' '));
  return { env: cleanEnv({ TMPDIR: folder }), processes, files: () => readdirSync(folder) };
}

test.concurrent('the demo shows what went, what stayed and why, and leaves nothing behind', async () => {
  const { env, processes, files } = sandbox();
  const { status, stdout, stderr } = await execute(DEMO, { env, ms: 170_000 });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '\nThe throwaway cluster and its files are removed.\n' });
  expect(stdout.match(/ Deleted +.*acme01-/g)).toHaveLength(5);
  expect(stdout).toMatch(/keep mark gleaner\.dev\/keep\n +Kept +Protected +acme01-auditor /);
  expect(stdout).toMatch(/never seen[^]* Stray +OwnerNeverSeen +calico-system /);
  expect(stdout).toMatch(/gone +Namespace +acme01-shop [^]*there +Namespace +bravo2-shop /);
  expect(stdout).not.toContain('\x1b');
  expect([processes(), files()]).toEqual([[], []]);
});

test.concurrent('on a terminal it shows progress, and Ctrl-C leaves nothing behind', async () => {
  const { env, processes, files } = sandbox();
  const demo = startOnTerminal(DEMO, env);
  await until('Gleaner to start', () => processes().some((command) => command.endsWith('main.js run')), 120_000);
  expect(demo.output()).toContain('⠋ starting etcd');
  expect(files()).not.toEqual([]);
  demo.interrupt();
  expect(await demo.ended()).toBe(130);
  expect(demo.output()).not.toContain('failed');
  expect([processes(), files()]).toEqual([[], []]);
});
