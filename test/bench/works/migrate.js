// The time and the peak memory of `gleaner migrate`, for data folders of two sizes. There is one round.
import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { startPostgres, tempDir } from '../../lab/index.js';
import { HOUR } from '../../support/world.js';
import { ChurningFleet, OBJECTS_A_RUN } from '../churning-fleet.js';
import { figure } from '../figures.js';
import { GeneratedTrail } from '../generated-trail.js';
import { meteredCommand } from '../metered-command.js';

const RUNS_A_STEP = 1000;

/** Leaves the history of so many objects in the folder, and as many audit records. */
async function fill(folder, objects) {
  const fleet = await ChurningFleet.open(join(folder, 'database'));
  try {
    while (fleet.runs * OBJECTS_A_RUN < objects) await fleet.step(RUNS_A_STEP, HOUR);
    await new GeneratedTrail(fleet.database, ['home']).growTo(objects);
    const rows = {};
    for (const table of ['objects', 'events', 'audit'])
      rows[table] = await fleet.value(`select count(*) from ${table}`);
    return { rows, bytes: await fleet.size() };
  } finally {
    await fleet.database.close();
  }
}

async function migrate(postgres, objects) {
  const [folder, url] = [tempDir(), await postgres.createDatabase()];
  const { rows, bytes } = await fill(folder, objects);
  const startedAt = performance.now();
  const { result, mebibytes } = await meteredCommand(['migrate', '--data-dir', folder, '--to', url]);
  const seconds = (performance.now() - startedAt) / 1000;
  for (const [table, count] of Object.entries(rows)) deepStrictEqual([table, result.rows[table]], [table, count]);
  deepStrictEqual([result.audit.intact, result.audit.records], [true, rows.audit]);
  return { size: bytes / 2 ** 20, seconds, mebibytes };
}

export default async function* ({ sized, say }) {
  const [few, many, postgres] = [sized(30_000), sized(300_000), await startPostgres()];
  say(`filling and moving folders of ${few} and ${many} objects`);
  const [small, large] = [await migrate(postgres, few), await migrate(postgres, many)];
  const compared = (unit, field) => ({ unit, values: [large[field]], baseline: [small[field]], against: `${few}` });
  yield figure(`An embedded database of ${many} objects`, compared('MiB', 'size'));
  yield figure('Moving it to Postgres', compared('s', 'seconds'));
  yield figure('Peak memory of the move', compared('MiB', 'mebibytes'));
}
