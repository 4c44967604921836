import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from './api-client.js';
import { startControlPlane, TOKENS, WRITING } from './control-plane.js';
import { objectsOf } from './objects.js';
import { borrowControlPlane, hasPool } from './pool.js';
import { LOOPBACK } from './ports.js';
import { cleanEnv, flags, startProcess } from './processes.js';
import { program } from './programs.js';
import { hold, holdFolder, tempDir } from './resources.js';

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

const requestsIn = (log, verbs) =>
  readFileSync(log, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter(({ verb }) => verbs.includes(verb))
    .map(({ verb, requestURI: url, objectRef }) => ({ verb, url, ...objectRef }));

/**
 * An etcd and a kube-apiserver. No controller runs until `startControllers`, so nothing cascades.
 * `apiserverFlags` adds to the server's flags or replaces them, as `{name: value}`. Without it, a test borrows the
 * servers from the pool, which is much cheaper.
 */
export async function startCluster(name = 'lab', { apiserverFlags } = {}) {
  const kubectlPath = await program('kubectl');
  const plane = await (hasPool() && !apiserverFlags ? borrowControlPlane() : startControlPlane(apiserverFlags));
  const [port, ca] = [plane.port, Buffer.from(plane.ca)];
  const client = apiClient(port, ca, TOKENS.admin);
  const release = hold(client.disconnect);
  // kubectl keeps what it has discovered in its home, which must not pass to the next borrower.
  const home = holdFolder();
  const env = cleanEnv({ HOME: home.path });
  const kubeconfig = writeKubeconfig([{ name, port, ca }], 'admin', join(home.path, 'kubeconfig'));
  const managers = [];
  return {
    name,
    dir: plane.dir,
    port,
    ca,
    kubeconfig,
    etcd: { url: plane.etcdUrl },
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
      const manager = startProcess(await program('kube-controller-manager'), flags(values), { env });
      managers.push(manager);
      await manager.ready(() => manager.output().includes('Started controller'));
      return manager;
    },
    /** What the user `limited` has asked for, unless there are `apiserverFlags`. */
    lists: () => requestsIn(plane.requestLog, ['list']),
    writes: () => requestsIn(plane.requestLog, WRITING),
    /** Not of a borrowed API server. */
    pid: plane.pid,
    /** Kills the API server. Its etcd goes on. */
    async stop() {
      await plane.stop();
      client.disconnect();
    },
    resume: plane.resume,
    /** Copies etcd's data. Gives a function that restarts etcd and the API server on that copy. */
    async copyEtcd() {
      const copy = await plane.copyEtcd();
      return () => plane.restoreEtcd(copy).then(client.disconnect);
    },
    async close() {
      release();
      client.disconnect();
      for (const manager of managers) await manager.stop();
      await plane.close();
      home.remove();
    },
  };
}
