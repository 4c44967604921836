import { exists } from '../lab/index.js';
import { TEAM } from '../support/fixtures.js';
import { shows, tabTo, violations } from './browser.js';
import {
  HOSTILE,
  TOKENS,
  button,
  card,
  edge,
  hub,
  main,
  objectView,
  page,
  signedInAs,
  stage,
  urlOf,
  visit,
} from './session.js';

test('by keyboard: finds a stray, approves it, sees it go, moves the slider back and restores it', async () => {
  const press = async (locator) => {
    await tabTo(locator);
    await page.keyboard.press('Enter');
  };
  await visit('findings');
  await edge.make('ConfigMap', 'shop/other', { labels: { team: 'nobody' } });
  const stray = await edge.make('ConfigMap', 'shop/settings', { labels: { team: 'ghost' }, data: { colour: 'red' } });
  const plan = await stage.plan(stray, 'NeedsApproval/Stray');
  // The page shows them without a reload.
  await shows(main(), '2 findings in 2 groups');
  await page.keyboard.press('/');
  await page.keyboard.type('SETT');
  await shows(main(), /1 finding in 1 group.*Team ghost hub.*Stray ConfigMap shop\/settings edge It was never seen/);
  expect(page.url()).toBe(urlOf('findings?search=SETT'));

  await press(page.getByRole('link', { name: plan.id }));
  await shows(main(), /Needs approval.*Its owner was never seen\. These are strays.*What would go.*shop\/settings/);
  await press(button('Approve'));
  await page.keyboard.press('Enter');
  await page.keyboard.type(HOSTILE);
  expect(await exists(stray)).toBe(true);
  await page.keyboard.press('Enter');
  await shows(main(), /Done.*What went.*shop\/settings Deleted/);
  expect(await exists(stray)).toBe(false);
  expect(await stage.list('audit', { action: 'Approve' })).toMatchObject([{ actor: 'admin', reason: HOSTILE }]);

  await press(card('What went, in order').getByRole('link', { name: 'shop/settings' }));
  const self = page.locator('.node[aria-current]');
  await shows(self, 'Collected');
  await tabTo(page.getByRole('slider'));
  await page.keyboard.press('ArrowLeft');
  await shows(self, 'Live');
  await shows(card('Ownership'), /Just before it was deleted.*Stray.*ghost hub Never seen/);
  expect(page.url()).toMatch(/&at=\d{4}-/);

  await press(button('Restore'));
  await page.keyboard.type('it was wanted after all');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('dialog'), '1 of 1 object restored.');
  expect(await violations(page)).toEqual([]);
  expect((await edge.read(stray)).data).toEqual({ colour: 'red' });
  await page.keyboard.press('Escape');
  await shows(card('Timeline'), /Deleted.*Created.*incarnation 2/);
});

test("an object's graph crosses clusters, and its URL shows the same past in another browser", async () => {
  await Promise.all([hub.make(TEAM, 'red'), hub.make(TEAM, 'blue')]);
  const moved = await edge.make('ConfigMap', 'shop/moved', { labels: { team: 'red' }, annotations: { note: HOSTILE } });
  await stage.owned(moved);
  await edge.patch(moved, { metadata: { labels: { team: 'blue' } } });
  await visit(objectView(moved));
  await shows(page.locator('.graph'), /moved edge \/ shop Live Team blue hub Live$/);
  await shows(card('Timeline'), /Relabelled.*− label team = red \+ label team = blue/);
  await shows(card('Timeline'), `note = ${HOSTILE}`);
  expect(await main().locator('img, script').count()).toBe(0);

  const slider = await page.getByRole('slider').boundingBox();
  await page.mouse.click(slider.x + slider.width * 0.49, slider.y + slider.height / 2);
  await shows(page.locator('.graph'), /Team red hub Live$/);
  const other = await signedInAs(TOKENS.viewer, page.url().split('#/')[1]);
  await shows(other.locator('.graph'), /Team red hub Live$/);
  await other.context().close();
});
