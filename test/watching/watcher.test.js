import 'reflect-metadata';
import { Controller } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { EventPattern } from '@nestjs/microservices';
import { InProcessBus } from '#bus';
import { TOPICS, digestOf, sha256 } from '#contracts';
import { Clusters, loadClusters } from '#kube';
import { CRD, LAST_APPLIED } from '#ownership';
import { Readiness, createLog } from '#runtime';
import { WatcherAppModule } from '../../apps/watcher/src/app.module.js';
import { TIMEOUTS } from '../../libs/kube/src/exchange.js';
import { HttpCluster } from '../../libs/kube/src/http-cluster.js';
import { TOKENS, closeAll, freePort, sleep, startCluster, startProxy, until, writeKubeconfig } from '../lab/index.js';
import { startBalancer } from '../support/gateway.js';
import { breaches, policiesMessage, policy, shortType, startWatcher, stopWatchers } from '../support/watcher.js';

let main, other;
beforeAll(async () => {
  [main, other] = await Promise.all([startCluster('main'), startCluster('other')]);
});
afterEach(stopWatchers);
afterAll(closeAll);

const CONFIG_MAPS = policy(['ConfigMap'], 'ServiceAccount');
const connect = (labs, token) => loadClusters({ kubeconfig: writeKubeconfig(labs, token), allContexts: true }, {});
const listedIn = (messages) => messages.flatMap(({ data }) => data.objects ?? []);
const about = (run, { kind, uid, cluster }) =>
  run.of(kind, cluster).filter(({ data }) => data.object?.metadata.uid === uid);
const lastEpoch = (run, kind) => run.of(kind).filter(({ data }, _, all) => data.epoch === all.at(-1).data.epoch);
const lists = (run, kind, count) => until(`list ${count} of ${kind}`, () => run.all('finished', kind).length === count);

async function watch(entry, { labs = [main], token, tuning } = {}) {
  const run = startWatcher(await connect(labs, token), tuning);
  run.follow(entry);
  await until('readiness', run.ready);
  return run;
}

test('a long list travels whole, in pages', async () => {
  const kind = 'Many.paging.test';
  await main.make(kind, 'default/first');
  for (let round = 0; round < 42; round++)
    await Promise.all(Array.from({ length: 50 }, (_, i) => main.make(kind, `default/m-${round}-${i}`)));
  const run = await watch(policy([kind], 'ServiceAccount'));
  expect(run.all('page', kind).map(({ data }) => data.objects.length)).toEqual([500, 500, 500, 500, 101]);
  expect(new Set(listedIn(run.of(kind)).map(({ metadata }) => metadata.uid)).size).toBe(2101);
  expect(run.of(kind).at(-1).data).toMatchObject({ count: 2101, paths: [] });
  expect(await run.metrics.registry.metrics()).toMatch(/gleaner_watcher_lists_total{cluster="main"} 2/);
});

test('the four kinds of change are published, and other updates are not', async () => {
  const run = await watch(CONFIG_MAPS);
  const map = await main.make('ConfigMap', 'default/life', { labels: { owner: 'a' }, finalizers: ['x.test/hold'] });
  await main.patch(map, { data: { unread: 'x' } });
  await main.patch(map, { metadata: { annotations: { [LAST_APPLIED]: '{}' } } });
  await main.patch(map, { metadata: { labels: { owner: 'b' } } });
  await main.remove(map);
  await main.patch(map, { metadata: { finalizers: null } });
  await until('the deletion', () => about(run, map).map(shortType).includes('deleted'));
  expect(about(run, map).map(shortType)).toEqual(['created', 'relabeled', 'changed', 'deleted']);
  const [, relabeled, changed] = about(run, map);
  expect(relabeled.data).toMatchObject({ before: { labels: { owner: 'a' } }, after: { labels: { owner: 'b' } } });
  expect(changed.data.object.metadata.deletionTimestamp).toMatch(/^\d{4}-/);
});

test('nothing of a Secret is published or logged', async () => {
  const fields = { stringData: { a: 'hunter2' }, annotations: { [LAST_APPLIED]: 'hunter2', note: 'hunter2' } };
  await main.make('Secret', 'default/listed', fields);
  const run = await watch(policy(['Secret'], 'ServiceAccount', { where: "object.type == 'Opaque'" }));
  const secret = await main.make('Secret', 'default/watched', fields);
  await main.patch(secret, { metadata: { annotations: { note: 'hunter2 again' } } });
  await main.remove(secret);
  await until('the deletion', () => about(run, secret).map(shortType).includes('deleted'));
  expect(about(run, secret).map(shortType)).toEqual(['created', 'deleted']);
  expect(listedIn(run.of('Secret'))).toMatchObject([{ type: 'Opaque', metadata: { name: 'listed' } }]);
  expect(JSON.stringify([run.messages, run.logs])).not.toMatch(
    new RegExp(`hunter2|${btoa('hunter2')}|${sha256('hunter2')}`),
  );
});

