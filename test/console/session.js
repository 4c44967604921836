// What the files of this folder share: one Chromium, one Gleaner, and its clusters `hub` and `edge`.
import { closeAll } from '../lab/index.js';
import { policy } from '../support/fixtures.js';
import { openStage } from '../support/stage.js';
import { openTab, settled, startBrowser } from './browser.js';

export const HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=2</script>';
export const CLAIM = 'PersistentVolumeClaim';
/** The entries of the tokens file. A test file may add its own as it is loaded. */
export const ACCOUNTS = [
  { name: 'a-viewer', role: 'viewer', token: 'viewer-0123456789abcdef' },
  { name: 'a-approver', role: 'approver', token: 'approver-0123456789abcdef' },
];
/** The groups of that file. */
export const GROUPS = [];
export const TOKENS = Object.fromEntries(ACCOUNTS.map(({ role, token }) => [role, token]));
/** The policies that Gleaner starts with. A test file may add its own as it is loaded. */
export const POLICIES = [
  policy('team', { strayMinAge: '0s' }, { cluster: 'hub' }),
  policy('slow', { grace: '1h', dependents: { kinds: ['ConfigMap', CLAIM, 'ServiceAccount'] } }),
  policy('whole', { mode: 'Approve', dependents: { kinds: ['Namespace'] } }),
  policy('follows', { dependents: { kinds: ['ServiceAccount'] } }, { kind: 'Namespace' }),
];
/** Functions that get the stage before Gleaner starts, and may return more flags for `gleaner run`. */
export const PREPARATIONS = [];

/** `page` is a tab that is signed in as the admin. */
export let stage, hub, edge, browser, page, faults;

export const urlOf = (view) => `${stage.urlOf()}/#/${view}`;
export const objectView = ({ cluster, kind, namespace, name }) =>
  `object?${new URLSearchParams({ cluster, kind, name, ...(namespace && { namespace }) })}`;
export const button = (name, within = page) => within.getByRole('button', { name, exact: true });
export const card = (name, tab = page) => tab.getByRole('group', { name, exact: true }).first();
export const main = (tab = page) => tab.getByRole('main');

export async function visit(view, tab = page) {
  await tab.goto(urlOf(view));
  await settled(tab);
}

export async function decide(opener, verb, reason, tab = page) {
  await button(opener, tab).click();
  await tab.getByLabel('Reason').fill(reason);
  await button(verb, tab.getByRole('dialog')).click();
}

async function signIn(tab, token, view) {
  await tab.goto(urlOf(view));
  await tab.getByLabel('Token').fill(token);
  await tab.keyboard.press('Enter');
  await tab.getByRole('navigation', { name: 'Sections' }).waitFor();
  await settled(tab);
  return tab;
}

/** A tab in a profile of its own. Close it with `tab.context().close()`. */
export const signedInAs = async (token, view) => signIn((await openTab(browser, stage.urlOf())).page, token, view);

let runFlags;

/** A test that has stopped Gleaner starts it again with this. */
export async function startGleaner() {
  stage.launch('run', ...runFlags);
  await stage.start();
}

export async function openSession() {
  [stage, browser] = await Promise.all([openStage({ clusters: ['hub', 'edge'] }), startBrowser()]);
  [hub, edge] = stage.clusters;
  stage.setPolicies(POLICIES);
  const flags = await Promise.all(PREPARATIONS.map((prepare) => prepare(stage)));
  const tokens = stage.file('tokens.json', { tokens: ACCOUNTS, groups: GROUPS });
  runFlags = ['--tokens', tokens, ...flags.flatMap((each) => each ?? [])];
  await startGleaner();
  ({ page, faults } = await openTab(browser, stage.urlOf()));
  await signIn(page, stage.env.GLEANER_TOKEN, 'findings');
}

export async function closeSession() {
  await browser?.close();
  await closeAll();
}
