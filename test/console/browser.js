// A real Chromium that can reach only loopback.
import axe from 'axe-core';
import { chromium as driver } from 'playwright-core';
import { chromium, cleanEnv, tempDir, until } from '../lab/index.js';

const LONGEST_WAIT_MS = 45_000;

export const startBrowser = () =>
  driver.launch({
    executablePath: chromium(),
    env: cleanEnv({ HOME: tempDir() }),
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });

/** A tab in a profile of its own. `faults` gathers what no page may do: throw, break its CSP, or ask another origin. */
export async function openTab(browser, origin, options) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(LONGEST_WAIT_MS);
  const faults = [];
  context.on('weberror', (error) => faults.push(String(error.error())));
  context.on(
    'console',
    (line) => /Content.Security.Policy|TrustedHTML|TrustedScript/i.test(line.text()) && faults.push(line.text()),
  );
  context.on('request', (request) => request.url().includes(origin) || faults.push(`asked ${request.url()}`));
  return { page: await context.newPage(), faults };
}

/** Waits until the text of what the locator finds fits. A failure shows the text instead. */
export const shows = (locator, pattern) =>
  until(
    `${locator} to show ${pattern}`,
    async () => {
      const text = (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ');
      if (!(typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text))) throw new Error(`saw: ${text}`);
      return true;
    },
    LONGEST_WAIT_MS,
  );

export const settled = (page) => page.locator('main:has(h1):not(:has(.loading, [aria-busy=true]))').waitFor();

/** What axe-core finds against WCAG 2.2 AA and its best practices, in the light theme and in the dark. */
export async function violations(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const runOnly = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa', 'best-practice'];
    const result = await page.evaluate((options) => window.axe.run(options), { runOnly, preload: false });
    for (const { id, nodes } of result.violations)
      found.push(`${colorScheme}, ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  }
  return found;
}

/** Presses Tab until the locator has the focus. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 100; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await locator.page().keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${locator}`);
}
