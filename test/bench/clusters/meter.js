// What each part of a fleet spends while some work goes on.
import { familyOf, topicBytes } from '../../lab/footprint.js';
import { cpuSeconds } from '../usage.js';

const DATABASE = `
  select (pg_current_wal_insert_lsn() - '0/0')::float8 as wal, pg_database_size(current_database())::float8 as stored`;

/** A back end that has just ended is counted with its parent. */
function cpuOf(pid) {
  try {
    return cpuSeconds(pid);
  } catch {
    return 0;
  }
}
const cpuOfAll = (pids) => pids.reduce((all, pid) => all + cpuOf(pid), 0);

/** Running totals: processor seconds for the parts, bytes, and the hosts' counts. */
async function read(stage, hosts) {
  const [{ wal, stored }] = await stage.postgres.query(DATABASE);
  const { events = 0, lists = 0, listed = 0 } = (await hosts?.ask('tally')) ?? {};
  return {
    ...{ seconds: performance.now() / 1000, events, lists, listed },
    ...{ wal, stored, sent: topicBytes(stage.kafka) },
    planner: cpuOf(stage.processes.planner.pid),
    postgres: cpuOfAll(familyOf(stage.postgres.pid())),
    kafka: cpuOf(stage.kafka.pid()),
    hosts: cpuOfAll(hosts?.pids ?? []),
  };
}

const combined = (a, b, combine) => Object.fromEntries(Object.keys(a).map((key) => [key, combine(a[key], b[key])]));

/** Gives by how much each total rose. `fleet.hosts` may come into being during the work. */
export async function metered(fleet, work) {
  const before = await read(fleet.stage, fleet.hosts);
  await work();
  return combined(await read(fleet.stage, fleet.hosts), before, (a, b) => a - b);
}

/** Without what an idle fleet would have spent in the same time. */
export const beyondIdle = (spent, idle) =>
  combined(spent, idle, (all, anyway) => all - (anyway * spent.seconds) / idle.seconds);
