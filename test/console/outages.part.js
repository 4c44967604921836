import { shows, violations } from './browser.js';
import { card, edge, main, page, stage, urlOf, visit } from './session.js';

test('a wrong link, a slow answer, a blind cluster and a stopped server each say so', async () => {
  await visit('plan?id=p-none');
  await shows(page.getByRole('alert'), 'There is no plan p-none');
  await visit('audit?since=yesterday');
  await shows(page.getByRole('alert'), /since: use a time/);

  const held = page.waitForRequest(/plans\/summaries/);
  await page.route(/plans\/summaries/, () => undefined);
  await page.goto(urlOf('plans?state=Done'));
  await held;
  await shows(main(), 'Loading…');
  await page.unrouteAll();

  await visit('');
  await edge.stop();
  await shows(card('Clusters'), /edge .*blind.*hub Healthy/i);
  expect(await violations(page)).toEqual([]);

  await stage.stop();
  await shows(page.getByRole('banner'), 'Not connected');
  await shows(card('Clusters'), /Gleaner does not answer.*This is how it was at.*hub Healthy/);
  expect(await violations(page)).toEqual([]);
});
