// What a caller who is limited to some clusters or namespaces can learn and do, through every route.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openAccess } from '#api';
import { ROUTES } from '#contracts';
import { createLog } from '#runtime';
import { scopedDatabase } from '#store';
import { SCOPE_RULES } from '../../libs/api/src/scopes/rules.js';
import { exists, tempDir } from '../lab/index.js';
import { createApi } from '../support/application.js';
import { CLUSTER_ROLE, TEAM } from '../support/fixtures.js';
import { auditEvent } from '../support/kube-audit.js';
import { finish } from '../support/restoring.js';
import { referenceTo, useRigs } from '../support/rig.js';
import { COPIES, OTHER_CLUSTER, TEAMS, plantTeams, policyOf } from './teams.js';

const HOLDERS = {
  root: { role: 'admin' },
  shop: { role: 'admin', clusters: ['main'], namespaces: ['shop-*'] },
  main: { role: 'admin', clusters: ['ma?n'] },
  hook: { role: 'reporter', clusters: ['main'] },
};
const tokenOf = (name) => `${name}-0123456789abcdef`;

const newRig = useRigs({ shared: true });
const stopping = new AbortController();
const errors = [];
let rig, app, made, teams, plans, restore, unstick;

beforeAll(async () => {
  rig = await newRig();
  ({ made, teams, plans, restore, unstick } = await plantTeams(rig));
  const tokens = join(tempDir(), 'tokens.json');
  const entries = Object.entries(HOLDERS).map(([name, grant]) => ({
    name: `a-${name}`,
    token: tokenOf(name),
    ...grant,
  }));
  writeFileSync(tokens, JSON.stringify({ tokens: entries }));
  const log = createLog('error', (line) => errors.push(line));
  app = await (await createApi(log, rig.database, await openAccess({ tokens }, log, stopping.signal))).init();
});
// The tests share one rig, whose watcher would count as silent after 30 seconds without a heartbeat.
beforeEach(() => rig.pass(0));
afterAll(async () => {
  stopping.abort();
  await app?.close();
});

async function send(who, route, given = {}) {
  const { method, path } = ROUTES[route];
  const { id, ...rest } = given;
  const input = path.includes('{id}') ? rest : given;
  const reply = await app.inject({
    method,
    url: `/api/v1/${path.replace('{id}', id)}`,
    headers: { authorization: `Bearer ${tokenOf(who)}` },
    ...(method === 'GET' ? { query: input } : { payload: input }),
  });
  expect(errors.splice(0)).toEqual([]);
  return reply;
}

async function ask(who, route, input) {
  const reply = await send(who, route, input);
  return reply.statusCode < 300 ? reply.json() : `${reply.statusCode} ${reply.json().error}`;
}

const queryFor = ({ kind, namespace, name }) => ({ kind, name, ...(namespace && { namespace }) });
const about = (id, more) => ({ ...queryFor(made[id]), ...more });
const deciding = (...names) => ({ plans: names.map((name) => ({ id: plans[name] })) });
const namesIn = (items) => items.map((each) => (each.object ?? each).name).sort();
const draftOf = (...documents) => ({ text: documents.map((each) => JSON.stringify(each)).join('\n---\n') });

/** Drafts that would make any object an owner or a user of the caller's own, and so print it. */
const NOSY = [
  ...[TEAM, CLUSTER_ROLE, 'Namespace'].map((kind) => ({ owners: [{ kind, picks: 'true' }] })),
  { owners: [{ kind: 'ConfigMap', namespace: '*', picks: 'int(owner.metadata.name) > 0' }] },
  { owners: [{ kind: 'ConfigMap', namespace: '*', picks: `owner.metadata.name.startsWith('cl')` }] },
].map((spec, i) => policyOf(`nosy-${i}`, { mode: 'Enforce', ...spec }));

