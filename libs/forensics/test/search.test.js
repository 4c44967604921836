import { sha256 } from '#contracts';
import { caseTable, foldCase } from '../src/search/letter-case.js';
import { Signatures } from '../src/search/signatures.js';

test.each([
  ['LOGIN-Page', 'login-page'],
  ['ÜBER-Größe', 'über-größe'],
  ['ΟΔΟΣ', 'οδος'],
  ['ЖУРНАЛ', 'журнал'],
])('%s and %s differ only in letter case', (a, b) => {
  expect(foldCase(a)).toBe(foldCase(b));
});

test('SQL is told every other case of the letters in a text', () => {
  expect(caseTable('plain')).toBeUndefined();
  expect(caseTable('aüσ')).toEqual(['ÜΣς', 'üσσ']);
});

// A search would miss what an earlier version indexed.
test('the stored form of the index is unchanged; if it must change, empty search_segments in a migration', () => {
  const signatures = new Signatures(2000);
  signatures.addBlock(9, [{ cluster: 'main', kind: 'Secret', namespace: 'shop', name: 'Till-login', uid: 'u1' }]);
  expect(sha256(Buffer.from(signatures.bytes).toString('hex'))).toBe(
    'f3113d5143a85893ce26c8d0294ad3162baacef3d5822fb52fa69eb6972e69b5',
  );
});
