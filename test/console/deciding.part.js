import { exists, until } from '../lab/index.js';
import { TEAM, makeTeam, policy } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import { POLICIES, TOKENS, button, card, decide, edge, hub, main, page, signedInAs, stage, visit } from './session.js';

const ADMISSION = 'admissionregistration.k8s.io';

POLICIES.push(
  policy(
    'asks',
    { mode: 'Approve', grace: '1h', dependents: { kinds: ['ConfigMap', 'Namespace'] } },
    { cluster: 'hub' },
  ),
);

/** Deletes a new Team, and gives the plan for each dependent. */
async function lose(policyName, name, state, ...dependents) {
  const team = await hub.make(TEAM, name);
  const made = [];
  for (const [cluster, kind, id] of dependents)
    made.push(await cluster.make(kind, id, { labels: { [policyName]: name } }));
  await stage.owned(...made);
  await hub.remove(team);
  return Promise.all(made.map((object) => stage.plan(object, state)));
}
const asking = (name, ...dependents) => lose('asks', name, 'NeedsApproval', ...dependents);
const statesOf = (plans) => Promise.all(plans.map(async ({ id }) => (await stage.get(`plans/${id}`)).state));
const dialog = () => page.getByRole('dialog');

test('two people decide one plan: each sees what the other did, and the latest decision stands at the top', async () => {
  const [{ id }] = await asking('teal', [hub, 'ConfigMap', 'teal/a']);
  const colleague = await signedInAs(TOKENS.approver, `plan?id=${id}`);
  await visit(`plan?id=${id}`);
  await button('Approve').click();
  await decide('Approve', 'Approve', 'ticket 7', colleague);
  await shows(dialog(), /has just been approved a-approver approved it.*ticket 7.*You have approved nothing/);
  await button('Close').click();
  await shows(main(), /a-approver approved it at .* UTC, saying "ticket 7"\. It goes ahead/);

  await decide('Reject', 'Reject', 'wrong ticket');
  await shows(main(colleague).locator('.notice'), /^admin rejected it at .* UTC, saying "wrong ticket"\. [^.]*\.$/);
  expect(await main(colleague).locator('.facts').first().innerText()).not.toMatch(/approve/i);
  expect((await stage.list('audit', { plan: id })).map(({ action }) => action)).toEqual(['Approve', 'Reject']);
  expect(await stage.ok('plans', '--plan', id, '-o', 'wide')).toMatch(
    /^(?![^]*a-approver)[^]*decision: admin rejected/,
  );
  await colleague.context().close();
});

test("in a fleet, one owner's loss is a plan in each cluster, and only the chosen ones are decided", async () => {
  const plans = await asking('plum', [hub, 'ConfigMap', 'plum/near'], [edge, 'ConfigMap', 'plum/far']);
  await visit('plans?namespace=plum&cluster=edge');
  await shows(page.locator('tbody tr'), new RegExp(`^ ?${plans[1].id} Needs approval Team plum hub .* edge 1 [^-]*$`));
  await visit('plans?namespace=plum');
  await page.getByLabel(`Choose plan ${plans[0].id}`).waitFor();
  await page.getByLabel('Choose all').check();
  // A plan that comes after the choice is no part of it.
  const [late] = await asking('fig', [edge, 'ConfigMap', 'plum/late']);
  await shows(main(), late.id);
  await button('Approve 2').click();
  for (const part of [/in edge.*plum\/far/, /in hub.*plum\/near/, /This deletes 2 objects in 2 plans/])
    await shows(dialog(), part);
  expect(await violations(page)).toEqual([]);
  await page.getByLabel('Reason').fill('both gone');
  await button('Approve', dialog()).dblclick();
  await dialog().waitFor({ state: 'detached' });
  expect(await statesOf([...plans, late])).toEqual(['Waiting', 'Waiting', 'NeedsApproval']);

  for (const { id } of [plans[1], late]) await page.getByLabel(`Choose plan ${id}`).check();
  await decide('Reject 2', 'Reject', 'edge keeps them');
  await dialog().waitFor({ state: 'detached' });
  await page.getByLabel(`Choose plan ${plans[0].id}`).check();
  await decide('Snooze 1', 'Snooze', 'next week');
  await shows(main(), 'admin snoozed it');
  expect(await statesOf([...plans, late])).toEqual(['Cancelled', 'Rejected', 'Rejected']);
});

test("a namespace's plans include its own deletion, and if one of several has grown, none is approved", async () => {
  const plans = [
    ...(await asking('lime', [hub, 'Namespace', 'lime'])),
    ...(await asking('kiwi', [edge, 'ConfigMap', 'lime/a'])),
  ];
  await visit('findings?namespace=lime');
  await shows(main(), 'Namespace lime');
  await visit('plans?namespace=lime');
  await page.getByLabel('Choose all').check();
  await button('Approve 2').click();
  await page.getByLabel('Reason').fill('looks fine');
  const shown = await dialog().innerText();
  await hub.make('ConfigMap', 'lime/later');
  await until('the plan to grow', async () => (await stage.get(`plans/${plans[0].id}`)).contents.count > 0);
  expect(await dialog().innerText()).toBe(shown);
  await page.keyboard.press('Enter');
  await shows(dialog(), 'would now delete more than when you saw it');
  await page.keyboard.press('Escape');
  expect(await statesOf(plans)).toEqual(['NeedsApproval', 'NeedsApproval']);

  // A script that approves what is in a namespace does not approve the deletion of all of it.
  const { stderr } = await stage.cli('approve', '-n', 'lime', '--yes');
  expect(stderr).toContain(`Left out: plan ${plans[0].id}`);
  expect(await statesOf(plans)).toEqual(['NeedsApproval', 'Waiting']);
});

test('a plan whose delete is denied needs a person, and says why, until the cause is mended', async () => {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['DELETE'], resources: ['configmaps'] }];
  await hub.make(`ValidatingAdmissionPolicy.${ADMISSION}`, 'legal-hold', {
    spec: {
      matchConstraints: { resourceRules: rules },
      validations: [{ expression: "oldObject.metadata.namespace != 'rust'", message: 'a legal hold is in force' }],
    },
  });
  const hold = await hub.make(`ValidatingAdmissionPolicyBinding.${ADMISSION}`, 'legal-hold', {
    spec: { policyName: 'legal-hold', validationActions: ['Deny'] },
  });
  const [team, held] = await makeTeam(hub, 'team', 'rust', ['ConfigMap', 'rust/held']);
  await until('the hold', async () => (await hub.call('DELETE', `${held.url}?dryRun=All`)).status >= 400);
  await stage.owned(held);
  await hub.remove(team);
  await visit('');
  const failing = card('Failing plans that need a person');
  await shows(failing, /Team rust 1 object in hub.*a legal hold is in force/);
  await failing.getByRole('link', { name: /^Open/ }).click();
  await shows(main(), /Running Failing.*This plan is failing, and needs a person.*a legal hold is in force/);
  await hub.remove(hold);
  await shows(main(), /^(?!.*needs a person).*Done.*What went/);
  expect(await exists(held)).toBe(false);
});
