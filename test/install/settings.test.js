// What the chart and the compose file pass is what the command takes, and a fleet of the chart's Pods collects.
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { Command } from 'commander';
import { connectionOptions } from '../../apps/cli/src/options.js';
import { withCommands } from '../../apps/cli/src/program.js';
import { databaseSecrets, secrets } from '#runtime';
import { certificateAuthority } from '../support/certificate.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { composeConfig } from './compose.js';
import { SHAPES, openRelease, render, workloadsIn } from './helm.js';
import { entriesOf, startPod } from './pods.js';
import * as lab from '../lab/index.js';

afterEach(() => jest.restoreAllMocks());
afterAll(lab.closeAll);

describe('every container', () => {
  const containers = [];

  beforeAll(async () => {
    for (const values of Object.values(SHAPES))
      for (const { spec } of workloadsIn(await render(values))) {
        const [{ args, env }] = spec.template.spec.containers;
        containers.push({ args, variables: env.map(({ name }) => name) });
      }
    const { services } = JSON.parse((await composeConfig()).stdout);
    for (const { command, environment } of Object.values(services).filter(({ build }) => build))
      containers.push({ args: command, variables: Object.keys(environment) });
  });

  function commandOf(service) {
    return withCommands(new Command().exitOverride()).commands.find((command) => command.name() === service);
  }

  test('has only flags that its command takes', () => {
    expect(containers).toHaveLength(16);
    for (const [service, ...flags] of containers.map(({ args }) => args))
      expect([service, commandOf(service).parseOptions(flags)]).toEqual([service, { operands: [], unknown: [] }]);
  });

  test('has only variables of flags, and secrets that the command reads', () => {
    const others = containers.flatMap(({ args: [service], variables }) => {
      // The connection is for the queries that are run with `exec`.
      const known = [...commandOf(service).options, ...connectionOptions()].map(({ envVar }) => envVar);
      return variables.filter((name) => name.startsWith('GLEANER_') && !known.includes(name));
    });
    const files = new Set(others.map((name) => name.replace(/(_FILE)?$/, '_FILE')));
    expect(files.size).toBe(10);
    const missing = join(lab.tempDir(), 'missing');
    for (const name of files) {
      const env = jest.replaceProperty(process, 'env', { [name]: missing });
      expect(() => [secrets(), databaseSecrets()]).toThrow(name);
      env.restore();
    }
  });
});

test("a fleet's planner and a cluster's pair, serving TLS, collect an orphan and restore it", async () => {
  const [cluster, kafka, postgres] = await Promise.all([
    lab.startCluster('edge'),
    lab.startKafka(),
    lab.startPostgres(),
  ]);
  const [team, orphan] = await makeTeam(cluster, 'teams', 'red', ['ConfigMap', 'apps/red']);
  const servers = {
    kafka: { brokers: [kafka.address], topicPrefix: 'acme' },
    database: { urlFrom: { secret: 'postgres' } },
    tls: { secret: 'tls' },
  };
  const releases = {
    hub: { ...SHAPES.hub, ...servers, policies: { inline: { teams: policy('teams').spec } } },
    edge: { ...SHAPES.pair, ...servers, rbac: { delete: true } },
  };
  // As a Service's would be, it is not for the address at which a command in the Pod finds it.
  const { cert, key } = certificateAuthority('ours').issue('gleaner', '127.0.0.9');
  const workloads = [];
  for (const [name, values] of Object.entries(releases)) {
    workloads.push(...workloadsIn(await (await openRelease(cluster, name)).apply(values)));
    await cluster.make('Secret', `${name}/postgres`, { stringData: { uri: postgres.url } });
    await cluster.make('Secret', `${name}/tls`, { stringData: { 'tls.crt': cert, 'tls.key': key } });
  }

  const pods = await Promise.all(workloads.map((workload) => startPod(cluster, workload)));
  const planner = pods[workloads.findIndex(({ metadata }) => metadata.namespace === 'hub')];
  const { token } = await entriesOf(cluster, 'hub', 'secrets', 'hub-gleaner-token');
  const gleaner = planner.observe(token);
  await gleaner.owned(orphan);
  await cluster.remove(team);
  await gleaner.collected(orphan);

  await planner.exec('restore', (await gleaner.plan(orphan, 'Done')).id);
  await lab.until('the ConfigMap to be back', () => cluster.read(orphan));
  for (const pod of pods) expect(pod.output()).not.toMatch(/forbidden/i);
  expect(await Promise.all(pods.map((pod) => pod.stop()))).toEqual([0, 0, 0]);
}, 360_000);
