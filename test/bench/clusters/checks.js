// Whether Gleaner kept up with the generated clusters, by their own counts and its database.
import { sleep, until } from '../../lab/index.js';

const LONGEST_STALL_MS = 120_000;
const LONGEST_DRAIN_MS = 45_000;
const LOOK_MS = 5000;

const count = async ({ stage }, from) => (await stage.postgres.query(`select count(*)::integer from ${from}`))[0].count;
const GENERATED = `cluster <> 'main'`;

/** Waits for as long as the planner gets on with it. Only the last looks count every row, as that is work too. */
export async function synced(fleet, streams, say) {
  const PROGRESS = `select (select count(*)::integer from streams where listed and ${GENERATED}) as streams,
    (select max(id)::integer from objects) as recorded, (select max(object_id)::integer from readers) as judged`;
  for (let last, movedAt, looks = 1; ; await sleep(LOOK_MS), looks++) {
    const [seen] = await fleet.stage.postgres.query(PROGRESS);
    if (seen.streams >= streams) {
      ({ keys: seen.keys, objects: seen.queued } = (await fleet.stage.get('status')).lag);
      if (seen.keys + seen.queued === 0) return;
    }
    // It fails if a host has ended.
    await fleet.hosts.ask('tally');
    const words = JSON.stringify(seen);
    if (looks % 12 === 0) say(words);
    if (words !== last) [last, movedAt] = [words, Date.now()];
    if (Date.now() - movedAt > LONGEST_STALL_MS) throw fleet.stage.processes.planner.failure(`is stuck at ${words}`);
  }
}

/** Every orphan has gone and nothing else, and the database holds just what the clusters do. */
export async function checkAgreement(fleet) {
  const { hosts, census } = fleet;
  const same = (what, seen, truth) => {
    if (seen !== truth) throw new Error(`there are ${seen} ${what}, and not ${truth}`);
  };
  const held = async (kinds) => (await hosts.ask('count', { kinds })).objects;
  async function agrees() {
    const { orphans, deleted } = await hosts.ask('tally');
    same('deletions', deleted, orphans);
    const records = `gleaner_audit where action = 'Delete' and outcome = 'Deleted' and ${GENERATED}`;
    same('records of deletions', await count(fleet, records), deleted);
    same(
      'objects',
      await count(fleet, `objects where gone_at is null and ${GENERATED}`),
      await held(Object.keys(census)),
    );
    const owned = `findings join objects o on o.id = object_id where verdict = 'Owned' and ${GENERATED}`;
    same('owned objects', await count(fleet, owned), await held(['ConfigMap']));
    return true;
  }
  await until('the database to agree with the clusters', agrees, LONGEST_DRAIN_MS);
  const { wrong } = await hosts.ask('tally');
  if (wrong.length > 0) throw new Error(`these were wrongly deleted: ${wrong.join(', ')}`);
}

/** Looks on during some work. Gives the most connections, the longest wait of an event, and who was blind. */
export async function observed(fleet, work) {
  const { query } = fleet.stage.postgres;
  const [{ since, first }] = await query('select now()::text as since, coalesce(max(id), 0) as first from events');
  const LOOK = `select
    (select count(*)::integer - 1 from pg_stat_activity where backend_type = 'client backend') as connections,
    (select extract(epoch from now() - min(heard_at))::float8
     from (select max(heard_at) as heard_at from watchers group by cluster) w) as silence`;
  const most = { connections: 0, silence: 0 };
  let isOver = false;
  async function look() {
    for (; !isOver; await sleep(LOOK_MS))
      for (const [what, value] of Object.entries((await query(LOOK))[0])) most[what] = Math.max(most[what], value);
  }
  await Promise.all([look(), work().finally(() => (isOver = true))]);
  const [{ waited }] = await query(
    `select extract(epoch from max(recorded_at - time))::float8 as waited from events where id > $1 and uid is not null`,
    [first],
  );
  const spells = await query('select distinct cluster from blind_spells where until > $1', [since]);
  const { clusters } = await fleet.stage.get('status');
  const still = clusters.filter(({ blind, streams }) => blind || streams.some((stream) => stream.blind));
  const blind = new Set([...spells.map(({ cluster }) => cluster), ...still.map(({ name }) => name)]);
  return { ...most, waited, blind: blind.size };
}
