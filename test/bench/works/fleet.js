// One database grown from 100,000 to 1,000,000 objects in 100 clusters, through Kafka and the real services.
// One cluster is real. The others are generated in its image, and the executor's contexts for them lead to it too.
import { execFileSync } from 'node:child_process';
import { extendSearchIndex, openServer, readVitals } from '#store';
import { sleep, until, writeKubeconfig } from '../../lab/index.js';
import { TEAM, makeMany, policy } from '../../support/fixtures.js';
import { openStage } from '../../support/stage.js';
import { figure, median } from '../figures.js';
import { REPETITIONS, countsOf, questionsOf, timeOf } from '../fleet-queries.js';
import { GeneratedCluster, MAPS_A_TEAM, openPublisher, range, teamOf } from '../generated-fleet.js';
import { GeneratedTrail } from '../generated-trail.js';
import { peakMiB } from '../usage.js';

const CLUSTERS = 100;
const OBJECTS_A_RECORD = 4;
/** A cluster's creations in a round. It has as many relabels and as many deletions. */
const TURNS = 50;
/** At both sizes. By default the buffers are less than the indexes of a million objects, and a checkpoint falls in a round. */
const SETTINGS = { shared_buffers: '1GB', max_wal_size: '4GB', checkpoint_timeout: '30min' };
/** Only while the database is filled. */
const UNSAFE = ['synchronous_commit', 'fsync', 'full_page_writes'];
const EVENTS_A_BURST = 500;
const LONGEST_STALL_MS = 120_000;
const POLICY = policy('team', { budget: { deletions: 1e6, owners: 1e6 } });

const PROGRESS = `
  select (select coalesce(sum(next_number), 0)::integer from streams where cluster <> 'main') as taken,
    exists (select from touched) as touched,
    (select min(id) from dirty) as queued`;

const WRITTEN = `select max(id)::integer as events, (pg_current_wal_insert_lsn() - '0/0')::float8 as wal from events`;

class Fleet {
  constructor(stage, database, publisher) {
    Object.assign(this, { stage, database, publisher });
  }

  rows = (text, ...values) => this.database.read((sql) => sql.rows(text, ...values));
  count = async (from, ...values) => (await this.rows(`select count(*)::integer from ${from}`, ...values))[0].count;
  total = (of) => this.clusters.reduce((sum, cluster) => sum + of(cluster), 0);
  publish = (messagesOf) => this.publisher.publish(this.clusters.flatMap(messagesOf));

  async start() {
    const { stage } = this;
    const [real] = stage.clusters;
    stage.setPolicies([POLICY]);
    await stage.start('planner', 'watcher');
    await real.make(TEAM, 'first');
    await stage.owned(await real.make('ConfigMap', 'real/first', { labels: { team: 'first' } }));
    await until('the first lists', async () => (await this.count('streams where not listed')) === 0);
    const [model] = await this.rows(
      `select fingerprint, catalogue, (select revision from policy_sets order by id desc limit 1),
         (select json_agg(s) from (select kind, paths from streams) s) as streams from clusters`,
    );
    this.clusters = range(1, CLUSTERS).map((n) => new GeneratedCluster(`cluster-${n}`, model));
    const names = this.clusters.map(({ name }) => name);
    this.trail = new GeneratedTrail(this.database, names);
    stage.env.KUBECONFIG = writeKubeconfig([real, ...names.map((name) => ({ ...real, name }))], 'limited');
    await stage.start('executor');
    await this.publish((cluster) => cluster.greeting());
    await this.publisher.keepAlive(this.clusters);
    await until('the catalogues', async () => (await this.count('clusters where catalogue is not null')) === CLUSTERS);
  }

  /** Waits until every message is taken in, and everything is judged. */
  async judged(pollMs = 20) {
    const sent = this.total(({ numbers }) => [...numbers.values()].reduce((a, b) => a + b, 0));
    for (let last, movedAt; ; await sleep(pollMs)) {
      const [{ taken, touched, queued }] = await this.rows(PROGRESS);
      if (taken === sent && !touched && queued === null) return;
      if (last !== `${taken} ${queued}`) [last, movedAt] = [`${taken} ${queued}`, Date.now()];
      if (Date.now() - movedAt > LONGEST_STALL_MS) throw this.stage.processes.planner.failure('makes no progress');
    }
  }

  folded = () =>
    until('the counts to be folded', async () => (await this.count('count_changes')) === 0, LONGEST_STALL_MS);

