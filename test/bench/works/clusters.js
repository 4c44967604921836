// One real cluster's delay among 1,000 generated ones, and what such a fleet costs. All services are real, and so are
// Kafka and Postgres. Only the generated clusters' API servers are not.
import { TUNING } from '../../../dist/libs/watching/src/tuning.js';
import { sleep, until } from '../../lab/index.js';
import { policy } from '../../support/fixtures.js';
import { openStage } from '../../support/stage.js';
import { delays } from '../cascades.js';
import { checkAgreement, observed, synced } from '../clusters/checks.js';
import { WIDGETS, censusOf } from '../clusters/cluster.js';
import { startHosts } from '../clusters/hosts.js';
import { beyondIdle, metered } from '../clusters/meter.js';
import { figure } from '../figures.js';
import { peakMiB, residentMiB } from '../usage.js';

/** In each cluster, an object changes every 10 seconds, and an owner with five dependents is replaced every 10 minutes. */
const CHURN = { changeMs: 10_000, teamMs: 600_000 };
const RELISTS = { relistMs: TUNING.relistMs };
/** To stand out from the idle load, churn and relists are metered at this many times their pace. */
const FASTER = 3;
/** Ten of them lie beyond the 99th percentile. */
const SAMPLES = 1000;
const WARM_UP_SAMPLES = 50;
/** Longer than a watch lasts. */
const IDLE_MS = 90_000;
const METERED_MS = 30_000;
/** Of the events and lists that were due. They come at random, so a short run can have fewer. */
const LEAST_SHARE = 0.6;
const LONGEST_WAIT_MS = 300_000;
const POSTGRES = { shared_buffers: '2GB', max_wal_size: '8GB' };

/** As the default packs do, it has every kind watched. */
const POLICY = policy('team', { dependents: { kinds: ['*'] }, budget: { deletions: 1e6, owners: 1e6 } });

function sizeOf(name, usual) {
  const size = Number(process.env[name] ?? usual);
  if (!Number.isInteger(size) || size < 1) throw new Error(`${name} takes a whole number from 1`);
  return size;
}

const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
const faster = (pace) => Object.fromEntries(Object.entries(pace).map(([what, ms]) => [what, ms / FASTER]));
const one = (what, unit, value, more) => figure(what, { unit, values: [value], ...more });

/** The real cluster, as a side of `delays`. It does not ask `status`, which would be load of its own. */
function sideOf({ clusters: [cluster], postgres }) {
  let deleted = 0;
  const reaches = (what, from, count) =>
    until(
      `${count} ${what}`,
      async () => (await postgres.query(`select count(*)::integer from ${from}`))[0].count === count,
      LONGEST_WAIT_MS,
    );
  const OWNED = `objects o join findings on object_id = o.id
    where cluster = 'main' and kind = 'ConfigMap' and verdict = 'Owned'`;
  const DELETED = `gleaner_audit where cluster = 'main' and action = 'Delete' and outcome = 'Deleted'`;
  return {
    cluster,
    tie: ({ name }) => ({ labels: { team: name } }),
    ready: (count) => reaches('owned objects', OWNED, count),
    check: (count) => reaches('records of deletions', DELETED, (deleted += count)),
  };
}

/** The real cluster's kinds, and custom ones until `kinds` are watched. */
async function catalogueOf({ postgres }, kinds) {
  const [{ catalogue, watched }] = await postgres.query(
    'select catalogue, (select count(*)::integer from streams) as watched from clusters',
  );
  const widgets = Array.from({ length: Math.max(2, kinds - watched) }, (_, n) => ({
    ...{ kind: `Widget${n}.${WIDGETS}`, version: 'v1', plural: `widget${n}s`, singular: `widget${n}`, shortNames: [] },
    ...{ namespaced: true, watchable: true, deletable: true },
  }));
  return { catalogue: { ...catalogue, kinds: [...catalogue.kinds, ...widgets] }, kinds: watched + widgets.length };
}

function* costs(what, spent, count, { stored = false } = {}) {
  const parts = { planner: 'the planner', postgres: 'Postgres', kafka: 'Kafka', hosts: 'watchers and executors' };
  for (const [part, name] of Object.entries(parts))
    yield one(`${what}, in ${name}`, 'µs of processor time', (1e6 * spent[part]) / count);
  yield one(`${what}, in Kafka's topics`, 'bytes', spent.sent / count);
  yield one(`${what}, in the write-ahead log`, 'bytes', spent.wal / count);
  if (stored) yield one(`${what}, in tables and indexes`, 'bytes', spent.stored / count);
}

/** Runs the fleet at a pace, and then waits for the orphans to go and the lists to end. */
async function atPace({ hosts, streams }, pace, work) {
  await hosts.ask('pace', pace);
  await work();
  await hosts.ask('pace', {});
  const isDone = (tally) => tally.deleted >= tally.orphans && tally.streams >= streams;
  await until('the generated clusters to come to rest', async () => isDone(await hosts.ask('tally')), LONGEST_WAIT_MS);
}

