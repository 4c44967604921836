// The three services as processes, while they, Kafka and Postgres fail.
import { join } from 'node:path';
import { TOPICS } from '#contracts';
import { CALLS_IN_FLIGHT } from '../../libs/kube/src/transport.js';
import { closeAll, exists, freePort, sleep, startPgBouncer, startProcess, until } from '../lab/index.js';
import { withClient } from '../support/bus-services.js';
import { succeed } from '../support/command.js';
import { TEAM, makeTeam, policy } from '../support/fixtures.js';
import { openStage, stageCluster } from '../support/stage.js';
import { answer, delayUntil, startApiProxy, swallowReply } from './api-proxy.js';
import { LARGE, afterDeletes, largePlan } from './large-plan.js';
import { PATIENCE_MS } from './steps.js';

const MINUTE_MS = 60_000;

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

describe('an executor that is suspended in the middle of a plan, past a rebalance', () => {
  const [SIZE, BEFORE] = [200, 50];
  let other, endCalls;
  afterEach(async () => {
    process.kill(stage.processes.executor.pid, 'SIGCONT');
    await other?.stop();
  });

  /** The ids of the executors to which Kafka has given the commands, once it has settled. */
  const members = () =>
    withClient(stage.kafka.address, 'admin', async (admin) => {
      const { groupId } = (await admin.listGroups()).groups.find((group) => group.groupId.includes('executor'));
      const [{ state, members }] = (await admin.describeGroups([groupId])).groups;
      if (state !== 'Stable') throw new Error(`the group is ${state}`);
      return members.map(({ memberId }) => memberId);
    });

  /** With all its calls held, it is in no transaction, and the rest of its proved deletes wait in its memory. */
  async function suspend(plan, fault) {
    const held = new Promise((resolve) => (endCalls = resolve));
    await Promise.all([afterDeletes(proxy, BEFORE, fault(held)), plan.loseOwner()]);
    await until('all its calls to be held', () => proxy.faults >= CALLS_IN_FLIGHT, PATIENCE_MS);
    const [id] = await until('the group to settle', members, PATIENCE_MS);
    process.kill(stage.processes.executor.pid, 'SIGSTOP');
    proxy.inject();
    return id;
  }

  async function replace(id) {
    const [command, ...args] = stage.commandOf('executor').with(-1, `127.0.0.1:${await freePort()}`);
    other = startProcess(command, args, { env: stage.env, cwd: stage.dir });
    await other.ready(async () => !(await members()).includes(id));
  }

  /** An executor takes one batch at a time. So when it alone has collected a canary, its old batch is over. */
  async function wake() {
    endCalls();
    await other.stop('SIGTERM');
    process.kill(stage.processes.executor.pid, 'SIGCONT');
    await stage.caughtUp();
    await stage.ok('audit', 'verify');
    expect(allRunning()).toBe(true);
  }

  test('harms no successor and adds no record, when the other has finished the plan', async () => {
    const plan = await largePlan(stage, 'finished', SIZE);
    await replace(await suspend(plan, delayUntil));
    await plan.converged();
    const trail = () => stage.list('audit', { namespace: 'finished' });
    const before = await trail();

    await main.make(TEAM, 'finished');
    const successors = await plan.makeAgain();
    await wake();
    expect(await Promise.all(successors.map(exists))).not.toContain(false);
    expect(await trail()).toEqual(before);
  });

  test('sends no delete on its old proof, when the owner has come back', async () => {
    const plan = await largePlan(stage, 'revived', SIZE);
    const askToRepeat = (held) => (call) => held.then(() => answer(429, { 'retry-after': '0' })(call));
    const id = await suspend(plan, askToRepeat);
    await main.make(TEAM, 'revived');
    await replace(id);
    await wake();

    // What its batch had deleted before comes back, under new UIDs.
    const left = await until('the put-back', async () => {
      const { items } = (await main.call('GET', '/api/v1/namespaces/revived/configmaps')).body;
      return items.length === SIZE + 1 && new Set(items.map(({ metadata }) => metadata.uid));
    });
    const trail = await stage.list('audit', { namespace: 'revived', action: 'Delete' });
    const finals = trail.filter(({ outcome }) => outcome === 'Deleted' || outcome === 'AlreadyGone');
    const gone = plan.uids.filter((uid) => !left.has(uid));
    expect(gone).toHaveLength(BEFORE);
    expect(finals.map(({ object }) => object.uid).sort()).toEqual(gone.sort());
  });
});

