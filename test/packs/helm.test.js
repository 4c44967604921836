// The helm pack in Enforce, with no grace, beside the real Helm.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeed } from '../e2e/command.js';
import { CLUSTER_ROLE, enforced } from '../e2e/fixtures.js';
import { openStage } from '../e2e/stage.js';
import { cleanEnv, closeAll, program, tempDir, until } from '../lab/index.js';

const TEMPLATE = `
apiVersion: v1
kind: ConfigMap
metadata: { name: '{{ .Release.Name }}-{{ .Values.edition }}' }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: '{{ .Release.Name }}-kept', annotations: { helm.sh/resource-policy: keep } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: '{{ .Release.Name }}' }
`;

const chart = tempDir();
let stage, cluster;

beforeAll(async () => {
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: sample\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'values.yaml'), 'edition: one\n');
  writeFileSync(join(chart, 'templates', 'objects.yaml'), TEMPLATE);
  stage = await openStage();
  [cluster] = stage.clusters;
  await cluster.make('Namespace', 'apps');
  stage.setPolicies((await stage.items('pack', 'show', 'helm')).map(enforced));
  await stage.start();
});
afterAll(closeAll);

const helmWith =
  (driver) =>
  async (...args) =>
    succeed([await program('helm'), '--kubeconfig', cluster.kubeconfig, '--namespace', 'apps', ...args], {
      env: cleanEnv({ HOME: stage.dir, HELM_DRIVER: driver }),
    });
const helm = helmWith('secret');

/** An object that Helm made. It must exist. */
async function found(kind, url) {
  const { status, body } = await cluster.call('GET', url);
  expect([url, status]).toEqual([url, 200]);
  const { name, namespace, uid } = body.metadata;
  return { cluster: cluster.name, kind, name, namespace, uid, url };
}
const configMap = (name) => found('ConfigMap', `/api/v1/namespaces/apps/configmaps/${name}`);
const role = (name) => found(CLUSTER_ROLE, `/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`);

/** Takes pairs of an object and its verdict. */
async function spared(...pairs) {
  for (const [object, verdict] of pairs) await stage.verdict(object, verdict);
  await stage.caughtUp();
  for (const [object] of pairs) expect(await found(object.kind, object.url)).toEqual(object);
}

async function collected(...objects) {
  for (const { url } of objects)
    await until(`${url} to go`, async () => (await cluster.call('GET', url)).status === 404);
}

test('install, upgrade, rollback and uninstall leave Gleaner nothing to delete', async () => {
  const holds = async (edition) => spared([await configMap(`web-${edition}`), 'Owned'], [await role('web'), 'Owned']);
  await helm('install', 'web', chart);
  await holds('one');
  // With so short a history, Helm deletes the first revision.
  for (const edition of ['two', 'three'])
    await helm('upgrade', 'web', chart, '--set', `edition=${edition}`, '--history-max', '2');
  await holds('three');
  await helm('rollback', 'web', '2');
  await holds('two');
  await helm('uninstall', 'web');
  await spared([await configMap('web-kept'), 'Kept/Protected']);
  expect(cluster.writes().filter(({ name }) => name?.startsWith('web'))).toEqual([]);
});

test('a release whose history was kept still owns what it left', async () => {
  await helm('install', 'paused', chart);
  await helm('uninstall', 'paused', '--keep-history');
  await spared([await configMap('paused-kept'), 'Owned']);
});

test.each(['secret', 'configmap'])('what a release left is collected when its %s records vanish', async (driver) => {
  const [lost, living] = [`lost-${driver}`, `lost-${driver}-not`];
  for (const name of [lost, living]) await helmWith(driver)('install', name, chart);
  const left = [await configMap(`${lost}-one`), await role(lost)];
  await stage.owned(...left);
  cluster.kubectl(['delete', driver, '--namespace', 'apps', '--selector', `owner=helm,name=${lost}`]);
  await collected(...left);
  await spared([await configMap(`${lost}-kept`), 'Kept/Protected'], [await role(living), 'Owned']);
});
