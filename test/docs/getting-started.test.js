// Runs the commands of docs/getting-started.md, and compares what they print with what the page shows.
import { closeAll, startCluster } from '../lab/index.js';
import { follow, openShell, stepsOf } from './transcript.js';

const STEPS = stepsOf('docs/getting-started.md');

afterAll(closeAll);

test('the commands of the getting-started page print what it shows', async () => {
  const cluster = await startCluster('demo');
  await cluster.startControllers('namespace');
  const shell = await openShell(cluster);
  await follow(shell, STEPS);
  expect(await shell.type('kubectl get clusterrole red-reader')).toMatchObject({ status: 0 });
  expect((await shell.type('kubectl get clusterrole red-deployer')).stdout).toContain('NotFound');
});

test("the README's scan is the start of the one on the getting-started page", () => {
  const scanIn = (steps) => steps.find(({ command }) => command === 'gleaner scan').output;
  const [shown] = scanIn(stepsOf('README.md')).split('…');
  expect(shown).toContain('Stray');
  expect(scanIn(STEPS).slice(0, shown.length)).toBe(shown);
});