test('new policies disturb only the streams that they change, and just the paths read are kept', async () => {
  const map = await main.make('ConfigMap', 'default/paths', { data: { read: '1', unread: '1' } });
  const run = await watch(policy(['ConfigMap', 'Secret'], 'ServiceAccount'));
  run.follow(policy(['ConfigMap'], 'ServiceAccount', { where: "object.data.read == '1'" }));
  await lists(run, 'ConfigMap', 2);
  expect(run.all('finished', 'ConfigMap').map(({ data }) => data.paths)).toEqual([[], ['/data/read']]);
  expect(listedIn(lastEpoch(run, 'ConfigMap')).find(({ metadata }) => metadata.uid === map.uid).data).toEqual({
    read: '1',
  });
  expect(run.types('Secret').at(-1)).toBe('stopped');
  expect(run.all('started', 'ServiceAccount')).toHaveLength(1);

  await main.patch(map, { data: { unread: '2' } });
  await main.patch(map, { data: { read: '2' } });
  await until('the change', () => about(run, map).length > 0);
  expect(about(run, map)).toMatchObject([
    { type: 'dev.gleaner.object.changed', data: { object: { data: { read: '2' } } } },
  ]);
});

test('CRDs are followed as they come and go, without waiting for the next discovery', async () => {
  await main.define('Boss.crds.test');
  const run = await watch(policy(['*'], 'Boss.crds.test'), { tuning: { discoveryMs: 3_600_000 } });
  expect(run.all('finished', CRD)).toHaveLength(1);
  expect(run.messages.filter((each) => shortType(each) === 'blind')).toEqual([]);

  const kind = 'Late.crds.test';
  const definition = await main.define(kind);
  await lists(run, kind, 1);
  const announced = run.all('catalogue').find(({ data }) => data.catalogue.kinds.some((info) => info.kind === kind));
  expect(run.messages.indexOf(announced)).toBeLessThan(run.messages.indexOf(run.of(kind)[0]));

  const late = await main.make(kind, 'default/late');
  await main.remove(definition);
  await until('the stop', () => run.types(kind).at(-1) === 'stopped');
  expect(about(run, late).map(shortType)).toEqual(['created', 'deleted']);
  expect(
    run
      .all('catalogue')
      .at(-1)
      .data.catalogue.kinds.map((info) => info.kind),
  ).not.toContain(kind);
});

test('a forbidden kind is blind, once, until it is allowed', async () => {
  const apiGroup = 'rbac.authorization.k8s.io';
  const rules = (...resources) => [{ apiGroups: [''], resources, verbs: ['get', 'list', 'watch'] }];
  const role = await main.make(`ClusterRole.${apiGroup}`, 'reader', { rules: rules('namespaces', 'serviceaccounts') });
  await main.make(`ClusterRoleBinding.${apiGroup}`, 'reader', {
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'reader' },
    subjects: [{ apiGroup, kind: 'User', name: 'limited' }],
  });
  const run = await watch(CONFIG_MAPS, { token: 'limited' });
  await lists(run, 'ServiceAccount', 1);
  await sleep(1000);
  expect(run.of('ConfigMap')).toMatchObject([
    { type: 'dev.gleaner.list.started' },
    { data: { reason: expect.stringMatching(/list ConfigMap: forbidden/) } },
  ]);
  await main.patch(role, { rules: rules('namespaces', 'serviceaccounts', 'configmaps') });
  await lists(run, 'ConfigMap', 1);
});

test('requests to list again are answered, if they are for this watcher', async () => {
  const run = await watch(CONFIG_MAPS);
  run.relist('ServiceAccount', 'another');
  for (const kind of ['ConfigMap', 'Pod', undefined]) run.relist(kind);
  await lists(run, 'ConfigMap', 2);
  await until('the catalogue', () => run.all('catalogue').length === 2);
  expect(run.all('started', 'ServiceAccount')).toHaveLength(1);
  expect(run.types('Pod')).toEqual(['stopped']);
  await until('a heartbeat', () => run.all('heartbeat').at(-1).data.catalogue);
  expect(run.all('heartbeat').at(-1).data).toEqual({
    cluster: 'main',
    watcher: run.watcher.id,
    policies: policiesMessage(CONFIG_MAPS).data.revision,
    catalogue: digestOf(run.all('catalogue')[1].data.catalogue),
  });
});

