// The routes that keep their answers small, and those of drafts, over HTTP and as a viewer, on both databases.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { openAccess } from '#api';
import { MOST_PREVIEWED, SAMPLE } from '#contracts';
import { Preview, abridged, mergeDraft } from '#forensics';
import { changePolicies } from '#planning';
import { PACKS, compilePolicy, packDocuments, parsePolicies } from '#policy';
import { createLog } from '#runtime';
import {
  RecordedSource,
  appendAudit,
  approvePlans,
  expireBackups,
  previewDraft,
  pruneAudit,
  readPolicies,
  rejectPlans,
} from '#store';
import { createApi } from '../support/application.js';
import { cleanEnv, tempDir } from '../lab/index.js';
import { GLEANER, execute, succeed } from '../support/command.js';
import { checkReply } from '../support/openapi.js';
import { TEAM, useRigs } from '../support/rig.js';

const ROLE = 'Role.rbac.authorization.k8s.io';
const CLAIM = 'PersistentVolumeClaim';
const ODD = `O_dd'"\\`;
const FORMULA = '=SUM(1)';
const TOKEN = 'viewer-0123456789abcdef';
const KEEP = { 'gleaner.dev/keep': 'true' };
const MORE_THAN_A_PAGE = 1010;

const newRig = useRigs({ shared: true });
const names = (items) => items.map((item) => (item.object ?? item).name).sort();
const said = (finding) => (finding ? `${finding.verdict}/${finding.reason}` : 'none');

