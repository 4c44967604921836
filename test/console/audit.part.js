import { readFileSync } from 'node:fs';
import { until } from '../lab/index.js';
import { shows } from './browser.js';
import { HOSTILE, button, card, main, page, stage, visit } from './session.js';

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
