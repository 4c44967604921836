// The real Helm on the chart, and the values of each shape.
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cleanEnv, program } from '../lab/index.js';
import { ROOT, execute, succeed } from '../support/command.js';

export const CHART = join(ROOT, 'infra', 'helm', 'gleaner');

// Only ever rendered: no test starts a Pod that has these addresses.
const SERVERS = { kafka: { brokers: ['127.0.0.1:1'] }, database: { url: 'postgres://gleaner@127.0.0.1:1/gleaner' } };
const from = (secret) => ({ secret });

export const SHAPES = {
  single: {},
  fleet: { shape: 'fleet', ...SERVERS },
  pair: { shape: 'pair', ...SERVERS, clusters: { name: 'edge' } },
  hub: { shape: 'fleet', ...SERVERS, watcher: { replicas: 0 }, executor: { replicas: 0 } },
  'single-on-postgres': {
    database: { urlFrom: from('postgres') },
    persistence: { existingClaim: 'mine', maxDatabaseSize: '70%' },
    clusters: { local: false, kubeconfigSecret: 'clusters' },
    access: { kubernetes: { enabled: true, kubeconfig: from('login'), context: 'login' } },
    pods: { user: null },
  },
  managed: {
    shape: 'pair',
    ...SERVERS,
    clusters: { name: 'managed' },
    kafka: {
      ...SERVERS.kafka,
      sasl: 'oauthbearer',
      tokenAudience: 'kafka',
      saslExtensions: { logicalCluster: 'lkc-1' },
      requestTimeout: '60s',
      sessionTimeout: '30s',
    },
  },
  everything: {
    shape: 'fleet',
    image: { digest: `sha256:${'0'.repeat(64)}`, pullSecrets: ['pull'] },
    clusters: { name: 'hub', kubeconfigSecret: 'clusters', contexts: ['prod-*', 'eu=gke_eu'] },
    policies: {
      packs: ['helm', 'argocd'],
      packMode: 'Approve',
      packClusters: ['prod-*'],
      packOwnerCluster: 'hub',
      inline: { teams: { dependents: { kinds: ['Secret'] }, owners: [{ kind: 'Namespace', name: { label: 'x' } }] } },
      windows: { teams: { deny: [{ from: '2026-12-18', until: '2027-01-04' }] } },
      configMap: 'policies',
      cluster: 'hub',
    },
    rbac: { delete: true },
    kafka: {
      ...SERVERS.kafka,
      topicPrefix: 'acme',
      ca: from('kafka'),
      cert: from('kafka'),
      key: from('kafka'),
      sasl: 'scram-sha-512',
      username: 'gleaner',
      password: from('kafka'),
    },
    database: { ...SERVERS.database, password: from('postgres'), ca: from('postgres') },
    consoleUrl: 'https://gleaner.example.com',
    access: {
      token: from('access'),
      tokens: from('access'),
      kubernetes: { enabled: true, audience: 'gleaner' },
      oidc: {
        issuerUrl: 'https://127.0.0.1:1',
        clientId: 'gleaner',
        clientSecret: from('login'),
        ca: from('login'),
        scopes: ['email', 'roles'],
        usernameClaim: 'upn',
        groupsClaim: 'roles',
        sessionLength: '1h',
      },
    },
    tls: from('tls'),
    backups: { key: from('keys'), oldKeys: from('keys') },
    keep: { backups: '7d', events: '30d', unlinked: '1d', audit: '400d' },
    notifications: {
      kubernetesEvents: false,
      webhook: { url: from('hook'), signingKey: from('hook'), format: 'slack' },
      receivers: from('hook'),
    },
    monitoring: {
      serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
      prometheusRule: { enabled: true },
      dashboard: { enabled: true },
    },
    service: { port: 80, annotations: { team: 'platform' } },
    executor: {
      serviceAccountAnnotations: { role: 'deleter' },
      extraArgs: ['--log-level=debug'],
      extraEnv: [{ name: 'TZ', value: 'UTC' }],
      extraVolumes: [{ name: 'plugins', emptyDir: {} }],
      extraVolumeMounts: [{ name: 'plugins', mountPath: '/plugins' }],
    },
    pods: {
      labels: { team: 'platform', 'app.kubernetes.io/name': 'other' },
      annotations: { team: 'platform' },
      nodeSelector: { pool: 'system' },
      tolerations: [{ operator: 'Exists' }],
    },
  },
};

const call = (how) => async (args, values) =>
  how([await program('helm'), ...args, ...(values ? ['--values', '-'] : [])], {
    env: cleanEnv(),
    input: JSON.stringify(values ?? {}),
  });
export const helm = call(succeed);
export const tryHelm = call(execute);

const objectsIn = (text) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);

export const render = async (values, name = 'gleaner') => objectsIn(await helm(['template', name, CHART], values));

/** A release with a namespace of its own name, in which Pod Security is `restricted`. */
export async function openRelease(cluster, name) {
  await cluster.make('Namespace', name, { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } });
  const there = ['--kubeconfig', cluster.kubeconfig, '--namespace', name];
  return {
    /** Installs or upgrades, and gives the release's objects. */
    async apply(values) {
      const printed = await helm(['upgrade', '--install', name, CHART, ...there, '-o', 'json'], values);
      return objectsIn(JSON.parse(printed).manifest);
    },
    uninstall: () => helm(['uninstall', name, ...there]),
  };
}

export const workloadsIn = (objects) => objects.filter(({ kind }) => ['Deployment', 'StatefulSet'].includes(kind));
