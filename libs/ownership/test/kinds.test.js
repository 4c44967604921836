import fc from 'fast-check';
import { dependentKinds, everyRead, matchesGlob, mergeCatalogue, needsOf, resolveKind, selects } from '#ownership';
import { APP, BY_APP, CLAIM, CRD, KINDS, ROLE, TENANT, kindInfo, policy } from '../../../test/support/world.js';

const catalogueOf = (kinds, staleGroups = []) => ({ kinds, staleGroups });
const CATALOGUE = catalogueOf(KINDS);
const names = (kinds) => kinds.map(({ kind }) => kind);

describe('kinds', () => {
  const catalogue = catalogueOf([
    kindInfo('Service.knative.dev'),
    ...KINDS,
    kindInfo('App.b.io'),
    kindInfo('Deploy.b.io'),
  ]);

  test.each([
    ...['ConfigMap', 'configmap', 'CONFIGMAPS', 'cm'].map((name) => [name, ['ConfigMap']]),
    ...['Deployment', 'deploy.apps', 'deployments.v1.apps'].map((name) => [name, ['Deployment.apps']]),
    ['Service', ['Service']],
    ['Service.knative.dev', ['Service.knative.dev']],
    ['App', [APP, 'App.b.io']],
    ['Deploy', ['Deploy.b.io']],
    ['ConfigMap.example.com', []],
    ['Config', []],
  ])('%s means %j', (name, kinds) => expect(names(resolveKind(catalogue, name))).toEqual(kinds));

  test("'*' leaves out what is regenerated, takes data, or cannot be watched and deleted, unless it is named", () => {
    const regenerated = [
      'Event.events.k8s.io',
      'Lease.coordination.k8s.io',
      'EndpointSlice.discovery.k8s.io',
      'ControllerRevision.apps',
      'CiliumIdentity.cilium.io',
    ];
    const unfit = [{ watchable: false }, { deletable: false }, { removed: true }].map((more, i) =>
      kindInfo(`K${i}.b.io`, more),
    );
    const all = catalogueOf([...KINDS, ...regenerated.map((kind) => kindInfo(kind)), ...unfit]);
    const covered = (spec) => names(dependentKinds(policy(spec), 'home', all));
    expect(covered({ kinds: ['*'] })).toEqual([
      'ConfigMap',
      'Secret',
      'Service',
      'ServiceAccount',
      'Pod',
      ROLE,
      'Deployment.apps',
      APP,
      TENANT,
    ]);
    expect(covered({ kinds: ['*', 'Namespace', TENANT], dependents: { scope: 'Cluster' } })).toEqual([
      ROLE,
      TENANT,
      'Namespace',
    ]);
  });

  test('a kind that leaves is remembered as removed, until it returns', () => {
    const [app, pod] = [kindInfo(APP), kindInfo('Pod')];
    const without = mergeCatalogue(catalogueOf([app, pod]), catalogueOf([pod]));
    expect(without.kinds).toEqual([pod, { ...app, removed: true }]);
    expect(mergeCatalogue(without, catalogueOf([pod, app])).kinds).toEqual([pod, app]);
  });

  test('failing discovery neither removes a kind nor hands its name to a namesake', () => {
    const both = catalogueOf([kindInfo('Pod'), kindInfo(APP), kindInfo('App.b.io')]);
    const merged = mergeCatalogue(both, catalogueOf(both.kinds.toSpliced(1, 1), ['example.com']));
    expect(merged.kinds).toEqual(both.kinds);
    expect(names(dependentKinds(policy({ kinds: ['App'] }), 'home', merged))).toEqual([APP]);
  });
});

describe('needsOf', () => {
  const link = { kind: 'Service', name: 'a' };
  const remote = { dependents: { clusters: ['home'] }, link: { ...link, cluster: 'hub' } };

  test.each([
    [{ link }, 'home', ['ConfigMap', 'Service']],
    [{}, 'home', ['ConfigMap', APP, CRD]],
    [remote, 'home', ['ConfigMap']],
    [remote, 'hub', ['Service']],
    [remote, 'third', []],
    [{ ...remote, link: { ...link, cluster: { label: 'from' } } }, 'third', ['Service']],
    [{ link, kinds: [CLAIM] }, 'home', [CLAIM, 'Pod', 'Service']],
    [{ link, kinds: [CRD] }, 'home', [CRD, APP, TENANT, 'Service']],
    [
      { link, kinds: ['Namespace'] },
      'home',
      ['Namespace', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount', 'Pod', CLAIM, 'Deployment.apps', APP],
    ],
    [{ link: { ...link, kind: 'Absent.b.io' }, implied: true }, 'home', []],
  ])('the kinds for %j in %s', (spec, cluster, kinds) =>
    expect([...needsOf([policy(spec)], cluster, CATALOGUE).keys()].sort()).toEqual(kinds.toSorted()),
  );

  test('each kind is read only as far as some policy reads it', () => {
    const policies = [
      { link: { ...BY_APP, deleteUnless: 'owner.spec.a == namespaceObject.status.phase' } },
      {
        link: { kind: APP, name: { annotation: 'app' }, retainIf: 'owner.spec.b' },
        keepIfUsedBy: [{ kind: 'Pod', picks: 'owner.spec.c' }],
      },
    ].map(policy);
    const needs = [...needsOf(policies, 'home', CATALOGUE)];
    expect(
      Object.fromEntries(needs.map(([kind, { reads }]) => [kind, [...reads.paths, ...reads.annotations]])),
    ).toEqual({
      [APP]: ['/spec/a', '/spec/b'],
      [CRD]: [],
      ConfigMap: ['app'],
      Namespace: ['/status/phase'],
      Pod: ['/spec/c'],
    });
    expect(everyRead(policies).paths).toEqual(expect.arrayContaining(needs.flatMap(([, { reads }]) => reads.paths)));
  });
});

describe('selectors', () => {
  test.each([
    ['In', [true, false, false]],
    ['NotIn', [false, true, true]],
    ['Exists', [true, true, false]],
    ['DoesNotExist', [false, false, true]],
  ])('%s', (operator, expected) => {
    const selector = { matchExpressions: [{ key: 'constructor', operator, values: ['a'] }] };
    expect([{ constructor: 'a' }, { constructor: 'b' }, {}].map((map) => selects(selector, map))).toEqual(expected);
  });

  test('an unknown operator is an error', () =>
    expect(() => selects({ matchExpressions: [{ key: 'a', operator: 'Gt' }] }, {})).toThrow('Gt'));

  test('a glob matches what its regular expression matches', () => {
    const text = fc.string({ unit: fc.constantFrom(...'aab.*?'), maxLength: 6 });
    const asRegex = (glob) => new RegExp(`^${glob.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*')}$`);
    fc.assert(
      fc.property(text, text, (glob, name) => matchesGlob(glob, name) === asRegex(glob).test(name)),
      { seed: 1, numRuns: 5000 },
    );
  });
});
