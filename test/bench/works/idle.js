// What Gleaner costs with the default packs while nothing happens. Both wirings idle side by side.
import { until } from '../../lab/index.js';
import { startAuditedCluster } from '../audited.js';
import { fillEstate } from '../estate.js';
import { figure } from '../figures.js';
import { ROUND_SECONDS, idle } from '../idling.js';
import { install, isSettled } from '../installation.js';

const FINGERPRINT = '/api/v1/namespaces/kube-system';
const isDiscovery = ({ url }) => /^\/apis?(\?|$)/.test(url);

export default async function* (context) {
  const { rounds, sized, say } = context;
  const cluster = await startAuditedCluster();
  await fillEstate(cluster, sized(2000));
  const installations = [await install('embedded', cluster), await install('fleet', cluster)];
  await Promise.all(installations.map((gleaner) => gleaner.start()));
  for (const gleaner of installations)
    await until('Gleaner to settle', async () => isSettled(await gleaner.status()), 120_000);
  const { since, figures, memory } = await idle(installations, context);
  const requests = cluster.requestsSince(since);
  if (!requests.some(isDiscovery)) throw new Error('the audit log shows no discovery, so it cannot be trusted');
  yield* figures;
  yield* memory;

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
