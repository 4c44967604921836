import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { cached } from './cache.js';
import { download } from './download.js';
import { closeAll, program, tempDir } from './index.js';
import { kafkaLibs } from './programs.js';
import { KAFKA_RELEASE, PROGRAMS } from './sources.js';

const SCRIPT = '#!/bin/sh\necho fetched\n';
const digest = (algorithm, body) => createHash(algorithm).update(body).digest('hex');
let server, base, files, cache, archive;

beforeAll(async () => {
  const dir = tempDir();
  mkdirSync(join(dir, 'tool-1.0'));
  writeFileSync(join(dir, 'tool-1.0', 'tool'), SCRIPT, { mode: 0o755 });
  writeFileSync(join(dir, 'tool-1.0', 'ballast'), randomBytes(200_000));
  archive = execFileSync('tar', ['-czf', '-', '-C', dir, 'tool-1.0']);
  server = createServer((request, response) => {
    const file = files[request.url];
    if (typeof file === 'function') file(response);
    else response.writeHead(file ? 200 : 404).end(file);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  base = `http://127.0.0.1:${server.address().port}`;
});
beforeEach(() => {
  cache = tempDir();
  files = { '/tool.tgz': archive, '/sums': digest('sha256', archive) };
});
afterAll(async () => {
  server.close().closeAllConnections();
  await closeAll();
});

const fetchTool = (release = { url: `${base}/tool.tgz` }) =>
  cached(join(cache, 'tool'), (folder) => download({ checksums: `${base}/sums`, ...release }, folder));
const runTool = (folder) => execFileSync(join(folder, 'tool'), { encoding: 'utf8' });

test.each([
  ['a bare digest', () => `${digest('sha256', archive)}\n`],
  ['a list', () => `${digest('sha256', 'other')}  other-tool.tgz\n${digest('sha256', archive)}  tool.tgz\n`],
  [
    "Apache's groups",
    () => `tool.tgz: ${digest('sha512', archive).toUpperCase().replace(/.{8}/g, '$& ').replace(/.{54}/g, '$&\n   ')}`,
  ],
])('unpacks an archive that matches %s', async (_, sums) => {
  files['/sums'] = sums();
  const folder = await fetchTool();
  expect([runTool(folder), readdirSync(folder).sort()]).toEqual(['fetched\n', ['ballast', 'tool']]);
});

test('follows a redirect to a single program, and makes it executable', async () => {
  files = {
    '/latest': (response) => response.writeHead(302, { location: '/file' }).end(),
    '/file': SCRIPT,
    '/sums': digest('sha256', SCRIPT),
  };
  expect(runTool(await fetchTool({ url: `${base}/latest`, as: 'tool' }))).toBe('fetched\n');
});

test('unpacks an archive that holds no folder', async () => {
  const flat = execFileSync('tar', ['-czf', '-', '-C', await fetchTool(), 'tool']);
  files = { '/tool.tgz': flat, '/sums': digest('sha256', flat) };
  cache = tempDir();
  expect(runTool(await fetchTool({ url: `${base}/tool.tgz`, flat: true }))).toBe('fetched\n');
});

const cutShort = (response) => {
  response.writeHead(200, { 'content-length': archive.length });
  response.write(archive.subarray(0, 1000), () => response.destroy());
};

test.each([
  ['a wrong checksum', { '/sums': digest('sha256', 'other') }, 'does not match its checksum'],
  ["another file's checksum", { '/sums': `${digest('sha256', 'x')}  other.tgz` }, 'holds no checksum for tool.tgz'],
  ['a page in place of the checksum', { '/sums': '<html>' }, 'holds no checksum for tool.tgz'],
  ['a missing checksum', { '/sums': undefined }, 'sums: HTTP 404'],
  ['a cut download', { '/tool.tgz': cutShort }, 'cannot download'],
  ['a file that is no archive', { '/tool.tgz': 'text', '/sums': digest('sha256', 'text') }, 'tar failed'],
])('keeps nothing after %s, and the next try works', async (_, fault, error) => {
  const sound = files;
  files = { ...sound, ...fault };
  await expect(fetchTool()).rejects.toThrow(error);
  expect(readdirSync(cache)).toEqual([]);
  files = sound;
  expect(runTool(await fetchTool())).toBe('fetched\n');
});

test('fetches once, and again when the files were deleted', async () => {
  let requests = 0;
  files['/tool.tgz'] = (response) => response.end(archive, () => requests++);
  await Promise.all([fetchTool(), fetchTool()]);
  const folder = await fetchTool();
  expect(requests).toBe(1);
  rmSync(realpathSync(folder), { recursive: true });
  expect(readFileSync(join(await fetchTool(), 'tool'), 'utf8')).toBe(SCRIPT);
});

describe('without a package manager', () => {
  const source = { version: '1', fits: [['--version'], /1/], conda: 'none' };
  const release = () => ({ url: `${base}/tool.tgz`, checksums: `${base}/sums` });
  const realRelease = { ...KAFKA_RELEASE };
  afterAll(() => Object.assign(KAFKA_RELEASE, realRelease));
  afterEach(() => ['tool', 'unbuilt'].forEach((name) => delete PROGRAMS[name]));
  beforeEach(() => {
    Object.assign(process.env, { LAB_FETCH: 'releases', LAB_CACHE: cache, LAB_KAFKA_LIBS: '' });
    Object.assign(KAFKA_RELEASE, release());
  });

  test("a program and Kafka come from their makers' releases", async () => {
    PROGRAMS.tool = { ...source, release: release() };
    expect(execFileSync(await program('tool'), { encoding: 'utf8' })).toBe('fetched\n');
    expect(runTool(join(await kafkaLibs(), '..'))).toBe('fetched\n');
  });

  test('a platform without a release is told what to do', async () => {
    PROGRAMS.unbuilt = source;
    await expect(program('unbuilt')).rejects.toThrow(/no download of unbuilt .* Linux container .* LAB_UNBUILT$/);
  });
});
