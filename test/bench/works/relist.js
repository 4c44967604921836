// What a relist costs in Kafka and Postgres: the real watcher and intake, on a cluster with many kinds that are empty.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TOPICS } from '#contracts';
import { Clusters, KubeError, loadClusters } from '#kube';
import { takeEvents } from '#planning';
import { compilePolicy } from '#policy';
import { Metrics, createLog } from '#runtime';
import { openServer } from '#store';
import { Watcher } from '#watching';
import { startKafka, startPostgres, until } from '../../lab/index.js';
import { closeServices, startService } from '../../support/bus-services.js';
import { policiesMessage } from '../../support/watcher.js';
import { startAuditedCluster } from '../audited.js';
import { POLICY, fillEstate, marksOf } from '../estate.js';
import { figure } from '../figures.js';

const OBJECTS = 2000;
const CUSTOM_KINDS = 300;
const CHANGES = 10;
const LONGEST_MS = 180_000;
const EVERYTHING = { implied: false, document: { ...POLICY, spec: { ...POLICY.spec, dependents: { kinds: ['*'] } } } };
const COUNTS = `select sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::integer as read,
  sum(n_tup_ins + n_tup_upd + n_tup_del)::integer as written from pg_stat_xact_user_tables`;

/** The cluster, with watches that miss every event, and that `expire` ends as a 410 does. That leads to a relist. */
function withDeafWatches(real) {
  const open = new Set();
  async function* watch(kind, version, { signal }) {
    let expire;
    try {
      yield await new Promise((_, reject) => {
        open.add((expire = () => reject(new KubeError(real.name, 'too old', 410))));
        signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      });
    } finally {
      open.delete(expire);
    }
  }
  const cluster = new Proxy(real, {
    get: (_, key) => (key === 'watch' ? watch : (real[key]?.bind?.(real) ?? real[key])),
  });
  const expire = () => [...open].forEach((end) => open.delete(end) && end());
  return { cluster, expire, watching: () => open.size };
}

export default async function* ({ rounds, sized, say }) {
  const [k, kafka, postgres] = await Promise.all([startAuditedCluster(), startKafka(), startPostgres()]);
  say('filling the cluster');
  await fillEstate(k, sized(OBJECTS));
  for (let n = 0; n < sized(CUSTOM_KINDS); n += 20)
    await Promise.all(Array.from({ length: 20 }, (_, i) => k.define(`Empty${n + i}.example.com`, 'Namespaced')));
  const [database, clusters] = [await openServer(postgres.url), await loadClusters({ kubeconfig: k.kubeconfig }, {})];
  const rows = (text) => database.read((sql) => sql.rows(text));

  const totals = { published: 0, taken: 0, read: 0, written: 0 };
  const take = (batch) =>
    database.routine.transaction(async (sql) => {
      const [before] = await sql.rows(COUNTS);
      await takeEvents(sql, batch);
      const [after] = await sql.rows(COUNTS);
      totals.read += after.read - before.read;
      totals.written += after.written - before.written;
    });
  async function handle(batch) {
    await take(batch);
    totals.taken += batch.messages.length;
  }
  const service = await startService(kafka.address, { handle });
  await service.ready();
  function publish(topic, messages) {
    if (topic === TOPICS.events) totals.published += messages.length;
    return service.bus.publish(topic, messages);
  }

  const data = `/proc/${kafka.pid()}/cwd/data`;
  const bytes = () =>
    readdirSync(data, { recursive: true })
      .filter((file) => /^gleaner\.events-.*\.log$/.test(file))
      .reduce((sum, file) => sum + statSync(join(data, file)).size, 0);
  const caughtUp = () => until('intake', () => totals.taken >= totals.published, LONGEST_MS);
  async function costOf(work) {
    const before = { ...totals, bytes: bytes() };
    await work();
    await caughtUp();
    const blind = await rows(`select kind, blind from streams where blind is not null or phase <> 'watching'`);
    if (blind.length > 0) throw new Error(`some streams are blind: ${JSON.stringify(blind)}`);
    return { bytes: bytes() - before.bytes, read: totals.read - before.read, written: totals.written - before.written };
  }

  const costs = { whole: [], unchanged: [], changed: [] };
  let watcher, streams;
  try {
    // The first round's whole list fills the database, so one more gives a whole list that finds nothing new.
    for (let round = 0; round <= rounds; round++) {
      say(round === 0 ? 'the first list' : `round ${round}`);
      const { cluster, expire, watching } = withDeafWatches(clusters.all[0]);
      const [log, metrics, published] = [createLog('error'), new Metrics(), totals.published];
      watcher = new Watcher({
        clusters: new Clusters([cluster]),
        bus: { publish },
        compile: compilePolicy,
        log,
        metrics,
      });
      watcher.start();
      await until('the catalogue', () => totals.published > published, LONGEST_MS);
      await caughtUp();
      const whole = await costOf(async () => {
        watcher.control([policiesMessage(EVERYTHING)]);
        await until('the lists', () => watcher.waitingFor() === undefined, LONGEST_MS);
      });
      streams = (await rows('select from streams')).length;
      async function relist() {
        await until('the watches', () => watching() === streams, LONGEST_MS);
        expire();
        await until('the relists', () => watching() === streams, LONGEST_MS);
      }
      if (round > 0) {
        costs.whole.push(whole);
        costs.unchanged.push(await costOf(relist));
        for (let n = 0; n < CHANGES; n++)
          await k.make('ConfigMap', `default/new-${round}-${n}`, marksOf('new', 'default'));
        costs.changed.push(await costOf(relist));
        const found = await rows(`select from objects where name like 'new-${round}-%'`);
        if (found.length !== CHANGES) throw new Error(`the relist found ${found.length} of ${CHANGES} new objects`);
      }
      watcher.stop();
    }
    const [{ count, kinds }] = await rows(
      'select count(*)::integer, count(distinct kind)::integer as kinds from objects',
    );
    if (count < sized(OBJECTS)) throw new Error(`only ${count} objects were recorded`);
    say(`${count} objects in ${kinds} of ${streams} kinds`);
  } finally {
    watcher?.stop();
    clusters.close();
    await closeServices();
    await database.close();
  }

  const compare = (what, cost, key, unit, against, atMost) =>
    figure(what, {
      unit,
      values: cost.map((each) => each[key]),
      baseline: costs.whole.map((each) => each[key]),
      against,
      atMost,
    });
  const [first, same] = ['a first list', 'a whole list of the same objects'];
  yield compare('an unchanged relist sends to Kafka', costs.unchanged, 'bytes', 'bytes', first, 0.05);
  yield compare('it reads in Postgres', costs.unchanged, 'read', 'rows', same);
  yield compare('it writes', costs.unchanged, 'written', 'rows', same);
  yield compare(`a relist that finds ${CHANGES} new objects sends`, costs.changed, 'bytes', 'bytes', first);
  yield compare('it reads', costs.changed, 'read', 'rows', same);
}
