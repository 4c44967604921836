import { exists, until } from '../lab/index.js';
import { TEAM, makeMany } from '../support/fixtures.js';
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
  await shows(card('Timeline'), /Created.*incarnation 2.*Deleted/);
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

test('a past graph lists the dependents that it has no room for, as they were', async () => {
  const team = await hub.make(TEAM, 'crowd');
  const maps = [];
  await makeMany(23, async (n) =>
    maps.push(await edge.make('ConfigMap', `crowd/m${n}`, { labels: { team: 'crowd' } })),
  );
  await stage.owned(...maps);
  const at = new Date().toISOString();
  await Promise.all(maps.map((map) => edge.remove(map)));
  await until(
    'the graph to be empty',
    async () => (await stage.get('tree', { kind: TEAM, name: 'crowd' })).edges.length === 0,
  );

  await visit(`${objectView(team)}&at=${at}`);
  await page.getByRole('link', { name: '3 more dependents' }).click();
  await page.reload();
  const all = card('All dependents, at that time');
  await shows(all, 'crowd/m22 edge Live policy team Owned');
  expect(
    await all
      .getByRole('row')
      .filter({ hasText: /Live.*Owned/ })
      .count(),
  ).toBe(23);
  expect(await violations(page)).toEqual([]);
  await all.getByRole('link', { name: 'crowd/m22' }).click();
  await shows(page.locator('.node[aria-current]'), /m22.*Live/);
});

test('a long timeline starts with the newest event, and the slider still reaches the first', async () => {
  const busy = await edge.make('ConfigMap', 'busy/counter');
  for (let n = 1; n <= 210; n++) await edge.patch(busy, { metadata: { labels: { n: String(n) } } });
  await visit(objectView(busy));
  await shows(card('Timeline').getByRole('listitem').first(), '+ label n = 210');
  await page.getByRole('link', { name: 'Earlier events' }).click();
  await shows(card('Timeline'), /^Timeline Relabelled [^+]*\+ label n = 10 .*Created/);
  expect(await card('Timeline').getByRole('listitem').count()).toBe(11);

  const [created] = (await stage.get('history', { kind: 'ConfigMap', name: 'counter', limit: 1 })).items;
  await page.getByRole('slider').press('Home');
  await shows(card('Ownership'), `First seen ${created.time.slice(0, 23).replace('T', ' ')}`);
});

test('an address that can mean several objects offers a link to each', async () => {
  await Promise.all([
    hub.make('ConfigMap', 'left/twin'),
    edge.make('ConfigMap', 'right/twin'),
    edge.make('ConfigMap', 'left/twins'),
  ]);
  await until('all to be recorded', async () => (await stage.list('search', { text: 'twin' })).length === 3);
  await visit('object?kind=cm&name=twin');
  await shows(main(), 'Several objects have this name');
  expect((await main().getByRole('link').allInnerTexts()).sort()).toEqual([
    'ConfigMap left/twin',
    'ConfigMap right/twin',
  ]);
  await page.getByRole('link', { name: 'right/twin' }).click();
  await shows(page.locator('.node[aria-current]'), 'twin edge / right Live');
});
