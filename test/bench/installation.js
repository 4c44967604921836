// The built `gleaner` on a cluster, or on a list of them, with a database and topics of its own.
import { deepStrictEqual } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEmbedded, openServer } from '#store';
import { GLEANER } from '../support/command.js';
import * as lab from '../lab/index.js';

const LONGEST_START_MS = 600_000;
export const LONGEST_SYNC_MS = 900_000;
/** A status counts all findings, so it is asked for no sooner than this pace could have ended the work. */
const MOST_JUDGED_A_MS = 30;

/** `wiring` is 'embedded' or 'fleet'. Without a `policy`, the default packs apply. */
export async function install(wiring, clusters, policy) {
  const [kafka, postgres] = wiring === 'fleet' ? await Promise.all([lab.startKafka(), lab.startPostgres()]) : [];
  const dir = lab.tempDir();
  const [dataDir, policyFile] = [join(dir, 'data'), join(dir, 'policy.json')];
  if (policy) writeFileSync(policyFile, JSON.stringify(policy));
  const policies = policy ? ['--policy', policyFile] : [];
  const [bus, database] = [
    ['--brokers', kafka?.address],
    ['--database-url', postgres?.url],
  ];
  const contexts = Array.isArray(clusters) ? ['--all-contexts'] : [];
  const flags =
    wiring === 'fleet'
      ? {
          planner: [...bus, ...database, ...policies],
          executor: [...bus, ...database, ...contexts],
          watcher: [...bus, ...contexts],
        }
      : { run: ['--data-dir', dataDir, ...policies, ...contexts] };
  const env = lab.cleanEnv({
    HOME: dir,
    KUBECONFIG: lab.writeKubeconfig([clusters].flat(), 'limited'),
    GLEANER_TOKEN: randomBytes(24).toString('hex'),
    GLEANER_BACKUP_KEY: randomBytes(32).toString('base64'),
  });
  const [processes, addresses] = [{}, {}];
  const get = (service, path) =>
    fetch(`http://${addresses[service]}${path}`, { headers: { authorization: `Bearer ${env.GLEANER_TOKEN}` } });

  async function launch(service) {
    addresses[service] = `127.0.0.1:${await lab.freePort()}`;
    const [command, ...args] = [...GLEANER, service, ...flags[service], '--listen', addresses[service]];
    const child = (processes[service] = lab.startProcess(command, args, { env, cwd: dir }));
    // It says so once, and reading its log costs it nothing.
    await child.ready(() => /"ready"/.test(child.output()), LONGEST_START_MS);
  }
  const stop = (signal) => Promise.all(Object.values(processes).map((child) => child.stop(signal)));

  return {
    processes,
    /** The watcher comes last, so that no other's start falls into its first lists. It has listed when this returns. */
    async start() {
      const services = Object.keys(flags);
      await Promise.all(services.slice(0, -1).map(launch));
      await launch(services.at(-1));
    },
    stop: () => stop('SIGTERM'),
    async status() {
      for (const child of Object.values(processes)) if (!child.running()) throw child.failure('has ended');
      const reply = await get(Object.keys(flags)[0], '/api/v1/status');
      if (!reply.ok) throw new Error(`the status answered ${reply.status}: ${await reply.text()}`);
      return reply.json();
    },
    /** Asks its database. Stop it first. */
    async rows(text) {
      const store = await (postgres ? openServer(postgres.url) : openEmbedded(join(dataDir, 'database')));
      return store.read((sql) => sql.rows(text)).finally(() => store.close());
    },
    async remove() {
      await stop('SIGKILL');
      await Promise.all([kafka?.close(), postgres?.close()]);
    },
  };
}

/** Whether every stream is in sight, and nothing is left to take in or to judge. */
export const isSettled = ({ clusters, lag }) =>
  clusters.length > 0 &&
  clusters.every(({ blind, streams }) => !blind && streams.length > 0 && streams.every((stream) => !stream.blind)) &&
  lag.messages + lag.keys + lag.objects === 0;

export const sum = (counts) => Object.values(counts).reduce((all, count) => all + count, 0);

/** Waits until the first policy has as many `Owned` and `Stray` findings as expected. */
export async function judged(gleaner, expected) {
  for (const deadline = performance.now() + LONGEST_SYNC_MS; ;) {
    const status = await gleaner.status();
    const findings = status.policies[0]?.findings ?? {};
    const left = sum(expected) - sum(findings);
    if (left <= 0 && isSettled(status)) return deepStrictEqual({ Owned: 0, Stray: 0, ...findings }, expected);
    if (performance.now() > deadline) throw new Error(`the sync has not ended: ${JSON.stringify(status)}`);
    await lab.sleep(Math.max(200, left / MOST_JUDGED_A_MS));
  }
}
