// What clusters with many kinds cost: sockets, the time until Gleaner is ready, and CPU and memory for each stream.
import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
import pLimit from 'p-limit';
import { sleep, startCluster, until } from '../../lab/index.js';
import { figure } from '../figures.js';
import { install, isSettled } from '../installation.js';
import { cpuSeconds, residentMiB } from '../usage.js';

const [CRDS, CONTEXTS] = [300, 30];
/** Long enough for most watches to be renewed once. */
const IDLE_SECONDS = 75;
const RBAC = 'rbac.authorization.k8s.io';

/** How many TCP connections a process has to a port. */
function socketsTo(pid, port) {
  const target = (fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return undefined;
    }
  };
  const own = new Set(readdirSync(`/proc/${pid}/fd`).map(target));
  return readFileSync(`/proc/${pid}/net/tcp`, 'utf8')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => parseInt(fields[2]?.split(':')[1], 16) === port && own.has(`socket:[${fields[9]}]`)).length;
}

async function startWideCluster(crds) {
  const cluster = await startCluster('main', { apiserverFlags: {} });
  await cluster.make(`ClusterRoleBinding.${RBAC}`, 'bench', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'limited' }],
  });
  const limit = pLimit(8);
  await Promise.all(Array.from({ length: crds }, (_, i) => limit(cluster.define, `Thing${i}.group${i % 30}.test`)));
  return cluster;
}

/** The API server's own count of the watches on the CRDs' kinds. */
async function watchesOnCrds(cluster) {
  const { body } = await cluster.call('GET', '/metrics');
  const lines = body.match(/^apiserver_longrunning_requests\{.*group="group\d+\.test".*verb="WATCH".*$/gm) ?? [];
  return lines.reduce((all, line) => all + Number(line.split(' ').at(-1)), 0);
}

async function measure(cluster, contexts, crds, idleSeconds) {
  const named = Array.from({ length: contexts }, (_, i) => ({ ...cluster, name: `c${i}` }));
  const gleaner = await install('embedded', named);
  let sockets = 0;
  const sampler = setInterval(() => {
    const { run } = gleaner.processes;
    if (run?.running()) sockets = Math.max(sockets, socketsTo(run.pid, cluster.port));
  }, 500).unref();
  const startedAt = performance.now();
  await gleaner.start();
  const { pid } = gleaner.processes.run;
  const [seconds, cpu] = [(performance.now() - startedAt) / 1000, cpuSeconds(pid)];
  await until('Gleaner to settle', async () => isSettled(await gleaner.status()), 300_000);
  await until('every kind to be watched', async () => (await watchesOnCrds(cluster)) >= contexts * crds * 0.99, 60_000);
  const before = cpuSeconds(pid);
  await sleep(idleSeconds * 1000);
  const [idle, memory] = [(cpuSeconds(pid) - before) / idleSeconds, residentMiB(pid)];
  const status = await gleaner.status();
  if (!isSettled(status) || status.clusters.length !== contexts) throw new Error('Gleaner lost sight of a cluster');
  clearInterval(sampler);
  await gleaner.remove();
  if (sockets === 0) throw new Error('no socket was found, so the count cannot be trusted');
  const streams = status.clusters.reduce((all, each) => all + each.streams.length, 0);
  return { streams, sockets, seconds, cpu, idle, memory };
}

/** It runs once, whatever the rounds. The contexts all lead to one API server. */
export default async function* ({ sized, say }) {
  const [crds, contexts] = [CRDS, Math.max(2, sized(CONTEXTS))];
  say(`defining ${crds} kinds`);
  const cluster = await startWideCluster(crds);
  const single = (what, unit, value, target) => figure(what, { unit, values: [value], ...target });

  const one = await measure(cluster, 1, crds, sized(IDLE_SECONDS / 3));
  yield single(`most sockets for a cluster with ${one.streams} kinds`, 'sockets', one.sockets, { atMost: 10 });
  yield single('one cluster: ready after', 's', one.seconds);
  yield single('one cluster: CPU until then', 's', one.cpu);

  say(`starting with ${contexts} contexts`);
  const many = await measure(cluster, contexts, crds, sized(IDLE_SECONDS));
  const label = `${contexts} clusters, ${many.streams} streams`;
  const perStream = (name) => (many[name] - one[name]) / (many.streams - one.streams);
  yield single(`${label}: most sockets for each cluster`, 'sockets', many.sockets / contexts, { atMost: 10 });
  yield single(`${label}: ready after`, 's', many.seconds);
  yield single(`${label}: CPU until then`, 's', many.cpu);
  yield single(`${label}: CPU while idle`, '% of a core', many.idle * 100);
  yield single(`${label}: resident memory`, 'MiB', many.memory);
  yield single('each further stream: CPU until ready', 'ms', perStream('cpu') * 1000);
  yield single('each further stream: memory', 'KiB', perStream('memory') * 1024);
}