/** What the walk asks of each route. A new route fails the test until it is here. */
function questions() {
  const ids = Object.values(plans).map((id) => ({ id }));
  const objects = [...Object.values(made), ...Object.values(teams)].map(queryFor);
  const ours = objects.filter(({ name, namespace = name }) => namespace.startsWith('shop-'));
  const drafts = [
    draftOf(TEAMS, COPIES),
    draftOf({ ...TEAMS, spec: { ...TEAMS.spec, mode: 'Enforce' } }),
    ...NOSY.map((each) => draftOf(each)),
  ];
  const wider = ['both', 'wide', 'classified-team'].map((name) => deciding(name));
  const none = [{}];
  const past = ['shop-1/gone', 'shop-1/lost'].map((id) => about(id, { at: '0s' }));
  return {
    getStatus: none,
    listFindings: [{}, { all: true }, { search: 'ified' }, { owner: 'both' }],
    countFindings: none,
    groupFindings: [{}, { all: true }],
    listPlans: [{}, ...ids.map(({ id }) => ({ plan: id }))],
    summarizePlans: [{}, { kind: 'ClusterRole' }, { namespace: 'classified-ns' }, { failing: true }],
    getPlan: ids,
    getKnockOn: ids,
    listPlanItems: ids,
    listClusters: none,
    listAudit: [
      {},
      { owner: 'both-done' },
      { since: '1h', order: 'newest' },
      { ...queryFor(teams['both-done']), withDependents: true },
    ],
    countAudit: [{ countBy: 'cluster,namespace,name' }, { countBy: 'owner,reason' }],
    getFreed: none,
    exportAudit: [{ format: 'csv' }, { format: 'ndjson' }],
    verifyAudit: none,
    searchObjects: [{ text: 'ifie' }, { text: 'half' }, { text: 'o' }, { text: 'cm/half', namespace: 'classified-ns' }],
    getWhy: [...objects, ...past],
    getHistory: [...objects, ...past.map((query) => ({ ...query, order: 'newest' }))],
    getTree: [...objects, ...past, ...ours.slice(0, 6).map((query) => ({ ...query, ifDeleted: true }))],
    listEvents: [{}, { since: '0s' }],
    verifyLog: none,
    replay: [{}, { policies: NOSY }],
    listPolicies: none,
    checkDraft: [
      draftOf(policyOf('typo', { owners: [{ kind: 'Namespce', name: { label: 'of' } }] })),
      draftOf(policyOf('elsewhere', { ...COPIES.spec, dependents: { kinds: ['Secret'], clusters: ['x'] } })),
    ],
    previewDraft: drafts,
    replayDraft: drafts.slice(0, 3),
    getRestore: [{ id: restore }],
    getUnstick: [{ id: unstick }],
    whoami: none,
    signIn: none,
    getOpenApi: none,
    // For the shop, these are refused or change nothing.
    approvePlans: wider,
    rejectPlans: wider,
    snoozePlans: wider.map((each) => ({ ...each, for: '1h' })),
    pause: [{}, { policy: 'teams' }],
    resume: [{}, { all: true }, { cluster: 'main' }],
    requestRestore: [
      { since: '1h' },
      { plans: [plans['both-done']] },
      { plans: [plans['ours-done']], withOwner: true },
    ].map((each) => ({ ...each, dryRun: true })),
    requestUnstick: [{ ...about('shop-1/ours'), finalizer: 'a/b', reason: 'to see', dryRun: true }],
    reportKubeAudit: [{ id: 'main', items: [] }],
    rebuild: none,
    acceptCluster: [{ cluster: 'main' }],
    retireCluster: [{ cluster: 'main' }],
  };
}

const changes = (route) => ROUTES[route].role !== 'viewer';

