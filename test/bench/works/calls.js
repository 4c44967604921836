// What a call to the API server costs over HTTP/2, against HTTP/1.1.
import { deepStrictEqual } from 'node:assert';
import { loadClusters } from '#kube';
import { startCluster } from '../../lab/index.js';
import { figure } from '../figures.js';
import { cpuSeconds } from '../usage.js';

const CALLS = 3000;
const WARM_UP_CALLS = 1000;

/** Creates, reads and deletes ConfigMaps. Gives each verb's costs for one call. */
async function measure(cluster, server, count) {
  const kind = (await cluster.discover()).kinds.find((each) => each.kind === 'ConfigMap');
  const costs = {};
  async function timed(verb, items, call) {
    const [own, servers, startedAt] = [process.cpuUsage(), cpuSeconds(server), performance.now()];
    const results = await Promise.all(items.map(call));
    const { user, system } = process.cpuUsage(own);
    costs[verb] = {
      client: (user + system) / count,
      server: ((cpuSeconds(server) - servers) * 1e6) / count,
      time: ((performance.now() - startedAt) * 1000) / count,
    };
    return results;
  }
  const names = Array.from({ length: count }, (_, i) => `c${i}`);
  const make = (name) => ({ metadata: { namespace: 'default', name }, data: { a: 'b'.repeat(200) } });
  await timed('create', names, (name) => cluster.create(kind, make(name)));
  const read = await timed('get', names, (name) => cluster.get(kind, 'default', name, { metadataOnly: false }));
  const answers = await timed('delete', read, ({ metadata }) =>
    cluster.delete(kind, 'default', metadata.name, metadata, { sendIf: () => true }),
  );
  deepStrictEqual([...new Set(answers)], ['Deleted']);
  return costs;
}

export default async function* ({ rounds, sized, say }) {
  const lab = await startCluster('main', { apiserverFlags: {} });
  const sides = [];
  for (const env of [{}, { DISABLE_HTTP2: '1' }])
    sides.push({ clusters: await loadClusters({ kubeconfig: lab.kubeconfig }, env), costs: [] });
  const server = lab.pid();
  for (const { clusters } of sides) await measure(clusters.get('main'), server, sized(WARM_UP_CALLS));
  for (let round = 1; round <= rounds; round++) {
    say(`round ${round}`);
    for (const { clusters, costs } of round % 2 ? sides : sides.toReversed())
      costs.push(await measure(clusters.get('main'), server, sized(CALLS)));
  }
  for (const { clusters } of sides) clusters.close();
  const PARTS = { client: "Gleaner's CPU", server: "the API server's CPU", time: 'elapsed time' };
  for (const verb of ['get', 'delete'])
    for (const [part, words] of Object.entries(PARTS)) {
      const [values, baseline] = sides.map(({ costs }) => costs.map((each) => each[verb][part]));
      yield figure(`${verb}: ${words}`, { unit: 'µs', values, baseline, against: 'HTTP/1.1' });
    }
}
