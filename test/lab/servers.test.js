import { closeAll, exists, startCluster, startKafka, startPostgres, TOKENS, until } from './index.js';

afterAll(closeAll);

describe('a cluster', () => {
  let cluster;
  beforeAll(async () => (cluster = await startCluster('east')));
  afterAll(() => cluster.close());

  const rbac = (kind) => `${kind}.rbac.authorization.k8s.io`;
  const namespaced = [
    ...['ConfigMap', 'Secret', 'Pod', 'Service', 'Endpoints', 'ServiceAccount', 'PersistentVolumeClaim'],
    ...['Deployment.apps', 'StatefulSet.apps', 'ReplicaSet.apps', 'DaemonSet.apps', 'Job.batch', 'CronJob.batch'],
    ...['Ingress.networking.k8s.io', 'NetworkPolicy.networking.k8s.io', rbac('Role'), rbac('RoleBinding')],
    'Policy.example.com',
  ];
  const clusterScoped = [
    ...['Namespace', 'PersistentVolume', 'StorageClass.storage.k8s.io', 'PriorityClass.scheduling.k8s.io'],
    ...[rbac('ClusterRole'), rbac('ClusterRoleBinding'), 'Team.example.com'],
    ...['Validating', 'Mutating'].map((type) => `${type}WebhookConfiguration.admissionregistration.k8s.io`),
  ];

  test('makes any common or unknown kind from a name alone', async () => {
    const made = await Promise.all([
      ...namespaced.map((kind) => cluster.make(kind, 'shop/one')),
      ...clusterScoped.map((kind) => cluster.make(kind, 'one')),
    ]);
    for (const object of made) expect([object.kind, await exists(object)]).toEqual([object.kind, true]);
    expect(made.find(({ kind }) => kind === 'Policy.example.com')).toEqual({
      cluster: 'east',
      kind: 'Policy.example.com',
      apiVersion: 'example.com/v1',
      namespace: 'shop',
      name: 'one',
      uid: expect.any(String),
      url: '/apis/example.com/v1/namespaces/shop/policies/one',
    });
    await expect(cluster.make('Secret', 'nowhere')).rejects.toThrow('namespace/name');
  });

  test('an object no longer exists once it is terminating, or replaced', async () => {
    const held = await cluster.make('ConfigMap', 'default/held', {
      finalizers: ['example.com/hold'],
      data: { a: 'b' },
    });
    await cluster.remove(held);
    expect([await cluster.exists(held), (await cluster.read(held)).data]).toEqual([false, { a: 'b' }]);
    await cluster.patch(held, { metadata: { finalizers: null } });
    const again = await cluster.make('ConfigMap', 'default/held');
    expect([await cluster.exists(held), await cluster.exists(again)]).toEqual([false, true]);
  });

  test('the limited user has no rights', async () => {
    const { status } = await cluster.call('GET', '/api/v1/secrets', undefined, {
      authorization: `Bearer ${TOKENS.limited}`,
    });
    expect(status).toBe(403);
  });

  test('keeps its objects and its certificate over a restart', async () => {
    await cluster.make('ConfigMap', 'lasting/one');
    await cluster.stop();
    await expect(cluster.call('GET', '/version')).rejects.toThrow('ECONNREFUSED');
    await cluster.resume();
    expect(cluster.kubectl(['get', 'configmaps', '-n', 'lasting', '-o', 'name'])).toBe('configmap/one\n');
  });

  test('with controllers a namespace goes, and make brings it back', async () => {
    const inside = await cluster.make('ConfigMap', 'brief/one');
    await cluster.startControllers(['namespace']);
    await cluster.call('DELETE', '/api/v1/namespaces/brief');
    await until('it to go', async () => (await cluster.call('GET', '/api/v1/namespaces/brief')).status === 404, 60_000);
    expect([await exists(inside), await exists(await cluster.make('ConfigMap', 'brief/two'))]).toEqual([false, true]);
  });
});

test('Postgres keeps its databases apart, and its rows over a restart', async () => {
  const postgres = await startPostgres();
  const [one, two] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await postgres.query('create table kept as select 7 as n', [], one);
  await postgres.stop();
  await expect(postgres.query('select 1')).rejects.toThrow('ECONNREFUSED');
  await postgres.resume();
  expect(await postgres.query('select n from kept', [], one)).toEqual([{ n: 7 }]);
  await expect(postgres.query('select n from kept', [], two)).rejects.toThrow('does not exist');
  await postgres.close();
});

test('a server that cannot start says why', async () => {
  await expect(startCluster('x', { apiserverFlags: { 'no-such-flag': 1 } })).rejects.toThrow(
    'unknown flag: --no-such-flag',
  );
  await expect(startKafka({ settings: { 'num.partitions': 'many' } })).rejects.toThrow('num.partitions');
});
