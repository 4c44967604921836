import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { TOPICS, message } from '#contracts';
import { changePolicies, offerWindows, takeEvents } from '#planning';
import { Metrics, createLog } from '#runtime';
import { approvePlans, foldCounts, openServer, pause, readStatus, resume, retireCluster } from '#store';
import { Monitor } from '../../apps/planner/src/monitoring/monitor.js';
import { cleanEnv, freePort, startProcess, startProxy, tempDir, until } from '../lab/index.js';
import { GLEANER } from '../support/command.js';
import { expectExactCounts } from '../support/plain-counts.js';
import { FLEET } from '../support/random-writes.js';
import { useRigs } from '../support/rig.js';
import { ALERTS, namesIn, promtool, rules, seriesOf, textOf } from './support.js';

const newRig = useRigs();
const MINUTE = 60_000;
const TEAMS = 'cluster=main,policy=teams';

/** Gives a scrape of the series with these names, taken `afterMs` later than the last. */
function monitored(database) {
  const metrics = new Metrics();
  const monitor = new Monitor(database, createLog('silent'), metrics);
  let time = 0;
  monitor.now = () => time;
  return async (names, afterMs = 60 * MINUTE) => {
    time += afterMs;
    const all = Object.entries(seriesOf(await metrics.scrape()));
    return Object.fromEntries(all.filter(([series]) => new RegExp(`^(${names})({|$)`).test(series)));
  };
}

/** A scrape does not wait for a slow read, so this asks until the answer is right. */
async function shows(scrape, names, values) {
  await scrape(names);
  await until(names, async () => (expect(await scrape(names, 1000)).toEqual(values), true));
}

const findings = (counts) =>
  Object.fromEntries(
    Object.entries({ Owned: 0, Orphan: 0, Stray: 0, Unknown: 0, Kept: 0, ...counts }).map(([verdict, count]) => [
      `findings{policy=teams,verdict=${verdict}}`,
      count,
    ]),
  );

