import { NO_READS, backedUpKinds, takeSnapshot } from '#ownership';
import { compilePolicy, packDocuments, parsePolicies, rightsOf } from '#policy';
import { APP, BY_APP, KINDS, ROLE, documentOf, policy } from '../../../test/support/world.js';

const CATALOGUE = { kinds: KINDS, staleGroups: [] };
const compiled = (documents) => documents.map((document) => compilePolicy({ document, implied: false }));

test("backups are no part of a policy's digest", () => {
  const digests = [{}, { backup: false }, { backup: true }, { backup: true, backupIf: 'false' }].map(
    (more) => policy({ link: { ...BY_APP, ...more } }).digest,
  );
  expect(new Set(digests).size).toBe(1);
});

test.each([
  [{ backupIf: 'true' }, 'add backup: true'],
  [{ backup: true, backupIf: "object.metadata.name == 'x'" }, 'object'],
  [{ kind: 'Secret', backup: true, backupIf: "'key' in owner.data" }, 'whose data Gleaner never reads'],
])('%j is refused', (more, why) => {
  expect(() => policy({ link: { ...BY_APP, ...more } })).toThrow(new RegExp(`backupIf.*${why}`));
});

test('the reflector pack backs up only the sources of automatic mirrors', () => {
  const [[secrets, [{ wants }]]] = backedUpKinds(compiled(packDocuments('reflector')), 'home', CATALOGUE);
  const isWanted = (annotations) =>
    wants.evaluate({
      owner: takeSnapshot({ metadata: { name: 's', annotations } }, secrets, wants.reads.owner ?? NO_READS),
    });
  const source = { 'reflector.v1.k8s.emberstack.com/reflection-auto-enabled': 'True' };
  expect([secrets.kind, isWanted(source), isWanted({})]).toEqual(['Secret', true, false]);
});

test('a policy that uses a pack can turn its backups off', () => {
  const kinds = (backup) => {
    const text = JSON.stringify({ ...documentOf(), spec: { pack: 'reflector', backup } });
    return backedUpKinds(compiled(parsePolicies(text, 'p.json').documents), 'home', CATALOGUE).size;
  };
  expect([kinds(undefined), kinds(false)]).toEqual([2, 0]);
});

test("only --restore lets the executor create owners, in the owners' cluster", () => {
  const rights = (link, cluster, restore) => {
    const policies = [policy({ dependents: { clusters: ['home'] }, link: { ...BY_APP, cluster: 'hub', ...link } })];
    return rightsOf(policies, cluster, CATALOGUE, { restore });
  };
  const created = ({ executor }) =>
    executor.flatMap(({ verbs, resources }) => (verbs.includes('create') ? resources : []));
  const backup = { kind: APP, backup: true };
  expect(created(rights(backup, 'hub', true))).toEqual(['apps']);
  expect(created(rights(backup, 'home', true))).not.toContain('apps');
  expect([created(rights({}, 'hub', true)), created(rights(backup, 'hub', false))]).toEqual([[], []]);
  expect(rights(backup, 'hub', false).notes.join()).toContain('--with-owner');
  expect(rights(backup, 'hub', true).watcher).toEqual(rights({}, 'hub', true).watcher);
  expect(rights({ kind: ROLE, backup: true }, 'hub', true).notes.join()).toContain('escalate');
});
