// The watcher, the planner and the executor, each started from its own main.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Key } from '#runtime';
import { GLEANER, ROOT, execute } from '../support/command.js';
import * as lab from '../lab/index.js';

const NAMES = ['watcher', 'planner', 'executor'];
const mainOf = (name) => join(ROOT, 'dist/apps', name, 'src/main.js');
const alone = (name, flags, env) => execute([process.execPath, mainOf(name), ...flags], { env: lab.cleanEnv(env) });

afterAll(lab.closeAll);

test.each(NAMES)('the %s has the help, the variables and the errors of its gleaner command', async (name) => {
  const both = async (flags, env) => {
    const own = await alone(name, flags, env);
    expect(own).toEqual(await execute([...GLEANER, name, ...flags], { env: lab.cleanEnv(env) }));
    return own;
  };
  expect(await both(['--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`gleaner ${name} [options]`),
  });
  expect(await both([], { GLEANER_LOG_LEVEL: 'loud' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('GLEANER_LOG_LEVEL'),
  });
});

test('help does not load Nest, and the watcher does not load the database', async () => {
  const loads = async (...flags) => {
    const { stderr } = await execute([...GLEANER, 'watcher', ...flags], {
      env: lab.cleanEnv({ NODE_DEBUG: 'esm' }),
    });
    // A bundled file names its sources in comments.
    const files = new Set(stderr.match(/file:\S+\/dist\/\S+?\.js/g));
    const code = [...files].map((file) => readFileSync(new URL(file), 'utf8')).join();
    return ['@nestjs', 'typeorm'].filter((name) => code.includes(`\n// node_modules/${name}/`));
  };
  expect(await loads('--help')).toEqual([]);
  // The address is refused once everything is loaded, and before anything is contacted.
  expect(await loads('--brokers', '127.0.0.1:1', '--listen', 'no address')).toEqual(['@nestjs']);
});

test('all three become ready, name themselves in logs and metrics, and stop on SIGTERM', async () => {
  const [cluster, kafka, postgres] = await Promise.all([
    lab.startCluster('main'),
    lab.startKafka(),
    lab.startPostgres(),
  ]);
  const env = lab.cleanEnv({
    GLEANER_BROKERS: kafka.address,
    GLEANER_DATABASE_URL: postgres.url,
    GLEANER_KUBECONFIG: cluster.kubeconfig,
    GLEANER_BACKUP_KEY: Key.generate(),
    GLEANER_TOKEN: Key.generate(),
  });
  const stops = await Promise.all(
    NAMES.map(async (name) => {
      const service = lab.startProcess(process.execPath, [mainOf(name), '--listen', '127.0.0.1:0'], { env });
      const readyLine = () => /^.*"msg":"ready"}$/m.exec(service.output())?.[0];
      await service.ready(readyLine);
      const { url, ...logged } = JSON.parse(readyLine());
      expect(logged.service).toBe(name);
      expect(await (await fetch(`${url}/metrics`)).text()).toContain(`gleaner_process_heap_bytes{component="${name}"}`);
      return () => service.stop('SIGTERM');
    }),
  );
  expect(await Promise.all(stops.map((stop) => stop()))).toEqual([0, 0, 0]);
});
