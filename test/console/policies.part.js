import { until } from '../lab/index.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import { TOKENS, button, card, hub, main, page, signedInAs, stage, visit } from './session.js';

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

test('a preview names what a change of mode would delete, and a replay puts the draft first', async () => {
  await hub.make('ConfigMap', 'sketch/lost', { labels: { sketch: 'nobody' } });
  const open = async (spec, link) => {
    const draft = JSON.stringify(policy('sketch', { strayMinAge: '0s', ...spec }, link), null, 1);
    await visit(`policy?${new URLSearchParams({ name: 'sketch', draft })}`);
    await until('the draft', async () => (await page.getByRole('textbox').inputValue()) === draft);
  };
  const [present, past] = [card('Against the present state'), card('Against the recorded history')];
  await stage.caughtUp([hub]);
  for (const [spec, outcome] of [
    [{ mode: 'Audit' }, /would delete nothing now.*sketch\/lost.*Only reported/],
    [{}, /After approval 1.*sketch\/lost.*needs approval because its owner was never seen/],
    [{ strays: 'Collect', grace: '5m' }, /Without approval 1.*sketch\/lost.*period of 5m\. .*Would be deleted/],
  ]) {
    await open(spec);
    await button('Preview').click();
    await shows(present, outcome);
  }
  await button('Replay').click();
  await shows(past, /own effect Would go 0 .*Would wait 1.*each plan would wait for.*Team nobody.*period of 5m/);
  expect(await violations(page)).toEqual([]);

  await open({}, { kind: 'Namespce', name: { label: 'absent' } });
  await shows(main(), /the kind Namespce; did you mean Namespace\? Line 17 It can be loaded, but has 1 warning/);
  await button('Replay').click();
  await shows(past, /Would go 0 .*The draft would have deleted nothing/);
});

test('the editor keeps what was typed, and asks before it discards', async () => {
  const tab = await signedInAs(TOKENS.viewer, 'policy?name=slow');
  const editor = tab.getByRole('textbox');
  const holds = (text) => until('the text', async () => (await editor.inputValue()) === text);
  const original = await editor.inputValue();
  const [first, second] = [`${original}# one\n`, `${original}# two\n`];
  await editor.fill(first);
  await visit('policies', tab);
  await tab.getByRole('link', { name: 'slow', exact: true }).click();
  await holds(first);
  await shows(main(tab), 'This is your draft from');
  await until('the URL to follow', () => tab.url().includes('draft='));
  await editor.fill(second);
  await tab.reload();
  await holds(second);

  await button('Discard changes', tab).click();
  await button('Keep it', tab).click();
  await until('the URL to follow', () => tab.url().includes('two'));
  // Typing in a colleague's draft overwrites nothing.
  await visit(`policy?${new URLSearchParams({ name: 'slow', draft: '# theirs' })}`, tab);
  await holds('# theirs');
  await editor.fill('# theirs, edited');
  await button('Discard changes', tab).click();
  await button('Discard', tab).click();
  await holds(original);
  await until('the URL to follow', () => !tab.url().includes('draft='));
  await tab.getByRole('link', { name: 'Open it' }).click();
  await holds(second);
  expect(await tab.getByRole('link', { name: 'Open it' }).count()).toBe(0);
  await tab.context().close();
});
