// Gleaner stands behind an ingress here, which ends TLS and serves it under a path.
import http from 'node:http';
import https from 'node:https';
import { certificateAuthority } from '../support/certificate.js';
import { makeTeam } from '../support/fixtures.js';
import { listenOnLoopback } from '../support/gateway.js';
import { CLIENT, startProvider } from '../support/oidc-provider.js';
import { until } from '../lab/index.js';
import { openTab, settled, shows, violations } from './browser.js';
import { GROUPS, PREPARATIONS, browser, button, decide, hub, main, stage, urlOf } from './session.js';

const RBAC = 'rbac.authorization.k8s.io';
const people = {
  ada: { email: 'ada@example.com', groups: ['till-team'] },
  guest: { email: 'guest@example.com', groups: ['visitors'] },
};
let consoleUrl, provider, page, faults;

GROUPS.push({ from: 'oidc', name: 'till-team', role: 'approver', namespaces: ['till-*'] });

PREPARATIONS.push(async (stage) => {
  const authority = certificateAuthority('company');
  const ingress = https.createServer(authority.issue('ingress'), (request, reply) => {
    const { method, url, headers } = request;
    if (!url.startsWith('/gleaner/')) return reply.writeHead(404).end();
    const pass = (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    const onward = http.request(stage.urlOf() + url.slice('/gleaner'.length), { method, headers, agent: false }, pass);
    request.pipe(onward.on('error', () => reply.destroy()));
  });
  consoleUrl = `https://127.0.0.1:${await listenOnLoopback(ingress)}/gleaner/`;
  provider = await startProvider({ redirectUri: consoleUrl, people, tls: authority.issue('provider') });
  stage.env.NODE_EXTRA_CA_CERTS = stage.file('company.crt', authority.cert);
  stage.env.GLEANER_OIDC_CLIENT_SECRET_FILE = stage.file('client-secret', `${CLIENT.secret}\n`);
  return [
    ...['--console-url', consoleUrl, '--oidc-issuer-url', provider.issuer, '--oidc-client-id', CLIENT.id],
    ...['--kubernetes-auth', '--auth-context', 'hub'],
  ];
});

describe('behind TLS', () => {
  beforeEach(async () => {
    // The browser does not know the company's authority. Gleaner and the command are told of it, and do check.
    const options = { ignoreHTTPSErrors: true, permissions: ['clipboard-read', 'clipboard-write'] };
    ({ page, faults } = await openTab(browser, '://127.0.0.1:', options));
  });
  afterEach(async () => {
    provider.down = undefined;
    await page.context().close();
    expect(faults).toEqual([]);
  });

  const toProvider = () => page.getByRole('button', { name: /^Sign in with 127/ }).click();
  async function signInAs(person) {
    await toProvider();
    await page.getByLabel('Person').fill(person);
    await page.keyboard.press('Enter');
  }

  test("a plan's link leads through the provider to the plan, and the command line acts as the same person", async () => {
    const [team, map] = await makeTeam(hub, 'slow', 'till', ['ConfigMap', 'till-1/prices']);
    await stage.owned(map);
    await hub.remove(team);
    const { id } = await stage.plan(map, 'Waiting');
    const link = `${consoleUrl}#/plan?id=${id}`;
    await page.goto(link);
    await signInAs('ada');
    await shows(main(page), 'till-1/prices');
    expect(page.url()).toBe(link);
    await decide('Reject', 'Reject', 'still needed', page);
    await shows(main(page), /Rejected.*oidc:ada@example\.com/);

    await button('Command line', page).click();
    await shows(
      page.getByRole('dialog'),
      /GLEANER_SERVER=https:\S+\/gleaner read.*acts as oidc:ada@example\.com until/,
    );
    await button('Copy the token', page).click();
    await shows(page.getByRole('dialog'), 'Copied');
    expect(await violations(page)).toEqual([]);
    const token = await page.evaluate(() => navigator.clipboard.readText());
    const env = { GLEANER_SERVER: consoleUrl, GLEANER_TOKEN: token };
    expect(await stage.items('audit', '--plan', id, { env })).toMatchObject([{ actor: 'oidc:ada@example.com' }]);
    await button('Close', page).click();
    await button('Sign out', page).click();
    await shows(main(page), 'Sign in with');
    expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
    expect((await stage.request('/api/v1/whoami', { token })).status).toBe(401);
    expect(stage.logs()).not.toMatch(/hunter2|gleaner_session_/);

    // The provider still knows her. This time the session ends elsewhere.
    await toProvider();
    await shows(main(page), 'till-1/prices');
    const second = await page.evaluate(() => localStorage.getItem('gleaner.token'));
    await stage.request('/auth/sign-out', { token: second, body: {} });
    await shows(main(page), 'The session has ended; sign in again');
    expect([page.url(), await violations(page)]).toEqual([link, []]);
  });

  test('a sign-in that fails says why, and can be tried again', async () => {
    await page.goto(urlOf('findings'));
    await page.getByRole('link', { name: consoleUrl }).click();
    provider.down = (reply) => reply.writeHead(503).end();
    await toProvider();
    await shows(page.getByRole('alert'), /The provider at \S+ answers 503; try again, or sign in with a token/);
    provider.down = undefined;
    await signInAs('guest');
    await shows(page.getByRole('alert'), 'oidc:guest@example.com, but none of its groups (visitors) has a role');
    expect(page.url()).toBe(`${consoleUrl}#/sign-in`);

    await page.context().clearCookies();
    await signInAs('ada');
    await page.waitForURL(`${consoleUrl}#/findings`);
    await page.goto(`${consoleUrl}?code=of-someone-else&state=theirs`);
    await shows(page.getByRole('alert'), 'This sign-in was not started in this tab');
  });

  test('a Kubernetes token signs in once RBAC gives it a role', async () => {
    const mint = async (name) => {
      const { url } = await hub.make('ServiceAccount', `people/${name}`);
      return (await hub.call('POST', `${url}/token`, { spec: {} })).body.status.token;
    };
    const rule = { apiGroups: ['gleaner.dev'], resources: ['roles'], resourceNames: ['approver'], verbs: ['use'] };
    await hub.make(`ClusterRole.${RBAC}`, 'gleaner-approver', { rules: [rule] });
    await hub.make(`ClusterRoleBinding.${RBAC}`, 'bo-approves', {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'gleaner-approver' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'people', name: 'bo' }],
    });
    const resourceAttributes = { verb: 'use', group: 'gleaner.dev', resource: 'roles', name: 'approver' };
    const spec = { user: 'system:serviceaccount:people:bo', resourceAttributes };
    const review = () => hub.call('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    await until('RBAC to take effect', async () => (await review()).body.status.allowed);

    await page.goto(consoleUrl);
    await page.getByLabel('Token').fill(await mint('cy'));
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'kubernetes:system:serviceaccount:people:cy has no role');
    await page.getByLabel('Token').fill(await mint('bo'));
    await page.keyboard.press('Enter');
    await shows(page.getByRole('banner'), /kubernetes:system:serviceaccount:people:bo.*approver/);
    await settled(page);
    expect([await button('Pause deletions', page).count(), await button('Command line', page).count()]).toEqual([1, 0]);
  });
});
