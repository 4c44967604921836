import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from './api-client.js';
import { objectsOf } from './objects.js';
import { accepts, despitePortRaces, freePort, LOOPBACK } from './ports.js';
import { cleanEnv, startProcess, startServer } from './processes.js';
import { program } from './programs.js';
import { hold, holdFolder, tempDir } from './resources.js';

/** Every cluster of this process takes both. The user `limited` has no rights until a test binds it a role. */
export const TOKENS = { admin: randomUUID(), limited: randomUUID() };

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/**
 * Writes a kubeconfig with a context for each `{name, port, ca}`; the first is current. `token` is 'admin', 'limited'
 * or a bearer token. To go through a proxy, pass `{...cluster, port: proxy.port}`.
 */
export function writeKubeconfig(clusters, token = 'admin', path = join(tempDir(), 'kubeconfig')) {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: clusters.map(({ name, port, ca }) => ({
      name,
      cluster: {
        server: `https://${LOOPBACK}:${port}`,
        'certificate-authority-data': Buffer.from(ca).toString('base64'),
      },
    })),
    users: [{ name: 'lab', user: { token: TOKENS[token] ?? token } }],
    contexts: clusters.map(({ name }) => ({ name, context: { cluster: name, user: 'lab' } })),
    'current-context': clusters[0].name,
  };
  writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}

async function startEtcd(dir, launch) {
  const [command, port] = [await program('etcd'), await freePort()];
  const [url, peer] = [`http://${LOOPBACK}:${port}`, `http://${LOOPBACK}:${await freePort()}`];
  const args = flags({
    'data-dir': join(dir, 'etcd'),
    'unsafe-no-fsync': true,
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    // A lone member still waits out an election before it serves.
    'heartbeat-interval': 50,
    'election-timeout': 250,
  });
  return {
    url,
    ...(await startServer(
      () => launch('etcd', command, args),
      () => accepts(port),
    )),
  };
}

function writeCredentials(dir) {
  const [key, tokens] = [join(dir, 'service-accounts.key'), join(dir, 'tokens.csv')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(key, privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(tokens, `${TOKENS.admin},admin,admin,system:masters\n${TOKENS.limited},limited,limited\n`);
  return { 'service-account-key-file': key, 'service-account-signing-key-file': key, 'token-auth-file': tokens };
}

/**
 * An etcd and a kube-apiserver. No controller runs until `startControllers`, so nothing cascades.
 * `apiserverFlags` adds to the server's flags or replaces them, as `{name: value}`.
 */
export const startCluster = (name = 'lab', { apiserverFlags = {} } = {}) =>
  despitePortRaces(async () => {
    const [apiserverPath, kubectlPath] = [await program('kube-apiserver'), await program('kubectl')];
    const folder = holdFolder();
    const dir = folder.path;
    const env = cleanEnv({ HOME: dir });
    const children = [];
    const launch = (role, command, args) => {
      children.unshift(startProcess(command, args, { env, log: join(dir, `${role}.log`) }));
      return children[0];
    };
    let client;
    const close = async () => {
      release();
      client?.disconnect();
      for (const child of children) await child.stop();
      folder.remove();
    };
    const release = hold(() => client?.disconnect());

    const etcd = await startEtcd(dir, launch);
    const port = await freePort();
    const args = flags({
      ...writeCredentials(dir),
      'etcd-servers': etcd.url,
      'cert-dir': dir,
      'secure-port': port,
      'bind-address': LOOPBACK,
      'advertise-address': LOOPBACK,
      // The usual reconciler refuses a loopback address.
      'endpoint-reconciler-type': 'none',
      // A call to a fixture's Service then stays on this machine.
      'service-cluster-ip-range': '127.96.0.0/16',
      'service-account-issuer': `https://${LOOPBACK}:${port}`,
      'authorization-mode': 'RBAC',
      // It refuses Pods until a controller has made their namespace's ServiceAccount.
      'disable-admission-plugins': 'ServiceAccount',
      // Streaming lists fail on etcd 3.4.
      'feature-gates': 'WatchList=false',
      ...apiserverFlags,
    });
    let ca;
    const isReady = async () => {
      if (!(await accepts(port))) return false;
      ca ??= readFileSync(join(dir, 'apiserver.crt'));
      client ??= apiClient(port, ca, TOKENS.admin);
      const urls = ['/readyz', ...SYSTEM_NAMESPACES.map((namespace) => `/api/v1/namespaces/${namespace}`)];
      for (const url of urls) if ((await client.call('GET', url)).status !== 200) return false;
      return true;
    };
    const apiserver = await startServer(() => launch('apiserver', apiserverPath, args), isReady).catch(
      async (error) => {
        await close();
        throw error;
      },
    );

    const kubeconfig = writeKubeconfig([{ name, port, ca }], 'admin', join(dir, 'kubeconfig'));
    return {
      name,
      dir,
      port,
      ca,
      kubeconfig,
      etcd,
      call: client.call,
      ...objectsOf(name, client.call),
      /** Runs kubectl to its end, and returns what it printed. It throws if kubectl fails. */
      kubectl: (kubectlArgs, input) =>
        execFileSync(kubectlPath, ['--kubeconfig', kubeconfig, ...kubectlArgs], {
          env,
          input,
          encoding: 'utf8',
          stdio: 'pipe',
          maxBuffer: 1 << 29,
        }),
      /** Starts kube-controller-manager with these controllers, such as 'garbagecollector' and 'namespace'. */
      async startControllers(names, moreFlags = {}) {
        const controllers = [names].flat().join(',');
        const values = { kubeconfig, controllers, 'leader-elect': false, 'secure-port': 0, v: 1, ...moreFlags };
        const role = `controllers-${children.length}`;
        const manager = launch(role, await program('kube-controller-manager'), flags(values));
        await manager.ready(() => manager.output().includes('Started controller'));
        return manager;
      },
      pid: apiserver.pid,
      /** Kills the API server. Its etcd goes on. */
      async stop() {
        await apiserver.stop();
        client.disconnect();
      },
      resume: apiserver.resume,
      /** Copies etcd's data. Gives a function that restarts etcd and the API server on that copy. */
      async copyEtcd() {
        const [data, copy] = [join(dir, 'etcd'), join(dir, `etcd-${randomUUID()}`)];
        await etcd.stop();
        cpSync(data, copy, { recursive: true });
        await etcd.resume();
        await apiserver.resume();
        return async () => {
          await apiserver.stop();
          client.disconnect();
          await etcd.stop();
          rmSync(data, { recursive: true });
          cpSync(copy, data, { recursive: true });
          await etcd.resume();
          await apiserver.resume();
        };
      },
      close,
    };
  });
