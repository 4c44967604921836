// The processes of the generated clusters, as one.
import { closeSync, openSync } from 'node:fs';
import { setPriority } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort, startProcess, writeKubeconfig } from '../../lab/index.js';

const HOST = fileURLToPath(new URL('host.js', import.meta.url));
const CLUSTERS_A_HOST = 250;
/** In a real fleet they run on other machines, so here they yield the processor to the rest. */
const NICENESS = 10;

async function startHost(stage, number, setting) {
  const [real] = stage.clusters;
  const listen = async () => ['--listen', `127.0.0.1:${await freePort()}`];
  const shared = ['--brokers', stage.kafka.address, '--all-contexts'];
  const flags = {
    watcher: [...shared, ...(await listen())],
    executor: [...shared, '--database-url', stage.postgres.url, ...(await listen())],
  };
  // The contexts name the real API server, which host.js never calls.
  const contexts = setting.names.map((name) => ({ ...real, name }));
  const log = join(stage.dir, `host-${number}.log`);
  const fd = openSync(log, 'a');
  const child = startProcess(process.execPath, [HOST, stage.file(`host-${number}.json`, { ...setting, flags })], {
    env: { ...stage.env, KUBECONFIG: writeKubeconfig(contexts, 'limited') },
    cwd: stage.dir,
    log,
    stdio: ['ignore', fd, fd, 'ipc'],
  });
  closeSync(fd);
  setPriority(child.pid, NICENESS);
  const waiting = new Map();
  let serial = 0;
  child.child.on('message', ({ id, answer }) => waiting.get(id)(answer));
  const ended = new Promise((resolve) => child.child.on('exit', resolve));
  const ask = (order, more) =>
    new Promise((resolve, reject) => {
      waiting.set(++serial, resolve);
      child.child.send({ id: serial, order, ...more }, () => {});
      void ended.then(() => reject(child.failure('has ended')));
    });
  return { pid: child.pid, ask };
}

/** Adds up the numbers, and joins the lists. */
const merged = (answers) =>
  answers.reduce((all, answer) =>
    Object.fromEntries(
      Object.entries(all).map(([key, value]) => [key, value.concat?.(answer[key]) ?? value + answer[key]]),
    ),
  );

/** `ask` gives an order of host.js to each. */
export async function startHosts(stage, { clusters, catalogue, census }) {
  const hosts = [];
  for (let first = 0; first < clusters; first += CLUSTERS_A_HOST) {
    const length = Math.min(CLUSTERS_A_HOST, clusters - first);
    const names = Array.from({ length }, (_, i) => `cluster-${first + i}`);
    hosts.push(await startHost(stage, hosts.length, { names, catalogue, census }));
  }
  return {
    pids: hosts.map(({ pid }) => pid),
    ask: async (order, more) => merged(await Promise.all(hosts.map(({ ask }) => ask(order, more)))),
  };
}