/** The planted names in the first of a route's answers that has any. An answer may repeat the name that it was asked about. */
async function plantedIn(who, route, planted, most = Infinity) {
  for (const input of questions()[route].slice(0, most)) {
    const { body, statusCode } = await send(who, route, input);
    // A name can mean an object in each cluster, unless the caller sees only one.
    if (who !== 'root' && statusCode === 400) throw new Error(`${JSON.stringify(input)}: ${body}`);
    const told = statusCode >= 400 && input.name ? body.replaceAll(input.name, '') : body;
    const found = told.match(planted);
    if (found) return [...new Set(found)];
  }
  return [];
}

describe.each(Object.keys(ROUTES))('%s', (route) => {
  test('has a rule, and tells a limited caller no name from outside', async () => {
    const rule = SCOPE_RULES[route];
    expect([rule, questions()[route]]).not.toContain(undefined);
    if (changes(route) && typeof rule !== 'string') expect(rule).toHaveProperty('guard');
    const hidden = [...Object.values(made), ...Object.values(teams)].filter(({ name }) => name.includes('classified'));
    const outside = new RegExp(['classified[-a-z]*', ...hidden.map(({ uid }) => uid)].join('|'), 'g');
    expect(await plantedIn('shop', route, outside)).toEqual([]);
    if (!changes(route)) expect(await plantedIn('main', route, /classified[- ](cluster|work)/g, 3)).toEqual([]);
  });
});

test('the walk would notice: the same questions show the planted names to a caller without limits', async () => {
  const silent = [];
  for (const route of Object.keys(ROUTES).filter((each) => !changes(each)))
    if ((await plantedIn('root', route, /classified/g)).length === 0) silent.push(route);
  const nameless = [
    'getFreed',
    'verifyAudit',
    'verifyLog',
    'listPolicies',
    'checkDraft',
    'whoami',
    'signIn',
    'getOpenApi',
  ];
  expect(silent.filter((route) => !nameless.includes(route))).toEqual([]);
});

test('a table without a rule cannot be read, and no row can be locked through a filter', async () => {
  const limited = scopedDatabase(rig.database, [{ clusters: ['main'] }]);
  const rows = (text) => limited.read((sql) => sql.rows(text));
  for (const table of ['sessions', 'notifications', 'gleaner_audit'])
    await expect(rows(`select * from ${table}`)).rejects.toThrow(`no_scope_rule_for_${table}`);
  await expect(rows('select id from plans for update')).rejects.toThrow('cannot lock rows');
  expect(await rows('with recursive c as (select name as sessions from "clusters") select * from c')).toEqual([
    { sessions: 'main' },
  ]);
});

