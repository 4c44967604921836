import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from './api-client.js';
import { startEtcd } from './etcd.js';
import { accepts, despitePortRaces, freePort, LOOPBACK } from './ports.js';
import { cleanEnv, flags, startProcess, startServer } from './processes.js';
import { program } from './programs.js';
import { hold, holdFolder } from './resources.js';
import { until } from './waiting.js';

const secret = process.env.LAB_POOL_SECRET ?? randomUUID();

/** Every cluster of this process takes both. The user `limited` has no rights until a test binds it a role. */
export const TOKENS = { admin: `a${secret}`, limited: `l${secret}` };

export const WRITING = ['create', 'update', 'patch', 'delete', 'deletecollection'];

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
/** The API server makes these by itself, just after it is ready. */
const MADE_LAST = [
  '/api/v1/namespaces/default/services/kubernetes',
  '/api/v1/namespaces/kube-system/configmaps/kube-apiserver-legacy-service-account-token-tracking',
];
const ALL_KINDS = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

function writeCredentials(dir) {
  const [key, tokens] = [join(dir, 'service-accounts.key'), join(dir, 'tokens.csv')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(key, privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(tokens, `${TOKENS.admin},admin,admin,system:masters\n${TOKENS.limited},limited,limited\n`);
  return { 'service-account-key-file': key, 'service-account-signing-key-file': key, 'token-auth-file': tokens };
}

function logRequests(dir, log) {
  const file = join(dir, 'audit-policy.json');
  const rules = [{ level: 'Metadata', users: ['limited'], verbs: ['list', ...WRITING] }];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
  writeFileSync(file, JSON.stringify(policy));
  writeFileSync(log, '');
  return { 'audit-policy-file': file, 'audit-log-path': log };
}

/**
 * An etcd and a kube-apiserver. Without `apiserverFlags`, it logs the lists and writes of the user `limited` to the
 * file `requestLog`. Its functions take and give only JSON, so that the pool can call them for another process.
 */
export const startControlPlane = (apiserverFlags) =>
  despitePortRaces(async () => {
    const apiserverPath = await program('kube-apiserver');
    const folder = holdFolder();
    const dir = folder.path;
    const [data, requestLog] = [join(dir, 'etcd'), join(dir, 'requests.log')];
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
      ...(apiserverFlags ?? logRequests(dir, requestLog)),
    });
    let ca;
    async function serves(urls) {
      for (const url of urls) if ((await client.call('GET', url)).status !== 200) return false;
      return true;
    }
    const isReady = async () => {
      if (!(await accepts(port))) return false;
      ca ??= readFileSync(join(dir, 'apiserver.crt'), 'utf8');
      client ??= apiClient(port, ca, TOKENS.admin);
      return serves(['/readyz', ...SYSTEM_NAMESPACES.map((namespace) => `/api/v1/namespaces/${namespace}`)]);
    };
    const apiserver = await startServer(() => launch('apiserver', apiserverPath, args), isReady).catch(
      async (error) => {
        await close();
        throw error;
      },
    );

    async function stop() {
      await apiserver.stop();
      client.disconnect();
    }
    async function resume() {
      await etcd.resume();
      await apiserver.resume();
    }
    async function groups() {
      const [plain, aggregated] = [
        await client.call('GET', '/apis'),
        await client.call('GET', '/apis', undefined, ALL_KINDS),
      ];
      return [
        ...plain.body.groups.map(({ name }) => name),
        ...aggregated.body.items.map(({ metadata }) => metadata.name),
      ]
        .sort()
        .join();
    }
    let isAsNew;

    return {
      dir,
      port,
      ca,
      etcdUrl: etcd.url,
      requestLog,
      pid: apiserver.pid,
      stop,
      resume,
      /** Gives the path of the copy. */
      async copyEtcd() {
        const copy = join(dir, `etcd-${randomUUID()}`);
        await etcd.stop();
        cpSync(data, copy, { recursive: true });
        await resume();
        return copy;
      },
      async restoreEtcd(copy) {
        await stop();
        await etcd.stop();
        rmSync(data, { recursive: true });
        cpSync(copy, data, { recursive: true });
        await resume();
      },
      /** Notes the state that `reset` goes back to. */
      async snapshot() {
        await until("the API server's own objects", () => serves(MADE_LAST));
        const [writeBack, builtIn] = [await etcd.snapshot(), await groups()];
        isAsNew = async () => (await writeBack()) && (await groups()) === builtIn;
      },
      /** It writes to etcd itself, so no finalizer, webhook or terminating namespace stands in its way. */
      async reset() {
        await resume();
        await until('the control plane to be as new', isAsNew);
        writeFileSync(requestLog, '');
      },
      close,
    };
  });
