// The last test prunes the whole log, so this part comes after all that look into the past.
import { join } from 'node:path';
import { openEmbedded, pruneLog } from '#store';
import { until } from '../lab/index.js';
import { makeTeam } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import { HOSTILE, card, hub, main, objectView, page, stage, startGleaner, visit } from './session.js';

const box = () => page.getByRole('combobox', { name: 'Find an object' });
const suggestions = () => page.getByRole('search', { name: 'All objects' });

/** Has Gleaner delete a Namespace that holds a Role, and removes that as Kubernetes' namespace controller would. */
async function collectNamespace(name, roleName) {
  const [team, space] = await makeTeam(hub, 'whole', name, ['Namespace', name]);
  const role = await hub.make('Role.rbac.authorization.k8s.io', `${name}/${roleName}`);
  await stage.owned(space);
  await hub.remove(team);
  await stage.request('/api/v1/plans/approve', {
    body: { plans: [{ id: (await stage.plan(space, 'NeedsApproval')).id }] },
  });
  await until('its deletion', async () => (await stage.trail(space)).some(({ outcome }) => outcome === 'Deleted'));
  await hub.remove(role);
  await until('the Role to be gone', async () => (await stage.list('search', { text: role.uid }))[0]?.state === 'Gone');
}

test('the search box leads by keyboard to an object that went with its Namespace', async () => {
  await collectNamespace('bazaar', 'Stall_keeper');
  expect(await stage.ok('search', 'role', 'bazaar/stall')).toMatch(/\nhub +Role +bazaar\/Stall_keeper +Gone +\d{4}-/);

  await visit('plans');
  await page.keyboard.press('Control+k');
  await page.keyboard.type('L_KEEP');
  await shows(suggestions(), '1 object Role bazaar/Stall_keeper hub Gone Show all results');
  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('ArrowDown');
  await shows(page.getByRole('option', { selected: true }), 'Stall_keeper');
  expect(await violations(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await shows(main(), /Stall_keeper.*Namespace bazaar.*Restore/);
  expect(await page.getByRole('alert').count()).toBe(0);

  await box().fill(HOSTILE);
  await shows(suggestions(), 'No recorded object matches');
  await page.keyboard.press('Escape');
  expect(await page.getByRole('listbox').count()).toBe(0);
  await box().fill('Team bazaar');
  await page.keyboard.press('Enter');
  await shows(main(), /Search.*Team bazaar hub Gone \d{4}-.* \d{4}-/);
  expect(await violations(page)).toEqual([]);
});

test('after pruning, a page says what is missing, and what only the trail or a backup knows is still found', async () => {
  await collectNamespace('cellar', 'vintner');
  const [team, lost] = await makeTeam(hub, 'team', 'ancient', ['ConfigMap', 'attic/relic']);
  const kept = await hub.make('ConfigMap', 'attic/heirloom', { labels: { age: 'young' } });
  await stage.owned(lost);
  const at = new Date().toISOString();
  await hub.patch(kept, { metadata: { labels: { age: 'old' } } });
  await hub.remove(team);
  await stage.collected(lost);
  await stage.caughtUp([hub]);
  await page.goto('about:blank');
  await stage.stop();
  const database = await openEmbedded(join(stage.dataDir, 'database'));
  await pruneLog(database, 0).finally(() => database.close());
  await startGleaner();

  await visit(objectView(kept));
  await shows(card('Timeline'), /Relabelled.*Events from before \d{4}-.* were pruned/);
  expect(await card('Timeline').innerText()).not.toContain('Created');
  await page.getByRole('slider').press('Home');
  await shows(card('Ownership'), /The oldest event that is kept.*heirloom hub \/ attic Live/);
  await page.waitForURL(/&at=/);
  await visit(`${objectView(kept)}&at=${at}`);
  await shows(card('Ownership').getByRole('alert'), /The events before \d{4}-.* were pruned/);
  await card('Ownership').getByRole('button', { name: 'Now' }).click();
  await shows(page.locator('.graph'), 'heirloom hub / attic Live');

  await box().fill('attic/rel');
  await page.getByRole('option', { name: /attic\/relic.*Gone/ }).click();
  await shows(main(), /relic.*Team\S* ancient.*Restore.*No events The events before \d{4}-.* were pruned/);
  expect(await page.getByRole('alert').count()).toBe(0);
  expect(await violations(page)).toEqual([]);

  await box().fill('vintner');
  await page.getByRole('option', { name: /cellar\/vintner.*Gone/ }).click();
  await shows(main(), /vintner.*Namespace cellar.*Restore.*No events/);
  expect(await page.getByRole('alert').count()).toBe(0);
});
