import { shows, violations } from './browser.js';
import { HOSTILE, button, decide, main, page, stage, visit } from './session.js';

test('pauses stack, and Resume ends only the one that it stands beside', async () => {
  await visit('');
  await shows(main(), /1 object deleted/);
  await button('Pause deletions').click();
  await page.getByRole('dialog').getByLabel('Cluster').selectOption('edge');
  await page.getByLabel('Reason').fill(HOSTILE);
  expect(await violations(page)).toEqual([]);
  await button('Pause').click();
  await shows(main(), /Deletions are paused in cluster edge\. By admin.*<img src=x/);
  expect((await stage.get('status')).pauses).toMatchObject([{ cluster: 'edge', reason: HOSTILE }]);

  await button('Pause deletions').click();
  await page.getByRole('dialog').getByLabel('Cluster').selectOption('edge');
  await page.getByLabel('Name (optional)').fill('upgrade');
  await page.getByLabel('Until').fill('tomorrow');
  await page.getByLabel('Reason').fill('new nodes');
  await button('Pause').click();
  await shows(page.getByRole('dialog'), 'use a time with its zone');
  await page.getByLabel('Until').fill('2h');
  await button('Pause').click();
  await shows(main(), /<img src=x.*new nodes pause-\w+, named upgrade, ends by itself at \d{4}-.* UTC/);

  await button('Resume').last().click();
  await shows(page.getByRole('dialog'), /new nodes.*These pauses stay: Paused in cluster edge.*<img src=x/);
  expect(await violations(page)).toEqual([]);
  await page.getByLabel('Reason').fill('done');
  await page.keyboard.press('Enter');
  await page.getByText('named upgrade').waitFor({ state: 'detached' });
  expect((await stage.get('status')).pauses).toMatchObject([{ reason: HOSTILE }]);
  await decide('Resume', 'Resume', 'all clear');
  await page.getByText('Deletions are paused').waitFor({ state: 'detached' });
  expect((await stage.get('status')).pauses).toEqual([]);
});