test('the gauges follow an incident', async () => {
  const rig = await newRig();
  const start = Date.now() + MINUTE;
  rig.database.clock = () => start + rig.skewMs;
  const scrape = monitored(rig.database);
  const [red] = [await rig.owner(), await rig.owner('blue')];
  await rig.dependent('plain');
  const held = await rig.dependent('held', { finalizers: ['example.com/hold'] });
  await rig.dependent('wanted', { owner: 'blue' });
  await rig.start(rig.policy({ mode: 'Approve' }));
  const streams = (await rig.database.read(readStatus)).clusters[0].streams.length;
  const sight = (blind, replaced) => ({
    'cluster_blind{cluster=main}': blind,
    'cluster_replaced{cluster=main}': replaced,
    'streams{cluster=main}': streams,
    'blind_streams{cluster=main}': blind * streams,
  });
  const SIGHT = 'cluster_.*|streams|blind_streams';
  await shows(scrape, `${SIGHT}|findings|plans|paused|policy_info`, {
    ...sight(0, 0),
    ...findings({ Owned: 3 }),
    'policy_info{policy=teams,mode=Approve}': 1,
  });

  await rig.remove(red);
  await rig.plan();
  await rig.pass(10 * MINUTE);
  const PLANS = 'plans|oldest_plan_age_seconds|paused|stuck_objects';
  await shows(scrape, `${PLANS}|findings`, {
    ...findings({ Owned: 1, Orphan: 2 }),
    [`plans{${TEAMS},state=NeedsApproval}`]: 1,
    [`oldest_plan_age_seconds{${TEAMS},state=NeedsApproval}`]: 600,
  });

  await rig.decide(approvePlans, { plans: [{ id: (await rig.plans())[0].id }] });
  await rig.judge();
  await rig.pass(MINUTE);
  await shows(scrape, PLANS, {
    [`plans{${TEAMS},state=Running}`]: 1,
    [`oldest_plan_age_seconds{${TEAMS},state=Running}`]: 60,
  });
  await rig.decide(pause, { policy: 'teams' });
  await shows(scrape, PLANS, { [`plans{${TEAMS},state=Waiting}`]: 1, 'paused{cluster=,policy=teams,by=person}': 1 });

  await rig.decide(resume, { policy: 'teams' });
  const offer = (windows) => rig.database.transaction((sql) => offerWindows(sql, { windows }));
  await offer([{ name: 'freeze', source: 'file', problem: 'a typo' }]);
  await shows(scrape, `${PLANS}|window_.*`, {
    [`plans{${TEAMS},state=Waiting}`]: 1,
    'window_closed{window=freeze,source=file}': 1,
    'window_unreadable{window=freeze,source=file}': 1,
  });
  await offer([]);
  await rig.execute();
  await rig.seen(held, 'changed');
  await rig.plan();
  const done = { [`plans{${TEAMS},state=Done}`]: 1 };
  await shows(scrape, PLANS, done);
  await rig.pass(6 * MINUTE);
  await shows(scrape, PLANS, { ...done, [`stuck_objects{${TEAMS}}`]: 1 });
  await rig.k.patch(held, { metadata: { finalizers: null } });
  await rig.seen(held, 'deleted');
  await rig.take(rig.undelivered.splice(0));
  const [{ queued }] = await rig.sql('select count(*)::integer as queued from dirty');
  expect(queued).toBeGreaterThan(0);
  await shows(scrape, `${PLANS}|lag_objects`, { ...done, 'lag_objects{cluster=main}': queued });
  await rig.plan();

  rig.skewMs += MINUTE;
  await shows(scrape, `${SIGHT}|findings`, { ...sight(1, 0), ...findings({ Unknown: 1 }) });
  await rig.pass(0);
  const other = { fingerprint: 'another', catalogue: { kinds: [], staleGroups: [] } };
  await rig.take([
    message('dev.gleaner.cluster.catalogue', Date.now(), { cluster: 'main', watcher: rig.watcher.id, ...other }),
  ]);
  await shows(scrape, SIGHT, sight(1, 1));

  const position = { topic: TOPICS.events, partition: 0, firstOffset: '7', nextOffset: '8', endOffset: '50' };
  const unreadable = [{ offset: '7', error: 'not JSON' }];
  await rig.database.transaction((sql) =>
    takeEvents(sql, { messages: [], unreadable, position: { ...position, lastTime: 1 } }),
  );
  const troubles = { lag_messages: 42, unreadable_messages: 1, 'paused{cluster=,policy=,by=gleaner}': 1 };
  await shows(scrape, 'lag_messages|unreadable_messages|paused', troubles);

  await rig.decide(retireCluster, { cluster: 'main' });
  await shows(scrape, '.*cluster=main.*', {});
  await rig.database.transaction((sql) => changePolicies(sql, []));
  await shows(scrape, '.*', { ...troubles, database_up: 1, census_age_seconds: expect.any(Number) });
});

test('a writer that is still open holds up no other, no fold and no recount, and is counted once it commits', async () => {
  const { database } = await newRig();
  await database.read((sql) => sql.rows(FLEET));
  const CREATE = `with made as (
      insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
      values ('east', 'Secret', $1, 'shop', $1, '{}', '{}', now(), false) returning cluster, id)
    insert into dirty (cluster, object_id) select * from made`;
  const east = async () => (await expectExactCounts(database)).totals.find((line) => line.startsWith('east'));
  await database.transaction(async (open) => {
    await open.rows(CREATE, 'slow');
    for (const [i, upkeep] of [
      foldCounts,
      () => database.read((sql) => sql.rows('select recount()')),
      foldCounts,
    ].entries()) {
      await database.transaction((sql) => sql.rows(CREATE, `quick-${i}`));
      await Promise.all([upkeep(database), foldCounts(database)]);
      expect(await east()).toBe(`east 3 0 0 ${i + 1}`);
    }
  });
  expect(await east()).toBe('east 3 0 0 4');
});

test.each(['refuse', 'stall'])('a scrape answers while Postgres is away (%s), and says only that', async (fault) => {
  const url = new URL((await newRig()).url);
  const proxy = await startProxy(Number(url.port));
  url.port = proxy.port;
  const database = await openServer(url.href);
  try {
    const scrape = monitored(database);
    await shows(scrape, 'database_up|lag_messages', { database_up: 1, lag_messages: 0 });
    proxy[fault]();
    await shows(scrape, '.*', { database_up: 0 });
    proxy.restore();
    await shows(scrape, 'database_up|lag_messages', { database_up: 1, lag_messages: 0 });
  } finally {
    await proxy.close();
    await database.close();
  }
});