describe('what the shop is told', () => {
  test('its own findings and counts are whole', async () => {
    const isOurs = ({ object: { cluster, kind, name, namespace = kind === 'Namespace' ? name : '' } }) =>
      cluster === 'main' && namespace.startsWith('shop-');
    const bare = ({ message, evidence, ...rest }) => rest;
    const { items } = await ask('shop', 'listFindings', { all: true });
    expect(items.map(bare)).toEqual((await ask('root', 'listFindings', { all: true })).items.filter(isOurs).map(bare));
    expect(namesIn(items.filter(({ message }) => message.includes('outside your scope')))).toEqual([
      'shop-kept',
      'used',
    ]);

    expect(namesIn((await ask('shop', 'searchObjects', { text: 'half' })).items)).toEqual(['half', 'half-gone']);

    const sum = (counts) => counts.reduce((a, b) => a + b, 0);
    const status = await ask('shop', 'getStatus');
    expect([
      sum((await ask('shop', 'countFindings')).items.map(({ count }) => count)),
      (await ask('shop', 'groupFindings', { all: true })).total.findings,
      sum(status.policies.flatMap(({ findings }) => Object.values(findings))),
    ]).toEqual([items.length, items.length, items.length]);
    expect(sum(Object.values(status.plans))).toBe((await ask('shop', 'listPlans')).items.length);
    expect((await ask('shop', 'countAudit', { countBy: 'name', outcome: 'Deleted' })).items).toEqual([
      { name: 'gone', count: 1 },
      { name: 'half-gone', count: 1 },
    ]);
  });

  test('it finds what went with a container outside, as the contents of a CRD do', async () => {
    const widget = { kind: 'Widget.example.com', namespace: 'shop-1', name: 'unwatched' };
    await rig.sql(
      `insert into backups (plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents, key_id, sealed, time)
       select plan_id, uid, 'a-widget', name_hash, cluster, $1, $2, $3, parents, key_id, sealed, time
       from backups where name = 'classified-half-gone'`,
      ...Object.values(widget),
    );
    expect((await ask('shop', 'searchObjects', { text: 'unwatched' })).items).toMatchObject([
      { object: widget, state: 'Gone' },
    ]);
    expect((await send('shop', 'getWhy', widget)).statusCode).toBe(200);
    expect(await ask('shop', 'requestRestore', { name: widget.name, dryRun: true })).toMatch(/^409 no backup matches/);
    await rig.sql(`delete from backups where uid = 'a-widget'`);
  });

  test('what was freed is summed from its own deletions', async () => {
    const shares = { 'shop-1/half-gone': 1, 'classified-ns/classified-half-gone': 20 };
    for (const [id, bytes] of Object.entries(shares))
      await rig.sql(
        `insert into freed_objects values ($1, 'main', 'teams', $2, $3, 0)`,
        made[id].uid,
        plans['both-done'],
        bytes,
      );
    await rig.sql(`insert into freed_totals values ('main', 'teams', 21, 0), ($1, 'teams', 300, 0)`, OTHER_CLUSTER);
    const bytesOf = async (who) => (await ask(who, 'getFreed')).items.map(({ storageBytes }) => storageBytes);
    expect([await bytesOf('shop'), await bytesOf('main')]).toEqual([[1], [21]]);
  });

  test('a plan, a knock-on and a graph say how much they leave out', async () => {
    const { items } = await ask('shop', 'summarizePlans');
    expect(Object.fromEntries(items.map(({ owner, outside = 0 }) => [owner.name, outside]))).toEqual({
      ...{ ours: 0, rejected: 0, snoozed: 0, wanted: 0, growing: 0, former: 0, 'ours-done': 0 },
      ...{ both: 1, wide: 1, 'both-done': 1 },
    });
    const knockOn = await ask('shop', 'getKnockOn', { id: plans.ours });
    expect([namesIn(knockOn.items), knockOn.outside]).toEqual([['copy'], 1]);
    for (const more of [{ direction: 'down' }, { ifDeleted: true }]) {
      const { nodes, outside } = await ask('shop', 'getTree', about('shop-1/ours', more));
      expect([namesIn(nodes), outside]).toEqual([['copy', 'ours'], 1]);
    }
  });

  test('an owner outside is alive or deleted as it really is, and has no page', async () => {
    const fateOf = async (id) => (await ask('shop', 'getWhy', about(id))).ownerLifecycles.map(({ fate }) => fate);
    const stateOf = async (id) => (await ask('shop', 'getTree', about(id))).nodes.map(({ state }) => state);
    expect([await fateOf('shop-1/borrowed'), await fateOf('shop-1/lost')]).toEqual([['Present'], ['DeletedByOther']]);
    expect([await stateOf('shop-1/borrowed'), await stateOf('shop-1/lost')]).toEqual([
      ['Live', 'Live'],
      ['Live', 'Gone'],
    ]);
    const refusal = await ask('shop', 'getWhy', about('lender/source'));
    expect(refusal).toMatch(/^403 .*may be outside it/);
    expect(await ask('shop', 'getWhy', about('lender/source', { name: 'unheard' }))).toBe(
      refusal.replace('source', 'unheard'),
    );
  });

  test('it is told who deleted an owner outside, but not what took that owner along', async () => {
    const [owner, parent] = [made['lender/former'], made['lender/classified-parent']];
    const deletionOf = (user, { namespace, name, uid }) =>
      auditEvent(user, 'delete', { resource: 'configmaps', namespace, name }, Date.now(), { uid });
    const collector = 'system:serviceaccount:kube-system:generic-garbage-collector';
    const items = [deletionOf(collector, owner), deletionOf('classified-person', parent)];
    expect(await ask('hook', 'reportKubeAudit', { id: 'main', items })).toMatchObject({ added: 2 });
    const lost = about('shop-1/lost', { cluster: 'main' });
    const told = async (who, route) =>
      (await send(who, route, lost)).body.match(/classified-(parent|person)/g) !== null;
    expect((await ask('shop', 'getWhy', lost)).who.message).toContain(collector);
    expect([await told('main', 'getWhy'), await told('shop', 'getWhy')]).toEqual([true, false]);

    // As the executor records an object that went with one which it deleted.
    const { kind, namespace, name, uid } = parent;
    await rig.sql(
      `insert into intents (cluster, uid, place, plan_id, state, entry, time) values ('main', $1, '', $2, 'Deleted', $3, now())`,
      owner.uid,
      plans['classified-team'],
      { takenWith: { cluster: 'main', kind, namespace, name, uid }, policy: 'teams' },
    );
    for (const route of ['getWhy', 'getTree'])
      expect([route, await told('main', route), await told('shop', route)]).toEqual([route, true, false]);
    await rig.sql('delete from intents where uid = $1', owner.uid);
  });

  test("a draft's check does not deny a cluster outside, and still finds a mistyped kind", async () => {
    const warnings = async (who, spec) => (await ask(who, 'checkDraft', draftOf(policyOf('new', spec)))).warnings;
    const [link] = COPIES.spec.owners;
    expect(await warnings('shop', { owners: [{ ...link, cluster: OTHER_CLUSTER }] })).toEqual([]);
    expect(
      await warnings('shop', { owners: [link], dependents: { kinds: ['Secret'], clusters: [OTHER_CLUSTER] } }),
    ).toEqual([]);
    expect(await warnings('root', { owners: [{ ...link, cluster: 'nowhere' }] })).toEqual([
      expect.stringContaining('no cluster is named nowhere'),
    ]);
    expect(await warnings('shop', { owners: [{ ...link, kind: 'ConfigMop' }] })).toEqual([
      expect.stringContaining('did you mean ConfigMap?'),
    ]);
  });

  test('a preview lists the deletions inside, with the plans that they are in', async () => {
    const eager = policyOf('eager', { mode: 'Enforce', owners: [{ ...COPIES.spec.owners[0], deleteUnless: 'false' }] });
    const previewed = async (who, ...drafts) => (await ask(who, 'previewDraft', draftOf(...drafts))).deletions.items;
    expect(await previewed('main', TEAMS, COPIES)).toContainEqual(
      expect.objectContaining({
        object: expect.objectContaining({ name: 'lost' }),
        plan: plans.former,
        outcome: 'NeedsApproval',
      }),
    );
    expect(namesIn(await previewed('main', eager))).toContain('classified-copy');
    expect(await previewed('shop', eager)).toMatchObject([{ object: { name: 'copy' }, outcome: 'Goes' }]);
  });

  test('a draft or a replay judges by owners inside, and is blind to those outside', async () => {
    const eager = policyOf('eager', { ...COPIES.spec, mode: 'Enforce', strays: 'Collect', strayMinAge: '0s' });
    const { changes } = await ask('shop', 'previewDraft', draftOf(eager));
    const added = changes.filter(({ policy }) => policy === 'eager');
    expect(Object.fromEntries(added.map(({ object, after }) => [object.name, after.reason]))).toEqual({
      copy: 'OwnerAlive',
      borrowed: 'Blind',
      lost: 'Blind',
    });
    const { items, waiting, unknown, scope } = await ask('shop', 'replay', { policies: [eager] });
    expect([items, waiting, unknown, scope]).toEqual([[], [], 2, [{ clusters: ['main'], namespaces: ['shop-*'] }]]);
    const remote = policyOf('remote', { owners: [{ ...COPIES.spec.owners[0], cluster: OTHER_CLUSTER }] });
    const told = (await ask('main', 'previewDraft', draftOf(remote))).changes.filter(
      ({ policy }) => policy === 'remote',
    );
    expect([...new Set(told.map(({ after }) => after.message.split(', but')[0]))]).toEqual([
      `cluster ${OTHER_CLUSTER} is outside your scope`,
    ]);
    expect(namesIn((await ask('main', 'replay', { policies: [eager] })).items)).toEqual(['lost']);
  });
});

