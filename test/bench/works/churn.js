// What CI traffic that no policy links takes in the embedded database, under the default packs. Time is the script's own.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Retention, VolumeGuard, advance, changePolicies, judgeNext, takeEvents } from '#planning';
import { compilePolicy, entriesFor } from '#policy';
import { createLog } from '#runtime';
import { extendSearchIndex, openEmbedded, pruneUnlinked, readPending, readRoom, vacuum } from '#store';
import { tempDir } from '../../lab/index.js';
import { ScriptedFleet } from '../../support/scripted-fleet.js';
import { HOUR, KINDS, kindInfo, referenceTo } from '../../support/world.js';
import { figure } from '../figures.js';

const [JOB, GiB] = ['Job.batch', 2 ** 30];
/** A Job, its Pod and its ConfigMap. */
const OBJECTS_A_RUN = 3;
const STEPS_A_WINDOW = 20;
const WINDOWS = 6;
const RATE = 50;
const KEEP_MS = new Retention({}).unlinkedMs;

class Churn extends ScriptedFleet {
  runs = 0;

  static async open(folder) {
    const fleet = new Churn(await openEmbedded(folder));
    await fleet.sql(`alter table events alter recorded_at set default current_setting('bench.now')::timestamptz`);
    fleet.clusters.delete('hub');
    const entries = entriesFor({}, []);
    await fleet.decide(changePolicies, entries);
    fleet.policies = entries.map(compilePolicy);
    fleet.serve('home', [...KINDS, kindInfo(JOB)]);
    fleet.add('Namespace', 'ci');
    await fleet.plan();
    return fleet;
  }

  async plan() {
    for (const kind of this.clusters.get('home').streams.keys()) this.tell('home', kind, 'stream.progress');
    this.say('cluster.heartbeat', { cluster: 'home' });
    await this.sql(`select set_config('bench.now', $1, false)`, this.time());
    const { routine } = this.database;
    await routine.transaction((sql) => takeEvents(sql, { messages: this.outbox.splice(0), unreadable: [] }));
    do await routine.transaction(advance);
    while (
      (await routine.read(readPending)).dirtyClusters.length > 0 &&
      (await routine.transaction((sql) => judgeNext(sql, 'home')))
    );
  }

  /** So many runs begin, are judged, and end. */
  async step(runs, ms) {
    const [start, things] = [this.now, []];
    for (let i = 0; i < runs; i++) {
      const name = `build-${(++this.runs).toString(36)}-${Math.random().toString(36).slice(2, 7)}`;
      const metadata = () => ({
        uid: randomUUID(),
        labels: { 'app.kubernetes.io/name': 'build', 'ci.example.com/run': name },
      });
      const job = this.add(JOB, `ci/${name}`, metadata());
      const ownerReferences = [referenceTo({ ...job, uid: job.raw.metadata.uid })];
      things.push(
        job,
        ...['Pod', 'ConfigMap'].map((kind) => this.add(kind, `ci/${name}`, { ...metadata(), ownerReferences })),
      );
    }
    await this.plan();
    for (const thing of things) this.remove(thing);
    this.now = Math.max(this.now, start + ms);
    await this.plan();
  }

  value = async (text) => Number(Object.values((await this.sql(text))[0])[0]);
  size = () => this.value('select pg_database_size(current_database())');
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const once = (unit, value, more) => ({ unit, values: [value], ...more });

async function* byAge(fleet, runs) {
  const { database } = fleet;
  const [window, stepMs] = [runs * OBJECTS_A_RUN * STEPS_A_WINDOW, KEEP_MS / STEPS_A_WINDOW];
  const [empty, sizes] = [await fleet.size(), []];
  let [pruned, pruningMs, longestVacuumMs] = [0, 0, 0];
  for (let step = 1; step <= WINDOWS * STEPS_A_WINDOW; step++) {
    await fleet.step(runs, stepMs);
    pruningMs += await timed(async () => (pruned += await pruneUnlinked(database, KEEP_MS)));
    while (await extendSearchIndex(database));
    longestVacuumMs = Math.max(longestVacuumMs, await timed(() => vacuum(database)));
    if (step % STEPS_A_WINDOW === 0) sizes.push((await fleet.size()) - empty);
  }
  const [made, left] = [WINDOWS * window, await fleet.value('select count(*) from objects where gone_at is not null')];
  if (pruned + left !== made || left < 0.9 * window || left > 1.1 * window)
    throw new Error(`of ${made} objects, ${pruned} were pruned and ${left} are left`);
  const [middle, last] = [sizes[WINDOWS / 2], sizes.at(-1)];
  yield figure('A churned object, until it is pruned', once('bytes', sizes[0] / window));
  yield figure('The same, with the room that pruning frees and uses again', once('bytes', last / window));
  yield figure(
    `The size after ${WINDOWS} retentions`,
    once('MiB', last / 2 ** 20, { baseline: [middle / 2 ** 20], against: `${WINDOWS / 2 + 1}`, atMost: 1.1 }),
  );
  yield figure(
    `By that, ${RATE} objects a second for ${KEEP_MS / HOUR} hours`,
    once('GiB', ((last / window) * RATE * (KEEP_MS / 1000)) / GiB, { atMost: 5 }),
  );
  yield figure('Pruning an object', once('ms', pruningMs / pruned));
  yield figure(`The longest vacuum, with ${window} objects kept`, once('ms', longestVacuumMs));
}

/** The same traffic goes on with nothing pruned for its age, under a limit that leaves room for about two more retentions. */
async function* byRoom(fleet, runs) {
  const { database } = fleet;
  const [window, room] = [runs * OBJECTS_A_RUN * STEPS_A_WINDOW, () => readRoom(database, database.folder)];
  const limit = { share: 1, bytes: (((await room()).grownBytes + window * 1500) * 8) / 7 };
  const guard = new VolumeGuard(
    database,
    createLog('error'),
    new Retention({ keepEvents: 'forever' }),
    database.folder,
    limit,
  );
  const before = await fleet.value('select unlinked_count from pruning');
  let largest = 0;
  for (let step = 0; step < 3 * STEPS_A_WINDOW; step++) {
    await fleet.step(runs, HOUR);
    await guard.keepWithin(0);
    await vacuum(database);
    largest = Math.max(largest, (await room()).grownBytes);
  }
  const [pruned, left] = [
    await fleet.value('select unlinked_count from pruning'),
    await fleet.value('select count(*) from objects'),
  ];
  if (pruned === before || left < window / 2)
    throw new Error(`for room, ${pruned - before} objects were pruned and ${left} are left`);
  yield figure(
    'The largest size under a limit',
    once('MiB', largest / 2 ** 20, { baseline: [limit.bytes / 2 ** 20], against: 'the limit', atMost: 1 }),
  );
}

/** Sizes do not vary from round to round, so there is one. */
export default async function* ({ sized }) {
  const fleet = await Churn.open(join(tempDir(), 'database'));
  try {
    yield* byAge(fleet, sized(200));
    yield* byRoom(fleet, sized(200));
  } finally {
    await fleet.database.close();
  }
}