describe.each([
  ['Postgres', { name: 'pg' }],
  ['PGlite', { name: 'lite', embedded: true }],
])('on %s', (_, options) => {
  const me = options.name;
  const stopping = new AbortController();
  let rig, app, url, teams, plans;

  const send = (route, query = {}, body) =>
    fetch(`${url}/api/v1/${route}?${new URLSearchParams(query)}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${TOKEN}`, ...(body && { 'content-type': 'application/json' }) },
      body: JSON.stringify(body),
    });
  async function ask(route, query, body) {
    const reply = await send(route, query, body);
    const answer = await reply.json();
    if (!reply.ok) throw new Error(`${reply.status} ${answer.error}`);
    return checkReply(body ? 'post' : 'get', route, answer);
  }
  const post = (route, ...documents) =>
    ask(`policies/${route}`, {}, { text: documents.map((each) => JSON.stringify(each)).join('\n---\n') });
  async function paged(route, query) {
    const { items, next } = await ask(route, query);
    expect(items.length).toBeLessThanOrEqual(query.limit);
    return next ? [...items, ...(await paged(route, { ...query, cursor: next }))] : items;
  }
  const cli = (run, ...words) =>
    run([...GLEANER, ...words], { env: cleanEnv({ GLEANER_SERVER: url, GLEANER_TOKEN: TOKEN }) });
  const edited = (spec, link) => rig.policy({ ...teams.spec, ...spec, owners: [{ ...teams.spec.owners[0], ...link }] });
  const changesIn = ({ changes }) =>
    changes.map(({ object, policy, before, after }) => `${object.name} ${policy}: ${said(before)} > ${said(after)}`);
  async function whileBlind(work) {
    await rig.sql(`update streams set blind = 'it is away' where kind = $1`, TEAM);
    await work().finally(() => rig.sql('update streams set blind = null where kind = $1', TEAM));
  }

  beforeAll(async () => {
    rig = await newRig(options);
    const kinds = ['ConfigMap', ROLE, CLAIM, 'Namespace'];
    const spec = { mode: 'Approve', strayMinAge: '0s', allowDataLoss: true, dependents: { kinds } };
    teams = rig.policy(spec, { successor: 'Purge' });
    const failing = { dependents: { kinds: ['Secret'], where: 'object.metadata.labels.absent == "x"' } };
    const [red, green, twin] = await Promise.all(['red', 'green', 'twin', 'blue'].map((name) => rig.owner(name)));
    await rig.dependent('old', { owner: 'twin' });
    // Creation times are cut to the second, and the second twin must be younger than this.
    const aged = sleep(1000);
    await rig.dependent('space', { kind: 'Namespace' });
    await rig.k.make(CLAIM, `${me}-space/inner`);
    await rig.dependent(ODD, { kind: ROLE });
    await rig.dependent('claim', { kind: CLAIM });
    for (const name of ['a', 'b', 'c']) await rig.dependent(name);
    await rig.dependent('kept', { labels: { ...rig.marks(), ...KEEP } });
    await rig.dependent('alive', { owner: 'blue', annotations: { long: 'x'.repeat(300) } });
    await rig.dependent('stray', { owner: 'nobody' });
    await rig.dependent('kept-stray', { labels: { ...rig.marks('nobody'), ...KEEP } });
    await rig.dependent('unsure', { kind: 'Secret', owner: 'blue' });
    await rig.dependent(FORMULA, { kind: ROLE, owner: 'green' });
    await rig.start(teams, rig.policy(failing, {}, 'failing'));
    for (const owner of [red, green, twin]) await rig.remove(owner);
    await aged;
    await rig.seen(await rig.owner('twin'), 'created');
    await rig.seen(await rig.dependent('new', { owner: 'twin' }), 'created');
    await rig.plan();
    plans = Object.fromEntries((await rig.plans()).map(({ owner, id }) => [owner.name.slice(me.length + 1), id]));
    await rig.decide(approvePlans, { plans: [{ id: plans.green }] });
    await rig.judge();
    await rig.execute();
    await rig.seen((await rig.plans({ plan: plans.green }))[0].objects[0], 'deleted');
    await rig.plan();
    // From here on only the tests change the record.
    rig.watcher.stop();
    const now = Date.now();
    rig.database.clock = () => now + rig.skewMs;

    const [log, tokens] = [createLog('silent'), join(tempDir(), 'tokens.json')];
    writeFileSync(tokens, JSON.stringify({ tokens: [{ name: 'vi', role: 'viewer', token: TOKEN }] }));
    app = await createApi(log, rig.database, await openAccess({ tokens }, log, stopping.signal));
    await app.listen({ host: '127.0.0.1', port: 0 });
    url = await app.getUrl();
  });
  afterEach(() => jest.restoreAllMocks());
  afterAll(async () => {
    stopping.abort();
    await app?.close();
  });

  test.each([
    [{ search: 'KEPT' }, ['kept', 'kept-stray']],
    [{ search: 'volumeCLAIM' }, ['claim']],
    [{ search: '-NOBODY' }, ['kept-stray', 'stray']],
    [{ search: 'blue', all: true }, ['alive']],
    [{ search: me.toUpperCase(), kind: 'Secret' }, ['unsure']],
    ...['_', "'", '"', '\\', 'o_D'].map((search) => [{ search }, [ODD]]),
    ...['%', 'k_pt', '.*', '?', '$1', `kept${me}`].map((search) => [{ search }, []]),
    [{ reason: 'ownerreplaced' }, ['old']],
    [{ reason: 'OwnerAlive' }, ['alive', 'new']],
    [{ group: 'none' }, ['unsure']],
  ])('findings and their groups with %j', async (query, expected) => {
    expect(names((await ask('findings', query)).items)).toEqual(expected);
    const { items, total } = await ask('findings/groups', query);
    expect(names(items.flatMap(({ findings }) => findings))).toEqual(expected);
    expect(total).toEqual({ groups: items.length, findings: expected.length });
  });

  test('the command line has --search and --reason', async () => {
    const text = await cli(succeed, 'findings', '--search', 'nobody', '--reason', 'Protected', '-o', 'json');
    expect(names(JSON.parse(text).items)).toEqual(['kept-stray']);
  });

  test('groups come largest first, one for each incarnation, and each id lists its findings', async () => {
    const { items, total } = await ask('findings/groups', { all: true });
    expect(total).toEqual({ groups: 6, findings: 13 });
    expect(items.map(({ count }) => count)).toEqual([7, 2, 1, 1, 1, 1]);
    expect(items[0]).toMatchObject({ owner: { name: `${me}-red` }, verdicts: { Orphan: 6, Kept: 1 } });
    expect(new Set(items.filter(({ owner }) => owner?.name === `${me}-twin`).map(({ owner }) => owner.uid)).size).toBe(
      2,
    );
    expect(items.filter(({ owner }) => !owner).map(({ id }) => id)).toEqual(['none']);
    expect(await paged('findings/groups', { all: true, limit: 1 })).toEqual(items);
    expect(await ask('findings/groups', { all: true, cursor: '0:0' })).toEqual({ items: [], total });
    for (const { id, count, findings } of items) {
      const listed = await paged('findings', { all: true, group: id, limit: 3 });
      expect([listed.length, listed.slice(0, SAMPLE.ofGroup)]).toEqual([count, findings]);
    }
  });

  test('counts, groups, reasons and what a plan keeps all read through blindness', async () => {
    const counts = async () =>
      (await ask('findings/counts')).items.map((each) => Object.values(each).join(' ')).join(', ');
    expect(await counts()).toBe(
      'failing main Unknown 1, teams main Kept 2, teams main Orphan 7, teams main Owned 2, teams main Stray 1',
    );
    await whileBlind(async () => {
      expect(await counts()).toBe('failing main Unknown 1, teams main Kept 2, teams main Unknown 10');
      const { items, total } = await ask('findings/groups');
      expect([total.findings, items[0].verdicts]).toEqual([13, { Unknown: 6, Kept: 1 }]);
      expect(items[0].findings[0].message).toMatch(/is blind: it is away; it was last Orphan/);
      expect((await ask('findings', { reason: 'Blind' })).items).toHaveLength(10);
      expect((await ask('findings', { reason: 'OwnerDeleted' })).items).toEqual([]);
      expect(names((await ask(`plans/${plans.red}`)).kept.items)).toEqual(['kept']);
    });
  });

  test('summaries are the plans, newest first, with counts for their objects', async () => {
    const full = (await ask('plans')).items.toReversed();
    expect(full).toHaveLength(4);
    expect(await paged('plans/summaries', { limit: 3 })).toEqual(
      full.map(({ objects, ...plan }) => ({ ...plan, counts: { [objects[0].state]: objects.length } })),
    );
    expect((await ask('plans/summaries', { state: 'Done' })).items).toMatchObject([{ counts: { Deleted: 1 } }]);
  });

  test("a plan's items come in the order of deletion", async () => {
    const items = await paged(`plans/${plans.red}/items`, { limit: 2 });
    expect(items).toMatchObject((await ask('plans', { plan: plans.red })).items[0].objects);
    expect(items.map(({ rank, contents }) => `${rank}+${contents}`).join(' ')).toBe('1+0 1+0 1+0 1+0 2+0 3+1');
    expect(items[0].needs).toEqual(['Mode']);
  });

  test('a plan tells what it keeps, what data it takes though the policy allows that, and what can come back', async () => {
    const [red, stray, green] = await Promise.all(
      ['red', 'nobody', 'green'].map((name) => ask(`plans/${plans[name]}`)),
    );
    expect(red).toMatchObject({ reasons: ['Mode'], restorable: 0, kept: { count: 1 }, dataLoss: { count: 2 } });
    expect(red.dataLoss.items.map(({ name }) => name)).toEqual(['claim', `${me}-space`]);
    expect([stray.owner.uid, names(stray.kept.items)]).toEqual([undefined, ['kept-stray']]);
    expect(green).toMatchObject({ state: 'Done', restorable: 1, kept: { count: 0 }, dataLoss: { count: 0 } });
  });

  test.each([
    ...['findings/groups', 'plans/summaries', 'plans/p-0/items', 'audit'].map((route) => [
      route,
      { cursor: "1:'" },
      /^400 cursor: /,
    ]),
    ['findings', { group: '1' }, /^400 group: .*pass the `id` of a group/],
    ['findings', { reason: 'Bored' }, /^400 reason: use one of OwnerAlive/],
    ['findings', { search: 'a\nb' }, /^400 search: it holds a line break/],
    ['findings/counts', { cluster: 'main' }, /^400 cluster: there is no such parameter/],
    ['plans/p-0', {}, /^409 there is no plan p-0; /],
    ['plans/p-0/items', {}, /^409 there is no plan p-0; /],
    ['plans/%00', {}, /^400 id: it holds a NUL/],
    ['audit', { order: 'up' }, /^400 order: use one of oldest, newest/],
    ['audit/counts', { countBy: 'day', order: 'newest' }, /^400 order: there is no such/],
    ['audit/export', { format: 'csv', order: 'newest' }, /^400 order: there is no such/],
    ['audit/export', { format: 'csv', limit: 1 }, /^400 limit: there is no such/],
    ['audit/export', {}, /^400 format: use one of csv, ndjson/],
  ])('%s with %j is refused', (route, query, error) => expect(ask(route, query)).rejects.toThrow(error));

  test("a draft's problems are those of `policy validate`, and only a check takes them calmly", async () => {
    const { text: good } = (await ask('policies')).items.find(({ name }) => name === 'teams');
    const text = good.replace('mode: Approve', 'mode: Aprove').replace('grace', 'graze');
    const { policies, problems } = await ask('policies/check', {}, { text });
    const file = join(tempDir(), 'draft');
    writeFileSync(file, text);
    const { stderr } = await cli(execute, 'policy', 'validate', file);
    expect([policies, problems.length]).toEqual([[], 2]);
    for (const { line, column, message } of problems)
      expect(stderr).toContain(`${file}:${line}:${column}: ${message}\n`);
    expect((await ask('policies/check', {}, { text: '' })).problems).toHaveLength(1);
    for (const route of ['preview', 'replay'])
      await expect(ask(`policies/${route}`, {}, { text })).rejects.toThrow(/^400 draft:\d+:\d+: spec\.mode/);
    await expect(ask('policies/check', {}, {})).rejects.toThrow(/^400 text: /);
  });

  test('a check says what a draft replaces, and warns', async () => {
    const risky = rig.policy({ dependents: { kinds: ['ConfigMop'] }, marks: ['OwnerReference'] }, {}, 'risky');
    expect(await post('check', teams, risky)).toEqual({
      policies: [
        { name: 'teams', replaces: true },
        { name: 'risky', replaces: false },
      ],
      problems: [],
      warnings: [expect.stringMatching(/^draft:3:\d+: .*ConfigMop/), expect.stringContaining('prefer Annotation')],
      placedWarnings: [
        { line: 3, column: expect.any(Number), message: expect.stringContaining('did you mean ConfigMap?') },
        { line: 3, column: expect.any(Number), message: expect.stringContaining('prefer Annotation') },
      ],
    });
  });

  test('a preview shows what is no longer covered, with new leaks first, and writes nothing', async () => {
    const state = () =>
      Promise.all(
        ['findings', 'events', 'audit', 'plans', 'policy_sets', 'dirty'].map((table) =>
          rig.sql(`select * from ${table}`),
        ),
      );
    const untouched = await state();
    const preview = await post(
      'preview',
      edited(
        { dependents: { kinds: ['ConfigMap', CLAIM, 'Namespace'] } },
        { successor: 'Inherit', deleteUnless: '!owner.metadata.name.endsWith("blue")' },
      ),
    );
    expect(preview).toMatchObject({ complete: true, changed: 3, gaps: [] });
    expect(preview.before).toEqual({ Kept: 2, Orphan: 7, Owned: 2, Stray: 1, Unknown: 1 });
    expect(preview.after).toEqual({ Kept: 2, Orphan: 6, Owned: 2, Stray: 1, Unknown: 1 });
    const [first, ...rest] = changesIn(preview);
    expect([first, ...rest.sort()]).toEqual([
      'alive teams: Owned/OwnerAlive > Orphan/Unwanted',
      `${ODD} teams: Orphan/OwnerDeleted > none`,
      'old teams: Orphan/OwnerReplaced > Owned/OwnerAlive',
    ]);
    expect(await state()).toEqual(untouched);
  });

  test('`policy preview` names what a draft would delete, and warns with the line', async () => {
    const file = join(tempDir(), 'draft.json');
    writeFileSync(file, JSON.stringify(edited({ mode: 'Enforce', strays: 'Collect', ignoreOwnerKinds: ['Namespce'] })));
    const { stdout, stderr } = await cli(execute, 'policy', 'preview', file);
    expect(stdout).toMatch(new RegExp(`^8 objects would be deleted without approval[^]*^Goes .* ${me}/stray `, 'm'));
    expect(stderr).toMatch(/^warning: .*draft\.json:1:\d+: spec.ignoreOwnerKinds.* did you mean Namespace\?\n$/);
  });

  test("a preview shows the draft's vetoes on another policy, even on a kind that it does not cover", async () => {
    const dependents = { kinds: [CLAIM], namespaces: [me, `${me}-space`] };
    expect(
      changesIn(await post('preview', rig.policy({ dependents }, { name: `${me}-blue` }, 'guard'))).sort(),
    ).toEqual([
      'claim guard: none > Owned/OwnerAlive',
      'claim teams: Orphan/OwnerDeleted > Kept/OwnedElsewhere',
      'inner guard: none > Owned/OwnerAlive',
      `${me}-space teams: Orphan/OwnerDeleted > Kept/ContainsKept`,
    ]);
  });

  test.each([
    ['a kind', { kind: 'Node' }, 'Node', [], 'stray'],
    ['a field of a living owner', { deleteUnless: 'owner.spec.active' }, TEAM, ['/spec/active'], 'alive'],
    ['a field of a dead owner', { retainIf: 'owner.spec.retain' }, TEAM, ['/spec/retain'], 'a'],
    ['a long annotation', { name: { annotation: 'long' } }, 'ConfigMap', ['/metadata/annotations/long'], 'alive'],
  ])('where the record lacks %s, a preview has a gap and no leak', async (_, link, kind, fields, name) => {
    const { gaps, after, changes } = await post('preview', edited({}, link));
    expect(gaps).toEqual([{ cluster: 'main', kind, fields, message: expect.stringMatching(/^the recorded state /) }]);
    expect(changes.find(({ object }) => object.name === name).after.verdict).toBe('Unknown');
    expect([after.Orphan, after.Stray]).toEqual([undefined, undefined]);
  });

  test('a preview reads through blindness, and says so', () =>
    whileBlind(async () => {
      const { after, gaps } = await post('preview', edited({ grace: '1h' }));
      expect(after).toEqual({ Kept: 2, Unknown: 11 });
      expect(gaps).toMatchObject([{ kind: TEAM, message: expect.stringContaining('it is away') }]);
    }));

  test('a preview stops at its limits', async () => {
    const policies = mergeDraft((await rig.database.read(readPolicies)).policies, []);
    const preview = (limits) =>
      previewDraft(rig.database, policies, { objects: Infinity, ms: Infinity, breathe() {}, ...limits });
    const { examined } = await preview();
    expect(await preview({ objects: examined })).toMatchObject({ complete: true, examined });
    expect(await preview({ objects: examined - 1 })).toMatchObject({ complete: false, examined: examined - 1 });
    expect(await preview({ ms: 0 })).toMatchObject({ complete: false, examined: 0 });
  });

  test('a preview that tires at every step gives the source a turn, and comes to the same end', async () => {
    const policies = mergeDraft([], [compilePolicy({ document: teams, implied: false })]);
    const run = (tiring) =>
      rig.database.read(async (sql) => {
        const preview = new Preview(policies, { clusters: new Map(), streams: [], blindness: new Map() }, Date.now());
        const recorded = new RecordedSource(sql);
        const [{ facts }] = await recorded.answer([
          { type: 'objects', cluster: 'main', kind: 'ConfigMap', namespace: me },
        ]);
        let [turns, steps] = [0, 0];
        const answer = (queries) => (turns++, (steps = 0), recorded.answer(queries));
        await preview.examine(facts, { answer }, () => tiring && steps++ > 0);
        return { turns, result: preview.result(true) };
      });
    const [fresh, tired] = [await run(false), await run(true)];
    expect([fresh.result.changed, tired.result]).toEqual([9, fresh.result]);
    expect(tired.turns).toBeGreaterThan(2 * fresh.turns);
  });

  test("a draft's replay keeps the other policies, and is cut and counted", async () => {
    const replayed = await post('replay', edited({ mode: 'Enforce' }));
    expect(replayed.totals).toMatchObject({ items: 8, more: 7, spared: 0, waiting: 1 });
    expect([replayed.items.at(-1).object.name, replayed.unknown]).toEqual([FORMULA, 1]);
    const many = Array(MOST_PREVIEWED + 1).fill(replayed.items.at(-1));
    const cut = abridged({ items: [...many, replayed.items[0]], spared: many, waiting: many, plans: [] });
    expect(cut.totals).toEqual({ items: 202, more: 1, spared: 201, waiting: 201, plans: 0 });
    expect([cut.items[0].really, cut.items.length, cut.spared.length, cut.waiting.length]).toEqual([
      'Kept',
      200,
      200,
      200,
    ]);
  });

  // The tests from here on change the record.
  test('an object is restorable only if it went, and until its backup expires', async () => {
    const restorable = async () => (await ask(`plans/${plans.green}`)).restorable;
    await rig.sql(`update intents set state = 'Refused'`);
    expect(await restorable()).toBe(0);
    await rig.sql(`update intents set state = 'AlreadyGone'`);
    expect(await restorable()).toBe(1);
    expect(await rig.database.transaction((sql) => expireBackups(sql, -1000))).toBe(1);
    expect(await restorable()).toBe(0);
  });

  test("a rejected plan's own objects are not among those that it keeps", async () => {
    await rig.decide(rejectPlans, { plans: [{ id: plans.red }] });
    await rig.judge();
    expect((await ask('findings', { reason: 'Released' })).items).toHaveLength(6);
    const { state, kept } = await ask(`plans/${plans.red}`);
    expect([state, names(kept.items)]).toEqual(['Rejected', ['kept']]);
  });

  test('the policies in force, packs too, can be pasted back and change nothing', async () => {
    const silent = rig.policy({}, { kind: 'Ghost.example.com', labels: { no: '0o17', on: 'yes' } }, 'silent');
    const implied = [silent, ...PACKS.flatMap(({ name }) => packDocuments(name))].map((document) => ({
      document,
      implied: true,
    }));
    const entries = [{ document: teams, implied: false }, ...implied];
    await rig.database.transaction((sql) => changePolicies(sql, entries));
    const { items } = await ask('policies');
    expect(items).toHaveLength(entries.length);
    expect(items[0].text).toMatch(/^apiVersion: .*\nkind: .*\nmetadata:\n {2}name: teams\nspec:\n/);
    const text = items.map((item) => item.text).join('---\n');
    const digests = parsePolicies(text, 'pasted').documents.map((document) => compilePolicy({ document }).digest);
    expect(digests).toEqual(items.map(({ digest }) => digest));
    const { changed, before, after } = await ask('policies/preview', {}, { text });
    expect([changed, after, after.Owned]).toEqual([0, before, 2]);
  });

  describe('the trail', () => {
    beforeAll(() => {
      const pause = (_, i) => ({ actor: 'ada', action: 'Pause', outcome: 'Done', reason: ` =${i}\u202e;+1` });
      return rig.database.transaction((sql) => appendAudit(sql, Array.from({ length: MORE_THAN_A_PAGE }, pause)));
    });
    /** Has `work` done before an export's second page is read. */
    function beforeSecondPage(work) {
      const reader = rig.database.inLane('Reader');
      const read = reader.read.bind(reader);
      jest.spyOn(rig.database, 'inLane').mockReturnValueOnce(reader);
      jest
        .spyOn(reader, 'read')
        .mockImplementationOnce(read)
        .mockImplementationOnce((page) => work().then(() => read(page)));
    }
    async function expectBrokenExport() {
      const reply = await send('audit/export', { format: 'ndjson' });
      expect(reply.status).toBe(200);
      await expect(reply.text()).rejects.toThrow('terminated');
    }

    test.each([{}, { since: '1h' }, { action: 'Delete' }])('reads newest first with %j', async (query) => {
      const { items, resume } = await ask('audit', { ...query, limit: 5000 });
      expect(await paged('audit', { ...query, order: 'newest', limit: Math.ceil(items.length / 3) })).toEqual(
        items.toReversed(),
      );
      expect([typeof resume, (await ask('audit', { order: 'newest', limit: 5000 })).resume]).toEqual([
        'string',
        undefined,
      ]);
    });

    test.each([
      ['csv', {}, MORE_THAN_A_PAGE],
      ['ndjson', {}, MORE_THAN_A_PAGE],
      ['csv', { actor: 'nobody' }, 1],
      ['ndjson', { actor: 'nobody' }, 0],
    ])('is exported as the command line prints it: %s %j', async (format, query, leastLines) => {
      const reply = await send('audit/export', { format, ...query });
      expect(reply.headers.get('content-disposition')).toBe(`attachment; filename="gleaner-audit.${format}"`);
      const text = await reply.text();
      expect(text).toBe(await cli(succeed, 'audit', '-o', format, ...(query.actor ? ['--actor', query.actor] : [])));
      expect(text.split('\n').length).toBeGreaterThan(leastLines);
      expect(text).not.toMatch(format === 'csv' ? /[,;]"? *[=+]/ : /\u202e/);
    });

    test('an export that fails on the way breaks the connection', async () => {
      beforeSecondPage(() => sleep(50).then(() => Promise.reject(new Error('the database is away'))));
      await expectBrokenExport();
    });

    test('so does one under which the trail is pruned, and the next says where it starts', async () => {
      rig.skewMs += 7_200_000;
      beforeSecondPage(() => sleep(50).then(() => pruneAudit(rig.database, 3_600_000)));
      await expectBrokenExport();
      const reply = await send('audit/export', { format: 'csv' });
      expect(Date.parse(reply.headers.get('gleaner-pruned-before'))).toBeGreaterThan(0);
      expect(await reply.text()).toContain(',Prune,');
    });
  });
});
