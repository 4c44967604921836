import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { followClusters, loadClusters } from '#kube';
import { createLog } from '#runtime';
import { until } from '../../../test/lab/waiting.js';
import { proxyFor } from '../src/proxy.js';

let dir, logs, stopping;
beforeEach(() => {
  [dir, logs, stopping] = [mkdtempSync(join(tmpdir(), 'gleaner-follow-')), [], new AbortController()];
});
afterEach(() => {
  stopping.abort();
  rmSync(dir, { recursive: true });
});

const config = (names, { port = 1, current = names[0], user = 'admin' } = {}) => ({
  'current-context': current,
  clusters: names.map((name) => ({ name: `of-${name}`, cluster: { server: `https://127.0.0.1:${port}` } })),
  users: [{ name: 'admin', user: { token: 'hunter2' } }],
  contexts: names.map((name) => ({ name, context: { cluster: `of-${name}`, user } })),
});
function write(name, content) {
  writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(dir, name);
}
const follow = (flags) =>
  followClusters(
    flags,
    createLog('info', (line) => logs.push(line)),
    stopping.signal,
    { env: {}, pollMs: 5 },
  );
const becomes = (clusters, names) =>
  until(`the clusters ${names}`, () => String(clusters.all.map(({ name }) => name).sort()) === String(names));
const logged = (pattern) => until(`a log of ${pattern}`, () => logs.some((line) => pattern.test(line)));

test("a folder's clusters join and leave, and the others keep their connections", async () => {
  write('east', config(['east']));
  write('.hidden', config(['hidden']));
  mkdirSync(join(dir, 'inner'));
  const clusters = await follow({ kubeconfig: dir });
  const east = clusters.get('east');
  write('west', config(['west', 'north']));
  await becomes(clusters, ['east', 'north', 'west']);
  const west = clusters.get('west');
  rmSync(join(dir, 'west'));
  await becomes(clusters, ['east']);
  expect(clusters.get('east')).toBe(east);
  await expect(west.fingerprint()).rejects.toThrow(/closed/);
  write('east', config(['east'], { port: 2 }));
  await until('the new address', () => clusters.get('east').server.endsWith(':2'));
});

test('a bad file, a bad context or a clash of names stops no other cluster, and keeps the last good entry', async () => {
  write('bad', 'token: hunter2\n  : [');
  write('east', config(['east']));
  write('west', config(['west']));
  const clusters = await follow({ kubeconfig: dir });
  const before = [...clusters.all];
  await logged(/bad\W+ is not valid YAML/);
  write('east', '{');
  write('west', config(['west'], { user: 'nobody' }));
  write('twin-1', config(['twin']));
  write('twin-2', config(['twin', 'new']));
  await Promise.all([/east\W+ is not valid/, /names a user/, /both have the context/].map(logged));
  await becomes(clusters, ['east', 'new', 'west']);
  expect(before.map((cluster) => clusters.all.includes(cluster))).toEqual([true, true]);
  expect(logs.join()).not.toContain('hunter2');
  await expect(loadClusters({ kubeconfig: dir }, {})).rejects.toThrow('is not valid YAML');
});

test('a file is followed by its globs, and its loss changes nothing', async () => {
  const file = write('config', config(['eu-1', 'us']));
  const clusters = await follow({ kubeconfig: file, context: ['eu-*', 'us'] });
  write('config', config(['eu-1', 'eu-2', 'asia']));
  await becomes(clusters, ['eu-1', 'eu-2']);
  rmSync(file);
  await logged(/is gone/);
  expect(clusters.all).toHaveLength(2);
});

test('a change of the current context does not move a running Gleaner', async () => {
  const clusters = await follow({ kubeconfig: write('config', config(['test', 'prod'])) });
  write('config', config(['test', 'prod'], { current: 'prod', port: 2 }));
  await until('the edit', () => clusters.all[0].server.endsWith(':2'));
  expect(clusters.all.map(({ name }) => name)).toEqual(['test']);
});

test('a mistyped context, or a folder without a cluster, fails at the start', async () => {
  await expect(follow({ kubeconfig: dir })).rejects.toThrow('there is no kubeconfig in');
  const kubeconfig = write('config', config(['east']));
  await expect(follow({ kubeconfig, context: ['east', 'wset'] })).rejects.toThrow('no context "wset"');
});

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'example.com', false],
  ['https://example.com', ' other.org , EXAMPLE.com', false],
  ['https://example.com', '.example.com', true],
  ['https://api.example.com', '*.example.com', false],
  ['https://badexample.com', 'example.com', true],
  ['https://api.example.com:6443', 'example.com:443', true],
  ['https://api.example.com', 'example.com:443', false],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://11.1.2.3', '10.0.0.0/8,10.0.0.0/99,/', true],
  ['https://[fd00::1]:6443', 'fd00::/8', false],
  ['https://[fd00::1]:6443', '[fd00::1]:6443', false],
  ['https://api.example.com', '*', false],
  ['https://127.0.0.2', '', false],
  ['https://localhost:6443', '', false],
  ['http://api.example.com', '', false],
])('HTTPS_PROXY for %s with NO_PROXY=%s: %s', (server, NO_PROXY, proxied) =>
  expect(proxyFor(new URL(server), { HTTPS_PROXY: 'proxy:3128', NO_PROXY })).toBe(
    proxied ? 'http://proxy:3128' : undefined,
  ),
);
