import {
  appendAudit,
  extendSearchIndex,
  noteRemovedObjects,
  openInMemory,
  scopedDatabase,
  searchObjects,
} from '#store';
import { countRowsRead } from '../../../test/support/rows-read.js';
import { kindInfo } from '../../../test/support/world.js';
import { meetClusters, writeCatalogue } from '../src/clusters/clusters.js';
import { writePolicies } from '../src/policies/policies.js';
import { TEAM, policy } from '../../../test/support/fixtures.js';

const ROLE = 'ClusterRole.rbac.authorization.k8s.io';
const UID = '3f0c8a52-7d1e-4b8e-9a55-0c2f6d1e7b44';
const CROWD = 3000;
let database;
const run = (text, ...values) => database.read((sql) => sql.rows(text, ...values));
const search = (text, more) => database.snapshot((sql) => searchObjects(sql, { text, ...more }));
const found = async (text, more) => (await search(text, more)).items.map(({ object }) => object.uid);
const indexAll = async () => {
  while (await extendSearchIndex(database));
};
const segments = async (source = 'objects') =>
  (await run('select size from search_segments where source = $1 order by after_id', source)).map(({ size }) => size);

const INSERT = 'insert into objects (cluster, kind, namespace, name, uid, snapshot, paths, since, revised)';
const record = (uid, kind, namespace, name, cluster = 'main') =>
  run(`${INSERT} values ($1, $2, $3, $4, $5, '{}', '{}', now(), false)`, cluster, kind, namespace, name, uid);
const crowd = (prefix, count) =>
  run(
    `${INSERT} select 'main', 'ConfigMap', 'space-' || n / 200, $1 || '-' || left(md5(n::text), 8), $1 || n, '{}', '{}', now(), false
     from generate_series(1, $2::integer) n`,
    prefix,
    count,
  );
const ref = (uid, kind, namespace, name) => ({ cluster: 'main', kind, namespace, name, uid });
const deletion = (object, outcome = 'Deleted') => ({
  actor: 'gleaner',
  action: 'Delete',
  cluster: 'main',
  outcome,
  object,
  plan: 'p',
});
const intend = (uid, state) =>
  run(
    `insert into intents (cluster, uid, place, plan_id, state, entry, time) values ('main', $1, '', 'p', $2, $3::text::jsonb, now())`,
    uid,
    state,
    JSON.stringify(deletion(ref(uid, 'Namespace', undefined, 'preview'))),
  );
const backUp = (target, name, count = 1) =>
  run(
    `insert into backups (plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents, key_id, sealed, time)
     select 'p', $1, $2 || n, '', 'main', 'Secret', 'preview', $2 || '-' || n, '{}', 'k', '', now() from generate_series(1, $3::integer) n`,
    target,
    name,
    count,
  );

beforeAll(async () => {
  database = await openInMemory();
  const kinds = [
    kindInfo(TEAM, { namespaced: false }),
    kindInfo('ConfigMap', { shortNames: ['cm'] }),
    kindInfo('Secret'),
  ];
  await database.transaction(async (sql) => {
    await meetClusters(sql, new Map(['main', 'edge'].map((name) => [name, name])));
    for (const name of ['main', 'edge']) await writeCatalogue(sql, name, ...Array(2).fill({ kinds, staleGroups: [] }));
    await writePolicies(sql, 'r', [{ document: policy('team', {}, { displayName: 'Product squad' }), implied: false }]);
  });
  for (const each of [
    [UID, TEAM, '', 'red'],
    ['shop', 'Namespace', '', 'shop'],
    ['login', 'Secret', 'shop', 'login'],
    ['till', 'Secret', 'shop', 'till-login'],
    ['page', 'ConfigMap', 'depot', 'login-page'],
    ['edge', 'Secret', 'shop', 'login', 'edge'],
    ['shared', 'ConfigMap', 'shop', 'shared'],
    ['helm', 'Secret', 'shop', 'sh.helm.release.v1.web.v3'],
    ['umlaut', ROLE, '', 'ÜBER Größe ΟΔΟΣ'],
    ['signs', ROLE, '', '100%_x\\'],
    ['broken', ROLE, '', 'two\nlines'],
  ])
    await record(...each);
  await crowd('filler', CROWD);

  await Promise.all([intend('ns', 'Deleted'), intend('kept', 'Refused'), intend('taken1', 'Deleted')]);
  await Promise.all([
    backUp('ns', 'voucher'),
    backUp('ns', 'taken'),
    backUp('kept', 'spared'),
    backUp('ns', 'bulk', 1100),
  ]);
  await database.transaction((sql) =>
    appendAudit(sql, [
      deletion(ref('till', 'Secret', 'shop', 'till-login')),
      deletion(ref('pruned', 'Secret', 'shop', 'old-login'), 'Intended'),
      deletion(ref('pruned', 'Secret', 'shop', 'old-login')),
      deletion(ref('refused', 'Secret', 'shop', 'spared'), 'Refused'),
      deletion(ref('taken1', 'Secret', 'preview', 'taken-1')),
      ...Array(1100).fill({ actor: 'ada', action: 'Pause', outcome: 'Done' }),
    ]),
  );
});
afterAll(() => database.close());