describe('what a limited caller may do', () => {
  const stateOf = async (name) => (await rig.plans({ plan: plans[name] }))[0].state;

  test('a decision on several plans changes none if one of them is not wholly inside', async () => {
    const [elsewhere] = await rig.plans({ cluster: OTHER_CLUSTER });
    for (const [route, more] of [['approvePlans'], ['rejectPlans'], ['snoozePlans', { for: '1h' }]]) {
      for (const [name, how] of [
        ['both', 'has 1 object'],
        ['wide', 'has 1 object'],
        ['classified-team', 'is'],
      ])
        expect(await ask('shop', route, { ...deciding('ours', name), ...more })).toMatch(
          new RegExp(`^403 plan ${plans[name]} ${how} outside the scope`),
        );
      expect(await ask('main', route, { plans: [{ id: elsewhere.id }], ...more })).toMatch(/^403/);
    }
    for (const name of ['ours', 'both', 'wide', 'classified-team']) expect(await stateOf(name)).toBe('NeedsApproval');
  });

  test('it approves, rejects and snoozes its own plans', async () => {
    await ask('shop', 'approvePlans', deciding('ours'));
    await ask('shop', 'rejectPlans', deciding('rejected'));
    await ask('shop', 'snoozePlans', { ...deciding('snoozed'), for: '1h' });
    await rig.judge();
    await rig.execute();
    expect(await Promise.all(['ours', 'rejected', 'snoozed'].map(stateOf))).toEqual(['Done', 'Rejected', 'Cancelled']);
    expect(await exists(made['shop-1/ours'])).toBe(false);
  });

  test('its approval does not cover what a Namespace comes to take along elsewhere', async () => {
    const space = made['shop-growing'];
    expect(await ask('shop', 'approvePlans', deciding('growing'))).toMatchObject({ changed: true });
    const late = await rig.k.make(CLUSTER_ROLE, 'classified-late', {
      ownerReferences: [referenceTo(space, { controller: true })],
    });
    await rig.seen(late, 'created');
    await rig.plan();
    await rig.execute();
    await rig.judge();
    expect(await exists(space)).toBe(true);
    const [{ id }] = await rig.plans({ cluster: 'main', owner: 'growing', state: 'NeedsApproval' });
    expect(await ask('shop', 'approvePlans', { plans: [{ id }] })).toMatch(/^403 .* has 1 object outside/);

    expect(await plantedIn('root', 'listAudit', /classified-late/g)).toHaveLength(1);
    expect(JSON.stringify(await ask('shop', 'getWhy', about('shop-growing')))).not.toMatch(/classified/);
    for (const route of [
      'getStatus',
      'summarizePlans',
      'getPlan',
      'listPlanItems',
      'listAudit',
      'exportAudit',
      'listEvents',
    ])
      expect([route, await plantedIn('shop', route, /classified-late/g)]).toEqual([route, []]);
  });

  test('a refusal by the live check does not name the user outside that it found', async () => {
    await ask('shop', 'approvePlans', deciding('wanted'));
    await rig.judge();
    await rig.k.make('Secret', 'classified-ns/classified-newcomer', { labels: { uses: 'wanted' } });
    await rig.execute();
    await rig.judge();
    const plan = { plan: plans.wanted };
    for (const [route, input] of [
      ['listPlans', plan],
      ['listAudit', plan],
      ['listFindings', { name: 'wanted' }],
      ['listEvents', {}],
      ['getWhy', about('shop-1/wanted', { cluster: 'main' })],
      ['getTree', about('shop-1/wanted', { cluster: 'main' })],
    ]) {
      const names = async (who) => (await send(who, route, input)).body.includes('classified-newcomer');
      expect([route, await names('main'), await names('shop')]).toEqual([route, true, false]);
    }
  });

  test('it restores whole plans inside, and no owner outside', async () => {
    const before = await rig.sql('select id from restores');
    for (const request of [
      { plans: [plans['both-done']] },
      { plans: [plans['both-done']], namespace: 'shop-1' },
      { since: '1h' },
      { plans: [plans['ours-done']], withOwner: true },
    ])
      expect(await ask('shop', 'requestRestore', request)).toMatch(/^403 .*outside the scope in which you may restore/);
    expect(await ask('shop', 'requestRestore', { name: 'classified-half-gone' })).toBe(
      await ask('shop', 'requestRestore', { name: 'unheard' }),
    );
    expect(await rig.sql('select id from restores')).toEqual(before);
    const { id } = await ask('shop', 'requestRestore', { plans: [plans['ours-done']] });
    expect(await finish(rig, id)).toMatchObject([{ name: 'gone', state: 'Restored' }]);
  });

  test('it pauses and resumes only whole clusters of its own', async () => {
    const { pause: everything } = await ask('root', 'pause', { name: 'night' });
    const [elsewhere] = (await ask('root', 'getStatus')).pauses;
    for (const decision of [{}, { policy: 'teams' }, { cluster: OTHER_CLUSTER }])
      for (const route of ['pause', 'resume']) expect(await ask('main', route, decision)).toMatch(/^403 .* is wider/);
    for (const decision of [{ id: everything.id }, { id: elsewhere.id }, { name: 'night' }, { all: true }])
      expect(await ask('main', 'resume', decision)).toMatch(/^403/);

    const { pause: own } = await ask('main', 'pause', { cluster: 'main', name: 'move' });
    expect(await ask('shop', 'pause', { cluster: 'main' })).toMatch(/^403/);
    for (const decision of [{ cluster: 'main' }, { id: own.id }])
      expect(await ask('shop', 'resume', decision)).toMatch(/^403/);
    expect((await ask('main', 'resume', { name: 'move' })).messages).toEqual([
      expect.stringMatching(/^resumed cluster main/),
      expect.stringMatching(/^still paused: everything/),
    ]);
    expect((await ask('root', 'getStatus')).pauses).toEqual([elsewhere, everything]);
  });

  test('what reaches further than any scope is refused, and a reporter only reports on its clusters', async () => {
    for (const route of ['rebuild', 'acceptCluster', 'retireCluster', 'verifyAudit', 'verifyLog'])
      expect(await ask('main', route)).toMatch(/^403 this needs a role that holds everywhere/);
    const stuck = { ...about('shop-1/half'), finalizer: 'a/b', reason: 'to see', dryRun: true, cluster: 'main' };
    expect(await ask('shop', 'requestUnstick', stuck)).toMatch(/^403/);
    expect(await ask('main', 'requestUnstick', stuck)).toMatchObject({ state: 'Pending' });

    const report = async (who, id) => (await send(who, 'reportKubeAudit', { id, items: [] })).statusCode;
    expect([await report('hook', 'main'), await report('hook', OTHER_CLUSTER), await report('shop', 'main')]).toEqual([
      200, 403, 403,
    ]);
    for (const route of Object.keys(ROUTES).filter((each) => each !== 'reportKubeAudit'))
      expect([route, await ask('hook', route, { id: '7' })]).toEqual([route, expect.stringMatching(/^403/)]);
  });
});
