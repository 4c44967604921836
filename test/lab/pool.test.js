import { readFileSync } from 'node:fs';
import { apiClient } from './api-client.js';
import { closeAll, TOKENS, until } from './index.js';
import { objectsOf } from './objects.js';
import { borrowControlPlane } from './pool.js';

afterEach(closeAll);

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const LISTS = [
  ...['namespaces', 'configmaps', 'services'].map((plural) => `/api/v1/${plural}`),
  `${RBAC}/clusterroles`,
  `${RBAC}/clusterrolebindings`,
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  '/apis/apiregistration.k8s.io/v1/apiservices',
];

test('nothing that a borrower did to a control plane outlasts its reset', async () => {
  const plane = await borrowControlPlane();
  const { call, disconnect } = apiClient(plane.port, plane.ca, TOKENS.admin);
  const asLimited = () => call('GET', '/api/v1/secrets', undefined, { authorization: `Bearer ${TOKENS.limited}` });
  const itemsOf = async (url) =>
    (await call('GET', url)).body.items.map(({ metadata: { name, uid, labels } }) => ({ name, uid, labels }));
  const before = await Promise.all(LISTS.map(itemsOf));

  const k = objectsOf('lab', call);
  await k.remove(await k.make('ConfigMap', 'shop/held', { finalizers: ['example.com/hold'] }));
  await k.remove({ url: '/api/v1/namespaces/shop' });
  await k.make('Team.example.com', 'red');
  await k.remove({ url: `${RBAC}/clusterroles/view` });
  await k.patch({ url: '/api/v1/namespaces/default' }, { metadata: { labels: { changed: 'yes' } } });
  await k.make('ClusterRoleBinding.rbac.authorization.k8s.io', 'all', {
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: 'limited' }],
  });
  await asLimited();
  await until('the request to be logged', () => readFileSync(plane.requestLog, 'utf8'));
  await plane.reset();

  expect(await Promise.all(LISTS.map(itemsOf))).toEqual(before);
  expect(readFileSync(plane.requestLog, 'utf8')).toBe('');
  expect((await call('GET', '/apis/example.com/v1/teams')).status).toBe(404);
  expect((await asLimited()).status).toBe(403);
  // The same names can be used again, even for a kind of another scope.
  const again = objectsOf('lab', call);
  await again.make('Team.example.com', 'shop/red');
  expect(await itemsOf('/apis/example.com/v1/teams')).toHaveLength(1);
  disconnect();
});
