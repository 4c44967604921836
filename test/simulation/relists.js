// The end of a run: every stream is listed again, and the record must then be just what the clusters hold.
import { TUNING } from '../../dist/libs/watching/src/tuning.js';
import { CONFIG_MAP, TEAM } from './api-server.js';

const STEP_MS = 4000;
/** Enough for a list that differs from the record, the planner's request, and the whole list. */
const LONGEST_REPAIR_MS = 60_000;

/** Nothing else in Gleaner waits for about half an hour. */
export const hastenRelists = (clock) => clock.hasten(0.75 * TUNING.relistMs, 1.25 * TUNING.relistMs);

/** The first object that is alive and not on record as such, or the other way round, in a kind that is watched. */
async function findDifference(world, sql) {
  const [{ uids, streams }] = await sql.rows(
    `select (select coalesce(json_agg(uid), '[]') from objects where gone_at is null) as uids,
       (select json_agg(cluster || '/' || kind) from streams where phase <> 'stopped') as streams`,
  );
  const recorded = new Set(uids);
  for (const life of world.lives.values())
    if (streams.includes(`${life.cluster}/${life.kind}`) && recorded.has(life.uid) === Boolean(life.died)) return life;
  return undefined;
}

/**
 * First the record comes to lack an object, though no message is missing, as after a bug or a bad row. The watcher
 * then finds nothing new, so only the digest of its list can reveal that.
 */
export async function checkRelists(world) {
  const { clock, bus, database, histories } = world;
  const [{ api, namespace }] = histories;
  const [watched] = await database.read((sql) =>
    sql.rows('select from streams where cluster = $1 and kind = $2', api.name, TEAM),
  );
  // There are fewer Teams to list again.
  const place = watched ? [TEAM, undefined] : [CONFIG_MAP, namespace];
  bus.blanked = api.create(histories[0], ...place, 'unheard', {}).uid;
  await clock.run(STEP_MS);
  hastenRelists(clock);
  let life;
  for (let ms = 0; ms < LONGEST_REPAIR_MS; ms += STEP_MS) {
    await clock.run(STEP_MS);
    life = await database.read((sql) => findDifference(world, sql));
    if (!life) return;
  }
  world.fail(
    'stale record',
    `after a relist, the record still has ${life.uid} ${life.died ? 'alive' : 'missing'}`,
    life,
  );
}
