import { TEAM, policy } from '../support/fixtures.js';
import { shows } from './browser.js';
import { ACCOUNTS, POLICIES, button, card, decide, hub, main, signedInAs, stage, visit } from './session.js';

const [MILL, EDGE] = ['mill-0123456789abcdef', 'edge-0123456789abcdef'];
ACCOUNTS.push(
  { name: 'mill', role: 'admin', token: MILL, namespaces: ['mill-*'] },
  { name: 'edge', role: 'approver', token: EDGE, clusters: ['edge'] },
);
POLICIES.push(policy('joint', { mode: 'Approve', dependents: { kinds: ['ConfigMap'] } }));

test('a team is told what its scope leaves out, and is offered nothing that needs more', async () => {
  const team = await hub.make(TEAM, 'joint');
  const labels = { joint: 'joint' };
  const made = [
    await hub.make('ConfigMap', 'mill-1/flour', { labels }),
    await hub.make('ConfigMap', 'dairy/milk', { labels }),
  ];
  await stage.owned(...made);
  await hub.remove(team);
  const [{ id }] = await Promise.all(made.map((each) => stage.plan(each, 'NeedsApproval')));

  const tab = await signedInAs(MILL, '');
  await shows(tab.getByRole('banner'), 'mill · admin of namespaces mill-*');
  await shows(main(tab), 'Counts are limited to your scope: namespaces mill-*');
  expect(await button('Pause deletions', tab).count()).toBe(0);
  await visit('plans', tab);
  await shows(main(tab), new RegExp(`${id}.*Partly outside your scope`));
  expect(await tab.getByRole('checkbox').count()).toBe(0);
  await visit(`plan?id=${id}`, tab);
  await shows(main(tab), /only a part of this plan\. 1 object is outside your scope.*mill-1\/flour/);
  expect(await main(tab).innerText()).not.toMatch(/dairy|milk/);
  expect([await button('Approve', tab).count(), await button('Reject', tab).count()]).toEqual([0, 0]);
  await visit('policy?name=joint', tab);
  await button('Preview', tab).click();
  await shows(card('Against the present state', tab), 'This covers only your scope: namespaces mill-*');
  await tab.context().close();
  await stage.request('/api/v1/plans/reject', { body: { plans: [{ id }] } });
});

test("someone with one cluster pauses that, and is not offered to end everyone's pause", async () => {
  const { pause } = (await stage.request('/api/v1/pause', { body: { name: 'wide' } })).body;
  const tab = await signedInAs(EDGE, '');
  await shows(main(tab), 'Deletions are paused everywhere');
  expect(await button('Resume', tab).count()).toBe(0);
  await decide('Pause deletions', 'Pause', 'moving', tab);
  await shows(main(tab), 'Deletions are paused in cluster edge');
  await stage.request('/api/v1/resume', { body: { id: pause.id } });
  await decide('Resume', 'Resume', 'moved', tab);
  await shows(main(tab), /^(?!.*Deletions are paused)/);
  await tab.context().close();
});
