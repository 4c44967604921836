import { until } from '../lab/index.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { settled, shows, violations } from './browser.js';
import { POLICIES, button, card, decide, edge, hub, main, page, stage, visit } from './session.js';

POLICIES.push(policy('undone', {}, { cluster: 'hub', backup: true }));

test('a plan shows a partial restore after a reload, then a whole one, and at last brings its owner back', async () => {
  const [team] = await makeTeam(hub, 'undone', 'undone');
  const labels = { undone: 'undone' };
  const made = [];
  for (const id of ['undone-a/first', 'undone-b/second']) made.push(await edge.make('ConfigMap', id, { labels }));
  await stage.owned(...made);
  await hub.remove(team);
  const { id } = await stage.plan(made[0], 'Done');
  await stage.collected(...made);

  const space = '/api/v1/namespaces/undone-b';
  const { body: terminating } = await edge.call('DELETE', space);
  await edge.call('PUT', `${space}/finalize`, { ...terminating, spec: { finalizers: [] } });
  await until('the Namespace to go', async () => (await edge.call('GET', space)).status === 404);

  await visit(`plan?id=${id}`);
  await button('Restore').click();
  const dialog = page.getByRole('dialog');
  await page.getByLabel('Reason').fill('a mistake');
  await page.getByLabel('Restore the owner first: Team.example.com undone in cluster hub').waitFor();
  expect(await violations(page)).toEqual([]);
  const sent = [];
  const count = (request) => request.method() === 'POST' && sent.push(request.url());
  page.on('request', count);
  // Both clicks come before React renders again.
  await button('Restore', dialog).evaluate((each) => [each.click(), each.click()]);
  await shows(dialog, /1 of 2 objects restored\. .*second Its Namespace undone-b does not exist/);
  page.off('request', count);
  expect(sent).toHaveLength(1);

  await page.reload();
  await settled(page);
  const rows = card('What went, in order');
  await shows(rows, /first admin restored it .* ago\. Restored/);
  await shows(rows, /second admin asked to restore it .*does not exist.* Deleted Restore failed/);
  await shows(main(), '1 of 2 objects restored.');
  expect(await violations(page)).toEqual([]);

  await edge.call('POST', '/api/v1/namespaces', { metadata: { name: 'undone-b' } });
  await decide('Restore', 'Restore', 'the Namespace is back');
  await shows(dialog, /Restore 1 object.*1 of 2 objects restored\. 1 already exists\./);
  await button('Close').click();
  await shows(main(), '2 of 2 objects restored.');
  expect([await button('Restore').count(), await rows.getByText('Deleted').count()]).toEqual([0, 0]);

  await decide('Restore the owner', 'Restore', 'and the Team');
  await shows(dialog, /1 of 3 objects restored\. 2 already exist\..*Team undone hub the owner Restored/);
  await button('Close').click();
  await shows(main(), /Its owner: Team undone hub Restored/);
  expect(await page.getByRole('button', { name: /^Restore/ }).count()).toBe(0);
  await stage.owned({ ...made[0], uid: (await edge.read(made[0])).metadata.uid });
});