test(
  'Kafka and Postgres are each away for a minute, and the services wait and go on by themselves',
  async () => {
    const [owner, kept] = await makeTeam(main, 'large', 'returns', ['ConfigMap', 'away/kept']);
    const [first, second] = [await largePlan(stage, 'first', 20), await largePlan(stage, 'second', 20)];
    const stopForAMinute = async (server) => {
      await server.stop();
      return { back: sleep(MINUTE_MS).then(server.resume) };
    };

    const logged = stage.logs('planner').length;
    const postgres = await stopForAMinute(stage.postgres);
    // The planner is left with an event that it cannot store, and the watcher with some that it cannot publish.
    await first.loseOwner();
    await main.remove(owner);
    const hasFailed = () => stage.logs('planner').slice(logged).includes('ECONNREFUSED');
    await until('the planner to miss Postgres', hasFailed, PATIENCE_MS);
    const kafka = await stopForAMinute(stage.kafka);
    await second.loseOwner();
    await main.make(TEAM, 'returns');
    await Promise.all([postgres.back, kafka.back]);

    await first.converged();
    await second.converged();
    await stage.spared([kept, 'Owned']);
    expect([allRunning(), (await stage.get('status')).pauses]).toEqual([true, []]);
  },
  5 * MINUTE_MS,
);

test('a planner and an executor work through PgBouncer in transaction mode, and log no trouble', async () => {
  const [bouncer, services] = [await startPgBouncer(stage.postgres), ['planner', 'executor']];
  await stage.stop(...services);
  const logged = services.map((service) => stage.logs(service).length);
  for (const service of services) stage.launch(service, '--database-url', bouncer.through(stage.postgres.url));
  try {
    await stage.start();
    const plan = await largePlan(stage, 'pooled', 100);
    await plan.loseOwner();
    expect(await plan.converged()).toEqual(new Set(['Deleted']));
    await stage.ok('restore', '-n', 'pooled', '--only', 'ConfigMap/m0');
    const lines = services.flatMap((service, i) => stage.logs(service).slice(logged[i]).split('\n'));
    expect(lines.filter((line) => /"level":"error"|"error":/.test(line))).toEqual([]);
  } finally {
    await stage.stop(...services);
    await stage.start();
  }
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
    // Each partition that is found to be ahead pauses anew, and the lists can end before the next heartbeat comes.
    const [{ now }] = await stage.postgres.query('select now()::text');
    const heard = () => stage.postgres.query(`select from watchers where heard_at > '${now}'`);
    await until('a heartbeat', async () => (await heard()).length > 0, PATIENCE_MS);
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

  test('restored from a dump: it pauses, reads again what it lacks, and resume goes on', async () => {
    const [owner, orphan] = await makeTeam(main, 'teams', 'dumped', ['ConfigMap', 'restored/orphan']);
    const [releaser, released] = await makeTeam(main, 'teams', 'releaser', ['ConfigMap', 'restored/released']);
    // The owner counts as alive only until its stream's last word, which must come after the dependent's birth.
    await stage.caughtUp();
    const dump = join(stage.dir, 'dump.sql');
    await tool('pg_dump', '--file', dump);
    const [, later] = await makeTeam(main, 'teams', 'later', ['ConfigMap', 'restored/later']);
    await stage.ok('pause', '--reason', 'this decision will be lost');
    await main.remove(owner);
    await stage.plan(orphan, 'Waiting');
    await stage.owned(later);
    // Only its events tell this from a plain deletion. No controller runs here to take the finalizer off.
    await main.remove(releaser, { propagationPolicy: 'Orphan' });
    await main.patch(releaser, { metadata: { finalizers: null } });
    await stage.verdict(released, 'Kept/Released');

    await replaceWith('--file', dump);
    await pausedAndListed();
    await stage.owned(later);
    await stage.plan(orphan, 'Waiting');
    expect(await exists(orphan)).toBe(true);
    await stage.ok('resume');
    await stage.collected(orphan);
    await stage.spared([later, 'Owned'], [released, 'Kept/Released']);
    await stage.ok('audit', 'verify');
  });

  test('emptied, with the events expired: it makes its tables, lists again and pauses, and an earlier loss is only a stray', async () => {
    const [early, stray] = await makeTeam(main, 'teams', 'early', ['ConfigMap', 'emptied/stray']);
    const [late, orphan] = await makeTeam(main, 'teams', 'late', ['ConfigMap', 'emptied/orphan']);
    await stage.owned(stray, orphan);
    await stage.ok('pause', '--reason', 'this decision will be lost');
    await main.remove(early);
    await stage.plan(stray, 'Waiting');
    await withClient(stage.kafka.address, 'admin', async (admin) => {
      const [{ partitions }] = await admin.fetchOffsets({ groupId: 'gleaner-planner', topics: [TOPICS.events] });
      await admin.deleteTopicRecords({
        topic: TOPICS.events,
        partitions: partitions.filter(({ offset }) => offset > 0),
      });
    });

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
