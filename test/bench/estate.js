// A large cluster, made quickly: the API server stores one object of each kind, and its bytes are copied in etcd.
import { randomUUID } from 'node:crypto';
import { until } from '../lab/index.js';

const OBJECTS_AN_APP = 50;
const APPS_A_NAMESPACE = 10;
/** etcd's limit. */
const PUTS_A_TRANSACTION = 128;
const WRITERS = 4;

const OWNER = 'Deployment.apps';
const COLLECTIONS = {
  [OWNER]: ['/apis/apps/v1', 'deployments'],
  ConfigMap: ['/api/v1', 'configmaps'],
  Secret: ['/api/v1', 'secrets'],
};
export const RESOURCES = Object.values(COLLECTIONS).map(([, plural]) => plural);
export const LIST_PATHS = Object.values(COLLECTIONS).map((parts) => parts.join('/'));

export const POLICY = {
  apiVersion: 'gleaner.dev/v1alpha1',
  kind: 'OwnershipPolicy',
  metadata: { name: 'estate' },
  spec: {
    mode: 'Audit',
    dependents: { kinds: ['ConfigMap', 'Secret'] },
    owners: [{ kind: OWNER, name: { label: 'app.kubernetes.io/instance' } }],
  },
};

/** Protocol buffers hold the length of each text, so a copy's must be as long as the model's. */
const MODEL = { namespace: 'space-xxxxxx', app: 'app-xxxxxx', name: 'item-xxxxxx' };
const numbered = (model, number) => model.replace('xxxxxx', String(number).padStart(6, '0'));

const base64 = (text) => Buffer.from(text, 'latin1').toString('base64');
const SETTINGS = { 'settings.conf': 'a.setting.of.the.app = its value\n'.repeat(15) };
const BODIES = { ConfigMap: { data: SETTINGS }, Secret: { stringData: SETTINGS } };

/** As Helm leaves them. */
export const marksOf = (app, namespace) => ({
  labels: {
    'app.kubernetes.io/name': 'storefront',
    'app.kubernetes.io/instance': app,
    'app.kubernetes.io/managed-by': 'Helm',
  },
  annotations: { 'meta.helm.sh/release-name': app, 'meta.helm.sh/release-namespace': namespace },
});

async function etcd(cluster, method, body) {
  const reply = await fetch(`${cluster.etcd.url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`etcd answered a ${method} with ${reply.status}: ${await reply.text()}`);
  return reply.json();
}

const keyOf = ({ kind, namespace, name }) => base64(`/registry/${COLLECTIONS[kind][1]}/${namespace}/${name}`);

async function modelOf(cluster, kind) {
  const fields = { ...marksOf(MODEL.app, MODEL.namespace), ...BODIES[kind] };
  const made = await cluster.make(kind, `${MODEL.namespace}/${kind === OWNER ? MODEL.app : MODEL.name}`, fields);
  const { kvs } = await etcd(cluster, 'range', { key: keyOf(made) });
  await cluster.remove(made);
  const stored = Buffer.from(kvs[0].value, 'base64').toString('latin1');
  return ({ namespace, app, name }) =>
    stored
      .replaceAll(made.uid, randomUUID())
      .replaceAll(MODEL.namespace, namespace)
      .replaceAll(MODEL.app, app)
      .replaceAll(MODEL.name, name);
}

/** Each app is a Deployment with ConfigMaps and Secrets that name it. One in a hundred lacks its Deployment. */
function objectAt(index) {
  const number = Math.floor(index / OBJECTS_AN_APP);
  const [app, stray] = [numbered(MODEL.app, number), number % 100 === 1];
  const place = { app, namespace: numbered(MODEL.namespace, Math.floor(number / APPS_A_NAMESPACE)) };
  if (index % OBJECTS_AN_APP === 0 && !stray) return { ...place, kind: OWNER, name: app };
  const kind = index % 3 === 0 ? 'Secret' : 'ConfigMap';
  return { ...place, kind, name: numbered(MODEL.name, index), verdict: stray ? 'Stray' : 'Owned' };
}

/** Puts `count` objects into the cluster. Gives how many findings of each verdict `POLICY` must reach. */
export async function fillEstate(cluster, count) {
  const objects = Array.from({ length: count }, (_, index) => objectAt(index));
  for (const namespace of new Set(objects.map((each) => each.namespace))) await cluster.make('Namespace', namespace);
  const copy = {};
  for (const kind of Object.keys(COLLECTIONS)) copy[kind] = await modelOf(cluster, kind);

  const putOf = (object) => ({ requestPut: { key: keyOf(object), value: base64(copy[object.kind](object)) } });
  let next = 0;
  async function write() {
    while (next < count)
      await etcd(cluster, 'txn', { success: objects.slice(next, (next += PUTS_A_TRANSACTION)).map(putOf) });
  }
  await Promise.all(Array.from({ length: WRITERS }, write));

  for (const [kind, [base, plural]] of Object.entries(COLLECTIONS)) {
    const { namespace, name } = objects.findLast((each) => each.kind === kind) ?? {};
    // Version 0 is answered from the API server's cache, which is busy until it has caught up.
    const url = `${base}/namespaces/${namespace}/${plural}/${name}?resourceVersion=0`;
    if (name) await until(`the last ${kind}`, async () => (await cluster.call('GET', url)).status === 200, 120_000);
  }
  const having = (verdict) => objects.filter((each) => each.verdict === verdict).length;
  return { Owned: having('Owned'), Stray: having('Stray') };
}
