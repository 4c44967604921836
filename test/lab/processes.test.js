import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cleanEnv, closeAll, freePort, startProcess, tempDir, until } from './index.js';
import { accepts } from './ports.js';

const LAB = fileURLToPath(new URL('index.js', import.meta.url));
const JEST = fileURLToPath(new URL('../../node_modules/jest/bin/jest.js', import.meta.url));

afterEach(closeAll);

const script = (source, options) =>
  startProcess(
    process.execPath,
    ['--input-type=module', '-e', `import * as lab from ${JSON.stringify(LAB)}; ${source}`],
    options,
  );

/** Source that starts a child and makes a folder through the lab, then reports them in a file. */
const useLab = (report) => `
  const port = await lab.freePort();
  lab.startProcess(process.execPath, ['-e', 'net.createServer().listen(' + port + ', "127.0.0.1")']);
  const fs = await import('node:fs');
  fs.writeFileSync(${JSON.stringify(report)}, JSON.stringify({ port, folder: lab.tempDir() }));
  await lab.until('the word to go on', () => fs.existsSync(${JSON.stringify(`${report}.go`)}), 120000);`;

async function expectCleanUp(report, end) {
  const { port, folder } = await until('the report', () => JSON.parse(readFileSync(report, 'utf8')), 90_000);
  await until('the child', () => accepts(port));
  expect(existsSync(folder)).toBe(true);
  await end();
  await until('the child and the folder to go', async () => !(await accepts(port)) && !existsSync(folder));
}

test.each(['SIGINT', 'SIGTERM', 'SIGKILL'])('nothing outlives a script ended by %s', async (signal) => {
  const report = join(tempDir(), 'report');
  const child = script(useLab(report));
  await expectCleanUp(report, () => child.stop(signal));
});

test.each([
  ['ends', '', 0],
  ['throws', 'throw new Error()', 1],
])('nothing outlives a script that %s without closeAll', async (_, last, status) => {
  const report = join(tempDir(), 'report');
  const child = script(useLab(report) + last);
  await expectCleanUp(report, async () => {
    writeFileSync(`${report}.go`, '');
    expect(await child.ended).toBe(status);
  });
});

test.each([
  ['in one process', '--runInBand'],
  ['in workers', '--maxWorkers=2'],
])('nothing outlives an interrupted jest that runs %s', async (_, mode) => {
  const dir = tempDir();
  const report = join(dir, 'report');
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ type: 'module', jest: { transform: {} } }));
  writeFileSync(join(dir, 'other.test.js'), "test('other', () => {});");
  writeFileSync(
    join(dir, 'hangs.test.js'),
    `import * as lab from ${JSON.stringify(LAB)}; test('hangs', async () => {${useLab(report)}}, 120000);`,
  );
  const jest = startProcess(
    process.execPath,
    ['--experimental-vm-modules', JEST, mode, `--cacheDirectory=${dir}/cache`],
    {
      cwd: dir,
      detached: true,
    },
  );
  // As Ctrl-C does: to the whole process group.
  await expectCleanUp(report, () => process.kill(-jest.pid, 'SIGINT'));
});

test('closeAll ends children and removes folders, and the lab works again afterwards', async () => {
  for (let round = 0; round < 2; round++) {
    const [folder, child] = [tempDir(), startProcess('sleep', ['600'])];
    await closeAll();
    expect([existsSync(folder), await child.ended]).toEqual([false, 'SIGKILL']);
  }
});

test('a child that ends at its start fails with the end of its log', async () => {
  const child = startProcess('sh', ['-c', 'echo no such flag; exit 3']);
  await expect(child.ready(() => false)).rejects.toThrow('sh ended at its start (3). Its log ends:\nno such flag');
  await expect(startProcess(join(tempDir(), 'missing'), []).ready(() => false)).rejects.toThrow('ENOENT');
});

test('two labs are never given the same port', async () => {
  const count = 400;
  const ours = await Promise.all(Array.from({ length: count }, freePort));
  const other = script(
    `console.log(JSON.stringify(await Promise.all(Array.from({ length: ${count} }, lab.freePort))))`,
  );
  await other.ended;
  expect(new Set([...ours, ...JSON.parse(other.output())]).size).toBe(2 * count);
});

test("cleanEnv hides the user's clusters and settings", async () => {
  const users = { KUBECONFIG: 'x', KUBERNETES_SERVICE_HOST: '127.0.0.1', GLEANER_TOKEN: 'x', XDG_DATA_HOME: 'x' };
  const env = cleanEnv({ ...users, KEPT: 'yes' });
  const child = script(`console.log(JSON.stringify(lab.cleanEnv({ GLEANER_LOG: 'debug' })))`, { env });
  await child.ended;
  const clean = JSON.parse(child.output());
  expect(Object.keys(users).filter((name) => name in clean)).toEqual([]);
  expect(clean).toMatchObject({ KEPT: 'yes', GLEANER_LOG: 'debug' });
  expect(clean.HOME).not.toBe(env.HOME);
});

describe('finding programs', () => {
  /** What `call` gives or throws, where PATH holds only these shell scripts and the cache is empty. */
  async function outcome(call, programs, env) {
    const bin = tempDir();
    for (const [name, body] of Object.entries(programs))
      writeFileSync(join(bin, name), `#!/bin/sh\n${body}`, { mode: 0o755 });
    const child = script(`console.log(await lab.${call}.catch((error) => error.message))`, {
      env: { PATH: bin, LAB_CACHE: tempDir(), ...env },
    });
    await child.ended;
    return child.output().replaceAll(bin, 'BIN').trim();
  }
  const micromamba = 'echo no such package; exit 1';

  test('takes an installed copy of the right version, and a variable before that', async () => {
    const programs = { micromamba, etcd: 'echo etcd Version: 3.5.1' };
    expect(await outcome("program('etcd')", programs)).toBe('BIN/etcd');
    expect(await outcome("program('etcd')", programs, { LAB_ETCD: '/bin/sh' })).toBe('/bin/sh');
    expect(await outcome("program('etcd')", programs, { LAB_ETCD: '/none' })).toBe(
      'LAB_ETCD names /none, which does not exist',
    );
  });

  test('passes over a wrong version, and says what to do when the fetch fails', async () => {
    const output = await outcome("program('kube-apiserver')", {
      micromamba,
      'kube-apiserver': 'echo Kubernetes v1.20.1',
    });
    expect(output).toMatch(/^Fetching .*install kube-apiserver 1\.34.*LAB_KUBE_APISERVER.*no such package$/s);
  });

  test('asks for a newer Java before it fetches anything', async () => {
    const programs = { micromamba, mvn: 'exit 1', java: `echo 'openjdk version "11.0.2"' >&2` };
    expect(await outcome('fetchAll()', programs)).toMatch(/^Kafka needs Java 17 or later: install it/);
  });
});
