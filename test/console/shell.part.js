import { once } from 'node:events';
import http from 'node:http';
import { pathToFileURL } from 'node:url';
import { openTab, settled, shows, violations } from './browser.js';
import { HOSTILE, browser, faults, objectView, page, stage, urlOf, visit } from './session.js';

/** Runs in the page. A card hides what overflows it, so the page's own width does not tell. */
const onPhone = () => ({
  width: document.documentElement.scrollWidth,
  smallHeader: document.querySelector('header').offsetHeight < innerHeight / 7,
  cutOff: [...document.querySelectorAll('.card, .scroll')]
    .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
    .map(({ innerText }) => innerText.slice(0, 40)),
});

test('every screen, and the report of a scan, passes the accessibility check and fits a phone', async () => {
  const [slow] = await stage.list('plans', { policy: 'slow' });
  const stray = { cluster: 'edge', kind: 'ConfigMap', namespace: 'shop', name: 'settings' };
  const views = [
    '',
    'findings',
    'plans',
    `plan?id=${slow.id}`,
    objectView(stray),
    'search?text=settings',
    'audit',
    'policies',
    'nowhere',
  ];
  for (const view of views) {
    await visit(view);
    expect([view, await violations(page)]).toEqual([view, []]);
    await page.setViewportSize({ width: 375, height: 700 });
    expect([view, await page.evaluate(onPhone)]).toEqual([view, { width: 375, smallHeader: true, cutOff: [] }]);
    await page.setViewportSize({ width: 1360, height: 860 });
  }

  const html = await stage.ok('scan', '--all-contexts', '--policy', stage.policyFile, '-o', 'html');
  const url = pathToFileURL(stage.file('report.html', html)).href;
  const report = await openTab(browser, url);
  await report.page.goto(url);
  await shows(report.page.getByRole('main'), 'horde');
  expect([await violations(report.page), report.faults]).toEqual([[], []]);
  await report.page.context().close();
});

test('a chosen theme outranks the system, and lasts', async () => {
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.getByLabel('Theme').selectOption('dark');
  await page.reload();
  await settled(page);
  expect([light, await ground()]).toEqual(['rgb(246, 247, 245)', 'rgb(17, 21, 19)']);
  await page.getByLabel('Theme').selectOption('system');
});

test('another site can neither act nor frame the console, and no text can become script', async () => {
  const site = http.createServer((_, reply) => reply.setHeader('content-type', 'text/html').end('<title>x</title>'));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const tab = await page.context().newPage();
  try {
    await tab.goto(`http://127.0.0.1:${site.address().port}/`);
    const pause = `${stage.urlOf()}/api/v1/pause`;
    const [refusal] = await Promise.all([
      tab.waitForResponse(pause),
      tab.evaluate((url) => fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include', body: '{}' }), pause),
    ]);
    expect(refusal.status()).toBe(401);
    const withHeader = (url) => fetch(url, { method: 'POST', headers: { authorization: 'Bearer x' } }).catch(String);
    expect(await tab.evaluate(withHeader, pause)).toMatch(/Failed to fetch/);
    const frame = (src) =>
      new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), { src, onload })));
    await tab.evaluate(frame, urlOf(''));
    expect(tab.frames()[1].url()).toMatch(/^chrome-error:/);
    expect((await stage.get('status')).pauses).toEqual([]);
  } finally {
    await tab.close();
    site.close();
  }
  await expect(page.evaluate((html) => (document.body.innerHTML = html), HOSTILE)).rejects.toThrow(/TrustedHTML/);
  const policyOf = async (path) => (await fetch(stage.urlOf() + path)).headers.get('content-security-policy');
  expect(await policyOf('/')).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
  const index = await fetch(stage.urlOf());
  const script = await fetch(new URL(/src="(.*?)"/.exec(await index.text())[1], stage.urlOf()));
  const caching = ({ headers }) => ['cache-control', 'etag', 'last-modified'].map((name) => headers.get(name));
  expect([index, script].map(caching)).toEqual([
    ['no-cache', null, null],
    ['max-age=31536000, immutable', null, null],
  ]);
  expect(await policyOf('/index.html')).toBe(await policyOf('/'));
  expect((await stage.request('/assets/..%2f..%2f..%2fpackage.json')).status).toBe(404);
  faults.length = 0;
});
