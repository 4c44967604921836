import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { lockFolder } from '#runtime';

let root;
beforeEach(() => void (root = mkdtempSync(path.join(os.tmpdir(), 'lock-'))));
afterEach(() => rmSync(root, { recursive: true }));

test.each([
  ['a folder', 'data'],
  ['a folder whose path is too long for a socket', 'deep/'.repeat(40)],
])('%s has one holder at a time', async (_, name) => {
  const folder = path.join(root, name);
  const unlock = await lockFolder(folder);
  expect(await lockFolder(folder)).toBeUndefined();
  await unlock();
  await (
    await lockFolder(folder)
  )();
  expect(readdirSync(path.join(folder, 'lock'))).toEqual([]);
});

test('of many that ask at once, at most one wins', async () => {
  const winners = (await Promise.all(Array.from({ length: 8 }, () => lockFolder(root)))).filter(Boolean);
  await Promise.all(winners.map((unlock) => unlock()));
  expect(winners.length).toBeLessThanOrEqual(1);
});

test('what a dead holder left is cleared', async () => {
  mkdirSync(path.join(root, 'lock'));
  writeFileSync(path.join(root, 'lock', 'stale'), '');
  await (
    await lockFolder(root)
  )();
  expect(readdirSync(path.join(root, 'lock'))).toEqual([]);
});