  async configure(...changes) {
    for (const change of changes) await this.stage.postgres.query(`alter system ${change}`);
    await this.stage.postgres.query('select pg_reload_conf()');
  }

  /** Filling is not what is measured, so it waits for no disk. */
  async quickly(fill) {
    await this.configure(...UNSAFE.map((name) => `set ${name} = off`));
    const result = await fill();
    await this.trail.growTo(this.total(({ liveMaps }) => liveMaps) / OBJECTS_A_RECORD);
    await this.folded();
    await until('the names to be indexed', async () => !(await extendSearchIndex(this.database)), LONGEST_STALL_MS);
    // A fleet does not grow tenfold in minutes, so the upkeep that this leaves is not part of an event's cost.
    await this.rows('vacuum analyze');
    await this.rows('checkpoint');
    await this.configure(...UNSAFE.map((name) => `reset ${name}`));
    const unsafe = `pg_settings where name = any($1::text[]) and setting = 'off'`;
    await until('Postgres to be safe again', async () => (await this.count(unsafe, UNSAFE)) === 0);
    // What was written without a sync must not be written back during a round.
    execFileSync('sync');
    await this.rows('checkpoint');
    return result;
  }

  /** A scrape reuses its reading for seconds, so this times the reading itself. */
  async timeOfGauges(owned) {
    const times = [];
    while (times.length < REPETITIONS) {
      const start = performance.now();
      const { findings } = await this.database.snapshot(readVitals);
      times.push(performance.now() - start);
      if (findings[0]?.count !== owned)
        throw new Error(`the gauges have ${JSON.stringify(findings)}, not ${owned} Owned`);
    }
    return median(times);
  }

  async list(maps) {
    for (const stream of this.clusters[0].model.streams.toSorted((a, b) => (a.kind < b.kind ? 1 : -1)))
      for (const cluster of this.clusters) await this.publisher.publish(cluster.list(stream, maps));
    await this.judged(200);
  }

  /** So that no ConfigMap is a stray on its way in. */
  async makeOwners(maps) {
    await this.publish((cluster) => [...cluster.create(TEAM, maps), ...cluster.create('Namespace', maps)]);
    await this.judged();
  }

  /** Publishes as fast as Kafka takes it, so the planner works under a backlog. Gives its events a second. */
  async grow(maps) {
    await this.makeOwners(maps);
    const start = performance.now();
    let events = 0;
    while (this.clusters[0].made.ConfigMap < maps)
      for (const cluster of this.clusters) {
        const messages = cluster.create('ConfigMap', Math.min(maps, cluster.made.ConfigMap + EVENTS_A_BURST));
        events += messages.length;
        await this.publisher.publish(messages);
      }
    await this.judged(200);
    return (1000 * events) / (performance.now() - start);
  }

  /** What an event of the mix costs: microseconds until all are judged, and bytes of Postgres's log. */
  async churn(turns) {
    await this.makeOwners(this.clusters[0].made.ConfigMap + turns);
    const messages = this.clusters.flatMap((cluster) =>
      range(0, turns).flatMap(() => [
        ...cluster.create('ConfigMap', cluster.made.ConfigMap + 1),
        cluster.relabel(),
        cluster.remove(),
      ]),
    );
    const [before] = await this.rows(WRITTEN);
    const start = performance.now();
    await this.publisher.publish(messages);
    await this.judged();
    const event = (1000 * (performance.now() - start)) / messages.length;
    const [after] = await this.rows(WRITTEN);
    if (after.events - before.events < messages.length) throw new Error('some events were not logged');
    return { event, wal: (after.wal - before.wal) / messages.length };
  }

  /** The same rounds with a setting that takes a superuser, and so cannot be Gleaner's default. */
  async churnCompressed(rounds, turns) {
    await this.configure('set wal_compression = lz4');
    await this.rows('checkpoint');
    const results = [];
    while (results.length <= rounds) results.push(await this.churn(turns));
    await this.configure('reset wal_compression');
    return results.slice(1);
  }

