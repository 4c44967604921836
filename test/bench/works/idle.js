// What Gleaner costs with the default packs while nothing happens. Both wirings idle side by side.
import { sleep, until } from '../../lab/index.js';
import { startAuditedCluster } from '../audited.js';
import { fillEstate } from '../estate.js';
import { figure } from '../figures.js';
import { install, isSettled } from '../installation.js';
import { cpuSeconds } from '../usage.js';

const ROUND_SECONDS = 30;
/** V8 compacts its heap once, about this long after the work of a start. */
const SETTLING_SECONDS = 50;

const FINGERPRINT = '/api/v1/namespaces/kube-system';
const isDiscovery = ({ url }) => /^\/apis?(\?|$)/.test(url);

export default async function* ({ rounds, sized, say }) {
  const cluster = await startAuditedCluster();
  await fillEstate(cluster, sized(2000));
  const installations = [await install('embedded', cluster), await install('fleet', cluster)];
  await Promise.all(installations.map((gleaner) => gleaner.start()));
  for (const gleaner of installations)
    await until('Gleaner to settle', async () => isSettled(await gleaner.status()), 120_000);
  await sleep(sized(SETTLING_SECONDS) * 1000);

  const processes = installations.flatMap((gleaner) => Object.entries(gleaner.processes));
  const [shares, since] = [processes.map(() => []), Date.now()];
  for (let round = 1; round <= rounds; round++) {
    say(`round ${round}`);
    const [before, startedAt] = [processes.map(([, { pid }]) => cpuSeconds(pid)), performance.now()];
    await sleep(ROUND_SECONDS * 1000);
    const seconds = (performance.now() - startedAt) / 1000;
    processes.forEach(([, { pid }], i) => shares[i].push(((cpuSeconds(pid) - before[i]) / seconds) * 100));
  }
  const requests = cluster.requestsSince(since);
  for (const gleaner of installations)
    if (!isSettled(await gleaner.status())) throw new Error('Gleaner lost sight of the cluster while it idled');
  if (!requests.some(isDiscovery)) throw new Error('the audit log shows no discovery, so it cannot be trusted');

  for (const [i, [service]] of processes.entries())
    yield figure(`gleaner ${service}`, { unit: '% of a core', values: shares[i], atMost: 2 });

  // No relist is due this early, so a list counts among the others.
  const calls = requests.filter((request) => request.verb !== 'watch' && !isDiscovery(request));
  const others = calls.filter(({ verb, url }) => verb !== 'get' || url !== FINGERPRINT);
  for (const call of new Set(others.map(({ verb, url }) => `${verb} ${url}`))) say(call);
  const rate = (count) => ({
    unit: 'a minute',
    values: [count / installations.length / ((rounds * ROUND_SECONDS) / 60)],
  });
  yield figure('requests for discovery', rate(requests.filter(isDiscovery).length));
  yield figure("reads of the cluster's fingerprint, one with each discovery", {
    ...rate(calls.length - others.length),
    atMost: 0,
  });
  yield figure('other calls, apart from watches', { ...rate(others.length), atMost: 0 });
}
