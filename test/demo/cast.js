// The demo's objects. KubeZoo marks what a tenant owns only by the tenant's id before the name.
import { CLUSTER_BINDING, CLUSTER_ROLE, TENANT, WEBHOOK } from '../e2e/fixtures.js';

export const [LEAVING, STAYING] = ['acme01', 'bravo2'];

async function furnish(cluster, id, note) {
  const objects = [
    await cluster.make(WEBHOOK, `${id}-checks`),
    await cluster.make(CLUSTER_ROLE, `${id}-admin`),
    await cluster.make(CLUSTER_BINDING, `${id}-admin`),
    await cluster.define(`Widget.${id}-example.com`),
    await cluster.make('Namespace', `${id}-shop`),
  ];
  const contents = [
    await cluster.make('ConfigMap', `${id}-shop/settings`, { data: { currency: 'EUR' } }),
    await cluster.make('Secret', `${id}-shop/login`, { stringData: { password: 'only-a-demo' } }),
  ];
  return [
    ...objects.map((object) => ({ ...object, tenant: id, note })),
    ...contents.map((object) => ({ ...object, tenant: id, note: 'in that Namespace' })),
  ];
}

/** Gives the tenant that will leave, and every object with its tenant and a note. */
export async function makeCast(cluster) {
  const tenant = await cluster.make(TENANT, LEAVING);
  await cluster.make(TENANT, STAYING);
  const leaving = await furnish(cluster, LEAVING, `${LEAVING}'s`);
  const marked = await cluster.make(CLUSTER_ROLE, `${LEAVING}-auditor`, { labels: { 'gleaner.dev/keep': 'true' } });
  const staying = await furnish(cluster, STAYING, `${STAYING}'s`);
  const lookAlike = await cluster.make('Namespace', 'calico-system');
  const objects = [
    ...leaving,
    { ...marked, note: `${LEAVING}'s, with a keep mark` },
    ...staying,
    { ...lookAlike, note: "only looks like a tenant's" },
  ];
  return { tenant, objects };
}
