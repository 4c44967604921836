import { WorkQueue } from '#execution';
import { BackupCipher, Key } from '#runtime';

describe('the backup cipher', () => {
  const cipher = new BackupCipher(new Key(Key.generate(), 'KEY'));
  const identity = { cluster: 'main', uid: 'u1' };
  const secret = { metadata: { name: 's' }, data: { password: 'correct-horse' } };
  const backup = { ...identity, ...cipher.seal(identity, secret) };

  test('gives back what it sealed, and shows none of it', () => {
    expect(cipher.open(backup)).toEqual(secret);
    expect(Buffer.from(backup.sealed, 'base64').toString('latin1')).not.toContain('horse');
    expect(cipher.seal(identity, secret).sealed).not.toBe(backup.sealed);
  });

  test('refuses another key, another object and a changed byte', () => {
    expect(() => new BackupCipher(new Key(Key.generate(), 'KEY')).open(backup)).toThrow(/made with the key/);
    expect(() => cipher.open({ ...backup, uid: 'u2' })).toThrow(/damaged/);
    const bytes = Buffer.from(backup.sealed, 'base64');
    bytes[bytes.length - 1] ^= 1;
    expect(() => cipher.open({ ...backup, sealed: bytes.toString('base64') })).toThrow(/damaged/);
  });

  test.each(['', 'c2hvcnQ=', 'a'.repeat(64), `${'a'.repeat(20)} !${'a'.repeat(23)}`])('refuses the key %j', (key) => {
    expect(() => new Key(key, 'KEY')).toThrow(/^KEY is not 32 bytes/);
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