export default async function* ({ sized, say }) {
  const [clusters, objects] = [sizeOf('BENCH_CLUSTERS', sized(1000)), sizeOf('BENCH_OBJECTS', 2000)];
  const [samples, lasting] = [Math.max(40, sized(SAMPLES)), (ms) => sleep(Math.max(10_000, sized(ms)))];
  const stage = await openStage({ wiring: 'fleet' });
  for (const [name, value] of Object.entries(POSTGRES))
    await stage.postgres.query(`alter system set ${name} = '${value}'`);
  await stage.postgres.stop();
  await stage.postgres.resume();
  stage.setPolicies([POLICY]);
  await stage.start();

  say(`${samples} deletions alone`);
  const side = sideOf(stage);
  await delays(side, Math.min(samples, WARM_UP_SAMPLES));
  const alone = await delays(side, samples);

  const { catalogue, kinds } = await catalogueOf(stage, sizeOf('BENCH_KINDS', 75));
  const fleet = { stage, census: censusOf(objects, catalogue), streams: clusters * kinds };
  say(`syncing ${clusters} clusters, each with ${objects} objects and ${kinds} kinds`);
  const sync = await metered(fleet, async () => {
    fleet.hosts = await startHosts(stage, { clusters, catalogue, census: fleet.census });
    await synced(fleet, fleet.streams, say);
  });
  await checkAgreement(fleet);
  yield one('The first sync', 's', sync.seconds);
  yield* costs('An object in the first sync', sync, clusters * objects, { stored: true });
  // A fleet's first sync is long past when it churns, and so is the upkeep that follows it.
  await stage.postgres.query('vacuum analyze');
  await stage.postgres.query('checkpoint');

  say('idling');
  const idle = await metered(fleet, () => lasting(IDLE_MS));
  const heartbeats = (clusters * idle.seconds * 1000) / TUNING.heartbeatMs;
  yield* costs("A heartbeat, with all else that an idle cluster's streams send", idle, heartbeats);

  say(`${samples} deletions while the rest churn and relist`);
  let among, seen, busyMs;
  const busy = await metered(fleet, async () => {
    seen = await observed(fleet, () =>
      atPace(fleet, { ...CHURN, ...RELISTS }, async () => {
        const start = performance.now();
        among = await delays(side, samples);
        busyMs = performance.now() - start;
      }),
    );
  });
  for (const [what, share, atMost] of [
    ['median', 0.5, 3],
    ['99th percentile', 0.99, 10],
  ])
    yield one(`The delay among ${clusters} clusters, ${what}`, 'ms', percentile(among, share), {
      baseline: [percentile(alone, share)],
      against: 'the cluster alone',
      atMost,
    });
  yield one('Meanwhile, events', 'a second', (1000 * busy.events) / busyMs);
  yield one('Meanwhile, relists', 'a second', (1000 * busy.lists) / busyMs);
  yield one('Meanwhile, relisted objects', 'a second', (1000 * busy.listed) / busyMs);
  yield one('Clusters that were blind at any time', 'clusters', seen.blind, { atMost: 0 });
  yield one('The longest silence of a cluster, which is blind after 30 s', 's', seen.silence, { atMost: 30 });
  yield one('The longest wait of an event until it was recorded', 's', seen.waited, { atMost: 10 });
  const { delays: others } = await fleet.hosts.ask('tally');
  if (others.length > 0)
    yield one("The longest delay of the generated clusters' own deletions", 's', Math.max(...others) / 1000, {
      atMost: 30,
    });
  for (const part of ['planner', 'postgres', 'kafka', 'hosts'])
    yield one(`Meanwhile, the load of ${part}`, 'cores', busy[part] / busy.seconds);
  yield one('Connections to Postgres, at most', 'connections', seen.connections);
  const due = (ms, count) => (LEAST_SHARE * count * busyMs) / ms;
  if (busy.events < due(CHURN.changeMs, clusters) || busy.lists < due(RELISTS.relistMs, fleet.streams))
    throw new Error(`only ${busy.events} events and ${busy.lists} lists came in ${Math.round(busyMs / 1000)} s`);

  say('metering events and relists');
  const meter = async (pace) =>
    beyondIdle(await metered(fleet, () => atPace(fleet, faster(pace), () => lasting(METERED_MS))), idle);
  const churn = await meter(CHURN);
  yield* costs('An event', churn, churn.events);
  const relists = await meter(RELISTS);
  yield* costs(`A relist of a stream, with ${Math.round(objects / kinds)} objects on average`, relists, relists.lists);
  await checkAgreement(fleet);

  yield one("The planner's peak", 'MiB', peakMiB(stage.processes.planner.pid));
  const hostsMiB = fleet.hosts.pids.reduce((all, pid) => all + residentMiB(pid), 0);
  yield one('Watchers and executors, for each cluster', 'MiB', hostsMiB / clusters);
}
