import { readFileSync } from 'node:fs';
import { until } from '../lab/index.js';
import { makeTeam } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import { HOSTILE, button, card, hub, main, objectView, page, stage, visit } from './session.js';

test("the audit has the command's filters and export, and checks the chain", async () => {
  await visit('audit');
  const { head } = await stage.get('audit/verify');
  await shows(card('Hash chain'), new RegExp(`Intact.*${head}`));
  await page.getByLabel('Action').selectOption('Approve');
  await until('two approvals', async () => (await page.locator('tbody tr').count()) === 2);
  await shows(main(), HOSTILE);
  const [download] = await Promise.all([page.waitForEvent('download'), button('Export CSV').click()]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(await stage.ok('audit', '--action', 'Approve', '-o', 'csv'));

  await page.getByLabel('An earlier head').fill('a'.repeat(64));
  await button('Check again').click();
  await shows(card('Hash chain'), 'Broken');
});

test("an owner's audit trail has the deletions that it caused, on the day or second that is asked for", async () => {
  const [team, dependent] = await makeTeam(hub, 'team', 'ochre', ['ConfigMap', 'ochre/paint']);
  await stage.owned(dependent);
  await hub.remove(team);
  await stage.plan(dependent, 'Done');
  await visit(objectView(team));
  await page.getByRole('link', { name: 'Audit trail' }).click();
  const deleted = /Deleted ConfigMap ochre\/paint/;
  await shows(main(), deleted);

  const printed = await page.locator('tbody time').first().innerText();
  const [since, upTo] = ['Since', 'Until'].map((name) => page.getByLabel(name, { exact: true }));
  await since.fill(printed);
  await upTo.fill('2020-01-01');
  await shows(page.getByRole('alert'), 'it is later than until');
  await upTo.fill(printed);
  await until('the error to go', async () => (await page.getByRole('alert').count()) === 0);
  await shows(main(), deleted);

  const day = printed.slice(0, 10);
  await button('Pick the last day').click();
  await page.keyboard.press('Escape');
  const [firstDay, lastDay] = await page.locator('input[type=date]').all();
  for (const picker of [firstDay, lastDay]) await picker.fill('2020-01-01');
  await shows(main(), 'No record matches');
  for (const picker of [lastDay, firstDay]) await picker.fill(day);
  await shows(main(), deleted);
  expect([await since.inputValue(), await upTo.inputValue(), await violations(page)]).toEqual([day, day, []]);

  const flags = ['--kind', 'team', '--name', 'ochre', '--with-dependents', '--since', day, '--until', day];
  expect(await stage.ok('audit', ...flags)).toMatch(/Deleted +hub +ConfigMap ochre\/paint/);
});
