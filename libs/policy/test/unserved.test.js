import { stringify } from 'yaml';
import {
  PACKS,
  compilePolicy,
  formatProblem,
  misspeltIssues,
  packDocuments,
  parsePolicies,
  unservedIssues,
  unservedWarnings,
} from '#policy';
import { APP, BY_APP, KINDS, TENANT, documentOf, policy } from '../../../test/support/world.js';

const catalogue = (kinds) => ({ kinds, staleGroups: [] });
const CLUSTERS = new Map([
  ['home', catalogue(KINDS.filter(({ kind }) => kind !== TENANT))],
  ['hub', catalogue(KINDS)],
]);
const inFleet = (each) => unservedIssues(each, CLUSTERS);

/** Each warning, after the text of the line that it points at. */
function warnings(document, check) {
  const text = stringify(document);
  const found = parsePolicies(text, 'p.yaml').inspect(check);
  return found.map(({ line, message }) => `${text.split('\n')[line - 1].trim()} | ${message}`);
}
const owner = (more) => ({ link: { ...BY_APP, ...more } });

test.each([
  [owner({ kind: 'Namespce' }), '- kind: Namespce | no cluster serves the kind Namespce; did you mean Namespace?'],
  [owner({ kind: 'App.exmaple.com' }), `did you mean ${APP}?`],
  [owner({ kind: 'deploymnts' }), 'did you mean Deployment.apps?'],
  [owner({ kind: 'Zebra' }), 'Zebra; check its spelling, or install its CRD'],
  [owner({ cluster: 'hbu', kind: TENANT }), 'cluster: hbu | no cluster is named hbu; check its spelling'],
  [owner({ cluster: 'home', kind: TENANT }), 'in no cluster that serves it, such as hub'],
  [{ kinds: ['Secret', 'ConfigMop'] }, '- ConfigMop | no cluster serves the kind ConfigMop; did you mean ConfigMap?'],
  [
    { keepIfUsedBy: [{ kind: 'Pood', picks: 'true' }] },
    '- kind: Pood | no cluster serves the kind Pood; did you mean Pod?',
  ],
  [
    { keepIfListedBy: [{ kind: 'Secrt', inventory: { expr: 'owner.status.made' } }] },
    '- kind: Secrt | no cluster serves',
  ],
  [{ ignoreOwnerKinds: ['Servce'] }, '- Servce | no cluster serves the kind Servce; did you mean Service?'],
  [{ dependents: { clusters: ['hom'] } }, 'clusters: | matches no cluster; did you mean home?'],
])('%j gets a warning at its line', (spec, words) =>
  expect(warnings(documentOf(spec), inFleet)).toEqual([expect.stringContaining(words)]),
);

test.each([
  { kinds: ['*', 'cm'] },
  owner({ kind: TENANT }),
  { ...owner({ kind: TENANT, cluster: { label: 'cluster' } }), dependents: { clusters: ['home'] } },
])('%j gets none', (spec) => expect(warnings(documentOf(spec), inFleet)).toEqual([]));

test("a pack's user is told of the dependents that they chose, once, and not of tools that are absent", () => {
  const use = (spec) => ({ ...documentOf(), spec: { pack: 'flux', ...spec } });
  const found = parsePolicies(stringify(use({ dependents: { clusters: ['hom'] } })), 'p.yaml').inspect(inFleet);
  expect(found.map(formatProblem)).toEqual([expect.stringMatching(/^p\.yaml:8:5: spec.dependents.clusters: /)]);
  expect(warnings(use(), inFleet)).toEqual([]);
});

test.each([
  [owner({ kind: 'Namespce' }), ['no cluster serves the kind Namespce; did you mean Namespace?']],
  [{ dependents: { clusters: ['hom'] } }, ['dependents.clusters matches no cluster; did you mean home?']],
  [{ kinds: ['Certificate.cert-manager.io'] }, [expect.stringContaining('no cluster serves the kind Certificate')]],
  [owner({ kind: 'HelmRelease.helm.toolkit.fluxcd.io' }), []],
  [{ kinds: ['ConfigMop'], implied: true }, []],
])('without its file, %j gets %j', (spec, words) => expect(unservedWarnings(policy(spec), CLUSTERS)).toEqual(words));

test('without a cluster, only a near miss of a built-in kind is suspected', () => {
  const suspected = (kind) => warnings(documentOf(owner({ kind })), misspeltIssues);
  expect(suspected('Namespce')).toEqual([expect.stringMatching(/^- kind: Namespce .* write Namespace if/)]);
  expect(suspected('Deploymnt.apps')).toEqual([expect.stringContaining('write Deployment.apps')]);
  expect(['Team', 'Route', 'Tenant', 'Service.serving.knative.dev', 'ns'].flatMap(suspected)).toEqual([]);
  const packed = PACKS.flatMap(({ name }) => packDocuments(name));
  expect(packed.flatMap((document) => misspeltIssues(compilePolicy({ document })))).toEqual([]);
});
