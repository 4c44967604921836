import { until } from '../lab/index.js';
import { shows, violations } from './browser.js';
import { button, card, edge, main, page, stage, urlOf, visit } from './session.js';

test('a screen waits for its slowest panel, and says within seconds that it is stale', async () => {
  await visit('');
  await shows(page.getByRole('banner'), 'Live');
  const held = [];
  await page.route(/\/freed/, (route) => void held.push(route), { times: 2 });
  await until('a request to hang', () => held.length === 1);
  await stage.request('/api/v1/pause', { body: { reason: 'while it hangs' } });
  await shows(page.getByRole('banner'), 'Stale');
  await shows(main(), /^Gleaner is not answering\. This is how it was at \d{4}-.*may be out of date/);
  await button('Try again').click();
  await until('the next request to hang', () => held.length === 2);
  expect(await main().innerText()).not.toMatch(/up to date|while it hangs/);

  await held[1].continue();
  await shows(main(), /^Deletions are paused.*while it hangs/);
  await shows(page.getByRole('banner'), 'Live');
  await stage.request('/api/v1/resume', { body: {} });
});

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

  const far = await edge.make('ConfigMap', 'far/away', { labels: { team: 'faraway' } });
  const { id } = await stage.plan(far, 'NeedsApproval');
  await visit('');
  await edge.stop();
  await shows(card('Clusters'), /edge .*blind.*hub Healthy/i);
  await stage.request('/api/v1/plans/approve', { body: { plans: [{ id }] } });
  await shows(card('Failing plans that need a person'), /Team faraway hub 1 object in edge.*(blind|cannot reach)/);
  expect(await violations(page)).toEqual([]);

  await stage.stop();
  await shows(page.getByRole('banner'), 'Not connected');
  await shows(card('Clusters'), /Gleaner does not answer.*This is how it was at.*hub Healthy/);
  expect(await violations(page)).toEqual([]);
});
