// The sides of a cascade. Each has an API server of its own, so that none spends time on another's objects.
import { sleep, startCluster, until } from '../lab/index.js';
import { TEAM, policy } from '../support/fixtures.js';
import { openStage } from '../support/stage.js';
import { cpuSeconds } from './usage.js';

const UNTHROTTLED = { 'kube-api-qps': 100_000, 'kube-api-burst': 100_000, 'concurrent-gc-syncs': 32 };
const POLICY = policy('team', { budget: { deletions: 1_000_000, owners: 1_000_000 } });
const [QUIET_FOR_MS, QUIET_CORES] = [300, 0.15];
const LONGEST_WAIT_MS = 300_000;

async function quiet(pids) {
  const used = () => pids.reduce((all, pid) => all + cpuSeconds(pid), 0);
  await until(
    'the processes to come to rest',
    async () => {
      const before = used();
      await sleep(QUIET_FOR_MS);
      return used() - before <= (QUIET_CORES * QUIET_FOR_MS) / 1000;
    },
    LONGEST_WAIT_MS,
  );
}

async function clusterWithTeams(name) {
  const cluster = await startCluster(name);
  await cluster.define(TEAM, 'Cluster');
  return cluster;
}

export async function builtInCollector() {
  const cluster = await clusterWithTeams('built-in');
  const manager = await cluster.startControllers('garbagecollector', UNTHROTTLED);
  return {
    cluster,
    tie: ({ apiVersion, name, uid }) => ({
      labels: { team: name },
      ownerReferences: [{ apiVersion, kind: 'Team', name, uid }],
    }),
    ready: () => quiet([manager.pid, cluster.pid()]),
    check: () => quiet([manager.pid, cluster.pid()]),
  };
}

/** The built command with every safety step, under a policy without grace whose budget holds nothing up. */
export async function gleaner(wiring, env) {
  const cluster = await clusterWithTeams(wiring);
  // As the collector does, it acts as the administrator.
  const stage = await openStage({ wiring, clusters: [cluster], env: { KUBECONFIG: cluster.kubeconfig, ...env } });
  stage.setPolicies([POLICY]);
  await stage.start();
  let deleted = 0;
  async function settled(owned) {
    await until(
      `${owned} objects to be owned`,
      async () => {
        // A cluster that a test has borrowed from the pool does not tell its process.
        await quiet([...Object.values(stage.processes).map((each) => each.pid), cluster.pid?.() ?? []].flat());
        const { lag, policies, plans } = await stage.get('status');
        const { Owned = 0, ...others } = policies.find(({ name }) => name === 'team').findings;
        const busy = [...Object.values(lag), ...Object.values(others), plans.Running].some(Boolean);
        return !busy && Owned === owned;
      },
      LONGEST_WAIT_MS,
    );
  }
  return {
    cluster,
    stage,
    tie: ({ name }) => ({ labels: { team: name } }),
    ready: settled,
    /** Each deletion must be in the trail, with its intent. */
    async check(more) {
      await settled(0);
      deleted += more;
      const { items } = await stage.get('audit/counts', { countBy: 'outcome', action: 'Delete' });
      if (items.length !== 2 || items.some(({ count }) => count !== deleted))
        throw new Error(`${deleted} objects went, but the trail has ${JSON.stringify(items)}`);
    },
  };
}
