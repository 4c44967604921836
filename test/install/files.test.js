// What Helm and docker-compose make of the files, with no server.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { closeAll } from '../lab/index.js';
import { ROOT } from '../support/command.js';
import { DOT_ENV, composeConfig } from './compose.js';
import { CHART, SHAPES, helm, render, tryHelm, workloadsIn } from './helm.js';

afterAll(closeAll);

const read = (path) => parse(readFileSync(join(ROOT, path), 'utf8'));
const { fleet, pair, everything } = SHAPES;

describe('the chart', () => {
  test.each(['single', 'everything'])('passes lint as %s', async (shape) => {
    expect(await helm(['lint', '--strict', CHART], SHAPES[shape])).toContain('0 chart(s) failed');
  });

  test("has the package's version", () => {
    expect(read('infra/helm/gleaner/Chart.yaml').appVersion).toBe(read('package.json').version);
  });

  test('holds the alerts and the dashboard unchanged', async () => {
    const objects = await render(everything);
    expect(objects.find(({ kind }) => kind === 'PrometheusRule').spec).toEqual(read('infra/monitoring/alerts.yaml'));
    const dashboard = objects.find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
    expect(JSON.parse(dashboard.data['gleaner.json'])).toEqual(read('infra/monitoring/dashboard.json'));
  });

  test('has the ServiceMonitor check the certificate', async () => {
    const [endpoint] = (await render(everything)).find(({ kind }) => kind === 'ServiceMonitor').spec.endpoints;
    expect(endpoint).toMatchObject({
      scheme: 'https',
      tlsConfig: { serverName: 'gleaner.default.svc', ca: { secret: { name: 'tls', key: 'ca.crt' } } },
    });
  });

  test.each([
    [{ token: { secret: 'kafka' } }, '"GLEANER_KAFKA_TOKEN_FILE","value":"/etc/gleaner/secrets/kafka-token"'],
    [{ tokenCommand: 'sign --region "eu"' }, '"--kafka-token-command=sign --region \\"eu\\""'],
    [
      { tokenUrl: 'https://a.test', username: 'a', password: { secret: 'a' }, tokenScope: 's' },
      '"--kafka-token-scope=s"',
    ],
  ])('passes the token of %j on', async (settings, passed) => {
    const kafka = { ...SHAPES.hub.kafka, sasl: 'oauthbearer', ...settings };
    expect(JSON.stringify(workloadsIn(await render({ ...SHAPES.hub, kafka })))).toContain(passed);
  });

  test('renders without the newer values, as `helm upgrade --reuse-values` has them', async () => {
    const kafka = { ...SHAPES.fleet.kafka, token: null, tokenUrl: null, tokenAudience: null, saslExtensions: null };
    const workloads = async (more) => workloadsIn(await render({ ...SHAPES.fleet, ...more }));
    expect(await workloads({ kafka, tls: null })).toEqual(await workloads());
  });

  test('gives each service only the Secrets of its job', async () => {
    const secrets = workloadsIn(await render(everything)).map(({ metadata, spec }) => {
      const sources = spec.template.spec.volumes.flatMap(({ projected }) => projected?.sources ?? []);
      return [metadata.name, [...new Set(sources.flatMap(({ secret }) => secret?.name ?? []))].sort()];
    });
    expect(Object.fromEntries(secrets)).toEqual({
      'gleaner-watcher': ['clusters', 'kafka', 'keys', 'tls'],
      'gleaner-planner': ['access', 'hook', 'kafka', 'login', 'postgres', 'tls'],
      'gleaner-executor': ['clusters', 'kafka', 'keys', 'postgres', 'tls'],
    });
  });

  test.each([
    [{ shap: 'fleet' }, /'?shap'? (is )?not allowed/],
    [{ rbac: { delet: true } }, /'?delet'? (is )?not allowed/],
    [{ rbac: { delete: 'false' } }, /rbac.delete.*boolean/],
    [{ policies: { packMode: 'enforce' } }, /policies.packMode.*Enforce/],
    [{ access: { token: 'a-secret' } }, /access.token.*object/],
    [{ image: { repository: null } }, /image.*repository/],
    [{ pods: { terminationGracePeriodSeconds: 25 } }, /terminationGracePeriodSeconds.*30/],
    [{ shape: 'fleet' }, /set database.url[^]*set kafka.brokers/],
    [{ kafka: fleet.kafka }, /set shape to fleet or pair/],
    [{ ...pair, clusters: {} }, /set clusters.name/],
    [{ clusters: { local: false } }, /no cluster to look after/],
    [{ database: { url: 'postgres://me:hunter2@db/gleaner' } }, /holds a password/],
    [{ database: { url: 'postgres://db/gleaner?password=hunter2' } }, /holds a password/],
    [{ ...fleet, kafka: { ...fleet.kafka, sasl: 'plain' } }, /SASL needs all of/],
    [{ policies: { packMode: 'Enforce' } }, /set policies.packs/],
    [{ access: { oidc: { clientId: 'gleaner' } } }, /set access.oidc.issuerUrl/],
    [{ access: { oidc: { issuerUrl: 'https://127.0.0.1:1' } } }, /needs all of access.oidc.clientId, consoleUrl/],
    [{ policies: { windows: { freeze: { deny: [] } } } }, /policies.windows has no policy to hold/],
    [{ ...pair, policies: { packs: ['helm'] } }, /belong to the planner/],
    [{ rbac: { delete: true, executorRole: 'mine' } }, /rbac.delete widens/],
    [{ ...SHAPES.fleet, kafka: { ...SHAPES.fleet.kafka, sasl: 'oauthbearer' } }, /oauthbearer needs one of/],
    [{ ...SHAPES.fleet, kafka: { ...SHAPES.fleet.kafka, tokenAudience: 'kafka' } }, /are for oauthbearer/],
  ])('refuses %j', async (values, message) => {
    const { status, stderr } = await tryHelm(['template', 'gleaner', CHART], values);
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect(stderr).not.toContain('hunter2');
  });
});

describe('the compose file', () => {
  test('runs five services, with ports on loopback and no policy but the defaults', async () => {
    const { status, stdout, stderr } = await composeConfig();
    expect([status, stderr]).toEqual([0, '']);
    const { services } = JSON.parse(stdout);
    expect(Object.keys(services).sort()).toEqual(['executor', 'kafka', 'planner', 'postgres', 'watcher']);
    const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
    expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
    expect(JSON.stringify([services.planner.command, services.planner.environment])).not.toMatch(/pack|policy/i);
    expect(services.postgres.environment.POSTGRES_PASSWORD).toBe(DOT_ENV.GLEANER_DATABASE_PASSWORD);
  });

  test.each(Object.keys(DOT_ENV))('has no default for %s', async (name) => {
    const { status, stderr } = await composeConfig({ ...DOT_ENV, [name]: '' });
    expect([status, stderr]).toEqual([1, expect.stringMatching(new RegExp(`${name}.*set it in .env`))]);
  });
});
