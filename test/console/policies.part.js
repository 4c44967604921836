import { makeTeam, policy } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import { button, card, hub, main, page, stage, visit } from './session.js';

test('the editor points at a mistake, and previews a draft against the present and the past', async () => {
  await visit('policies');
  await page.getByRole('link', { name: 'team', exact: true }).click();
  const editor = page.getByRole('textbox');
  const text = await editor.inputValue();
  await editor.fill(text.replace('mode:', 'mdoe:'));
  await shows(main(), /mdoe.*mode/);
  await page.getByRole('button', { name: /^Line \d/ }).click();
  expect(await editor.evaluate(({ value, selectionStart }) => value.slice(selectionStart))).toMatch(/^mdoe/);

  await editor.fill(text.replace('spec:', 'spec:\n  strays: Ignore'));
  await shows(main(), 'Valid. In a preview it replaces team.');
  await page.reload();
  await button('Preview').click();
  await shows(card('Against the present state'), /Stray 106 → 0/);
  await button('Replay').click();
  await shows(card('Against the recorded history'), /Would be spared 1.*shop\/settings.*Would stay, but went/);
  expect(await violations(page)).toEqual([]);
  expect((await stage.list('findings', { verdict: 'Stray' })).length).toBe(106);
});

test("a draft's replay marks the deletions that its budget would have held", async () => {
  const [team, ...dependents] = await makeTeam(hub, 'team', 'grey', ['ConfigMap', 'grey/a'], ['ConfigMap', 'grey/b']);
  await stage.owned(...dependents);
  await hub.remove(team);
  await stage.plan(dependents[0], 'Done');
  const draft = JSON.stringify(policy('team', { strays: 'Ignore', budget: { deletions: 1 } }, { cluster: 'hub' }));
  await visit(`policy?${new URLSearchParams({ name: 'team', draft })}`);
  await button('Replay').click();
  await shows(
    card('Against the recorded history'),
    /grey\/a.*Needs approval It is over the policy's budget\. Goes, as it did/,
  );
  expect(await violations(page)).toEqual([]);
});
