import { until } from '../lab/index.js';
import { makeMany } from '../support/fixtures.js';
import { shows } from './browser.js';
import { edge, main, page, visit } from './session.js';

test('a large group is drawn a page at a time', async () => {
  await makeMany(105, (i) => edge.make('ConfigMap', `shop/many-${i}`, { labels: { team: 'horde' } }));
  await visit('findings?owner=horde');
  await shows(main(), '105 findings in 1 group');
  const rows = page.locator('tbody tr');
  expect(await rows.count()).toBe(5);
  const seen = new Set();
  for (const [name, count] of [
    ['Show all 105', 100],
    ['Next page', 5],
  ]) {
    await page.getByRole('link', { name }).click();
    await until(`${count} rows`, async () => (await rows.count()) === count);
    for (const row of await rows.allInnerTexts()) seen.add(/many-\d+/.exec(row)[0]);
  }
  expect(seen.size).toBe(105);
});