// As after an upgrade, and as it is a moment later.
describe.each(['without', 'with'])('%s the index', (which) => {
  beforeAll(async () => {
    if (which === 'with') await indexAll();
  });

  test.each([
    ['LOGIN', ['edge', 'login', 'page', 'till', 'pruned']],
    ['  ll-LOG ', ['till']],
    ['red', [UID, 'shared']],
    ['shop', ['shop']],
    ['shop/login', ['edge', 'login']],
    ['hop/till', ['till']],
    ['depot/', ['page']],
    ['Team red', [UID]],
    ['Team "red"', [UID]],
    [`${TEAM} red in cluster main`, [UID]],
    ['teams/red', [UID]],
    ['Product squad red', [UID]],
    [`Team with UID ${UID}`, [UID]],
    [UID.toUpperCase(), [UID]],
    ['Secret shop/login in cluster edge', ['edge']],
    ['edge   Secret   shop/login', ['edge']],
    ['Secret shop/login main', ['login']],
    ['secret/login -n shop --cluster edge', ['edge']],
    ['cm/depot/login', ['page']],
    ['Helm release shop/web', ['helm']],
    ['über grÖße οδος', ['umlaut']],
    ['Ü', ['umlaut']],
    ['%', ['signs']],
    ['_', ['signs']],
    ['x\\', ['signs']],
    ['l%n', []],
    ['gi', ['edge', 'page', 'till', 'login', 'pruned']],
    ['two\\u000alines', ['broken']],
    ['/', []],
    ["'; --", []],
    ['voucher', ['voucher1']],
    ['preview/taken', ['taken1']],
    ['spared', []],
  ])('%s', async (text, uids) => {
    expect(await found(text)).toEqual(uids);
  });

  test('filters narrow it, and a Namespace is in itself', async () => {
    expect(await found('login', { cluster: 'edge' })).toEqual(['edge']);
    expect(await found('login', { kind: 'cm' })).toEqual(['page']);
    expect(await found('sh', { namespace: 'shop' })).toEqual(['helm', 'shared', 'shop']);
    expect(await found('login', { exact: true })).toEqual(['edge', 'login']);
    expect(await found('Team red', { kind: 'secret' })).toEqual([]);
  });

  test.each([
    [[{ namespaces: ['de*t', 'pre?iew'], clusters: ['main'] }], 'o', ['page', 'voucher1']],
    [[{ clusters: ['edge'] }], 'login', ['edge']],
    [[{ clusters: ['e*'] }, { namespaces: ['*pot'] }], 'login', ['edge', 'page']],
    [[], 'login', []],
  ])('the scope %j sees its own', async (scope, text, uids) => {
    const { items } = await scopedDatabase(database, scope).snapshot((sql) => searchObjects(sql, { text }));
    expect(items.map(({ object }) => object.uid)).toEqual(uids);
  });

  test('pages hold every match once, across the sources', async () => {
    const uids = [];
    for (let cursor, page; !page || cursor; cursor = page.next) {
      page = await search('L', { limit: 700, cursor });
      uids.push(...page.items.map(({ object }) => object.uid));
    }
    expect([uids.length, new Set(uids).size]).toEqual(Array(2).fill(CROWD + 1100 + 7));
    await expect(search('l', { cursor: '1:9' })).rejects.toThrow('cursor: it is not one that Gleaner gave');
  });
});

test('any piece of any name is found', async () => {
  const names = await run(`select name, uid from objects where id % 97 = 0`);
  for (const [i, { name, uid }] of names.entries()) {
    const piece = name.slice(6 + (i % 4), 9 + (i % 4) + (i % 5));
    expect(await found(piece, { limit: 5000 })).toContain(uid);
  }
});

test('a rare text reads a block of the index, and what was recorded since', async () => {
  await record('late', 'Secret', 'shop', 'till-late');
  await database.snapshot(async (sql) => {
    const { result, byTable } = await countRowsRead(sql, () => searchObjects(sql, { text: 'till-l' }));
    expect(result.items.map(({ object }) => object.uid)).toEqual(['late', 'till']);
    expect(byTable.objects).toBeLessThan(150);
  });
  expect([await segments(), await segments('audit'), await segments('backups')]).toEqual([[3011], [1105], [1103]]);
});

test('small segments merge, and the index is made again once most of its rows have gone', async () => {
  await crowd('second', 1100);
  await indexAll();
  expect(await segments()).toEqual([3011, 1101]);
  await crowd('third', 2000);
  await Promise.all([indexAll(), indexAll()]);
  expect(await segments()).toEqual([6112]);

  async function remove(condition) {
    const ids = (await run(`delete from objects where ${condition} returning id`)).map(({ id }) => id);
    await database.transaction((sql) => noteRemovedObjects(sql, ids));
    await indexAll();
  }
  await remove(`uid like 'second%' or uid = 'till'`);
  expect([await found('second'), await segments()]).toEqual([[], [6112]]);
  expect((await search('till-login')).items).toMatchObject([{ object: { uid: 'till' }, state: 'Gone' }]);

  await remove(`uid like 'filler%'`);
  expect([await found('Team red'), await segments()]).toEqual([[UID], [2011]]);

  // Only the segment that lost its rows is made again, and an empty one goes.
  await crowd('fourth', 1500);
  await indexAll();
  await remove(`uid like 'third%'`);
  expect([await found('Team red'), (await found('fourth')).length, await segments()]).toEqual([[UID], 100, [11, 1500]]);
  await remove(`uid like 'fourth%'`);
  expect([await found('Team red'), await segments()]).toEqual([[UID], [11]]);
});
