import { until } from '../lab/index.js';
import { makeMany } from '../support/fixtures.js';
import { shows } from './browser.js';
import { edge, main, page, urlOf, visit } from './session.js';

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

test('Back changes a filter that has the focus, and drops what was being typed', async () => {
  await visit('findings?search=first');
  await visit('findings?search=second');
  const field = main().getByLabel('Search');
  await field.fill('third');
  await until('the address to follow', () => page.url() === urlOf('findings?search=third'));
  await field.fill('fourth');
  await page.goBack();
  await until('the field to follow', async () => (await field.inputValue()) === 'first');
  await field.blur();
  expect(page.url()).toBe(urlOf('findings?search=first'));
});
