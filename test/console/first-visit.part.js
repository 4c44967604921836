import { openTab, shows, violations } from './browser.js';
import { browser, main, stage, urlOf, visit } from './session.js';

test('the link that run prints signs in once, and shows no lasting secret', async () => {
  const [link] = /http:[^"]+sign-in[^"]+/.exec(stage.logs());
  const { page, faults } = await openTab(browser, stage.urlOf());
  await page.goto(link);
  await shows(
    main(page),
    /Overview.*Nothing waits for you.*Nothing was deleted.*No findings yet.*edge Healthy.*hub Healthy/,
  );
  expect(page.url()).toBe(urlOf(''));
  expect(stage.logs()).not.toContain(stage.env.GLEANER_TOKEN);
  expect((await stage.request('/api/v1/whoami', { token: link.split('=')[1] })).status).toBe(401);

  await page.goto(link);
  await shows(page.getByRole('alert'), 'one from a log works once');
  expect(await violations(page)).toEqual([]);
  // The spent link has signed nobody out.
  await visit('findings', page);
  await shows(main(page), 'Nothing is left behind');
  expect(faults).toEqual([]);
  await page.context().close();
});