test('what happens while the connection is lost shows in the next list', async () => {
  const proxy = await startProxy(main.port);
  const map = await main.make('ConfigMap', 'default/missed');
  const run = await watch(CONFIG_MAPS, { labs: [{ ...main, port: proxy.port }] });
  proxy.refuse();
  await until('blindness', () => run.types('ConfigMap').includes('blind'));
  await main.remove(map);
  proxy.restore();
  await lists(run, 'ConfigMap', 2);
  const uids = (messages) => listedIn(messages).map(({ metadata }) => metadata.uid);
  expect(uids(run.of('ConfigMap'))).toContain(map.uid);
  expect(uids(lastEpoch(run, 'ConfigMap'))).not.toContain(map.uid);
});

test.each(['FIN', 'RST', 'silence'])(
  'a load balancer that ends quiet connections by %s causes no list',
  async (how) => {
    const balancer = await startBalancer(main, 2500, how);
    const trust = { 'certificate-authority-data': btoa(main.ca) };
    const endpoint = {
      name: 'main',
      server: `https://127.0.0.1:${balancer.port}`,
      cluster: trust,
      user: { token: TOKENS.admin },
      env: how === 'silence' ? { DISABLE_HTTP2: '1' } : {},
    };
    const cluster = new HttpCluster(endpoint, { ...TIMEOUTS, watchGrace: 1000, idle: 1500 });
    // Shorter than the usual minute, so that silence shows soon.
    const [usual, lengths] = [cluster.watch.bind(cluster), []];
    cluster.watch = (kind, version, options) => {
      if (kind.kind === 'ConfigMap') lengths.push(options.seconds);
      return usual(kind, version, { ...options, seconds: options.seconds ?? (how === 'silence' ? 6 : 60) });
    };
    const map = await main.make('ConfigMap', `default/${how.toLowerCase()}`);
    const run = startWatcher(new Clusters([cluster]), { shortestWatchMs: 1000, watchGapMs: 0 });
    run.follow(CONFIG_MAPS);
    await until('a shorter watch', () => lengths.at(-1) === 1, 60_000);
    await main.remove(map);
    await until('the deletion', () => about(run, map).length === 1);
    expect([run.types('ConfigMap'), run.logs]).toEqual([['started', 'page', 'finished', 'deleted'], []]);
  },
);

test('clusters are watched apart, through the death and return of one', async () => {
  const labs = [main, other, { ...main, name: 'dead', port: await freePort() }];
  const run = await watch(CONFIG_MAPS, { labs, tuning: { discoveryMs: 500 } });
  const blind = (cluster) => run.all('heartbeat', undefined, cluster).at(-1).data.blind;
  const fingerprint = (cluster) => run.all('started', 'ConfigMap', cluster).at(-1).data.fingerprint;
  expect(blind('dead')).toMatch(/cannot reach/);
  expect(fingerprint('other')).not.toBe(fingerprint('main'));

  await other.stop();
  await until('blindness', () => blind('other') && run.types('ConfigMap', 'other').at(-1) === 'blind');
  const meanwhile = await main.make('ConfigMap', 'default/meanwhile');
  await until('the creation', () => about(run, meanwhile).length === 1);

  await other.resume();
  await until('sight', () => !blind('other') && run.all('finished', 'ConfigMap', 'other').length === 2);
  const afterwards = await other.make('ConfigMap', 'default/afterwards');
  await until('the creation', () => about(run, afterwards).length === 1);
  expect([blind('main'), run.all('started', 'ConfigMap').length]).toEqual([undefined, 1]);
});

test('the module takes its policies from the bus and reports readiness', async () => {
  const events = [];
  class Recorder {
    take(batch) {
      events.push(...batch.messages);
    }
  }
  EventPattern(TOPICS.events)(Recorder.prototype, 'take', Object.getOwnPropertyDescriptor(Recorder.prototype, 'take'));
  Controller()(Recorder);

  const [log, clusters] = [createLog('silent'), await connect([main])];
  const bus = new InProcessBus(log);
  const app = await NestFactory.createMicroservice(
    { ...WatcherAppModule.forRoot({ log, clusters, bus }), controllers: [Recorder] },
    { strategy: bus.strategy, logger: false, abortOnError: false },
  );
  const readiness = app.get(Readiness);
  try {
    await app.listen();
    expect(readiness.waitingFor()).toEqual(['the policies from the planner']);
    await bus.publish(TOPICS.control, [policiesMessage(CONFIG_MAPS)]);
    await until('readiness', () => readiness.waitingFor().length === 0);
    expect(events.filter((each) => shortType(each) === 'finished')).toHaveLength(2);
    expect(breaches(events)).toEqual([]);
  } finally {
    await app.close();
    clusters.close();
  }
});
