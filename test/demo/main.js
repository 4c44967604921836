// `npm run demo`: Gleaner cleans up after a deleted KubeZoo tenant, on a throwaway control plane.
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { GLEANER, succeed } from '../e2e/command.js';
import { enforced } from '../e2e/fixtures.js';
import { cleanEnv, closeAll, program, startCluster, startProcess, tempDir, until } from '../lab/index.js';
import { LEAVING, makeCast, STAYING } from './cast.js';
import { curtain, during, folded, heading, say, styled, table } from './screen.js';

const LONGEST_WAIT_MS = 120_000;
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];

const cellsOf = ({ kind, namespace, name }) => [kind.split('.')[0], namespace ? `${namespace}/${name}` : name];
const prompt = (command) => say(styled('cyan', `$ ${command}`));

/** The real command, with a home of its own, so that it finds neither the user's clusters nor their data. */
function gleanerFor(cluster) {
  const dir = tempDir();
  const options = { cwd: dir, env: cleanEnv({ HOME: dir, KUBECONFIG: cluster.kubeconfig }) };
  const ask = (command) => succeed([...GLEANER, ...command.split(' ')], options);
  const items = async (command) => JSON.parse(await ask(`${command} -o json`)).items;
  return {
    items,
    async show(command, columns) {
      const output = await during(`gleaner ${command}`, () => ask(command));
      prompt(`gleaner ${command}${columns ? '    # grouped by WHY, to fit' : ''}`);
      if (columns) folded(output.trimEnd(), columns);
      else say(output.trimEnd());
    },
    async start() {
      const policies = (await items('pack show kubezoo')).map(enforced);
      writeFileSync(join(dir, 'kubezoo.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items: policies }));
      const [node, main] = GLEANER;
      const run = startProcess(node, [main, 'run', '--policy', 'kubezoo.json', '--listen', '127.0.0.1:0'], options);
      await run.ready(() => run.output().includes('"msg":"ready"'));
    },
  };
}

async function play() {
  heading('1. A throwaway cluster with two KubeZoo tenants');
  // Fetching shows its own progress.
  for (const name of PROGRAMS) await program(name);
  const cluster = await during('starting etcd and kube-apiserver', () => startCluster('demo'));
  await during('starting the namespace controller', () => cluster.startControllers('namespace'));
  const { tenant, objects } = await during('making the tenants and their objects', () => makeCast(cluster));
  say(`${LEAVING} and ${STAYING} own what has their id before its name. No ownerReference says so,`);
  say('so Kubernetes would leave it all behind.\n');
  table(objects.map((object) => [...cellsOf(object), styled('dim', object.note)]));

  heading('2. Gleaner watches, with the kubezoo pack set to Enforce and no grace period');
  const gleaner = gleanerFor(cluster);
  const leaks = objects.filter((object) => object.tenant === LEAVING);
  prompt('gleaner run --policy kubezoo.json &');
  await during('making its database, and listing the cluster', async () => {
    await gleaner.start();
    const isJudged = async () => {
      const judged = (await gleaner.items('findings --all -o wide')).map(({ object }) => object.uid);
      return objects.every(({ namespace, uid }) => namespace || judged.includes(uid));
    };
    await until('the first verdicts', isJudged, LONGEST_WAIT_MS);
  });
  await gleaner.show('status');

  heading(`3. The tenant ${LEAVING} is deleted`);
  prompt(`kubectl delete tenant ${tenant.name}`);
  say(cluster.kubectl(['delete', 'tenant', tenant.name]).trimEnd());
  const isDone = async () => (await gleaner.items(`plans --owner ${LEAVING} --state Done`)).length > 0;
  await during('Gleaner backs up, proves and deletes', () => until('the plan', isDone, LONGEST_WAIT_MS));
  const isGone = async ({ url }) => (await cluster.call('GET', url)).status === 404;
  await during('Kubernetes empties the Namespace', async () => {
    for (const leak of leaks) await until(`${leak.name} to go`, () => isGone(leak), LONGEST_WAIT_MS);
  });

  heading('4. What went: each was backed up, and proved an orphan by a live read, first');
  await gleaner.show('audit --outcome Deleted -o wide', ['OUTCOME', 'OBJECT']);
  say();
  await gleaner.show('audit verify');

  heading('5. What stayed, and why');
  await gleaner.show('findings --all -o wide', ['VERDICT', 'REASON', 'NAME', 'KIND']);
  say('\nGleaner never saw a tenant called calico, so only a person can have that Namespace deleted.');

  heading('6. What the cluster itself says now');
  const rows = [];
  for (const object of objects) {
    const gone = await isGone(object);
    if (gone !== leaks.includes(object)) throw new Error(`${cellsOf(object).join(' ')} should have stayed`);
    rows.push([
      gone ? styled('red', 'gone ') : styled('green', 'there'),
      ...cellsOf(object),
      styled('dim', object.note),
    ]);
  }
  table(rows);
  say('\nTo look for leaks in your own cluster, without changing it: node dist/apps/cli/src/main.js scan');
}

const interruption = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => resolve(128 + constants.signals[signal]));
  // The reader has seen enough, as with `| head`.
  process.stdout.on('error', () => resolve(128 + constants.signals.SIGPIPE));
});
const ending = await Promise.race([
  interruption,
  play().then(
    () => 0,
    (error) => error,
  ),
]);
curtain();
await closeAll();
if (typeof ending !== 'number') process.stderr.write(`\nThe demo failed: ${ending.message}\n`);
process.stderr.write('\nThe throwaway cluster and its files are removed.\n');
process.exit(typeof ending === 'number' ? ending : 1);
