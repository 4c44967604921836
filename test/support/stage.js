// Drives the built `gleaner` from outside, in either wiring. The lab's `closeAll` ends all that a stage started.
import { randomBytes } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as lab from '../lab/index.js';
import { prepareDataFolder } from '../lab/pglite.js';
import { execute, GLEANER, succeed } from './command.js';
import { CLUSTER_BINDING, TEAM } from './fixtures.js';
import { CANARY, observer } from './observer.js';

const SERVICES = { embedded: ['run'], fleet: ['planner', 'watcher', 'executor'] };
export const WIRINGS = Object.keys(SERVICES);

const RBAC = 'rbac.authorization.k8s.io';

/** A cluster that serves Teams. Gleaner is a user of its own there, and the API server logs its `lists` and `writes`. */
export async function stageCluster(name) {
  const cluster = await lab.startCluster(name);
  await cluster.make(CLUSTER_BINDING, 'stage', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'limited' }],
  });
  await cluster.define(TEAM, 'Cluster');
  return cluster;
}

/**
 * Starts the servers of a wiring, but not Gleaner. `clusters` holds names, or clusters from `stageCluster`.
 * `gleaner` is the command to drive, and `env` adds to its environment; undefined takes a variable away.
 */
export async function openStage({
  wiring = 'embedded',
  clusters: given = ['main'],
  gleaner = GLEANER,
  env: more,
} = {}) {
  const [kafka, postgres, ...clusters] = await Promise.all([
    wiring === 'fleet' ? lab.startKafka() : undefined,
    wiring === 'fleet' ? lab.startPostgres() : undefined,
    ...given.map((each) => (typeof each === 'string' ? stageCluster(each) : each)),
  ]);
  const dir = lab.tempDir();
  const [dataDir, policyFile] = [join(dir, 'data'), join(dir, 'policies.json')];
  // An installed or an earlier Gleaner makes its own database, as does any that is given another --data-dir.
  if (wiring === 'embedded' && gleaner === GLEANER) await prepareDataFolder(dataDir);
  const env = lab.cleanEnv({
    HOME: dir,
    KUBECONFIG: lab.writeKubeconfig(clusters, 'limited'),
    GLEANER_TOKEN: randomBytes(24).toString('hex'),
    GLEANER_BACKUP_KEY: randomBytes(32).toString('base64'),
    ...more,
  });
  const services = SERVICES[wiring];
  const addresses = {};
  for (const service of services) addresses[service] = `127.0.0.1:${await lab.freePort()}`;
  const urlOf = (service = services[0]) => `http://${addresses[service]}`;
  const orAll = (names) => (names.length > 0 ? names : services);

  /** Writes a file in one step, so that no reader sees half of it, and returns its path. */
  function file(name, content) {
    const path = join(dir, name);
    writeFileSync(`${path}.new`, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    renameSync(`${path}.new`, path);
    return path;
  }
  const setPolicies = (policies) =>
    file('policies.json', { apiVersion: 'v1', kind: 'List', items: [...policies, CANARY] });
  setPolicies([]);

  const [bus, database] = [
    ['--brokers', kafka?.address],
    ['--database-url', postgres?.url],
  ];
  const flags = {
    run: ['--all-contexts', '--policy', policyFile, '--data-dir', dataDir],
    planner: [...bus, ...database, '--policy', policyFile],
    watcher: [...bus, '--all-contexts'],
    executor: [...bus, ...database, '--all-contexts'],
  };
  const commandOf = (service, ...extra) => [
    ...gleaner,
    service,
    ...flags[service],
    '--listen',
    addresses[service],
    ...extra,
  ];

  const processes = {};
  /** Starts one service without waiting for it. */
  function launch(service, ...extra) {
    if (processes[service]?.running()) throw new Error(`${service} is running already`);
    const [command, ...args] = commandOf(service, ...extra);
    return (processes[service] = lab.startProcess(command, args, { env, cwd: dir, log: join(dir, `${service}.log`) }));
  }

  /** A GET, or with a `body` a POST. `token: null` sends none. */
  async function request(path, { service, token = env.GLEANER_TOKEN, body } = {}) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const post = body && {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { ...headers, 'content-type': 'application/json' },
    };
    const reply = await fetch(urlOf(service) + path, { headers, ...post, signal: AbortSignal.timeout(30_000) });
    const isJson = reply.headers.get('content-type')?.includes('json');
    return { status: reply.status, body: await (isJson ? reply.json() : reply.text()) };
  }

  /** Starts these services, or all, unless they are running, and waits until each is ready. */
  async function start(...names) {
    for (const service of orAll(names)) if (!processes[service]?.running()) launch(service);
    for (const service of orAll(names))
      await processes[service].ready(async () => (await request('/readyz', { service })).status === 200);
  }
  const signal = (name, names) => Promise.all(orAll(names).map((service) => processes[service]?.stop(name)));

  /** An argument that is an object holds options: `input`, `ms`, and `env` to add. */
  const invoke =
    (how) =>
    (...words) => {
      const options = words.find((word) => typeof word === 'object') ?? {};
      const args = words.filter((word) => typeof word === 'string');
      return how([...gleaner, ...args], {
        cwd: dir,
        ...options,
        env: { ...env, GLEANER_SERVER: urlOf(), ...options.env },
      });
    };
  const json = async (...words) => JSON.parse(await invoke(succeed)(...words, '-o', 'json'));

  return {
    wiring,
    services,
    clusters,
    kafka,
    postgres,
    dir,
    dataDir,
    policyFile,
    env,
    processes,
    urlOf,
    commandOf,
    file,
    setPolicies,
    launch,
    start,
    /** SIGTERM for these services, or all. It gives their exit statuses. */
    stop: (...names) => signal('SIGTERM', names),
    kill: (...names) => signal('SIGKILL', names),
    /** What these services, or all, have printed in all their runs. */
    logs: (...names) =>
      orAll(names)
        .map((service) => processes[service]?.output() ?? '')
        .join(''),
    /** Gives `{status, stdout, stderr}`. */
    cli: invoke(execute),
    /** Gives the standard output of a command that must succeed. */
    ok: invoke(succeed),
    json,
    items: async (...words) => (await json(...words)).items,
    request,
    ...observer(request, clusters),
  };
}
