// What CI traffic that no policy links takes in the embedded database.
import { join } from 'node:path';
import { Retention, VolumeGuard } from '#planning';
import { createLog } from '#runtime';
import { extendSearchIndex, pruneUnlinked, readRoom, vacuum } from '#store';
import { tempDir } from '../../lab/index.js';
import { HOUR } from '../../support/world.js';
import { ChurningFleet, OBJECTS_A_RUN } from '../churning-fleet.js';
import { figure } from '../figures.js';

const GiB = 2 ** 30;
const STEPS_A_WINDOW = 20;
const WINDOWS = 6;
const RATE = 50;
const KEEP_MS = new Retention({}).unlinkedMs;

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
  const fleet = await ChurningFleet.open(join(tempDir(), 'database'));
  try {
    yield* byAge(fleet, sized(200));
    yield* byRoom(fleet, sized(200));
  } finally {
    await fleet.database.close();
  }
}