  /** By what was measured, a value for each round. */
  async measure(rounds, turns) {
    const live = () => this.total((each) => each.liveMaps) + 1;
    const [questions, counts] = [questionsOf(this.clusters, this.trail), countsOf(this.clusters, this.trail, live)];
    const results = [];
    for (let round = 0; round <= rounds; round++) {
      const result = await this.churn(turns);
      // Otherwise the first questions would be timed beside the folding of that burst.
      await this.folded();
      for (const [name, question] of Object.entries({ ...questions, ...counts }))
        result[name] = await timeOf(this.stage, question);
      result['The gauges'] = await this.timeOfGauges(live());
      // The first round only warms up.
      if (round > 0) results.push(result);
    }
    for (const [round, result] of (await this.churnCompressed(rounds, turns)).entries())
      Object.assign(results[round], { compressedEvent: result.event, compressedWal: result.wal });
    const owned = await this.count(`findings where verdict = 'Owned'`);
    if (owned !== live()) throw new Error(`${owned} objects are Owned, not ${live()}`);
    return Object.fromEntries(Object.keys(results[0]).map((name) => [name, results.map((each) => each[name])]));
  }

  /** A cascade in the real cluster, and a plan in each of the others, whose objects the executor finds gone. */
  async collect(count) {
    const [real] = this.stage.clusters;
    const team = await real.make(TEAM, 'leaving');
    await makeMany(count, (n) => real.make('ConfigMap', `real/leaving-${n}`, { labels: { team: 'leaving' } }));
    const seen = `findings f join objects o on o.id = f.object_id where o.cluster = 'main' and verdict = 'Owned'`;
    await until('the real objects to be judged', async () => (await this.count(seen)) === count + 1, LONGEST_STALL_MS);
    await real.remove(team);
    await this.publish((cluster) => cluster.tell(TEAM, 'object.deleted', { object: teamOf(cluster.name, 0) }));
    for (const [state, expected] of [
      ['Deleted', count],
      ['AlreadyGone', this.clusters.length * MAPS_A_TEAM],
    ])
      await until(
        `${expected} objects to be ${state}`,
        async () => (await this.count('intents where state = $1', state)) === expected,
        LONGEST_STALL_MS,
      );
    const { body } = await real.call('GET', '/api/v1/namespaces/real/configmaps');
    if (body.items.length !== 1) throw new Error(`${body.items.length} ConfigMaps are left, not 1`);
  }
}

export default async function* ({ rounds, sized, say }) {
  const stage = await openStage({ wiring: 'fleet' });
  for (const [name, value] of Object.entries(SETTINGS))
    await stage.postgres.query(`alter system set ${name} = '${value}'`);
  await stage.postgres.stop();
  await stage.postgres.resume();
  const fleet = new Fleet(stage, await openServer(stage.postgres.url), openPublisher(stage.kafka.address));
  try {
    const maps = Math.max(2 * MAPS_A_TEAM, sized(Math.ceil(100_000 / (CLUSTERS - 1))));
    const [few, many] = [maps, 10 * maps].map((each) => (each * (CLUSTERS - 1)).toLocaleString('en'));
    const turns = Math.max(10, sized(TURNS));
    await fleet.start();
    say(`listing ${few} objects`);
    await fleet.quickly(() => fleet.list(maps));
    say('measuring');
    const small = await fleet.measure(rounds, turns);
    say(`growing to ${many}`);
    const rate = await fleet.quickly(() => fleet.grow(10 * maps + fleet.clusters[0].deleted.size));
    yield figure('The planner, from Kafka until judged, without syncs', { unit: 'events/s', values: [rate] });
    say('measuring');
    const large = await fleet.measure(rounds, turns);
    for (const [name, values] of Object.entries(large)) {
      const [what, unit, atMost] = {
        event: ['An event', 'µs', 1.3],
        compressedEvent: ['An event, with wal_compression=lz4', 'µs'],
        compressedWal: ['Write-ahead log for an event, with wal_compression=lz4', 'bytes'],
        wal: ['Write-ahead log for an event', 'bytes'],
      }[name] ?? [name, 'ms', name in questionsOf() ? 2 : 1.5];
      yield figure(`${what}, among ${many} objects`, { unit, values, baseline: small[name], against: few, atMost });
    }
    const [{ bytes }] = await fleet.rows('select pg_database_size(current_database())::float8 as bytes');
    yield figure('The database', { unit: 'MiB', values: [bytes / 2 ** 20] });

    say('deleting');
    await fleet.collect(sized(1000));
    for (const service of ['planner', 'executor'])
      yield figure(`The ${service}'s peak`, {
        unit: 'MiB',
        values: [peakMiB(stage.processes[service].pid)],
        atMost: 400,
      });
  } finally {
    await Promise.all([fleet.publisher.close(), fleet.database.close()]);
  }
}