test('the counters of a cluster end when it leaves', async () => {
  const [metrics, clusters] = [new Metrics(), new Map(Object.entries({ hub: {}, edge: {} }))];
  metrics.followClusters(clusters);
  for (const cluster of clusters.keys())
    metrics.counter('a_total', 'A.', ['type', 'cluster']).inc({ type: 'x', cluster });
  metrics.counter('b_total', 'B.').inc();
  clusters.delete('edge');
  expect(seriesOf(await metrics.scrape())).toEqual({ 'a_total{type=x,cluster=hub}': 1, b_total: 1 });
});

describe('gleaner run', () => {
  let [run, before, after] = [];

  beforeAll(async () => {
    const rig = await newRig({ name: 'hush' });
    const [owner] = [await rig.owner(), await rig.dependent('x')];
    const [dir, address] = [tempDir(), `127.0.0.1:${await freePort()}`];
    writeFileSync(join(dir, 'policy.json'), JSON.stringify(rig.policy()));
    const webhook = createServer((_, reply) => reply.end()).listen(0, '127.0.0.1');
    await once(webhook.unref(), 'listening');
    const flags = ['--kubeconfig', rig.k.kubeconfig, '--policy', join(dir, 'policy.json'), '--database-url', rig.url];
    run = startProcess(
      GLEANER[0],
      [GLEANER[1], 'run', ...flags, '--data-dir', join(dir, 'data'), '--listen', address],
      {
        env: cleanEnv({
          GLEANER_WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}/`,
          GLEANER_WEBHOOK_FORMAT: 'slack',
        }),
      },
    );
    const scrapeWith = async (...wanted) => {
      const text = await (await fetch(`http://${address}/metrics`)).text();
      return wanted.every((series) => seriesOf(text)[series] === 1) && text;
    };
    await run.ready(
      async () =>
        (before = await scrapeWith('ready{component=run}', 'findings{policy=teams,verdict=Owned}').catch(() => false)),
    );
    await rig.k.remove(owner);
    after = await until('the deletion', () =>
      scrapeWith('executor_records_total{cluster=main,action=Delete,outcome=Deleted}'),
    );
    await run.stop();
    webhook.close();
  });

  const exposed = () => namesIn(after.match(/^# TYPE .*/gm).join('\n'));

  test('exposes all that the rules, the dashboard and the docs name, and nothing that the docs lack', () => {
    const files = [ALERTS, 'infra/monitoring/dashboard.json', 'docs/guides/monitoring.md'];
    expect(namesIn(files.map(textOf).join('\n'))).toEqual(exposed());
    expect(namesIn(textOf('docs/guides/monitoring.md'))).toEqual(exposed());
  });

  test('starts at zero each counter whose increase is an alert', () => {
    const counted = rules.flatMap(({ expr }) => [...expr.matchAll(/increase\((\w+){([^}]+)}/g)]);
    expect(counted.length).toBeGreaterThan(0);
    for (const [, name, label] of counted) expect(before).toMatch(new RegExp(`^${name}{.*${label}.*} 0$`, 'm'));
  });

  test("passes promtool's lint, and names no object", async () => {
    await promtool(['check', 'metrics'], after);
    expect(after).not.toMatch(/hush|ConfigMap|Team\b/);
    expect(after.match(/^[^#\n].*/gm).filter((line) => !line.startsWith('gleaner_'))).toEqual([]);
    const { version } = JSON.parse(textOf('package.json'));
    const series = seriesOf(after);
    expect(series[`build_info{component=run,version=${version}}`]).toBe(1);
    expect(series['process_resident_memory_bytes{component=run}']).toBeGreaterThan(2 ** 24);
    expect(series['process_cpu_seconds_total{component=run}']).toBeGreaterThan(
      seriesOf(before)['process_cpu_seconds_total{component=run}'],
    );
  });

  test('names its service in each line of its log', () => {
    const lines = run.output().trim().split('\n');
    expect(new Set(lines.map((line) => JSON.parse(line).service))).toEqual(new Set(['run']));
  });
});
