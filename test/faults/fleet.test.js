// The three services as processes, while they, Kafka and Postgres fail.
import { join } from 'node:path';
import { succeed } from '../e2e/command.js';
import { makeTeam, policy } from '../e2e/fixtures.js';
import { openStage, stageCluster } from '../e2e/stage.js';
import { closeAll, exists, until } from '../lab/index.js';
import { delayUntil, startApiProxy, swallowReply } from './api-proxy.js';
import { afterDeletes, LARGE, largePlan } from './large-plan.js';
import { PATIENCE_MS } from './steps.js';

let stage, main, proxy;
beforeAll(async () => {
  main = await stageCluster('main');
  proxy = await startApiProxy(main);
  stage = await openStage({ wiring: 'fleet', clusters: [{ ...main, port: proxy.port }] });
  stage.setPolicies([LARGE, policy('teams')]);
  await stage.start();
});
afterEach(() => proxy.inject());
afterAll(closeAll);

const allRunning = () => stage.services.every((service) => stage.processes[service].running());

test('kill -9 of every service in the middle of a plan leaves one final record for each object', async () => {
  const plan = await largePlan(stage, 'killed', 600);
  await Promise.all([afterDeletes(proxy, 100, swallowReply), plan.loseOwner()]);
  await stage.kill();
  proxy.inject();
  await stage.start();
  expect(await plan.converged()).toEqual(new Set(['Deleted', 'AlreadyGone']));
  expect((await stage.get('status')).pauses).toEqual([]);
});

test('Postgres crashes between deletes and their outcomes, and the services go on by themselves', async () => {
  const plan = await largePlan(stage, 'crashed', 60);
  let letThrough;
  const held = new Promise((resolve) => (letThrough = resolve));
  await Promise.all([afterDeletes(proxy, 10, delayUntil(held)), plan.loseOwner()]);
  const logged = stage.logs('executor').length;
  await stage.postgres.stop();
  try {
    letThrough();
    const hasFailed = () => stage.logs('executor').slice(logged).includes('ECONNREFUSED');
    await until('the executor to miss Postgres', hasFailed, PATIENCE_MS);
  } finally {
    proxy.inject();
    await stage.postgres.resume();
  }
  await plan.converged();
  expect([allRunning(), (await stage.get('status')).pauses]).toEqual([true, []]);
});

test('an owner that is deleted while Kafka is away has its objects collected when it is back', async () => {
  const plan = await largePlan(stage, 'unheard', 5);
  await stage.kafka.stop();
  await plan.loseOwner().finally(stage.kafka.resume);
  await plan.converged();
  expect([allRunning(), (await stage.get('status')).pauses]).toEqual([true, []]);
});

describe('a database that goes back in time under the running services', () => {
  const tool = (name, ...args) => succeed([join(stage.postgres.bin, name), ...args, '--dbname', stage.postgres.url]);

  /** Replaces all tables in one transaction. That can lose a deadlock to a service, and is then tried again. */
  const replaceWith = (...more) =>
    until('the tables to be replaced', async () => {
      const anew = 'drop schema public cascade; create schema public';
      await tool('psql', '--single-transaction', '--set=ON_ERROR_STOP=1', '--command', anew, ...more);
      return true;
    });

  async function pausedAndListed() {
    const isSo = async () => {
      const { pauses, clusters } = await stage.get('status');
      const streams = clusters.flatMap((cluster) => cluster.streams);
      if (pauses.length > 0 && streams.length === 3 && streams.every(({ blind }) => !blind)) return pauses;
      throw new Error(JSON.stringify({ pauses, streams }));
    };
    expect(await until('a pause, and new lists', isSo, PATIENCE_MS)).toMatchObject([
      { reason: expect.stringContaining('behind Kafka') },
    ]);
  }

  test('restored from a dump: it lists again and pauses, and resume goes on', async () => {
    const [owner, orphan] = await makeTeam(main, 'teams', 'dumped', ['ConfigMap', 'restored/orphan']);
    // The owner counts as alive only until its stream's last word, which must come after the dependent's birth.
    await stage.caughtUp();
    const dump = join(stage.dir, 'dump.sql');
    await tool('pg_dump', '--file', dump);
    const [, later] = await makeTeam(main, 'teams', 'later', ['ConfigMap', 'restored/later']);
    await stage.ok('pause', '--reason', 'this decision will be lost');
    await main.remove(owner);
    await stage.plan(orphan, 'Waiting');
    await stage.owned(later);

    await replaceWith('--file', dump);
    await pausedAndListed();
    await stage.owned(later);
    await stage.plan(orphan, 'Waiting');
    expect(await exists(orphan)).toBe(true);
    await stage.ok('resume');
    await stage.collected(orphan);
    await stage.spared([later, 'Owned']);
    await stage.ok('audit', 'verify');
  });

  test('emptied: it makes its tables, lists again and pauses, and an earlier loss is only a stray', async () => {
    const [early, stray] = await makeTeam(main, 'teams', 'early', ['ConfigMap', 'emptied/stray']);
    const [late, orphan] = await makeTeam(main, 'teams', 'late', ['ConfigMap', 'emptied/orphan']);
    await stage.owned(stray, orphan);
    await stage.ok('pause', '--reason', 'this decision will be lost');
    await main.remove(early);
    await stage.plan(stray, 'Waiting');

    await replaceWith();
    await pausedAndListed();
    await stage.owned(orphan);
    await main.remove(late);
    await stage.plan(orphan, 'Waiting');
    expect(await exists(orphan)).toBe(true);
    await stage.ok('resume');
    await stage.collected(orphan);
    await stage.spared([stray, 'Stray']);
    expect(allRunning()).toBe(true);
  });
});
