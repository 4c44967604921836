import { scopeOfRole } from '#contracts';
import { coversCluster, isInScope } from '#ownership';
import { decodeText } from '#runtime';
import { SAVED_AS } from '../../../test/support/policies.js';
import { identityWith } from '../src/access/grants.js';
import { parseTokens } from '../src/access/tokens-file.js';
import { scopeRefusal } from '../src/scopes/rules.js';

const SECRET = 'hunter2hunter2hunter2';
const token = (more) => `tokens:\n  - name: shop\n    role: approver\n    token: ${SECRET}\n${more}\n`;
const group = (fields) => `groups:\n  - { ${fields} }\n`;

describe('the tokens file', () => {
  test.each(SAVED_AS)('gives the same limits when it is saved as %s', (_, save) => {
    const text = token(`    clusters: ['arn:aws:eks:*', prod_1]\n    namespaces:\n      - shop-*\n      - 42`);
    const { holders, groups } = parseTokens(
      't.yaml',
      decodeText(save(text + group('name: Café 1, from: oidc, role: viewer'))),
    );
    const grants = [{ role: 'approver', clusters: ['arn:aws:eks:*', 'prod_1'], namespaces: ['shop-*', '42'] }];
    expect([...holders.values()]).toEqual([{ actor: 'shop', role: 'approver', grants }]);
    expect(groups).toEqual([{ from: 'oidc', name: 'Café 1', grant: { role: 'viewer' } }]);
  });

  test.each([
    [token('    namespace: [shop]'), /:5:5: an unknown field; .*namespaces/],
    [token('    Namespaces: [shop]'), /unknown field/],
    [token('    scope: { namespaces: [shop] }'), /unknown field/],
    [token('    <<: { namespaces: [shop] }'), /unknown field/],
    [token('    namespaces: []'), /:5:5: namespaces must be a list of 1 to 100/],
    [token('    namespaces:'), /must be a list/],
    [token('    namespaces: null'), /must be a list/],
    [token('    clusters: prod'), /clusters must be a list/],
    [token('    namespaces: [""]'), /one name or glob in each item/],
    [token('    namespaces: ["shop, web"]'), /one name or glob in each item/],
    [token('    namespaces: [Shop]'), /from a-z/],
    [token('    namespaces: ["!vault"]'), /from a-z/],
    [token('    clusters: ["!prod"]'), /only wildcards/],
    [token('    clusters: ["prod-[12]"]'), /only wildcards/],
    [token('    namespaces: [*-shop]'), /quote/],
    [token('    namespaces: [shop]\n    namespaces: [web]'), /YAML/],
    [token('namespaces: [shop]'), /must hold only/],
    [token('  namespaces: [shop]'), /YAML/],
    [token('  - namespaces: [shop]'), /name must be/],
    [token('      namespaces: [shop]'), /YAML/],
    [token('    namespaces: [shop]').replace('approver', 'reporter'), /by clusters alone/],
    [token('groups:'), /must hold only/],
    [group('name: shop, role: viewer'), /from: kubernetes.*from: oidc/],
    [group('name: shop, from: oidc, role: viewer, namespace: [shop]'), /unknown field/],
    [group('name: "", from: oidc, role: viewer'), /name must be/],
    [group('name: shop, from: oidc'), /role must be/],
  ])('%j is refused, and so grants nothing', (text, cause) => {
    expect(() => parseTokens('t.yaml', text)).toThrow(cause);
    expect(() => parseTokens('t.yaml', text)).not.toThrow(/hunter2/);
  });
});

describe('several grants', () => {
  const shop = { clusters: ['prod'], namespaces: ['shop-*'] };
  const at = (cluster, namespace) => ({ cluster, kind: 'Secret', namespace, name: 'shop-a' });

  test("never join one's role to another's scope", () => {
    const ada = identityWith('ada', [{ role: 'viewer' }, { role: 'approver', ...shop }]);
    expect(['viewer', 'approver', 'admin', 'reporter'].map((role) => scopeOfRole(ada, role))).toEqual([
      undefined,
      [shop],
      [],
      [],
    ]);
  });

  test("never join one's clusters to another's namespaces", () => {
    const grants = [shop, { clusters: ['test'], namespaces: ['vault'] }].map((each) => ({ role: 'viewer', ...each }));
    const scope = scopeOfRole(identityWith('ada', grants), 'viewer');
    const places = [at('prod', 'shop-1'), at('test', 'vault'), at('prod', 'vault'), at('test', 'shop-1')];
    expect(places.map((each) => isInScope(scope, each))).toEqual([true, true, false, false]);
  });

  test('that hold everywhere are no limit, and none at all give no role', () => {
    expect(
      identityWith('ada', [
        { role: 'viewer', ...shop },
        { role: 'admin', clusters: ['*'] },
      ]),
    ).toEqual({
      actor: 'ada',
      role: 'admin',
    });
    expect(scopeOfRole(identityWith('ada', []), 'viewer')).toEqual([]);
  });

  test('a Namespace is in itself, and every namespace is less than the whole cluster', () => {
    const every = [{ namespaces: ['*'] }];
    expect([
      isInScope([shop], { ...at('prod'), kind: 'Namespace' }),
      isInScope([shop], { ...at('prod'), kind: 'ClusterRole.rbac.authorization.k8s.io' }),
      isInScope(every, at('prod')),
      coversCluster(every, 'prod'),
    ]).toEqual([true, false, false, false]);
  });
});

test('a route without a rule is refused to a limited caller', () =>
  expect(scopeRefusal('aNewRoute', [{ clusters: ['prod'] }])).toMatch(/no rule for scopes; .*cluster prod$/));
