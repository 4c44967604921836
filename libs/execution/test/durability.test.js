import { appendFileSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Journal, Key, Vault, WorkQueue } from '#execution';

describe('the vault', () => {
  const vault = new Vault(new Key(Key.generate(), 'KEY'));
  const identity = { cluster: 'main', uid: 'u1' };
  const secret = { metadata: { name: 's' }, data: { password: 'correct-horse' } };
  const backup = { ...identity, ...vault.seal(identity, secret) };

  test('gives back what it sealed, and shows none of it', () => {
    expect(vault.open(backup)).toEqual(secret);
    expect(Buffer.from(backup.sealed, 'base64').toString('latin1')).not.toContain('horse');
    expect(vault.seal(identity, secret).sealed).not.toBe(backup.sealed);
  });

  test('refuses another key, another object and a changed byte', () => {
    expect(() => new Vault(new Key(Key.generate(), 'KEY')).open(backup)).toThrow(/made with the key/);
    expect(() => vault.open({ ...backup, uid: 'u2' })).toThrow(/damaged/);
    const bytes = Buffer.from(backup.sealed, 'base64');
    bytes[bytes.length - 1] ^= 1;
    expect(() => vault.open({ ...backup, sealed: bytes.toString('base64') })).toThrow(/damaged/);
  });

  test.each(['', 'c2hvcnQ=', 'a'.repeat(64), `${'a'.repeat(20)} !${'a'.repeat(23)}`])('refuses the key %j', (key) => {
    expect(() => new Key(key, 'KEY')).toThrow(/^KEY is not 32 bytes/);
  });
});

describe('the journal', () => {
  let folder;
  beforeEach(() => void (folder = mkdtempSync(path.join(os.tmpdir(), 'journal-'))));
  afterEach(() => rmSync(folder, { recursive: true }));
  const entry = (version) => ({ intent: { version }, backups: [] });
  const firstSegment = () => path.join(folder, readdirSync(folder).sort()[0]);
  async function versions(from) {
    const found = [];
    for await (const each of new Journal(folder).read(from)) found.push(each.entry.intent.version);
    return found;
  }

  test('reads on from a position, across restarts, and past a line that a crash tore', async () => {
    const journal = new Journal(folder);
    const position = await journal.append([entry('ä\u2028'), entry('b')]);
    await journal.append([entry('c')]);
    appendFileSync(firstSegment(), '{"format":1,"inte');
    await new Journal(folder).append([entry('d')]);
    expect(await versions()).toEqual(['ä\u2028', 'b', 'c', 'd']);
    expect(await versions(position)).toEqual(['c', 'd']);
  });

  test('drops the days that have expired, and never uses a number again', async () => {
    await new Journal(folder).append([entry('a')]);
    const position = await new Journal(folder).append([entry('b')]);
    await new Journal(folder).expire(Date.now() - 86_400_000);
    expect(await versions()).toEqual(['a', 'b']);
    await new Journal(folder).expire(Date.now() + 86_400_000);
    expect(await versions()).toEqual([]);
    await new Journal(folder).append([entry('c')]);
    expect(await versions(position)).toEqual(['c']);
  });

  test('names damage in the middle, and a newer format', async () => {
    await new Journal(folder).append([entry('a')]);
    const good = readFileSync(firstSegment(), 'utf8');
    writeFileSync(firstSegment(), `${good}garbage\n${good}`);
    await expect(versions()).rejects.toThrow(`damaged at byte ${good.length}`);
    writeFileSync(firstSegment(), '{"format":2}\n');
    await expect(versions()).rejects.toThrow(/newer Gleaner/);
  });
});

test('a large plan shares each batch with a small one, and a repeated command adds nothing', () => {
  const queue = new WorkQueue();
  const uids = Array.from({ length: 600 }, (_, i) => `u${i}`);
  queue.add('large', uids);
  queue.add('large', uids);
  queue.add('small', ['x']);
  const batches = [];
  while (!queue.isEmpty) batches.push([...queue.take()].map(([plan, taken]) => `${plan} ${taken.length}`));
  expect(batches).toEqual([['large 250', 'small 1'], ['large 350']]);
});
