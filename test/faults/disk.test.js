// `gleaner run`, while its disk loses power, fills up, or gets an older copy of the database.
import { dirname, join } from 'node:path';
import { makeTeam, policy } from '../e2e/fixtures.js';
import { openStage } from '../e2e/stage.js';
import { closeAll } from '../lab/index.js';
import { newDisk } from './disk.js';

let stage, main, disk, dataDir;
beforeAll(async () => {
  disk = newDisk();
  dataDir = join(disk.root, 'state', 'gleaner');
  stage = await openStage({ env: { ...disk.env, GLEANER_BACKUP_KEY: undefined } });
  [main] = stage.clusters;
  stage.setPolicies([policy('teams'), policy('slow', { grace: '1h' })]);
});
afterEach(() => stage.kill());
afterAll(closeAll);

const launch = () => stage.launch('run', '--data-dir', dataDir);
async function start() {
  launch();
  await stage.start();
}
const pauses = async () => (await stage.get('status')).pauses;

// The second round starts from files that nothing has synced, as those of a copy or of format 1 are.
test.each(['new', 'copied'])('a power cut loses nothing that a %s data folder had shown', async (name) => {
  disk.record(...(name === 'new' ? [] : [disk.root, dirname(dataDir), join(dataDir, 'backup.key')]));
  await start();
  const [owner, orphan] = await makeTeam(main, 'teams', name, ['ConfigMap', `${name}/gone`, { data: { word: name } }]);
  const [slowOwner, waiting] = await makeTeam(main, 'slow', `${name}-slow`, ['ConfigMap', `${name}/waiting`]);
  await stage.owned(orphan, waiting);
  await main.remove(owner);
  await stage.collected(orphan);
  const chain = await stage.get('audit/verify');
  await main.remove(slowOwner);
  const plan = await stage.plan(waiting, 'Waiting');
  await stage.kill();
  disk.cutPower();

  await start();
  expect(await stage.plan(waiting, 'Waiting')).toEqual(plan);
  expect([await stage.get('audit/verify'), await pauses()]).toEqual([chain, []]);
  await stage.ok('restore', '-n', name);
  expect((await main.read(orphan)).data).toEqual({ word: name });
  await stage.stop();
});
