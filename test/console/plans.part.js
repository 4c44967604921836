import { exists, until } from '../lab/index.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { shows, violations } from './browser.js';
import {
  CLAIM,
  POLICIES,
  TOKENS,
  button,
  card,
  decide,
  hub,
  main,
  objectView,
  page,
  signedInAs,
  stage,
  visit,
} from './session.js';

/** The page of an object that Gleaner has deleted, where an approver is offered Restore. */
const deletedViews = async () =>
  (await stage.list('audit', { outcome: 'Deleted' }))
    .slice(0, 1)
    .map(({ object }) => `${objectView(object)}&uid=${object.uid}`);

test('a plan shows its order, what is kept, data loss and the countdown; a role decides what is offered', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const [team, ...dependents] = await makeTeam(
    hub,
    'slow',
    'green',
    ['ServiceAccount', 'green/robot'],
    [CLAIM, 'green/data', { spec }],
    ['ConfigMap', 'green/precious', { labels: { 'gleaner.dev/keep': 'yes' } }],
  );
  await stage.owned(...dependents);
  await hub.remove(team);
  const slow = await stage.plan(dependents[1], 'NeedsApproval/DataLoss');

  const viewer = await signedInAs(TOKENS.viewer, `plan?id=${slow.id}`);
  await shows(
    viewer.getByRole('main'),
    /green no longer exists; it left 2 objects.*takes the role approver.*Data loss\. .*green\/data/,
  );
  await shows(
    viewer.getByRole('main'),
    /in order.*green\/data.*RBAC.*green\/robot.*kept.*green\/precious It is protected/,
  );
  const left = await viewer.getByRole('timer').innerText();
  expect(left).toMatch(/^(01:00:00|00:5\d:\d\d) left$/);
  await until('the countdown to move', async () => (await viewer.getByRole('timer').innerText()) !== left);
  for (const view of [`plan?id=${slow.id}`, '', ...(await deletedViews())]) {
    await visit(view, viewer);
    expect(await viewer.getByRole('button', { name: /Approve|Reject|Restore|Pause/ }).count()).toBe(0);
  }
  await viewer.context().close();

  const approver = await signedInAs(TOKENS.approver, `plan?id=${slow.id}`);
  // A colleague has the Approve dialog open, and hears nothing of the rejection before they confirm.
  await visit(`plan?id=${slow.id}`);
  const before = await stage.get(`plans/${slow.id}`);
  await page.route(`**/plans/${slow.id}`, (route) => route.fulfill({ json: before }));
  await button('Approve').click();
  await page.getByLabel('Reason').fill('looks fine');
  await decide('Reject', 'Reject', 'still needed', approver);
  await shows(approver.getByRole('main'), /Rejected.*a-approver rejected it at .* UTC, saying "still needed"/);
  await shows(approver.getByRole('main'), /a-approver Reject Done.*still needed/);
  await page.keyboard.press('Enter');
  await shows(page.getByRole('dialog'), /was rejected by a-approver at .*still needed.*nothing was changed/);
  await page.unrouteAll();
  await shows(page.getByRole('dialog'), /has just been rejected a-approver rejected it.*still needed.*Close$/);
  expect(await violations(page)).toEqual([]);
  await button('Close').click();
  await stage.verdict(dependents[0], 'Kept/Released');
  await decide('Take the rejection back', 'Approve', 'not after all', approver);
  await shows(approver.getByRole('main'), 'It goes ahead by itself once its grace period is over');
  await button('Sign out', approver).click();
  await shows(approver.getByRole('main'), 'Sign in');
  expect(await approver.evaluate(() => localStorage.length)).toBe(0);
  await approver.context().close();
});

test('a plan shows what goes with it, and a dialog that was open before it grew approves nothing', async () => {
  const [team, parent] = await makeTeam(hub, 'whole', 'violet', ['Namespace', 'violet']);
  const inside = await hub.make('ConfigMap', 'violet/inside');
  const follower = await hub.make('ServiceAccount', 'green/follower', { labels: { follows: 'violet' } });
  await stage.owned(parent, follower);
  await hub.remove(team);
  const { id } = await stage.plan(parent, 'NeedsApproval');
  await visit(`plan?id=${id}`);
  await shows(card('What Kubernetes takes along'), `violet/${inside.name} With Namespace violet`);
  await shows(card('What policies would then delete'), 'green/follower follows');
  await button('Approve').click();
  await shows(page.getByRole('dialog'), 'Kubernetes takes 1 more object along');
  await hub.make('ConfigMap', 'violet/later');
  await shows(card('What Kubernetes takes along'), 'violet/later');
  await page.getByLabel('Reason').fill('looks fine');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('dialog'), 'would now delete more than when you saw it');
  await page.keyboard.press('Escape');
  expect(await stage.list('audit', { plan: id })).toEqual([]);
});

test('an expired load balancer waits for its window and a snooze, and then counts as freed', async () => {
  const expiring = policy('ttl', {
    dependents: { kinds: ['Service'] },
    owners: undefined,
    expire: { after: { label: 'ttl' } },
  });
  const spec = {
    policies: ['ttl'],
    deny: [{ from: '2020-01-01', until: new Date(Date.now() + 7_200_000).toISOString() }],
  };
  const freeze = { apiVersion: 'gleaner.dev/v1alpha1', kind: 'DeletionWindow', metadata: { name: 'freeze' }, spec };
  stage.setPolicies([...POLICIES, expiring, freeze]);
  await visit('');
  await shows(main(), /The deletion window freeze is closed until \d{4}-.*No storage or load balancer has been freed/);
  const balancer = await hub.make('Service', 'green/public', {
    labels: { ttl: '2020-01-31' },
    spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
  });
  const { id } = await stage.plan(balancer, 'Waiting');
  await visit(`plan?id=${id}`);
  await shows(
    main(),
    /1 Service object in green has expired.*freeze holds it until.*Frees 1 load balancer.* 01:5\d:\d\d left/,
  );
  await decide('Snooze', 'Snooze', 'the demo is on Friday');
  await shows(main(), /Snoozed by admin until .*the demo is on Friday/);
  await stage.verdict(balancer, 'Kept/Snoozed');

  await decide('End the snooze', 'End it', 'the demo is off');
  stage.setPolicies([...POLICIES, expiring]);
  await visit('');
  await shows(card('Freed so far'), /1 load balancer .* hub ttl 0 1$/);
  expect(await exists(balancer)).toBe(false);

  await visit('policy?start=window');
  await shows(main(), 'Valid. In a preview it adds the deletion window office-hours.');
});
